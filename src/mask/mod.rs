//! Keeps Secret values and credentials out of everything that kerf shows or stores.

mod known;
mod spellings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::event::{Attempt, OperationResult, Outcome};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::value::{Map, Value};
use known::Known;

/// What stands in place of a secret.
pub const MASK: &str = "[masked]";

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The secrets that a run has seen. Clones share what they know.
#[derive(Clone, Default)]
pub struct Masker(Arc<Known>);

impl Masker {
    /// Learns the values of a Secret, or of each Secret in a list. Anything else is ignored.
    pub fn learn(&self, object: &Value) {
        match object.kind() {
            "Secret" => self.learn_secret(object),
            "SecretList" => object["items"]
                .items()
                .iter()
                .for_each(|secret| self.learn_secret(secret)),
            _ => object
                .as_list()
                .unwrap_or(object["items"].items())
                .iter()
                .for_each(|item| self.learn(item)),
        }
    }

    /// Learns the values that the operations of a JSON patch have for a Secret.
    pub fn learn_patch(&self, operations: &[Value]) {
        for operation in operations {
            // No value of a Secret lies deeper than an annotation, and each further level would
            // cost stack.
            let path: Vec<&str> = operation["path"]
                .text()
                .split('/')
                .skip(1)
                .take(3)
                .collect();
            self.learn_secret(&Value::Null.with(&path, operation["value"].clone()));
        }
    }

    /// Learns a credential.
    pub fn learn_text(&self, secret: &str) {
        self.0.add(spellings::of_plain(secret));
    }

    fn learn_secret(&self, secret: &Value) {
        let mut found = Vec::new();
        for version in [secret, &last_applied(secret).unwrap_or_default()] {
            found.extend(
                version["data"]
                    .entries()
                    .flat_map(|(_, value)| spellings::of_encoded(&scalar(value))),
            );
            found.extend(
                version["stringData"]
                    .entries()
                    .flat_map(|(_, value)| spellings::of_plain(&scalar(value))),
            );
        }
        // A service account's token holds its namespace, which every other line names.
        found.retain(|spelling| {
            spelling != secret.name() && Some(spelling.as_str()) != secret.namespace()
        });
        self.0.add(found);
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, &self.0.find(text))
    }

    /// A copy in which a Secret keeps only the keys of its data, and every string but the object's
    /// identity is masked.
    pub fn object(&self, object: &Value) -> Value {
        let Some(masked) = self.changed(object) else {
            return object.clone();
        };
        let identity: [&[&str]; 4] = [
            &["apiVersion"],
            &["kind"],
            &["metadata", "name"],
            &["metadata", "namespace"],
        ];
        identity.into_iter().fold(masked, |masked, path| {
            match path.iter().fold(object, |value, key| &value[*key]) {
                text @ Value::Text(_) if !object.kind().is_empty() => {
                    masked.with(path, text.clone())
                }
                _ => masked,
            }
        })
    }

    /// `None` where there is nothing to mask, so that the original's memory stays shared.
    fn changed(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Text(text) => match self.text(text) {
                Cow::Owned(masked) => Some(masked.into()),
                Cow::Borrowed(_) => None,
            },
            Value::List(items) => {
                let changes: Vec<_> = items.iter().map(|item| self.changed(item)).collect();
                changes.iter().any(Option::is_some).then(|| {
                    changes
                        .into_iter()
                        .zip(items.iter())
                        .map(|(new, old)| new.unwrap_or_else(|| old.clone()))
                        .collect()
                })
            }
            Value::Map(map) => {
                let blanked = match value.kind() {
                    "Secret" => Some(blank(value)),
                    "SecretList" => Some(value.with(
                        &["items"],
                        Value::from_iter(value["items"].items().iter().map(blank)),
                    )),
                    _ => None,
                };
                let map = blanked.as_ref().and_then(Value::as_map).unwrap_or(map);
                let changes: Vec<_> = map
                    .iter()
                    .filter_map(|(key, value)| Some((key, self.changed(value)?)))
                    .collect();
                if changes.is_empty() {
                    return blanked;
                }
                Some(Value::Map(
                    map.iter()
                        .map(|(key, value)| (key, value.clone()))
                        .chain(changes)
                        .collect(),
                ))
            }
            _ => None,
        }
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut masked = diagnostic.clone();
        let parts = &mut *masked;
        for text in [&mut parts.message]
            .into_iter()
            .chain(&mut parts.label)
            .chain(&mut parts.details)
            .chain(&mut parts.help)
        {
            *text = self.text(text).into_owned();
        }
        if let Some(excerpt) = &mut parts.excerpt {
            let secrets = self.0.find(&excerpt.text);
            excerpt.marked = moved(excerpt.marked.start, &secrets, 0)
                ..moved(excerpt.marked.end, &secrets, MASK.len());
            excerpt.text = replace(&excerpt.text, &secrets).into_owned();
        }
        masked
    }
}

