//! The map inside a [`Value`], kept in the one order in which kerf walks maps.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Value;

/// An immutable map. Numbered keys come first, in numeric order, and the others follow in byte
/// order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(Arc<[(Arc<str>, Value)]>);

/// Below this size, comparing for equality beats a binary search.
const SCAN_LIMIT: usize = 16;

fn is_numbered(key: &str) -> bool {
    key == "0"
        || (key.starts_with(|first| ('1'..='9').contains(&first))
            && key.bytes().all(|b| b.is_ascii_digit()))
}

fn key_order(a: &str, b: &str) -> Ordering {
    match (is_numbered(a), is_numbered(b)) {
        (true, true) => a.len().cmp(&b.len()).then_with(|| a.cmp(b)),
        (true, false) => Ordering::Less,
        (false, true) => Ordering::Greater,
        (false, false) => a.cmp(b),
    }
}

impl Map {
    pub fn get(&self, key: &str) -> Option<&Value> {
        let index = if self.0.len() <= SCAN_LIMIT {
            self.0.iter().position(|(name, _)| &**name == key)?
        } else {
            self.0
                .binary_search_by(|(name, _)| key_order(name, key))
                .ok()?
        };
        Some(&self.0[index].1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> + ExactSizeIterator {
        self.0.iter().map(|(key, value)| (&**key, value))
    }

    /// A copy in which `key` has this value.
    pub fn with(&self, key: &str, value: Value) -> Self {
        self.0
            .iter()
            .cloned()
            .chain([(key.into(), value)])
            .collect()
    }

    /// A copy that lacks `key`.
    pub fn without(&self, key: &str) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, _)| &**name != key)
                .cloned()
                .collect(),
        )
    }
}

/// Of entries with the same key, the last one wins.
impl<K: Into<Arc<str>>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let mut entries: Vec<(Arc<str>, Value)> = entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect();
        entries.sort_by(|(a, _), (b, _)| key_order(a, b));
        // The sort is stable, and `dedup_by` keeps the first of a run, so the later one is swapped in.
        entries.dedup_by(|later, kept| {
            let repeated = later.0 == kept.0;
            if repeated {
                std::mem::swap(later, kept);
            }
            repeated
        });
        Self(entries.into())
    }
}
