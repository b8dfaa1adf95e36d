//! Lines at the foot of a terminal that say what each running test waits for, and how long it has
//! left.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use console::{Style, Term, measure_text_width, pad_str, truncate_str};

use super::failure::Look;
use super::text::{label_in_run, one_line, tally};
use crate::clock::{Moment, brief};
use crate::event::{Event, EventKind, Summary, TestId};
use crate::sync::locked;

const REDRAW_EVERY: Duration = Duration::from_millis(125);

/// Owns standard output while tests run, so that what is printed lands above the live lines.
pub struct Live(Arc<Mutex<Board>>);

impl Live {
    pub fn start(look: Look) -> io::Result<Self> {
        let board = Arc::new(Mutex::new(Board::new(look)));
        let weak = Arc::downgrade(&board);
        std::thread::Builder::new()
            .name("live".to_owned())
            .spawn(move || keep_drawing(&weak))?;
        Ok(Self(board))
    }

    pub fn update(&self, event: &Event) {
        locked(&self.0).update(event);
    }

    pub fn print(&self, text: &str) -> io::Result<()> {
        locked(&self.0).draw(text)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let mut board = locked(&self.0);
        board.running.clear();
        board.total = 0;
        let _ = board.draw("");
    }
}

fn keep_drawing(board: &Weak<Mutex<Board>>) {
    loop {
        std::thread::sleep(REDRAW_EVERY);
        if board
            .upgrade()
            .is_none_or(|board| locked(&board).draw("").is_err())
        {
            return;
        }
    }
}

struct Running {
    label: String,
    since: Moment,
    doing: String,
    deadline: Option<Moment>,
}

/// Those of `kerf explore`.
struct Plans {
    count: usize,
    began: Moment,
    budget: Option<Duration>,
}

impl Plans {
    /// Such as `12 of 40 plans left, about 35s`.
    fn progress(&self, left: usize, now: Moment) -> String {
        let counted = format!("{left} of {} plans left", self.count);
        let done = self.count.saturating_sub(left);
        if done == 0 {
            return counted;
        }
        let spent = now.since(self.began);
        let mut estimate = spent.mul_f64(left as f64 / done as f64);
        if let Some(budget) = self.budget {
            estimate = estimate.min(budget.saturating_sub(spent));
        }
        format!("{counted}, about {}", seconds(estimate))
    }
}

pub(super) struct Board {
    look: Look,
    total: usize,
    plans: Option<Plans>,
    done: Summary,
    running: BTreeMap<TestId, Running>,
    on_screen: Vec<String>,
}

impl Board {
    pub(super) fn new(look: Look) -> Self {
        Self {
            look,
            total: 0,
            plans: None,
            done: Summary::default(),
            running: BTreeMap::new(),
            on_screen: Vec::new(),
        }
    }

    pub(super) fn update(&mut self, event: &Event) {
        let begin = |label| Running {
            label,
            since: event.at,
            doing: "starting".to_owned(),
            deadline: None,
        };
        match &event.kind {
            EventKind::RunStarted { tests } => self.total = *tests,
            EventKind::Planned { plans, budget_left } => {
                self.total += plans;
                self.plans = Some(Plans {
                    count: *plans,
                    began: event.at,
                    budget: *budget_left,
                });
            }
            EventKind::TestStarted { test, .. } => {
                self.running.insert(test.id, begin(label_in_run(test)));
            }
            EventKind::OperationStarted {
                test,
                title,
                timeout,
            } => {
                // Only the run's own set-up and teardown have operations without having started.
                let running = self
                    .running
                    .entry(*test)
                    .or_insert_with(|| begin(String::new()));
                running.doing = one_line(title);
                running.deadline = timeout.map(|timeout| event.at + timeout);
            }
            EventKind::OperationFinished { test, .. } if *test == TestId::SETUP => {
                self.running.remove(test);
            }
            EventKind::OperationFinished { test, .. } => {
                if let Some(running) = self.running.get_mut(test) {
                    running.doing.clear();
                    running.deadline = None;
                }
            }
            EventKind::TestFinished { result } => {
                self.running.remove(&result.test.id);
                self.done.count(result.verdict);
            }
            _ => {}
        }
    }

