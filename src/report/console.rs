//! Standard output: a line for each finished test, each failure in one piece, and a summary.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use console::Style;

use super::failure::{self, Look, last_failed};
use super::github::{self, Actions};
use super::live::Live;
use super::text::{label, label_in_run, one_line, remarks, tally};
use super::{Policy, Reporter};
use crate::clock::brief;
use crate::event::{Attempt, Event, EventKind, Summary, TestId, TestInfo, TestResult, Verdict};
use crate::source::{Diagnostic, Severity, shorten};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Failures and the summary.
    Quiet,
    Normal,
    /// Every operation, with its output.
    Verbose,
}

/// Turns events into text.
pub struct Narrator {
    detail: Detail,
    look: Look,
    actions: Option<Actions>,
    policy: Arc<Policy>,
    running: HashMap<TestId, Arc<TestInfo>>,
    troubled: Vec<Troubled>,
    /// Under `--repeat-count`, by label.
    rounds: BTreeMap<String, Rounds>,
}

/// A test that failed or was flaky.
struct Troubled {
    test: Arc<TestInfo>,
    /// For the summary.
    line: String,
    fails_run: bool,
}

#[derive(Default)]
struct Rounds {
    /// At the first attempt.
    passed: usize,
    ran: usize,
}

impl Narrator {
    pub(super) fn new(
        detail: Detail,
        coloured: bool,
        actions: Option<Actions>,
        policy: Arc<Policy>,
    ) -> Self {
        let look = Look {
            coloured,
            folded: detail != Detail::Verbose,
        };
        Self {
            detail,
            look,
            actions,
            policy,
            running: HashMap::new(),
            troubled: Vec::new(),
            rounds: BTreeMap::new(),
        }
    }

    /// Whole lines, or nothing.
    pub fn tell(&mut self, event: &Event) -> String {
        match &event.kind {
            EventKind::TestStarted { test, .. } => {
                self.running.insert(test.id, test.clone());
                String::new()
            }
            EventKind::AttemptFailing { test, message } if self.detail > Detail::Quiet => {
                let label = self
                    .running
                    .get(test)
                    .map_or_else(|| "setup".to_owned(), |test| label_in_run(test));
                let line = format!(
                    "...   {label}  {}; cleaning up",
                    shorten(&one_line(message), 160)
                );
                self.block(&self.look.paint(Style::new().dim(), &line))
            }
            EventKind::AttemptFailedWillRetry { test, attempt } if self.detail > Detail::Quiet => {
                let word = self.look.paint(Style::new().yellow().bold(), "RETRY");
                let took = brief(attempt.ended.since(attempt.started));
                self.block(&format!(
                    "{word} {}  {took}  {}",
                    label_in_run(test),
                    failure::message(attempt)
                ))
            }
            EventKind::TestFinished { result } => {
                self.remember(result);
                self.finished(result)
            }
            EventKind::Notice { test, diagnostic } => self.notice(*test, diagnostic),
            EventKind::Interrupted { signal } => self.block(&format!(
                "Stopping on {}, then cleaning up. A second signal exits at once.",
                name(*signal)
            )),
            EventKind::RunFinished { summary } => self.block(&self.summary(summary)),
            _ => String::new(),
        }
    }

    /// All text that is not a workflow command of kerf's own goes through here.
    fn block(&self, text: &str) -> String {
        match &self.actions {
            _ if text.is_empty() => String::new(),
            Some(_) => github::defuse(text) + "\n",
            None => format!("{text}\n"),
        }
    }

    fn remember(&mut self, result: &TestResult) {
        let test = &result.test;
        self.running.remove(&test.id);
        if test.round.is_some() && result.verdict != Verdict::Skipped {
            let rounds = self
                .rounds
                .entry(label(&test.folder, &test.title()))
                .or_default();
            rounds.passed += usize::from(result.verdict == Verdict::Passed);
            rounds.ran += 1;
        }
        if let Some(attempt) = last_failed(result).filter(|_| !test.is_told_in_a_line()) {
            let message = failure::message(attempt);
            let message = shorten(&message, 120);
            let line = format!(
                "{} {}  {message}",
                self.word(result.verdict),
                label_in_run(test)
            );
            self.troubled.push(Troubled {
                test: test.clone(),
                line,
                fails_run: self.policy.fails(result),
            });
        }
    }