impl Masker {
    pub fn operation(&self, operation: &OperationResult) -> OperationResult {
        let outcome = match &operation.outcome {
            Outcome::Failed(failure) => Outcome::Failed(self.diagnostic(failure)),
            other => other.clone(),
        };
        let [title, output] =
            [&operation.title, &operation.output].map(|text| self.text(text).into_owned());
        OperationResult {
            kind: operation.kind.clone(),
            title,
            output,
            outcome,
            ..*operation
        }
    }

    /// Masks it again, for the secrets that were first seen after its texts were made.
    pub fn attempt(&self, attempt: &mut Attempt) {
        for operation in attempt
            .steps
            .iter_mut()
            .flat_map(|step| &mut step.operations)
        {
            *operation = Arc::new(self.operation(operation));
        }
        for failure in &mut attempt.failures {
            failure.diagnostic = self.diagnostic(&failure.diagnostic);
        }
        for text in attempt
            .causes
            .iter_mut()
            .chain(&mut attempt.notes)
            .flat_map(|cause| cause.details.iter_mut().chain([&mut cause.summary]))
        {
            *text = self.text(text).into_owned();
        }
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Masker")
    }
}

/// Whether a flag or a key of `$values` is, by its name, for a credential.
pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    [
        "password",
        "passwd",
        "token",
        "secret",
        "credential",
        "apikey",
    ]
    .iter()
    .any(|word| name.contains(word))
}

/// `$values` without what it holds under such names, since kerf may never see those in a Secret.
pub fn without_credentials(values: &Value) -> Value {
    let entry = |(key, value): (&str, &Value)| {
        if names_a_credential(key) {
            MASK.into()
        } else {
            without_credentials(value)
        }
    };
    match values {
        Value::Map(map) => Value::Map(map.iter().map(|pair| (pair.0, entry(pair))).collect()),
        Value::List(items) => items.iter().map(without_credentials).collect(),
        other => other.clone(),
    }
}

/// A value that the API server would refuse, such as an unquoted number, is a secret all the same.
fn scalar(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

fn last_applied(secret: &Value) -> Option<Value> {
    serde_json::from_str(secret["metadata"]["annotations"][LAST_APPLIED].as_str()?).ok()
}

/// The Secret with none of its values, however short.
fn blank(secret: &Value) -> Value {
    let mut blanked = secret.clone();
    for field in ["data", "stringData"] {
        if let Some(map) = secret[field].as_map() {
            blanked = blanked.with(
                &[field],
                map.iter()
                    .map(|(key, _)| (key, MASK.into()))
                    .collect::<Map>(),
            );
        }
    }
    if secret["metadata"]["annotations"]
        .get(LAST_APPLIED)
        .is_some()
    {
        let applied = last_applied(secret)
            .map_or_else(|| MASK.to_owned(), |applied| blank(&applied).to_string());
        blanked = blanked.with(&["metadata", "annotations", LAST_APPLIED], applied);
    }
    blanked
}

fn replace<'a>(text: &'a str, secrets: &[Range<usize>]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for secret in secrets {
        masked.extend([&text[from..secret.start], MASK]);
        from = secret.end;
    }
    (masked + &text[from..]).into()
}

/// Where an offset lies once the secrets are replaced. One inside a secret lands `inside` bytes
/// into its mask.
fn moved(offset: usize, secrets: &[Range<usize>], inside: usize) -> usize {
    let mut old = 0;
    let mut new = 0;
    for secret in secrets.iter().take_while(|secret| secret.start < offset) {
        new += secret.start - old;
        if offset < secret.end {
            return new + inside;
        }
        old = secret.end;
        new += MASK.len();
    }
    new + offset - old
}
