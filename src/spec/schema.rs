//! JSON Schemas for editors, made from the same definitions of the fields that loading uses.

use serde_json::{Map, Value, json};

use super::field::{Field, Record, Shape};
use super::{Action, Operation, document};

const DURATION: &str = r"^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$";

/// Each file's name, which is Chainsaw's own for its documents, and its text.
pub fn schemas() -> Vec<(String, String)> {
    let files = document::all().into_iter().map(|kind| {
        let mut definitions = Map::new();
        let mut schema = object(&kind.fields, &mut definitions);
        schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        schema["title"] = json!(kind.kind);
        schema["definitions"] = definitions.into();
        let (group, version) = kind.api_version.split_once('/').unwrap_or_default();
        let name = format!(
            "{}-{}-{version}.json",
            kind.kind.to_lowercase(),
            group.split('.').next().unwrap_or(group)
        );
        (name, format!("{schema:#}\n"))
    });
    files.collect()
}

fn object(fields: &[Field], definitions: &mut Map<String, Value>) -> Value {
    let properties = fields.iter().map(|field| {
        let schema = of_shape(&field.shape, definitions);
        // Null stands for a field that is left out.
        let mut schema = if field.required || schema == json!({}) {
            json!({"allOf": [schema]})
        } else {
            json!({"anyOf": [schema, {"type": "null"}]})
        };
        schema["description"] = json!(format!(
            "{}{}",
            field.doc.trim(),
            if field.added { " Added by kerf." } else { "" }
        ));
        (field.key.to_owned(), schema)
    });
    let required: Vec<_> = fields
        .iter()
        .filter(|field| field.required)
        .map(|field| field.key)
        .collect();
    let properties: Map<_, _> = properties.collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
}

fn of_shape(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    let mut define = |name: &str, fields: &dyn Fn() -> Vec<Field>| {
        if !definitions.contains_key(name) {
            let fields = fields();
            let mut schema = object(&fields, definitions);
            if matches!(shape, Shape::Operation { .. }) {
                let actions = fields
                    .iter()
                    .filter(|field| Action::NAMES.contains(&field.key));
                schema["anyOf"] = actions
                    .map(|field| json!({"required": [field.key]}))
                    .collect();
            }
            definitions.insert(name.to_owned(), schema);
        }
        json!({"$ref": format!("#/definitions/{name}")})
    };
    match shape {
        Shape::Record(layout) => define(layout.name, &layout.fields),
        Shape::Operation { name, allows } => define(name, &|| {
            Operation::fields()
                .into_iter()
                .filter(|field| allows(field.key))
                .collect()
        }),
        Shape::Any => json!({}),
        Shape::Boolean => json!({"type": "boolean"}),
        Shape::Text => json!({"type": "string"}),
        Shape::Duration => json!({"type": "string", "pattern": DURATION}),
        Shape::Expression => json!({"type": "string", "pattern": r"^\(.+\)$"}),
        Shape::Pattern { regex, .. } => json!({"type": "string", "pattern": regex}),
        Shape::Integer { minimum: None } => json!({"type": "integer"}),
        Shape::Integer { minimum } => json!({"type": "integer", "minimum": minimum}),
        Shape::Object => json!({"type": "object"}),
        Shape::Words(words) => json!({"enum": words}),
        Shape::List(inner) => json!({"type": "array", "items": of_shape(inner, definitions)}),
        Shape::Map(inner) => {
            json!({"type": "object", "additionalProperties": of_shape(inner, definitions)})
        }
        Shape::Either(shapes) => {
            json!({"anyOf": shapes.iter().map(|shape| of_shape(shape, definitions)).collect::<Vec<_>>()})
        }
    }
}