    fn word(&self, verdict: Verdict) -> String {
        let (style, word) = match verdict {
            Verdict::Passed => (Style::new().green(), "PASS "),
            Verdict::Flaky => (Style::new().yellow(), "FLAKY"),
            Verdict::Failed => (Style::new().red(), "FAIL "),
            Verdict::Skipped => (Style::new().dim(), "SKIP "),
        };
        self.look.paint(style.bold(), word)
    }

    fn headline(&self, result: &TestResult) -> String {
        let took = brief(result.duration());
        let attempts = result.attempts.len();
        let note = match result.verdict {
            Verdict::Skipped => one_line(result.skip_reason.as_deref().unwrap_or_default()),
            Verdict::Flaky => format!("{took}  passed at attempt {attempts}"),
            Verdict::Failed if result.is_undecided() && attempts > 1 => {
                format!("{took}  undecided in all {attempts} attempts")
            }
            Verdict::Failed if result.is_undecided() => format!("{took}  undecided"),
            Verdict::Failed if attempts > 1 => format!("{took}  failed all {attempts} attempts"),
            Verdict::Passed | Verdict::Failed => took,
        };
        format!(
            "{} {}  {note}",
            self.word(result.verdict),
            label_in_run(&result.test)
        )
    }

    fn finished(&self, result: &TestResult) -> String {
        let failed = last_failed(result);
        if failed.is_none() && self.detail == Detail::Quiet {
            return String::new();
        }
        let headline = self.headline(result);
        if let Some(attempt) = failed.filter(|_| result.test.is_told_in_a_line()) {
            return self.block(&format!(
                "{headline}  {}",
                shorten(&failure::message(attempt), 160)
            ));
        }
        let evidence = || {
            result
                .attempts
                .iter()
                .flat_map(|attempt| failure::remains(attempt, self.look))
                .collect()
        };
        match (failed, &self.actions) {
            (None, Some(_)) => github::group(
                &headline,
                &failure::join([self.transcript(result), evidence()]),
            ),
            (None, None) => {
                let transcript = if self.detail == Detail::Verbose {
                    self.transcript(result)
                } else {
                    Vec::new()
                };
                self.block(&[vec![headline], transcript, evidence()].concat().join("\n"))
            }
            // A failure stays in the open, where it is seen without a click.
            (Some(attempt), Some(actions)) => {
                let title = format!("Operations of {}", label_in_run(&result.test));
                let severity = if self.policy.fails(result) {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                self.block(&format!(
                    "{headline}\n{}",
                    self.failure(result, attempt, evidence())
                )) + &github::group(&title, &self.transcript(result).join("\n"))
                    + &actions.annotate_failure(severity, &result.test, attempt)
            }
            (Some(attempt), None) => self.block(&format!(
                "{headline}\n{}\n",
                self.failure(result, attempt, evidence())
            )),
        }
    }

    fn failure(&self, result: &TestResult, attempt: &Attempt, mut closing: Vec<String>) -> String {
        let mut paragraphs = failure::explain(attempt, self.look);
        if self.detail == Detail::Verbose && self.actions.is_none() {
            paragraphs.push(self.transcript(result));
        } else {
            paragraphs.extend(failure::outputs(attempt, self.look));
        }
        if let Some(command) = self.policy.rerun.command([&*result.test]) {
            closing.push(self.look.field("rerun", &command));
        }
        paragraphs.push(closing);
        failure::join(paragraphs)
    }

    fn transcript(&self, result: &TestResult) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, attempt) in result.attempts.iter().enumerate() {
            if result.attempts.len() > 1 {
                lines.push(format!("attempt {}", index + 1));
            }
            lines.extend(failure::transcript(attempt, self.look));
        }
        lines
    }

    fn notice(&self, test: Option<TestId>, diagnostic: &Diagnostic) -> String {
        if self.detail == Detail::Quiet && diagnostic.severity != Severity::Error {
            return String::new();
        }
        let mut named = diagnostic.clone();
        if let Some(test) = test.and_then(|id| self.running.get(&id)) {
            named.message = format!("{}: {}", label_in_run(test), diagnostic.message);
        }
        let annotation = self
            .actions
            .as_ref()
            .map(|actions| actions.annotate(&named));
        self.block(&named.render(self.look.coloured)) + &annotation.unwrap_or_default()
    }

    fn summary(&self, summary: &Summary) -> String {
        let total = summary.passed + summary.flaky + summary.failed + summary.skipped;
        let rates = self.rounds.iter().map(|(label, Rounds { passed, ran })| {
            format!(
                "{:>4}%  {label}  passed {passed} of {ran} rounds",
                passed * 100 / (*ran).max(1)
            )
        });
        // With a single test, its failure and its rerun command are just above.
        let mut troubled: Vec<_> = self.troubled.iter().filter(|_| total > 1).collect();
        troubled.sort_by_key(|troubled| troubled.test.id);
        let recap = troubled.iter().map(|it| it.line.clone()).collect();
        let mut closing = vec![self.last_line(summary)];
        let failed = troubled.iter().filter(|it| it.fails_run);
        if let Some(exploration) = &summary.exploration {
            closing.push(exploration.to_string());
        } else if let Some(command) = self.policy.rerun.command(failed.map(|it| &*it.test)) {
            closing.push(self.look.field("rerun", &command));
        }
        let operators = summary
            .operators
            .iter()
            .map(|tally| one_line(&tally.to_string()));
        failure::join([rates.collect(), operators.collect(), recap, closing])
    }

    fn last_line(&self, summary: &Summary) -> String {
        let took = brief(summary.ended.since(summary.started));
        let mut line = format!("{} in {took}{}", tally(summary), remarks(summary));
        if self.policy.fails_for_flakiness(summary) {
            line.push_str("; --fail-on-flaky fails the run");
        }
        if let Some(signal) = summary.signal {
            line = format!("{line}; stopped by {}", name(signal));
        }
        let style = if self.policy.fails_run(summary) {
            Style::new().red()
        } else {
            Style::new().green()
        };
        self.look.paint(style.bold(), &line)
    }
}

