//! Finds the errors in an operator's log that are about one test.
//!
//! It knows the layouts of zap, klog, slog, logrus, Log4j, Logback and Python's `logging`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::clock::Moment;
use crate::object::KubeObject;
use crate::timeline::LogLine;
use crate::timeline::diagnosis::{Inquiry, Relevance, fold_frames};
use crate::value::Value;

const MOST_LINES_OF_AN_ERROR: usize = 4;

/// The first place in a line that gives its level.
static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    let klog = r"^([IWEF])[0-9]{4} ";
    let field = r#"\b(?:level|severity|levelname)"? ?[:=] ?"?([A-Za-z]+)"#;
    let word = r"\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL|D?PANIC)\b";
    let prefix = r"^((?i:error|warning|panic|fatal))(?: error)?:";
    Regex::new(&[klog, prefix, word, field].join("|")).expect("the pattern is valid")
});

/// What differs between repeats of one error: times, counts and identifiers.
static VARYING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f-]*[0-9][0-9a-f-]*").expect("the pattern is valid"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
    /// The program ends with it, whichever test it was about.
    Fatal,
}

/// `None` for a line that gives no level, such as a frame of a stack trace.
pub fn level(line: &str) -> Option<Level> {
    let line = console::strip_ansi_codes(line);
    let found = LEVEL.captures(&line)?;
    let word = found.iter().skip(1).flatten().next()?;
    Some(match word.as_str().to_lowercase().as_str() {
        "w" | "warn" | "warning" => Level::Warning,
        "e" | "error" | "severe" | "critical" | "dpanic" => Level::Error,
        "f" | "fatal" | "panic" => Level::Fatal,
        _ => Level::Info,
    })
}

/// The names by which a log may speak of a test.
#[derive(Default)]
pub struct Mentions {
    /// The namespace that no other test uses.
    own_namespace: Option<String>,
    namespaces: BTreeSet<String>,
    names: BTreeSet<String>,
}

impl Mentions {
    pub(super) fn of(inquiry: &Inquiry<'_>) -> Self {
        let mut mentions = Self {
            own_namespace: inquiry.scene.own_namespace.map(str::to_owned),
            ..Self::default()
        };
        for life in inquiry.relevant() {
            // Every namespace has a ServiceAccount `default`, which is no word for this test.
            if inquiry.relevance.get(life.uid()) != Some(&Relevance::Nearby) {
                mentions.add(life.last());
            }
        }
        mentions
    }

    pub fn of_object(object: &Value) -> Self {
        let mut mentions = Self::default();
        mentions.add(object);
        mentions
    }

    fn add(&mut self, object: &Value) {
        self.names.insert(object.name().to_owned());
        self.namespaces
            .extend(object.namespace().map(str::to_owned));
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        self.own_namespace.as_deref() == Some(name) || self.namespaces.contains(name)
    }

    /// Tests that run side by side often give their objects the same names. So a name counts only
    /// with its namespace, or in a text that names no namespace at all.
    pub fn are_in(&self, text: &str) -> bool {
        let words: BTreeSet<&str> = text
            .split(|character: char| !character.is_alphanumeric() && !"-._".contains(character))
            .map(|word| word.trim_end_matches('.'))
            .collect();
        let has = |name: &String| words.contains(name.as_str());
        if self.own_namespace.as_ref().is_some_and(has) {
            return true;
        }
        let Some(name) = self.names.iter().find(|name| has(name)) else {
            return false;
        };
        let names_a_namespace =
            text.to_lowercase().contains("namespace") || text.contains(&format!("/{name}"));
        !names_a_namespace || self.namespaces.is_empty() || self.namespaces.iter().any(has)
    }
}

/// An error, with its repeats counted.
pub struct LoggedError {
    first_at: Moment,
    /// Its frames are folded.
    text: String,
    count: usize,
}

