//! The set of secret strings, and the search for them in a text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, PoisonError, RwLock};

use aho_corasick::AhoCorasick;

/// Masking anything shorter would blot out ordinary text, and the pattern of the blots would give
/// the value away.
const SHORTEST: usize = 4;
/// A shorter secret counts only as a word of its own: `admin`, but not in `administrator`.
const SHORTEST_INSIDE_WORDS: usize = 8;
/// The automaton holds only this much of each secret, since Helm keeps megabytes in Secrets.
const HEAD: usize = 24;

#[derive(Default)]
pub struct Known {
    any: AtomicBool,
    index: RwLock<Index>,
}

#[derive(Default)]
struct Index {
    by_head: BTreeMap<String, BTreeSet<String>>,
    /// Built by the first search after a change.
    heads: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub fn add(&self, mut secrets: Vec<String>) {
        secrets.retain(|secret| {
            secret.len() >= SHORTEST && !matches!(secret.as_str(), "true" | "false" | "null")
        });
        if secrets.is_empty() {
            return;
        }
        let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
        let heads = index.by_head.len();
        for secret in secrets {
            index
                .by_head
                .entry(secret[..secret.ceil_char_boundary(HEAD)].to_owned())
                .or_default()
                .insert(secret);
        }
        if index.by_head.len() > heads {
            index.heads = OnceLock::new();
        }
        self.any.store(true, Ordering::Release);
    }

    /// The stretches of `text` that are secret, in order, with those that overlap joined.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if text.len() < SHORTEST || !self.any.load(Ordering::Acquire) {
            return Vec::new();
        }
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        let Some(heads) = index
            .heads
            .get_or_init(|| AhoCorasick::new(index.by_head.keys()).ok())
        else {
            // With too many secrets to search for, no text is known to be safe.
            return std::iter::once(0..text.len()).collect();
        };
        let mut found: Vec<Range<usize>> = Vec::new();
        for head in heads.find_overlapping_iter(text) {
            let secrets = index.by_head.get(&text[head.range()]).into_iter().flatten();
            found.extend(secrets.filter_map(|secret| extent(text, head.start(), secret)));
        }
        found.sort_by_key(|range| range.start);
        found.dedup_by(|later, kept| {
            let overlaps = later.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(later.end);
            }
            overlaps
        });
        found
    }
}

/// How far `secret`, whose head is at `start`, reaches. One that was cut short for display counts
/// too.
fn extent(text: &str, start: usize, secret: &str) -> Option<Range<usize>> {
    let common = text[start..]
        .bytes()
        .zip(secret.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let end = text.floor_char_boundary(start + common);
    let before = &text[..start];
    let after = &text[end..];
    let counts = if common < secret.len() {
        after.is_empty() || after.starts_with(['…', '\n']) || after.starts_with("...")
    } else {
        let in_word = |character: char| character.is_ascii_alphanumeric();
        let after_escape = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
        secret.len() >= SHORTEST_INSIDE_WORDS
            || ((after_escape || !before.ends_with(in_word)) && !after.starts_with(in_word))
    };
    counts.then_some(start..end)
}