fn name(signal: i32) -> String {
    nix::sys::signal::Signal::try_from(signal)
        .map_or_else(|_| format!("signal {signal}"), |known| known.to_string())
}

pub struct Console {
    narrator: Narrator,
    wants_live: bool,
    live: Option<Live>,
    /// Whether the last line printed was blank, or there has been none.
    spaced: bool,
}

impl Console {
    pub(super) fn on_stdout(
        detail: Detail,
        live: bool,
        actions: Option<Actions>,
        policy: Arc<Policy>,
    ) -> Self {
        let terminal = io::stdout().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let wants_live = live && terminal && detail > Detail::Quiet && actions.is_none();
        let narrator = Narrator::new(detail, console::colors_enabled(), actions, policy);
        Self {
            narrator,
            wants_live,
            live: None,
            spaced: true,
        }
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        self.spaced = text.ends_with("\n\n");
        let written = match &self.live {
            Some(live) => live.print(text),
            None => {
                let mut stdout = io::stdout().lock();
                stdout
                    .write_all(text.as_bytes())
                    .and_then(|()| stdout.flush())
            }
        };
        // A reader that has seen enough, such as `head`, has lost nothing.
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
    }
}

impl Reporter for Console {
    fn handle(&mut self, event: &Event) -> io::Result<()> {
        let mut text = self.narrator.tell(event);
        match event.kind {
            EventKind::RunStarted { .. } if self.wants_live => {
                self.live = Live::start(self.narrator.look).ok()
            }
            EventKind::RunFinished { .. } => {
                self.live = None;
                if !self.spaced {
                    text.insert(0, '\n');
                }
            }
            _ => {}
        }
        if let Some(live) = &self.live {
            live.update(event);
        }
        if text.is_empty() {
            Ok(())
        } else {
            self.print(&text)
        }
    }
}