impl LoggedError {
    pub fn headline(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// A sound operator meets conflicts all the time, and tries again.
    pub fn is_conflict(&self) -> bool {
        self.text.contains("the object has been modified")
    }

    pub fn quoted(&self, began: Moment) -> Vec<String> {
        let repeats = match self.count {
            1 => String::new(),
            count => format!(" ×{count}"),
        };
        let at = self.first_at.offset(began);
        let mut lines = vec![format!("{at}{repeats} | {}", self.headline())];
        let others = self.text.lines().take(MOST_LINES_OF_AN_ERROR).skip(1);
        lines.extend(others.map(|line| format!("      | {line}")));
        lines
    }
}

/// The errors since `began` that speak of the test, in the order in which they first came.
pub fn errors(log: &[LogLine], began: Moment, mentions: &Mentions) -> Vec<LoggedError> {
    let since_start = &log[log.partition_point(|line| line.at < began)..];
    let mut errors: Vec<(String, LoggedError)> = Vec::new();
    // An entry is a line with a level, and the lines without one that follow it.
    for entry in since_start.chunk_by(|_, next| level(&next.text).is_none()) {
        let is_fatal = match level(&entry[0].text) {
            Some(Level::Error) => false,
            Some(Level::Fatal) => true,
            Some(Level::Info | Level::Warning) | None => continue,
        };
        let lines: Vec<&str> = entry.iter().map(|line| line.text.as_str()).collect();
        let text = console::strip_ansi_codes(&lines.join("\n")).into_owned();
        if !is_fatal && !mentions.are_in(&text) {
            continue;
        }
        let error = LoggedError {
            first_at: entry[0].at,
            text: fold_frames(&readable(&text)),
            count: 1,
        };
        let key = VARYING.replace_all(error.headline(), "#").into_owned();
        match errors.iter_mut().find(|(known, _)| *known == key) {
            Some((_, known)) => known.count += 1,
            None => errors.push((key, error)),
        }
    }
    errors.into_iter().map(|(_, error)| error).collect()
}

/// Reduces a structured entry to its message and its error, which its other fields would bury.
fn readable(entry: &str) -> String {
    let (first, rest) = entry.split_once('\n').unwrap_or((entry, ""));
    let Some(start) = first.find('{') else {
        return entry.to_owned();
    };
    let Ok(fields) = serde_json::from_str::<Value>(&first[start..]) else {
        return entry.to_owned();
    };
    let field = |names: &[&str]| names.iter().find_map(|name| fields[*name].as_str());
    // zap's console layout has the message in the column before the fields.
    let column = first[..start].trim_end().rsplit('\t').next();
    let message = field(&["msg", "message"]).or(column.filter(|text| !text.is_empty()));
    let parts = [message, field(&["error", "err", "exception"])];
    let parts: Vec<&str> = parts.into_iter().flatten().collect();
    if parts.is_empty() {
        return entry.to_owned();
    }
    format!("{}\n{rest}", parts.join(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_is_found_in_each_common_layout() {
        let errors = [
            "2026-01-01T00:00:00.000Z\tERROR\tcontroller.go:353\tReconciler error",
            r#"{"level":"error","ts":1,"msg":"the INFO file is missing"}"#,
            "E0101 00:00:00.000000       1 reflector.go:205] Failed to watch",
            "time=2026-01-01T00:00:00Z level=ERROR msg=no",
            "26/01/01 00:00:00 \x1b[31mERROR\x1b[0m pi default o.a.s.k.o.Reconciler No",
            "[2026-01-01 00:00:00,000] kopf.objects [ERROR   ] [a/pi] Handler failed",
            "error: no such file",
        ];
        for line in errors {
            assert_eq!(level(line), Some(Level::Error), "{line}");
        }
        assert_eq!(
            level("12:00 INFO retrying after an ERROR"),
            Some(Level::Info)
        );
        assert_eq!(level("panic: nil map"), Some(Level::Fatal));
        assert_eq!(level("\tat a.B.c(B.java:1)"), None);
    }
}
