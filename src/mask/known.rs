//! The set of secret strings, and the search for them in a text.
//!
//! A secret is often learnt only after a text that holds it has been cut for display. So the search
//! also finds the part of a secret on either side of a cut, which is marked by `…`.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;

use super::MASK;

/// Masking anything shorter would blot out ordinary text, and the pattern of the blots would give
/// the value away.
const SHORTEST: usize = 4;
/// A shorter secret counts only as a word of its own: `admin`, but not in `administrator`.
const SHORTEST_INSIDE_WORDS: usize = 8;
/// The start of a secret that ends with its line counts from this length, as another program may
/// have cut or wrapped it.
const SHORTEST_AT_LINE_END: usize = 24;
/// Within a secret that was found, only this much of the end is searched for the start of another.
/// That keeps the search linear in a long secret that repeats itself.
const LONGEST_OVERLAP: usize = 256;
const CUT: char = '…';

/// Adding a secret and looking one up both take logarithmic time.
#[derive(Default)]
pub struct Known {
    secrets: BTreeSet<String>,
    starts: StartFilter,
    has_spaces: bool,
}

impl Known {
    pub fn add(&mut self, secret: String) {
        let is_ordinary =
            matches!(secret.as_str(), "true" | "false" | "null") || MASK.contains(&secret);
        if let Some(start) = secret.as_bytes().first_chunk()
            && !is_ordinary
        {
            self.starts.insert(*start);
            self.has_spaces |= secret.contains(' ');
            self.secrets.insert(secret);
        }
    }

    /// The stretches of `text` that are secret, in no order. They may overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_by_start(text);
        found.extend(self.find_after_cuts(text));
        if self.has_spaces && text.contains("\n ") {
            found.extend(self.find_folded(text));
        }
        found
    }

    fn find_by_start(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut start = 0;
        while let Some(bytes) = text.as_bytes()[start..].first_chunk() {
            if self.starts.may_contain(*bytes)
                && text.is_char_boundary(start)
                && let Some(length) = self.length_at(text, start)
            {
                found.push(start..start + length);
                start += length.saturating_sub(LONGEST_OVERLAP);
            }
            start += 1;
        }
        found
    }

    /// The length of the longest secret, whole or cut short, that starts here.
    fn length_at(&self, text: &str, start: usize) -> Option<usize> {
        let (before, rest) = text.split_at(start);
        // In sorted order, the secret that shares most with the text is one of its neighbours.
        let next = self.secrets.range::<str, _>((Excluded(rest), Unbounded));
        let neighbours = next.take(1).chain(self.last_up_to(rest));
        let shared = neighbours.map(|secret| shared_length(rest, secret.as_bytes()));
        let shared = shared.max()?;
        if is_cut_short(shared, &rest[shared..]) {
            return Some(shared);
        }
        let mut candidate = &rest[..shared];
        while candidate.len() >= SHORTEST {
            let secret = self.last_up_to(candidate)?;
            let length = shared_length(candidate, secret.as_bytes());
            if length < secret.len() {
                candidate = &candidate[..length];
            } else if length >= SHORTEST_INSIDE_WORDS || is_a_word(before, &rest[length..]) {
                return Some(length);
            } else {
                candidate = &candidate[..candidate.floor_char_boundary(length - 1)];
            }
        }
        None
    }

    fn last_up_to(&self, text: &str) -> Option<&String> {
        let mut earlier = self.secrets.range::<str, _>((Unbounded, Included(text)));
        earlier.next_back()
    }

    /// The end or the middle of a secret whose start was cut off. Such cuts are rare, so they have
    /// no index.
    fn find_after_cuts(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (cut, _) in text.match_indices(CUT) {
            let after = &text[cut + CUT.len_utf8()..];
            let rest = after.strip_prefix('"').unwrap_or(after);
            if rest.len() < SHORTEST || after.starts_with(char::is_whitespace) {
                continue;
            }
            let lengths = self.secrets.iter().filter_map(|it| tail_length(rest, it));
            if let Some(length) = lengths.max() {
                let start = text.len() - rest.len();
                found.push(start..start + length);
            }
        }
        found
    }

    /// YAML folds a long value at its spaces, and indents the further lines.
    fn find_folded(&self, text: &str) -> Vec<Range<usize>> {
        struct LineStart {
            unfolded: usize,
            original: usize,
        }
        let mut unfolded = String::with_capacity(text.len());
        let mut starts = Vec::new();
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            starts.push(LineStart {
                unfolded: unfolded.len(),
                original: offset + line.len() - line.trim_start().len(),
            });
            unfolded.extend([line.trim(), " "]);
            offset += line.len();
        }
        let original = |position: usize| {
            let line = &starts[starts.partition_point(|line| line.unfolded <= position) - 1];
            text.floor_char_boundary(line.original + position - line.unfolded)
        };
        let found = self.find_by_start(unfolded.trim_end()).into_iter();
        found
            .map(|range| original(range.start)..original(range.end))
            .collect()
    }
}

/// How many bytes at the start are alike, in whole characters of `text`.
fn shared_length(text: &str, secret: &[u8]) -> usize {
    let pairs = text.as_bytes().iter().zip(secret);
    text.floor_char_boundary(pairs.take_while(|(a, b)| a == b).count())
}

fn is_cut_short(length: usize, after: &str) -> bool {
    let shortest = if after.starts_with(CUT) {
        SHORTEST
    } else if after.starts_with("...") {
        SHORTEST_INSIDE_WORDS
    } else if after.is_empty() || after.starts_with('\n') {
        SHORTEST_AT_LINE_END
    } else {
        return false;
    };
    length >= shortest
}

fn is_a_word(before: &str, after: &str) -> bool {
    let in_word = |character: char| character.is_ascii_alphanumeric();
    let follows_escape = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
    (follows_escape || !before.ends_with(in_word)) && !after.starts_with(in_word)
}

/// How much of the start of `text` is a part of the secret that reaches its end or another cut.
fn tail_length(text: &str, secret: &str) -> Option<usize> {
    let secret = secret.as_bytes();
    let lengths = (0..secret.len()).filter_map(|offset| {
        let length = shared_length(text, &secret[offset..]);
        let is_whole = offset + length == secret.len() || text[length..].starts_with(CUT);
        (length >= SHORTEST && is_whole).then_some(length)
    });
    // An earlier offset leaves more of the secret to match.
    lengths.take(LONGEST_OVERLAP).max()
}

/// A bit for each hash of a secret's first bytes, which rules out nearly every place in a text.
struct StartFilter(Vec<u64>);

impl StartFilter {
    const HASH_BITS: u32 = 20;

    fn bit(start: [u8; SHORTEST]) -> usize {
        let hash = u32::from_le_bytes(start).wrapping_mul(0x9e37_79b1);
        (hash >> (u32::BITS - Self::HASH_BITS)) as usize
    }

    fn insert(&mut self, start: [u8; SHORTEST]) {
        let bit = Self::bit(start);
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    fn may_contain(&self, start: [u8; SHORTEST]) -> bool {
        let bit = Self::bit(start);
        self.0[bit / 64] & (1 << (bit % 64)) != 0
    }
}

impl Default for StartFilter {
    fn default() -> Self {
        Self(vec![0; (1 << Self::HASH_BITS) / 64])
    }
}
