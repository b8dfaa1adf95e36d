//! Finds a field of a tree that its kind cannot have. A `never` on such a field could not fail.

use crate::check::{KeyPath, Subject};
use crate::expr::Language;
use crate::source::Diagnostic;
use crate::value::Value;
use crate::yaml::{Key, Node};

/// A CustomResourceDefinition's schema leaves these out.
const METADATA: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// A kind's OpenAPI v3 schema. The default allows any field outside `metadata`.
#[derive(Clone, Default)]
pub struct KindSchema {
    root: Value,
    /// The schemas that a `$ref` can name.
    components: Value,
}

impl KindSchema {
    /// From the document that the server publishes for an API version.
    pub fn from_document(document: &Value, api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_it = |name: &Value| {
            name["group"].text() == group
                && name["version"].text() == version
                && name["kind"].text() == kind
        };
        let components = document["components"]["schemas"].clone();
        let mut schemas = components.entries().map(|(_, schema)| schema);
        let root = schemas.find(|schema| {
            schema["x-kubernetes-group-version-kind"]
                .items()
                .iter()
                .any(is_it)
        });
        Self {
            root: root.cloned().unwrap_or_default(),
            components: components.clone(),
        }
    }

    pub fn from_definition(definition: &Value, version: &str) -> Self {
        let spec = &definition["spec"];
        let served = spec["versions"]
            .items()
            .iter()
            .find(|served| served["name"].text() == version);
        match served {
            Some(served) if spec["preserveUnknownFields"].as_bool() != Some(true) => Self {
                root: served["schema"]["openAPIV3Schema"].clone(),
                components: Value::Null,
            },
            _ => Self::default(),
        }
    }

    /// Whether a tree reads any field that differs from kind to kind.
    pub fn is_needed_for(tree: &Node) -> bool {
        tree.entries()
            .iter()
            .any(|(key, _)| !matches!(&*key.name, "apiVersion" | "kind" | "metadata"))
    }

    /// An undecided failure at the first key that names a field which the kind lacks.
    pub fn check(&self, kind: &str, tree: &Node, language: Language) -> Result<(), Diagnostic> {
        let metadata = Value::Map(
            METADATA
                .into_iter()
                .map(|name| (name, Value::Null))
                .collect(),
        );
        let mut root = self.resolve(&self.root).clone();
        if !is_closed(&root) {
            root = root.with(&["additionalProperties"], true);
        }
        let root = root
            .with(&["properties", "apiVersion"], Value::Null)
            .with(&["properties", "kind"], Value::Null)
            .with(
                &["properties", "metadata"],
                Value::Null.with(&["properties"], metadata),
            );
        Walk {
            schemas: self,
            kind,
            language,
        }
        .node(tree, &root, "")
    }

    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let reference = schema["$ref"]
            .as_str()
            .or(schema["allOf"][0]["$ref"].as_str());
        match reference.and_then(|reference| reference.strip_prefix("#/components/schemas/")) {
            Some(name) => &self.components[name],
            None => schema,
        }
    }
}

/// Whether an object can have only the fields that this schema lists.
fn is_closed(schema: &Value) -> bool {
    let is_set = |extension: &str| schema[extension].as_bool() == Some(true);
    schema["properties"].entries().next().is_some()
        && schema["additionalProperties"].is_null()
        && !is_set("x-kubernetes-preserve-unknown-fields")
        && !is_set("x-kubernetes-embedded-resource")
}

struct Walk<'a> {
    schemas: &'a KindSchema,
    kind: &'a str,
    language: Language,
}

impl<'a> Walk<'a> {
    /// `path` is such as `status.`, and empty at the top.
    fn node(&self, node: &Node, schema: &'a Value, path: &str) -> Result<(), Diagnostic> {
        let schema = self.schemas.resolve(schema);
        for item in node.items() {
            self.node(item, &schema["items"], path)?;
        }
        for (key, subtree) in node.entries() {
            self.entry(key, subtree, schema, path)?;
        }
        Ok(())
    }

    fn entry(
        &self,
        key: &Key,
        subtree: &Node,
        mut schema: &'a Value,
        path: &str,
    ) -> Result<(), Diagnostic> {
        let KeyPath {
            fields, subject, ..
        } = KeyPath::of(&key.name, self.language);
        let mut path = path.to_owned();
        for field in fields {
            let inner = match schema["properties"].get(field) {
                Some(inner) => inner,
                None if is_closed(schema) => {
                    return Err(self.lacks(&path, field, schema).at(&key.span));
                }
                None => &schema["additionalProperties"],
            };
            schema = self.schemas.resolve(inner);
            path = format!("{path}{field}.");
        }
        match subject {
            Subject::Field => self.node(subtree, schema, &path),
            Subject::Elements => self.node(
                subtree,
                schema
                    .get("items")
                    .unwrap_or(&schema["additionalProperties"]),
                &path,
            ),
            Subject::Computed => Ok(()),
        }
    }

