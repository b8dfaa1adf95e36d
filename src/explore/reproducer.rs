//! Spells a plan as an entry of `faults`, and a finding as a test that fails until it is mended.

use std::path::Path as FilePath;
use std::time::Duration;

use super::baseline::{Aspect, Counts, Deviation};
use super::fields::{FieldChange, Leaf, Path, Segment};
use super::finding::Symptom;
use super::names::{NAMESPACE, Name, ObjectKey};
use super::plan::Plan;
use crate::check::is_expression;
use crate::spec::Case;
use crate::timeline::REQUESTS_API;
use crate::value::{Map, Value, value};

/// How long the test watches for a write that should not come.
const WINDOW: &str = "3s";
/// The keys by which a test reaches files, or runs a program in its folder.
const WITH_PATHS: [&str; 6] = ["file", "use", "script", "command", "kubeconfig", "folder"];

/// Writes JMESPath, for a test in which that is the default language or is not.
#[derive(Clone, Copy)]
pub struct Speller {
    pub needs_prefix: bool,
}

impl Speller {
    fn expression(self, code: &str) -> String {
        let prefix = if self.needs_prefix { "jp;" } else { "" };
        format!("({prefix}{code})")
    }

    /// A value of a tree that matches this text, with the run's own namespace in it.
    fn text(self, text: &str) -> Value {
        if text.contains(NAMESPACE) || is_expression(text) || text.starts_with('\\') {
            self.expression(&text_code(text)).into()
        } else {
            text.into()
        }
    }

    /// The entries of a tree that match a name in the field `name`.
    fn name(self, name: &Name) -> Map {
        let Name::Around(prefix, suffix) = name else {
            return Map::default().with("name", self.text(&name.to_string()));
        };
        let tests = [("starts_with", prefix), ("ends_with", suffix)];
        let fixed = tests.into_iter().filter(|(_, part)| !part.is_empty());
        fixed
            .map(|(function, part)| {
                (
                    self.expression(&format!("{function}(name || '', {})", text_code(part))),
                    true.into(),
                )
            })
            .collect()
    }

    fn with_namespace(self, tree: Map, object: &ObjectKey) -> Map {
        match object.namespace.as_deref() {
            None | Some(NAMESPACE) => tree,
            Some(other) => tree.with("namespace", self.text(other)),
        }
    }

    /// A tree over the request that the plan strikes.
    pub fn at(self, plan: &Plan) -> Value {
        let write = &plan.write;
        let name = match &write.object.name {
            Name::Around(stem, _) if write.is_generated => {
                let test = format!("starts_with(generateName || '', {})", text_code(stem));
                Map::default().with(&self.expression(&test), true.into())
            }
            name => self.name(name),
        };
        let mut target = self
            .with_namespace(name, &write.object)
            .with("kind", write.object.kind.as_str().into());
        if let Some(subresource) = &write.subresource {
            target = target.with("subresource", subresource.as_str().into());
        } else if write.verb != "delete" && !write.is_generated {
            target = target.with(&self.expression("subresource == null"), true.into());
        }
        value!({"verb": write.verb}).with(&["target"], target)
    }

    fn object(self, object: &ObjectKey) -> Value {
        let metadata = self.with_namespace(self.name(&object.name), object);
        let tree = value!({"apiVersion": object.api_version, "kind": object.kind});
        if metadata.is_empty() {
            tree
        } else {
            tree.with(&["metadata"], metadata)
        }
    }

    /// The requests that did this to the object.
    fn requests(self, object: &ObjectKey, outcome: &Value) -> Value {
        let target = self
            .name(&object.name)
            .with("kind", object.kind.as_str().into());
        let tree = value!({"apiVersion": REQUESTS_API, "kind": "Request", "changed": true});
        let tree = tree.merged(outcome).with(&["target"], target);
        let metadata = self.with_namespace(Map::default(), object);
        if metadata.is_empty() {
            tree
        } else {
            tree.with(&["metadata"], metadata)
        }
    }

    fn field(self, object: &ObjectKey, change: &FieldChange) -> Value {
        let path = path_code(&change.path);
        let (code, expected) = match &change.expected {
            None => (format!("({path}) == null"), true.into()),
            Some(Leaf::Any | Leaf::Secret(_)) => (format!("({path}) != null"), true.into()),
            Some(Leaf::Observed { .. }) => {
                (format!("({path}) == metadata.generation"), true.into())
            }
            Some(Leaf::Plain(Value::Text(text))) => (path, self.text(text)),
            Some(Leaf::Plain(Value::List(items))) => {
                let has = items
                    .iter()
                    .map(|item| format!("contains(({path}) || `[]`, {})", value_code(item)));
                let length = format!("length(({path}) || `[]`) == `{}`", items.len());
                (
                    has.chain([length]).collect::<Vec<_>>().join(" && "),
                    true.into(),
                )
            }
            Some(Leaf::Plain(scalar)) => (path, scalar.clone()),
        };
        self.object(object)
            .with(&[&self.expression(&code)], expected)
    }

