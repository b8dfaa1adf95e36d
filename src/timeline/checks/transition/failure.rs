//! Says why a `transition` has not passed, with the states that its object went through.

use std::time::Duration;

use super::{Candidate, Start, Transition};
use crate::clock::brief;
use crate::source::{Diagnostic, Span};
use crate::timeline::checks::states::StateVisit;
use crate::timeline::diagnosis::fold_frames;

const SHOWN_STATES: usize = 12;
const SHOWN_REASON_LINES: usize = 3;
const LONGEST_REASON_LINE: usize = 500;
const LONGEST_REASON_IN_HEADLINE: usize = 240;

/// The first line of a failure, and where it points.
struct Headline<'a> {
    message: String,
    span: &'a Span,
    label: &'static str,
}

impl Transition {
    /// Why it has not passed, after `waited` of the `timeout`.
    pub fn failure(&self, waited: Duration, timeout: Duration) -> Diagnostic {
        let nearest = self
            .candidates()
            .max_by_key(|candidate| (!candidate.progress.has_strayed, candidate.progress.matched));
        let Some(nearest) = nearest else {
            return self.nothing_seen(timeout);
        };
        let Candidate { object, progress } = nearest;
        if self.is_through(nearest) {
            let message = format!(
                "{} reached {}, but other states may have been missed on the way",
                object.title,
                self.goal()
            );
            return Diagnostic::undecided(message)
                .at(self.tree.span())
                .details(self.story(nearest, None))
                .details(self.doubt(nearest).map(str::to_owned));
        }

        // A gap can also hide a whole object: another one, or a newer one of the same name.
        let may_hide_one = self.tree.selection.name.is_none() || object.deleted_at.is_some();
        let hole = object.hole(progress.start, object.history.visits.len());
        let hole = hole.or(self.tracker.gap.as_deref().filter(|_| may_hide_one));
        let Headline {
            message,
            span,
            label,
        } = self.headline(nearest, timeout);
        let mut failure = match hole {
            Some(_) => Diagnostic::undecided(message),
            None => Diagnostic::error(message),
        };

        let remaining = timeout.saturating_sub(waited);
        let mut closing = None;
        if self.is_hopeless()
            && self.has_ended(nearest)
            && !progress.has_strayed
            && !remaining.is_zero()
        {
            closing = Some(format!(
                "final, so the remaining {} were not waited for",
                brief(remaining)
            ));
        }
        failure = failure
            .at(span)
            .label(label)
            .details(self.story(nearest, closing))
            .details(hole.map(str::to_owned));
        if let Some(error) = &object.history.error {
            failure = failure.detail(format!("its state cannot be read: {error}"));
        }
        let others = self.candidates().count() - 1;
        if others > 0 {
            failure = failure.detail(format!(
                "none of the {others} other selected objects came further"
            ));
        }
        if matches!(progress.start, Start::Found(_)) {
            failure = failure.help(
                "what an object did before the test began does not count: delete it first, or check its state with `assert`",
            );
        }
        failure
    }

    fn goal(&self) -> &str {
        self.rule.through.last().map_or("", |(state, _)| state)
    }

    fn nothing_seen(&self, timeout: Duration) -> Diagnostic {
        let message = format!(
            "no {} was seen within {}",
            self.tree.selection,
            brief(timeout)
        );
        let failure = match &self.tracker.gap {
            Some(gap) => Diagnostic::undecided(message).detail(gap),
            None => Diagnostic::error(message),
        };
        failure.at(self.tree.span()).label("matched no object")
    }

