//! A run in Markdown, for a GitHub job's summary page: failures, their causes and the slowest
//! tests.

use std::cmp::Reverse;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::failure::{self, Look, last_failed};
use super::text::{bound, label_in_run, one_line, remarks, tally};
use super::{Policy, Reporter};
use crate::clock::brief;
use crate::event::{Event, EventKind, Summary, TestResult, Verdict};
use crate::source::printable;

/// GitHub drops the whole of a step's summary if it is over 1 MiB.
const LARGEST_SUMMARY: usize = 1_000_000;
const LONGEST_FAILURE: usize = 8_000;
/// The runner drops the annotations of one level beyond this many in a step.
const MOST_ANNOTATIONS: usize = 10;
const SLOWEST_SHOWN: usize = 10;

/// One test.
pub struct Row {
    pub label: String,
    pub verdict: Verdict,
    pub duration: Duration,
    pub is_undecided: bool,
    pub was_simulated: bool,
    /// Why it failed, in one line.
    pub message: String,
    /// The same in full. `None` if it never failed, or there is no room for it.
    pub failure: Option<String>,
}

#[derive(Default)]
pub struct JobSummary {
    counts: Summary,
    rows: Vec<Row>,
    /// The bytes of failure text that are held.
    held: usize,
    remarks: Vec<&'static str>,
}

impl JobSummary {
    pub fn add(&mut self, mut row: Row) {
        let failure = row.failure.filter(|_| self.held < LARGEST_SUMMARY);
        row.failure = failure.map(|text| bound(text, LONGEST_FAILURE));
        self.held += row.failure.as_ref().map_or(0, String::len);
        self.counts.count(row.verdict);
        self.counts.simulated |= row.was_simulated;
        self.counts.undecided += usize::from(row.is_undecided);
        self.rows.push(row);
    }

    pub fn has_failures(&self) -> bool {
        self.counts.failed > 0
    }

    /// For a terminal: a line for each failed or flaky test, and the counts.
    pub fn plain(&self) -> String {
        let lines = self.rows.iter().filter_map(|row| {
            let word = match row.verdict {
                Verdict::Failed => "FAIL ",
                Verdict::Flaky => "FLAKY",
                Verdict::Passed | Verdict::Skipped => return None,
            };
            Some(format!(
                "{word} {}  {}\n",
                one_line(&row.label),
                one_line(&row.message)
            ))
        });
        lines.chain([self.headline() + "\n"]).collect()
    }

    fn headline(&self) -> String {
        let headline = tally(&self.counts) + &remarks(&self.counts);
        match &self.counts.exploration {
            Some(exploration) => format!("{headline}: {exploration}"),
            None => headline,
        }
    }

    /// Adds to the file, which other commands of the same step may have written to.
    pub fn append_to(&self, path: &Path) -> io::Result<()> {
        let mut file = std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        file.write_all(
            self.markdown(LARGEST_SUMMARY.saturating_sub(used))
                .as_bytes(),
        )
    }

    pub(super) fn markdown(&self, room: usize) -> String {
        let mut page = format!("## kerf: {}\n\n", self.headline());
        page.extend(self.remarks.iter().flat_map(|remark| [remark, "\n\n"]));
        let slowest = self.slowest();
        let mut left_out = 0;
        for (verdict, word) in [(Verdict::Failed, "Failed"), (Verdict::Flaky, "Flaky")] {
            for row in self.rows.iter().filter(|row| row.verdict == verdict) {
                let Some(failure) = &row.failure else {
                    left_out += 1;
                    continue;
                };
                let word = if row.is_undecided { "Undecided" } else { word };
                let section = format!(
                    "### {word}: {}\n\n{}\n\n",
                    inline(&row.label),
                    fenced(failure)
                );
                if page.len() + section.len() + slowest.len() > room {
                    left_out += 1;
                } else {
                    page.push_str(&section);
                }
            }
        }
        if left_out > 0 {
            let _ = write!(
                page,
                "{left_out} more failed or flaky tests are in the log and the reports.\n\n"
            );
        }
        page + &slowest
    }

    fn slowest(&self) -> String {
        let mut ran: Vec<_> = self
            .rows
            .iter()
            .filter(|row| row.verdict != Verdict::Skipped)
            .collect();
        if ran.is_empty() {
            return String::new();
        }
        ran.sort_by_key(|row| Reverse(row.duration));
        let mut table = "### Slowest tests\n\n| Test | Time |\n|---|--:|\n".to_owned();
        for row in ran.iter().take(SLOWEST_SHOWN) {
            let _ = writeln!(
                table,
                "| {} | {} |",
                inline(&row.label),
                brief(row.duration)
            );
        }
        table + "\n"
    }
}

/// Text in which nothing is Markdown or HTML, whether in a heading or a table's cell.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        if character.is_ascii_punctuation() && !"-/.,()".contains(character) {
            let _ = write!(escaped, "&#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    format!("<code>{escaped}</code>")
}

/// A code block that nothing in the text can close.
fn fenced(text: &str) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable(text))
}

pub struct Writer {
    path: PathBuf,
    policy: Arc<Policy>,
    summary: JobSummary,
}

impl Writer {
    pub(super) fn new(path: PathBuf, policy: Arc<Policy>) -> Self {
        Self {
            path,
            policy,
            summary: JobSummary::default(),
        }
    }

    fn add(&mut self, result: &TestResult) {
        let failed = last_failed(result);
        let account =
            |attempt| failure::account(attempt, &result.test, &self.policy.rerun, Look::BRIEF);
        let row = Row {
            label: label_in_run(&result.test),
            verdict: result.verdict,
            duration: result.duration(),
            was_simulated: result.was_simulated(),
            is_undecided: result.is_undecided(),
            message: failed.map(failure::message).unwrap_or_default(),
            failure: failed
                .filter(|_| !result.test.is_told_in_a_line())
                .map(account),
        };
        self.summary.add(row);
    }
}

impl Reporter for Writer {
    fn handle(&mut self, event: &Event) -> io::Result<()> {
        match &event.kind {
            EventKind::TestFinished { result } => self.add(result),
            EventKind::RunFinished { summary } => {
                self.summary.counts.exploration = summary.exploration;
                let annotated = summary.exploration.map_or(summary.failed, |it| it.findings);
                if annotated > MOST_ANNOTATIONS {
                    self.summary
                        .remarks
                        .push("GitHub annotates only the first ten failures. The rest are here.");
                }
                if summary.signal.is_some() {
                    self.summary
                        .remarks
                        .push("A signal stopped the run before its end.");
                }
                if self.policy.fails_for_flakiness(summary) {
                    self.summary
                        .remarks
                        .push("Flaky tests fail this run, because of `--fail-on-flaky`.");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn broken(&mut self, stand_in: &TestResult) {
        self.add(stand_in);
    }

    fn finish(&mut self) -> io::Result<()> {
        self.summary.append_to(&self.path)
    }
}
