//! An attempt as text: why it failed, and what its operations did. The console and the reports
//! share it.

use console::Style;

use super::Rerun;
use super::text::{fold, one_line, plain};
use crate::clock::brief;
use crate::event::{Attempt, Failure, OperationResult, Outcome, Phase, TestInfo, TestResult};
use crate::spec::Effect;

/// With the test's own line and a blank one, this lets a cause start by line 25.
const LINES_BEFORE_CAUSE: usize = 21;
const LINES_OF_A_DIAGNOSTIC: usize = 80;
const LINES_OF_A_CAUSE: usize = 30;
const LINES_OF_A_FAILED_SCRIPT: usize = 60;
const SEE_VERBOSE: &str = "; --verbose shows them";

/// How a text is to look.
#[derive(Clone, Copy)]
pub struct Look {
    pub coloured: bool,
    /// Whether long parts lose their middle.
    pub folded: bool,
}

impl Look {
    pub const FILE: Self = Self {
        coloured: false,
        folded: false,
    };
    pub const BRIEF: Self = Self {
        coloured: false,
        folded: true,
    };

    pub fn paint(self, style: Style, text: &str) -> String {
        style
            .force_styling(self.coloured)
            .apply_to(text)
            .to_string()
    }

    fn heading(self, text: &str) -> String {
        self.paint(Style::new().bold(), text)
    }

    /// A line such as `rerun     kerf test suites/pi`.
    pub fn field(self, name: &str, value: &str) -> String {
        format!(
            "{}{}",
            self.heading(&format!("{name:<10}")),
            one_line(value)
        )
    }

    fn lines(self, text: &str, limit: usize) -> Vec<String> {
        fold(
            text,
            if self.folded { limit } else { usize::MAX },
            SEE_VERBOSE,
        )
    }
}

/// Joins the paragraphs that have any lines, with a blank line between them.
pub fn join(paragraphs: impl IntoIterator<Item = Vec<String>>) -> String {
    let texts: Vec<_> = paragraphs
        .into_iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n"))
        .collect();
    texts.join("\n\n")
}

pub fn last_failed(result: &TestResult) -> Option<&Attempt> {
    result
        .attempts
        .iter()
        .rev()
        .map(|attempt| &**attempt)
        .find(|attempt| !attempt.failures.is_empty())
}

/// Why the attempt failed, where its evidence is, and how to run the test again.
pub fn account(attempt: &Attempt, test: &TestInfo, rerun: &Rerun, look: Look) -> String {
    let mut closing = remains(attempt, look);
    if let Some(command) = rerun.command([test]) {
        closing.push(look.field("rerun", &command));
    }
    join(explain(attempt, look).into_iter().chain([closing]))
}

/// Every failure's message, on one line.
pub fn message(attempt: &Attempt) -> String {
    let messages: Vec<_> = attempt.failures.iter().map(brief_message).collect();
    one_line(&messages.join("; "))
}

fn brief_message(failure: &Failure) -> String {
    match failure.phase {
        Phase::Cleanup => format!("cleanup failed: {}", failure.diagnostic.message),
        _ => failure.diagnostic.message.clone(),
    }
}

/// The first failure, its likely causes and the later failures, a paragraph each.
pub fn explain(attempt: &Attempt, look: Look) -> Vec<Vec<String>> {
    let Some((first, later)) = attempt.failures.split_first() else {
        return Vec::new();
    };
    let limit = if attempt.causes.is_empty() {
        LINES_OF_A_DIAGNOSTIC
    } else {
        LINES_BEFORE_CAUSE
    };
    let mut paragraphs = vec![describe(first, limit, look)];
    let likely = look.paint(Style::new().yellow().bold(), "likely cause:");
    let note = look.heading("note:");
    let causes = attempt.causes.iter().map(|cause| (&likely, cause));
    for (heading, cause) in causes.chain(attempt.notes.iter().map(|it| (&note, it))) {
        let mut lines = vec![format!("{heading} {}", one_line(&cause.summary))];
        lines.extend(indent(
            look.lines(&plain(&cause.details.join("\n")), LINES_OF_A_CAUSE),
        ));
        paragraphs.push(lines);
    }
    paragraphs.extend(
        later
            .iter()
            .map(|failure| describe(failure, LINES_OF_A_DIAGNOSTIC, look)),
    );
    paragraphs
}