    /// For a candidate that has not matched every state.
    fn headline(&self, candidate: Candidate<'_>, timeout: Duration) -> Headline<'_> {
        let Candidate { object, progress } = candidate;
        let title = &object.title;
        let (wanted, span) = &self.rule.through[progress.matched];
        let at_wanted = |message: String, label| Headline {
            message,
            span,
            label,
        };
        if progress.has_strayed {
            let state = &object.history.visits[progress.read - 1].state;
            return match self
                .rule
                .never
                .iter()
                .find(|(forbidden, _)| forbidden == state)
            {
                Some((_, span)) => Headline {
                    message: format!("{title} went through {state}, which it never should"),
                    span,
                    label: "reached",
                },
                None => at_wanted(
                    format!("{title} went to {state}, where exactly {wanted} was due"),
                    "not next",
                ),
            };
        }
        let visits = &object.history.visits;
        if let Start::Found(found) = progress.start
            && found + 1 == visits.len()
            && visits.iter().any(|visit| visit.state == *wanted)
        {
            return at_wanted(
                format!("{title} reached {wanted} before the test began, and not since"),
                "too early",
            );
        }
        let instead = self.instead(visits, wanted);
        if self.has_ended(candidate) {
            // An object can reach the last state and still have skipped one on the way.
            let goal = self.goal();
            let has_skipped = wanted != goal && visits.iter().any(|visit| visit.state == goal);
            let message = if has_skipped {
                format!("{title} ended without going through {wanted}")
            } else {
                format!("{title} ended without reaching {wanted}{instead}")
            };
            at_wanted(message, "never reached")
        } else if object.deleted_at.is_some() {
            let message = format!("{title} was deleted without reaching {wanted}{instead}");
            at_wanted(message, "never reached")
        } else {
            let timeout = brief(timeout);
            let message = format!("{title} did not reach {wanted} within {timeout}{instead}");
            at_wanted(message, "not reached")
        }
    }

    fn is_failure(&self, state: &str) -> bool {
        let lifecycle = self.source.lifecycle();
        lifecycle.is_some_and(|lifecycle| lifecycle.is_failure(state))
    }

    /// Such as `, after Failed ×18: no disk`: the last failure state, or else the last state.
    fn instead(&self, visits: &[StateVisit], wanted: &str) -> String {
        let Some(last) = visits.last() else {
            return ", and has had no state".to_owned();
        };
        let Some(failure) = visits.iter().rfind(|visit| self.is_failure(&visit.state)) else {
            // An earlier `transition` may have used up the very state that is wanted again.
            if last.state == wanted {
                return String::new();
            }
            return format!(", and got no further than {}", last.state);
        };
        let alike = visits.iter().filter(|visit| visit.state == failure.state);
        let state = counted(&failure.state, alike.map(StateVisit::times).sum());
        let reason = reason_lines(failure.reason.as_deref().unwrap_or_default());
        match reason.first() {
            Some(line) => format!(
                ", after {state}: {}",
                crate::source::shorten(line, LONGEST_REASON_IN_HEADLINE)
            ),
            None => format!(", after {state}"),
        }
    }

    /// A line for each state, with the reason where something went wrong or the object has stopped.
    /// `closing` is a note for the last state.
    fn story(
        &self,
        Candidate { object, progress }: Candidate<'_>,
        mut closing: Option<String>,
    ) -> Vec<String> {
        let visits = &object.history.visits;
        let end = if progress.has_strayed {
            progress.read
        } else {
            visits.len()
        };
        let start = end.saturating_sub(SHOWN_STATES);
        let width = visits[start..end]
            .iter()
            .map(|visit| counted(&visit.state, visit.times()).chars().count())
            .max()
            .unwrap_or(0);
        let mut lines = Vec::new();
        if start > 0 {
            lines.push(format!(
                "({start} earlier states: {})",
                tally(&visits[..start])
            ));
        }
        let mut shown_reasons = Vec::new();
        for (index, visit) in visits.iter().enumerate().take(end).skip(start) {
            let is_failure = self.is_failure(&visit.state);
            let is_last = index + 1 == end;
            let mut notes = Vec::new();
            if is_failure || (is_last && shown_reasons.is_empty()) {
                let reason = reason_lines(visit.reason.as_deref().unwrap_or_default());
                if !reason.is_empty() && !shown_reasons.contains(&reason) {
                    notes.clone_from(&reason);
                    shown_reasons.push(reason);
                }
            }
            if progress.start == Start::Marked(index) {
                notes.push("an earlier transition came this far".to_owned());
            }
            if object.found_in.is_some_and(|found| index <= found) {
                notes.push("before the test began".to_owned());
            }
            if is_last {
                notes.extend(closing.take());
            }
            let head = format!(
                "{}  {:width$}",
                visit.point.offset(self.env.began),
                counted(&visit.state, visit.times())
            );
            lines.extend(beside(&head, &notes));
        }
        if visits.is_empty() {
            lines.push("it has had no state".to_owned());
        }
        if let Some(at) = object.deleted_at {
            lines.push(format!("{}  deleted", at.offset(self.env.began)));
        }
        lines
    }
}

/// Such as `Failed ×18`, or the state alone if it came once.
fn counted(state: &str, times: usize) -> String {
    match times {
        1 => state.to_owned(),
        _ => format!("{state} ×{times}"),
    }
}

/// Each state with its count, in the order in which they first came.
fn tally(visits: &[StateVisit]) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for visit in visits {
        match counts.iter_mut().find(|(state, _)| *state == visit.state) {
            Some((_, times)) => *times += visit.times(),
            None => counts.push((&visit.state, visit.times())),
        }
    }
    let shown = counts.iter().take(SHOWN_STATES);
    let mut words: Vec<String> = shown.map(|(state, times)| counted(state, *times)).collect();
    if counts.len() > SHOWN_STATES {
        words.push("…".to_owned());
    }
    words.join(", ")
}

/// The notes in a column to the right of `head`.
fn beside(head: &str, notes: &[String]) -> Vec<String> {
    let Some((first, others)) = notes.split_first() else {
        return vec![head.trim_end().to_owned()];
    };
    let indent = " ".repeat(head.chars().count());
    let mut lines = vec![format!("{head}  {first}")];
    lines.extend(others.iter().map(|note| format!("{indent}  {note}")));
    lines
}

fn reason_lines(reason: &str) -> Vec<String> {
    let folded = fold_frames(reason);
    let lines: Vec<&str> = folded
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let shorten = |line: &&str| crate::source::shorten(line, LONGEST_REASON_LINE).into_owned();
    // A program's last words matter most, and an exception's first.
    let is_telling =
        |line: &&&str| line.contains("Exception") || line.to_lowercase().contains("error");
    let mut shown: Vec<String> = lines.iter().take(1).map(shorten).collect();
    let rest = lines.get(1..).unwrap_or_default();
    if rest.len() < SHOWN_REASON_LINES {
        shown.extend(rest.iter().map(shorten));
    } else {
        shown.extend(
            rest.iter()
                .filter(is_telling)
                .take(SHOWN_REASON_LINES - 1)
                .map(shorten),
        );
        shown.push(format!("({} more lines)", lines.len() - shown.len()));
    }
    shown
}
