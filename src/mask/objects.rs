//! Masks objects and other values: their texts, their numbers and their keys.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{LAST_APPLIED, MASK, Masker, last_applied};
use crate::object::KubeObject;
use crate::value::{Map, Value};

/// An object cannot be read without these keys, so they stay even if one is also somebody's secret.
const STRUCTURAL_KEYS: [&str; 14] = [
    "annotations",
    "apiVersion",
    "conditions",
    "data",
    "items",
    "kind",
    "labels",
    "metadata",
    "name",
    "namespace",
    "resourceVersion",
    "spec",
    "status",
    "type",
];
const IDENTITY: [&[&str]; 5] = [
    &["apiVersion"],
    &["kind"],
    &["metadata", "name"],
    &["metadata", "namespace"],
    &["metadata", "resourceVersion"],
];

impl Masker {
    /// A copy in which a Secret keeps only the keys of its data, and all but the object's identity
    /// is masked.
    pub fn object(&self, object: &Value) -> Value {
        let Some(mut masked) = self.changed(object) else {
            return object.clone();
        };
        if object.kind().is_empty() {
            return masked;
        }
        for path in IDENTITY {
            if let text @ Value::Text(_) = path.iter().fold(object, |value, key| &value[*key]) {
                masked = masked.with(path, text.clone());
            }
        }
        masked
    }

    /// `None` where there is nothing to mask, so that the original's memory stays shared.
    fn changed(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Null | Value::Bool(_) => None,
            Value::Text(text) => self.changed_text(text).map(Value::from),
            Value::Int(_) | Value::Float(_) => {
                self.changed_text(&value.to_string()).map(Value::from)
            }
            Value::List(items) => {
                let changes: Vec<_> = items.iter().map(|item| self.changed(item)).collect();
                if changes.iter().all(Option::is_none) {
                    return None;
                }
                let pairs = changes.into_iter().zip(items.iter());
                Some(pairs.map(|(new, old)| new.unwrap_or(old.clone())).collect())
            }
            Value::Map(map) => {
                let blanked = match value.kind() {
                    "Secret" => Some(blank(value)),
                    "SecretList" => {
                        let items = value["items"].items().iter().map(blank);
                        Some(value.with(&["items"], Value::from_iter(items)))
                    }
                    _ => None,
                };
                let map = blanked.as_ref().and_then(Value::as_map).unwrap_or(map);
                self.changed_map(map).map(Value::Map).or(blanked)
            }
        }
    }

    fn changed_text(&self, text: &str) -> Option<String> {
        match self.text(text) {
            Cow::Owned(masked) => Some(masked),
            Cow::Borrowed(_) => None,
        }
    }

    fn changed_map(&self, map: &Map) -> Option<Map> {
        let mut is_changed = false;
        let mut masked_keys = HashSet::new();
        let mut entries: Vec<(Cow<'_, str>, Value)> = Vec::with_capacity(map.len());
        for (key, value) in map.iter() {
            let mut key = Cow::Borrowed(key);
            if !STRUCTURAL_KEYS.contains(&&*key)
                && let Some(mut masked) = self.changed_text(&key)
            {
                // Two keys may look the same once they are masked, and neither entry is to be lost.
                if !masked_keys.insert(masked.clone()) {
                    masked = format!("{masked}#{}", entries.len());
                }
                key = masked.into();
                is_changed = true;
            }
            let masked = self.changed(value);
            is_changed |= masked.is_some();
            entries.push((key, masked.unwrap_or_else(|| value.clone())));
        }
        is_changed.then(|| entries.into_iter().collect())
    }
}

/// The Secret with none of its values, however short.
fn blank(secret: &Value) -> Value {
    let mut blanked = secret.clone();
    for field in ["data", "stringData"] {
        if let Some(map) = secret[field].as_map() {
            let keys: Map = map.iter().map(|(key, _)| (key, MASK.into())).collect();
            blanked = blanked.with(&[field], keys);
        }
    }
    let annotations = &secret["metadata"]["annotations"];
    if annotations.get(LAST_APPLIED).is_some() {
        let applied = match last_applied(secret) {
            Some(applied) => blank(&applied).to_string(),
            None => MASK.to_owned(),
        };
        blanked = blanked.with(&["metadata", "annotations", LAST_APPLIED], applied);
    }
    blanked
}