    /// No line is as wide as the terminal, since one that wrapped could not be erased.
    pub(super) fn lines(&self, now: Moment, height: usize, width: usize) -> Vec<String> {
        let finished = self.done.passed + self.done.flaky + self.done.failed + self.done.skipped;
        if self.running.is_empty() && finished >= self.total {
            return Vec::new();
        }
        let width = width.saturating_sub(1);
        let shown = || self.running.values().take((height / 2).max(1));
        let label_width = shown()
            .map(|test| measure_text_width(&test.label))
            .max()
            .unwrap_or(0)
            .min(width / 3);
        let whole_seconds = |duration: Duration| format!("{:>5}", seconds(duration));
        let mut lines: Vec<_> = shown()
            .map(|test| {
                let label = pad_str(
                    keep_end(&test.label, label_width),
                    label_width,
                    console::Alignment::Left,
                    None,
                );
                let start = format!(
                    "{} {label}",
                    self.look
                        .paint(Style::new().cyan(), &whole_seconds(now.since(test.since)))
                );
                let left = test
                    .deadline
                    .map(|deadline| format!("  {} left", seconds(deadline.since(now))));
                let left = self
                    .look
                    .paint(Style::new().dim(), &left.unwrap_or_default());
                let room = width
                    .saturating_sub(measure_text_width(&start) + measure_text_width(&left) + 2);
                format!(
                    "{start}  {}{left}",
                    truncate_str(&test.doing, room.max(1), "…")
                )
            })
            .collect();
        let status = match &self.plans {
            Some(plans) => plans.progress(self.total.saturating_sub(finished), now),
            None => format!(
                "{finished} of {} done: {}; {} running",
                self.total,
                tally(&self.done),
                self.running.len()
            ),
        };
        lines.push(self.look.paint(Style::new().dim(), &status));
        lines
            .iter()
            .map(|line| truncate_str(line, width, "").into_owned())
            .collect()
    }

    /// Replaces the live lines with `above` and their present state, in one write so that they do
    /// not flicker.
    fn draw(&mut self, above: &str) -> io::Result<()> {
        let (height, width) = Term::stdout().size();
        let lines = self.lines(Moment::now(), height.into(), width.into());
        if above.is_empty() && lines == self.on_screen {
            return Ok(());
        }
        let erase = if self.on_screen.is_empty() {
            String::new()
        } else {
            format!("\r\x1b[{}A\x1b[J", self.on_screen.len())
        };
        let frame: String = lines
            .iter()
            .flat_map(|line| [line.as_str(), "\n"])
            .collect();
        self.on_screen = lines;
        let mut stdout = io::stdout().lock();
        stdout.write_all(format!("{erase}{above}{frame}").as_bytes())?;
        stdout.flush()
    }
}

fn seconds(duration: Duration) -> String {
    if duration.as_secs() == 0 {
        "0s".to_owned()
    } else {
        brief(Duration::from_secs(duration.as_secs()))
    }
}

/// A label's end is what tells it from its neighbours.
fn keep_end(label: &str, width: usize) -> &str {
    let mut ends = label
        .char_indices()
        .filter_map(|(start, _)| label.get(start..));
    ends.find(|end| measure_text_width(end) <= width)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_goes_by_the_plans_so_far_and_ends_with_the_budget() {
        let began = Moment::default();
        let now = began + Duration::from_secs(20);
        let mut plans = Plans {
            count: 40,
            began,
            budget: None,
        };
        assert_eq!(plans.progress(40, now), "40 of 40 plans left");
        assert_eq!(plans.progress(30, now), "30 of 40 plans left, about 1m");
        plans.budget = Some(Duration::from_secs(50));
        assert_eq!(plans.progress(30, now), "30 of 40 plans left, about 30s");
    }
}