fn describe(failure: &Failure, limit: usize, look: Look) -> Vec<String> {
    let mut lines = Vec::new();
    if !matches!(failure.phase, Phase::Start | Phase::Try) {
        let block = phase_name(failure.phase);
        lines.push(look.heading(&match &failure.step {
            Some(step) => format!("{block} failed, in {}", one_line(step)),
            None => format!("{block} failed"),
        }));
    }
    lines.extend(look.lines(&failure.diagnostic.render(look.coloured), limit));
    lines
}

pub fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Start => "start",
        Phase::Try => "try",
        Phase::Catch => "catch",
        Phase::Finally => "finally",
        Phase::Cleanup => "cleanup",
    }
}

/// The output that bears on a failure: that of what failed, of `catch` and `finally`, and of what
/// only looks.
pub fn outputs(attempt: &Attempt, look: Look) -> Vec<Vec<String>> {
    let mut paragraphs = Vec::new();
    for operation in attempt.steps.iter().flat_map(|step| &step.operations) {
        let is_asked_for = matches!(operation.phase, Phase::Catch | Phase::Finally)
            || operation.effect() == Some(Effect::Prints);
        let has_failed = matches!(operation.outcome, Outcome::Failed(_));
        if operation.output.trim().is_empty() || !(is_asked_for || has_failed) {
            continue;
        }
        let look = Look {
            folded: look.folded && !is_asked_for,
            ..look
        };
        let output = look.lines(
            plain(&operation.output).trim_end(),
            LINES_OF_A_FAILED_SCRIPT,
        );
        let mut lines = vec![look.heading(&format!("output of {}", title(operation)))];
        lines.extend(indent(output));
        paragraphs.push(lines);
    }
    paragraphs
}

/// What was left in the cluster, and where the evidence is.
pub fn remains(attempt: &Attempt, look: Look) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(kept) = &attempt.kept {
        for command in &kept.inspect {
            lines.push(look.field("kept", command));
        }
        for command in &kept.remove {
            lines.push(look.field("remove", command));
        }
    }
    if let Some(page) = evidence_page(attempt) {
        lines.push(look.field("evidence", &page));
    }
    lines
}

pub fn evidence_page(attempt: &Attempt) -> Option<String> {
    attempt
        .evidence
        .as_ref()
        .map(|folder| folder.join("index.html").display().to_string())
}

/// Every step and operation, with its time and its output.
pub fn transcript(attempt: &Attempt, look: Look) -> Vec<String> {
    let mut lines = Vec::new();
    for step in &attempt.steps {
        let skipped = step
            .skip_reason
            .as_ref()
            .map(|reason| format!("  skipped: {}", one_line(reason)));
        lines.push(format!(
            "  {}{}",
            look.heading(&one_line(&step.name)),
            skipped.unwrap_or_default()
        ));
        for operation in &step.operations {
            let took = brief(operation.ended.since(operation.started));
            let (style, word, note) = match &operation.outcome {
                Outcome::Passed => (Style::new().green(), "ok  ", took),
                Outcome::Failed(_) => (Style::new().red(), "fail", took),
                Outcome::Skipped(reason) => (Style::new().dim(), "skip", one_line(reason)),
            };
            let at = operation.started.offset(attempt.started);
            lines.push(format!(
                "  {at:>7}  {}  {}  {note}",
                look.paint(style, word),
                title(operation)
            ));
            let output = fold(plain(&operation.output).trim_end(), usize::MAX, "");
            lines.extend(
                output
                    .iter()
                    .map(|line| format!("           | {line}").trim_end().to_owned()),
            );
        }
    }
    lines
}

fn title(operation: &OperationResult) -> String {
    match operation.phase {
        Phase::Start | Phase::Try => one_line(&operation.title),
        phase => format!("{} ({})", one_line(&operation.title), phase_name(phase)),
    }
}

fn indent(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| {
        if line.is_empty() {
            line
        } else {
            format!("   {line}")
        }
    })
}