    fn lacks(&self, path: &str, field: &str, schema: &Value) -> Diagnostic {
        let kind = self.kind;
        Diagnostic::undecided(format!(
            "{kind} has no field `{path}{field}`, so this checks nothing"
        ))
        .label("not in the kind's schema")
        .help(format!(
            "`kubectl explain {}` lists its fields",
            kind.to_lowercase()
        ))
        .suggest(field, schema["properties"].entries().map(|(name, _)| name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::checks::tests::node;
    use crate::value::value;

    /// The path of the field that is refused, if one is.
    fn refused(tree: &str) -> Option<String> {
        let document = value!({"components": {"schemas": {
            "Door": {
                "x-kubernetes-group-version-kind": [{"group": "a.io", "version": "v1", "kind": "Door"}],
                "properties": {
                    "status": {"allOf": [{"$ref": "#/components/schemas/Status"}]},
                    "notes": {"additionalProperties": {"properties": {"text": {}}}},
                    "free": {"properties": {"a": {}}, "x-kubernetes-preserve-unknown-fields": true},
                },
            },
            "Status": {"properties": {"phase": {}, "conditions": {"items": {"properties": {"type": {}}}}}},
        }}});
        let schema = KindSchema::from_document(&document, "a.io/v1", "Door");
        let failure = schema
            .check("Door", &node(tree), Language::JmesPath)
            .err()?;
        assert!(failure.is_undecided());
        failure.message.split('`').nth(1).map(str::to_owned)
    }

    #[test]
    fn a_misspelt_field_is_found_at_any_depth() {
        for (tree, field) in [
            ("stats: {phase: a}", "stats"),
            ("status: {phse: a}", "status.phse"),
            ("status: {conditions: [{typ: a}]}", "status.conditions.typ"),
            ("status: {~.conditions: {typ: a}}", "status.conditions.typ"),
            (
                "status: {+.conditions: [{typ: a}]}",
                "status.conditions.typ",
            ),
            ("notes: {any: {txt: a}}", "notes.any.txt"),
            ("metadata: {lables: {a: b}}", "metadata.lables"),
            ("(status.phse == 'a'): true", "status.phse"),
            ("(status): {phse: a}", "status.phse"),
        ] {
            assert_eq!(refused(tree).as_deref(), Some(field), "{tree}");
        }
    }

    fn knows_phase(schema: &KindSchema) -> bool {
        let tree = node("phase: a");
        schema.check("Door", &tree, Language::JmesPath).is_ok()
    }

    #[test]
    fn a_document_gives_the_schema_of_that_very_group_version_and_kind() {
        let schema = |group: &str, version: &str, kind: &str, field: &str| {
            let name = value!({"group": group, "version": version, "kind": kind});
            value!({"x-kubernetes-group-version-kind": [name]})
                .with(&["properties", field], value!({}))
        };
        let document = value!({"components": {"schemas": {
            "A": schema("b.io", "v1", "Door", "phase"),
            "B": schema("a.io", "v2", "Door", "phase"),
            "C": schema("a.io", "v1", "Gate", "phase"),
            "D": schema("a.io", "v1", "Door", "state"),
        }}});
        let of_kind = |kind| KindSchema::from_document(&document, "a.io/v1", kind);
        assert!(knows_phase(&of_kind("Gate")));
        assert!(!knows_phase(&of_kind("Door")));
    }

    #[test]
    fn a_definition_gives_the_schema_of_one_version_unless_it_keeps_unknown_fields() {
        let definition = value!({"spec": {"versions": [
            {"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"phase": {}}}}},
            {"name": "v2", "schema": {"openAPIV3Schema": {"properties": {"state": {}}}}},
        ]}});
        assert!(knows_phase(&KindSchema::from_definition(&definition, "v1")));
        assert!(!knows_phase(&KindSchema::from_definition(
            &definition,
            "v2"
        )));
        let keeping = definition.with(&["spec", "preserveUnknownFields"], true);
        assert!(knows_phase(&KindSchema::from_definition(&keeping, "v2")));
    }

    #[test]
    fn a_schema_is_needed_for_any_field_outside_metadata() {
        let is_needed = |tree| KindSchema::is_needed_for(&node(tree));
        assert!(is_needed("{kind: Door, status: {phase: a}}"));
        assert!(!is_needed("{apiVersion: v1, kind: Door, metadata: {}}"));
    }

    #[test]
    fn what_the_schema_allows_or_cannot_judge_is_left_alone() {
        for tree in [
            "{kind: Door, metadata: {labels: {any: b}}, status: {phase: a}}",
            "free: {anything: {at: all}}",
            "(status.old || status.phase): a",
            "(length(status.conditions)): 1",
            "(status.conditions[0]): {type: a}",
            "(cel;object.status.phase == 'a'): true",
        ] {
            assert_eq!(refused(tree), None, "{tree}");
        }
    }
}
