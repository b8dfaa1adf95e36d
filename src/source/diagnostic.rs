//! A problem with its place and its fix: a load error, a lint warning or a test's failure.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{Span, false_space, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Why a check did not hold. Either way its test fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub enum FailureKind {
    /// What kerf saw rules out a pass.
    #[default]
    Broken,
    /// kerf did not see enough to say that it held, or that it did not.
    Undecided,
}

impl FailureKind {
    fn is_broken(&self) -> bool {
        *self == Self::Broken
    }
}

/// One line of a file, with a part of it marked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: String,
    pub line: usize,
    pub column: usize,
    /// Empty where the line must not be shown.
    pub text: String,
    /// Bytes of `text`.
    pub marked: Range<usize>,
}

impl Excerpt {
    /// Nobody can see such a character, so a problem on its line would make no sense without this.
    fn note_on_false_space(&self) -> Option<String> {
        let found = self.text.chars().find_map(false_space)?;
        Some(format!("this line has {found}, which is not a plain space"))
    }

    /// Masking can shorten the text, and the mark may then lie outside it.
    fn can_be_shown(&self) -> bool {
        !self.text.is_empty() && self.text.get(self.marked.clone()).is_some()
    }
}

/// Boxed, so that a `Result` that holds one stays small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parts {
    pub severity: Severity,
    /// Of an error. It is stored only where it is not the default.
    #[serde(default, skip_serializing_if = "FailureKind::is_broken")]
    pub verdict: FailureKind,
    /// One line.
    pub message: String,
    pub excerpt: Option<Excerpt>,
    /// A few words beside the marked text.
    pub label: Option<String>,
    /// Lines shown under the excerpt.
    pub details: Vec<String>,
    /// The fix.
    pub help: Option<String>,
    /// The version that broke a check, which the timeline page then shows first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<Culprit>,
    /// All that failed to match was in fields that a user writes, so no controller is to blame.
    #[serde(skip)]
    pub is_about_spec: bool,
}

/// Names one version of one object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Culprit {
    pub uid: String,
    pub resource_version: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Parts {
            severity,
            verdict: FailureKind::Broken,
            message,
            excerpt: None,
            label: None,
            details: Vec::new(),
            help: None,
            culprit: None,
            is_about_spec: false,
        }))
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// The failure of a check that can say neither yes nor no.
    pub fn undecided(why: impl fmt::Display) -> Self {
        let mut failure = Self::error(format!("undecided: {why}"));
        failure.verdict = FailureKind::Undecided;
        failure
    }

    pub fn is_undecided(&self) -> bool {
        self.verdict == FailureKind::Undecided
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    pub fn at(mut self, span: &Span) -> Self {
        self.excerpt = Some(span.excerpt());
        self
    }

    /// Gives it this place unless it has one.
    pub fn or_at(self, span: &Span) -> Self {
        if self.excerpt.is_some() {
            self
        } else {
            self.at(span)
        }
    }

    /// Keeps the place but not the text there, which holds a secret.
    pub fn without_source(mut self) -> Self {
        if let Some(excerpt) = &mut self.excerpt {
            excerpt.text.clear();
        }
        self
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    pub fn detail(self, line: impl Into<String>) -> Self {
        self.details([line.into()])
    }

    pub fn details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.0.details.extend(lines);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of the candidates is close to `word`.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match super::closest(word, candidates) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    /// Several lines with no newline at the end, safe to print on a terminal.
    pub fn render(&self, coloured: bool) -> String {
        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(printable(&self.message)));
        if let Some(excerpt) = &self.excerpt {
            let path = printable(&excerpt.path);
            group = if excerpt.can_be_shown() {
                let label = self.label.as_deref().map(printable);
                let mark = AnnotationKind::Primary
                    .span(excerpt.marked.clone())
                    .label(label);
                let snippet = Snippet::source(&excerpt.text)
                    .path(path)
                    .line_start(excerpt.line);
                group.element(snippet.annotation(mark))
            } else {
                group.element(
                    Origin::path(path)
                        .line(excerpt.line)
                        .char_column(excerpt.column),
                )
            };
        }
        let renderer = if coloured {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let mut rendered = renderer.render(&[group]);
        let mut paragraphs = self.details.clone();
        paragraphs.extend(self.excerpt.as_ref().and_then(Excerpt::note_on_false_space));
        if let Some(help) = &self.help {
            paragraphs.push(format!("help: {help}"));
        }
        for paragraph in paragraphs {
            for line in printable(&paragraph).lines() {
                rendered.push_str("\n   ");
                rendered.push_str(line);
            }
        }
        rendered
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Parts {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
