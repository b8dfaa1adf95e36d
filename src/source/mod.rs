//! Places in the user's files, and the one form in which kerf tells of a problem.

mod diagnostic;
mod lookalike;

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use diagnostic::{Culprit, Diagnostic, Excerpt, FailureKind, Severity};
pub use lookalike::false_space;

/// A file's text, under the path by which the user would open it.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// The offset of each newline, found when a line number is first needed.
    newlines: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            newlines: OnceLock::new(),
        })
    }
}

/// A stretch of a [`Source`], in bytes.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

/// An excerpt keeps this many bytes on either side of what it points at, since a JSON file can be
/// one line.
const EXCERPT_REACH: usize = 200;

impl Span {
    /// The range is cut to fit the text.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let fit = |offset: usize| {
            source
                .text
                .floor_char_boundary(offset.min(u32::MAX as usize)) as u32
        };
        Self {
            source: source.clone(),
            start: fit(range.start),
            end: fit(range.end.max(range.start)),
        }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The first place within it that has this text, or else the whole.
    pub fn narrowed_to(&self, text: &str) -> Self {
        let Some(offset) = self.text().find(text) else {
            return self.clone();
        };
        let start = self.range().start + offset;
        Self::new(&self.source, start..start + text.len())
    }

    /// The line on which the span starts, counted from 1.
    pub fn line(&self) -> usize {
        let Source { text, newlines, .. } = &*self.source;
        let newlines =
            newlines.get_or_init(|| text.match_indices('\n').map(|(at, _)| at).collect());
        newlines.partition_point(|at| *at < self.start as usize) + 1
    }

    /// The first line of the span, in a form that outlives the file.
    pub fn excerpt(&self) -> Excerpt {
        let text = &self.source.text;
        let Range { start, end } = self.range();
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..]
            .find(['\r', '\n'])
            .map_or(text.len(), |newline| start + newline);
        let from = text.floor_char_boundary(line_start.max(start.saturating_sub(EXCERPT_REACH)));
        let to = text.floor_char_boundary(line_end.min(start + EXCERPT_REACH));
        Excerpt {
            path: self.source.path.display().to_string(),
            line: self.line(),
            column: text[line_start..start].chars().count() + 1,
            text: text[from..to].to_owned(),
            marked: start - from..end.min(to) - from,
        }
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.source.path.display(), self.line())
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is close.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).clamp(1, 4);
    let distance = |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    let nearest = candidates
        .into_iter()
        .min_by_key(|candidate| distance(candidate))?;
    (distance(nearest) <= tolerance).then_some(nearest)
}

/// At most `limit` characters. The `…` at a cut lets the masker recognise a secret's first part.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    let kept = text.chars().take(limit.saturating_sub(1));
    kept.chain(['…']).collect::<String>().into()
}

/// Text that is safe for a terminal: control characters other than newline and tab are spelt out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        // These reverse the direction of text, and so could disguise what a line says.
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