    /// Operations that fail for as long as the deviation is there.
    fn checks(self, deviation: &Deviation, timeout: &str) -> Vec<Value> {
        let object = &deviation.object;
        let assert = |count: Value, tree: &Value| value!({"assert": {"timeout": timeout, "count": count, "resource": tree}});
        let exactly = |counts: &Counts, outcome: Value| {
            let tree = self.requests(object, &outcome);
            if !counts.is_excess() {
                return vec![assert(value!({"min": 1}), &tree)];
            }
            // The count could be right for a moment before the extra write comes.
            vec![
                value!({"sleep": {"duration": WINDOW}}),
                value!({"never": {"for": WINDOW, "resource": tree}}),
                assert(value!({"max": counts.expected}), &tree),
            ]
        };
        match &deviation.aspect {
            Aspect::Created(counts) => exactly(counts, value!({"code": 201})),
            Aspect::Deleted(counts) => exactly(counts, value!({"verb": "delete"})),
            Aspect::Standing(counts) => {
                let check = assert(counts.expected.into(), &self.object(object));
                after_a_pause(check)
            }
            Aspect::Field(change) => {
                after_a_pause(assert("all".into(), &self.field(object, change)))
            }
        }
    }

    /// The test with the plan's fault, and with a last step where its own checks saw nothing.
    /// `folder` is the absolute one in which its paths start.
    pub fn test(
        self,
        case: &Case,
        folder: &FilePath,
        plan: Option<&Plan>,
        symptom: &Symptom,
        allowed: Duration,
    ) -> Value {
        let document = case.test.document.to_value();
        let mut spec = document["spec"].clone();
        if let Some(scenario) = case.scenario {
            spec = spec.with(&["scenarios"], vec![spec["scenarios"][scenario].clone()]);
        }
        if mentions(&spec, &WITH_PATHS) {
            spec = spec.with(&["folder"], folder.display().to_string());
        }
        if let Some(plan) = plan {
            let fault = value!({"operator": plan.operator, "do": plan.action.to_string(), "occurrence": plan.occurrence});
            spec = appended(
                &without_within(&spec),
                "faults",
                fault.with(&["at"], self.at(plan)),
            );
        }
        let checks = match symptom {
            Symptom::Failure { .. } | Symptom::Exit { .. } => Vec::new(),
            Symptom::Deviation(deviation) => {
                self.checks(deviation, &format!("{}s", allowed.as_secs() + 1))
            }
            Symptom::Restless { .. } => vec![
                value!({"sleep": {"duration": WINDOW}}),
                value!({"never": {"for": WINDOW, "resource": {"apiVersion": REQUESTS_API, "kind": "Request", "write": true}}}),
            ],
        };
        if !checks.is_empty() {
            let step =
                value!({"name": "ends as it does with no fault", "template": true, "try": checks});
            spec = appended(&spec, "steps", step);
        }
        document.with(&["spec"], spec.without(&["retries"]))
    }
}

/// An `assert` passes at the first moment that is right, which may come before the harm is done.
fn after_a_pause(check: Value) -> Vec<Value> {
    vec![
        check.clone(),
        value!({"sleep": {"duration": WINDOW}}),
        check,
    ]
}

fn appended(spec: &Value, list: &str, item: Value) -> Value {
    let items: Value = spec[list].items().iter().cloned().chain([item]).collect();
    spec.with(&[list], items)
}

fn mentions(value: &Value, keys: &[&str]) -> bool {
    value.items().iter().any(|item| mentions(item, keys))
        || value
            .entries()
            .any(|(key, inner)| keys.contains(&key) || mentions(inner, keys))
}

/// The fault delays the operator, so a limit on the time between two events would go on failing
/// after it is mended.
fn without_within(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(without_within).collect(),
        Value::Map(map) if map.get("appears").or(map.get("disappears")).is_some() => {
            value.without(&["within"])
        }
        Value::Map(map) => Value::Map(
            map.iter()
                .map(|(key, inner)| (key, without_within(inner)))
                .collect(),
        ),
        scalar => scalar.clone(),
    }
}

fn literal(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.contains(['\'', '\\']) => format!("'{text}'"),
        _ => format!("`{}`", value.to_string().replace('`', "\\`")),
    }
}

fn text_code(text: &str) -> String {
    let mut parts = Vec::new();
    for (index, fixed) in text.split(NAMESPACE).enumerate() {
        if index > 0 {
            parts.push(NAMESPACE.to_owned());
        }
        if !fixed.is_empty() || text.is_empty() {
            parts.push(literal(&fixed.into()));
        }
    }
    match &parts[..] {
        [only] => only.clone(),
        _ => format!("join('', [{}])", parts.join(", ")),
    }
}

fn value_code(value: &Value) -> String {
    value.as_str().map_or_else(|| literal(value), text_code)
}

fn path_code(path: &Path) -> String {
    let mut code = String::new();
    for segment in &path.0 {
        match segment {
            Segment::Key(key) => {
                if !code.is_empty() {
                    code.push('.');
                }
                if !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphabetic()) {
                    code += key;
                } else {
                    code += &Value::from(key.as_str()).to_string();
                }
            }
            Segment::Where(field, text) => {
                code += &format!("[?{field} == {}] | [0]", text_code(text))
            }
            Segment::Index(index) => code += &format!("[{index}]"),
        }
    }
    code
}
