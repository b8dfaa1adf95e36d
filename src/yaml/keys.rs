//! Merge keys and repeated keys: from the entries of a map as written, to one entry for each key.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Dialect, Key, Node, NodeKind};
use crate::source::{Diagnostic, Span};

/// Up to this many keys, comparing each pair is faster than hashing.
const PAIRWISE_LIMIT: usize = 12;

#[derive(Default)]
pub struct Entries {
    written: Vec<Entry>,
}

struct Entry {
    key: Key,
    value: Node,
    /// The `<<` that brought the entry in.
    merged_at: Option<Span>,
}

impl Entries {
    pub fn push(&mut self, key: Key, value: Node) {
        self.written.push(Entry {
            key,
            value,
            merged_at: None,
        });
    }

    /// Takes in the value of the merge key at `span`.
    pub fn merge(&mut self, span: &Span, value: &Node, dialect: Dialect) -> Result<(), Diagnostic> {
        let mut maps: Vec<&Node> = match &value.kind {
            NodeKind::List(items) => items.iter().collect(),
            _ => vec![value],
        };
        // In a list of maps the earliest takes precedence. A resource's last entry wins, so there
        // the earliest map has to be added last.
        if dialect == Dialect::Resource {
            maps.reverse();
        }
        for map in maps {
            let NodeKind::Map(entries) = &map.kind else {
                return Err(
                    Diagnostic::error("a merge key takes a map or a list of maps")
                        .at(&map.span)
                        .help("write `<<: *anchor`, or quote \"<<\" to use it as an ordinary key"),
                );
            };
            let merged = entries.iter().cloned().map(|(key, value)| Entry {
                key,
                value,
                merged_at: Some(span.clone()),
            });
            self.written.extend(merged);
        }
        Ok(())
    }

    pub fn finish(self, dialect: Dialect) -> Result<Arc<[(Key, Node)]>, Diagnostic> {
        let entries = if self.is_surely_unique() {
            self.written
        } else {
            resolve_repeats(self.written, dialect)?
        };
        Ok(entries
            .into_iter()
            .map(|entry| (entry.key, entry.value))
            .collect())
    }

    /// A quick test, which says no to every large map.
    fn is_surely_unique(&self) -> bool {
        let names = || self.written.iter().map(|entry| &entry.key.name);
        self.written.len() <= PAIRWISE_LIMIT
            && names()
                .enumerate()
                .all(|(index, name)| names().take(index).all(|earlier| earlier != name))
    }
}

/// Keeps one entry for each key, in the place of its first mention.
fn resolve_repeats(written: Vec<Entry>, dialect: Dialect) -> Result<Vec<Entry>, Diagnostic> {
    let mut kept: Vec<Entry> = Vec::with_capacity(written.len());
    let mut positions: HashMap<Arc<str>, usize> = HashMap::with_capacity(written.len());
    for entry in written {
        let position = *positions
            .entry(entry.key.name.clone())
            .or_insert(kept.len());
        let Some(earlier) = kept.get_mut(position) else {
            kept.push(entry);
            continue;
        };
        match dialect {
            Dialect::Resource => *earlier = entry,
            Dialect::Remarshal if entry.merged_at.is_some() => {}
            Dialect::Remarshal if earlier.merged_at.is_some() => *earlier = entry,
            Dialect::Remarshal | Dialect::Test => return Err(repeated(earlier, &entry)),
        }
    }
    Ok(kept)
}

fn repeated(earlier: &Entry, later: &Entry) -> Diagnostic {
    let help = if earlier.merged_at.is_some() || later.merged_at.is_some() {
        "pass --remarshal to let a key override one that `<<` brings in"
    } else {
        "remove one of them, or join their values"
    };
    Diagnostic::error(format!(
        "the key `{}` is repeated",
        later.key.name.escape_debug()
    ))
    .at(later.merged_at.as_ref().unwrap_or(&later.key.span))
    .label(format!("already set on line {}", earlier.key.span.line()))
    .help(help)
}
