//! `transition`: whether an object has gone through states, in order.

use std::collections::HashMap;
use std::time::Duration;

use super::describe::gap_line;
use super::states::{StateHistory, StateSource};
use super::target::{EvalEnv, WatchedTree};
use crate::check;
use crate::clock::{Moment, brief};
use crate::object::{Change, KubeObject};
use crate::source::{Diagnostic, Span};
use crate::spec::{Lifecycles, model};
use crate::timeline::diagnosis::fold_frames;
use crate::timeline::{Entry, Version};
use crate::yaml::Node;

const SHOWN_STEPS: usize = 12;
const SHOWN_REASON_LINES: usize = 3;
const LONGEST_REASON_LINE: usize = 500;

/// For each object and way of reading its state, the last step that a `transition` of this test has
/// matched.
#[derive(Clone, Default)]
pub struct Marks(HashMap<(String, String), usize>);

/// Reads one stream from the start of the test.
pub struct Transition {
    target: WatchedTree,
    reader: StateSource,
    rule: Rule,
    began: Moment,
    marks: Marks,
    /// In the order of their first versions.
    candidates: Vec<Candidate>,
    by_uid: HashMap<String, usize>,
    /// The latest gap.
    gap: Option<String>,
}

struct Rule {
    through: Vec<(String, Span)>,
    never: Vec<(String, Span)>,
    exactly: bool,
}

#[derive(Default)]
struct Candidate {
    uid: String,
    title: String,
    history: StateHistory,
    /// Some version of it has matched the tree.
    selected: bool,
    deleted: Option<String>,
    /// The step that an earlier `transition` matched last.
    mark: Option<usize>,
    /// How many steps have been read, and how many states of `through` they matched.
    read: usize,
    matched: usize,
    /// The last step that was read is one that must not be there.
    strayed: bool,
}

impl Candidate {
    fn advance(&mut self, rule: &Rule) {
        while let (Some(step), Some((wanted, _)), false) = (
            self.history.steps.get(self.read),
            rule.through.get(self.matched),
            self.strayed,
        ) {
            let is_wanted = step.state == *wanted;
            match self.mark {
                Some(mark) if self.read < mark => {}
                Some(mark) if self.read == mark => {
                    self.matched += usize::from(is_wanted && rule.through.len() > 1)
                }
                _ if rule.never.iter().any(|(state, _)| *state == step.state) => {
                    self.strayed = true
                }
                _ if is_wanted => self.matched += 1,
                _ => self.strayed = rule.exactly,
            }
            self.read += 1;
        }
    }
}

impl Transition {
    pub fn compile(
        transition: &model::Transition,
        tree: &Node,
        eval_env: &EvalEnv,
        lifecycles: &Lifecycles,
        marks: &Marks,
    ) -> Result<Self, Diagnostic> {
        let target = WatchedTree::compile(tree, eval_env)?;
        let reader = match &transition.state {
            Some(node) => StateSource::Expression(node.clone(), eval_env.clone()),
            None => {
                let found =
                    lifecycles.require(&target.selection.api_version, &target.selection.kind);
                StateSource::Lifecycle(found.map_err(|problem| problem.at(&tree.span))?.clone())
            }
        };
        let states = |node: &Node| check::render_texts(node, eval_env.language, &eval_env.bindings);
        let never = transition
            .never
            .as_ref()
            .map(states)
            .transpose()?
            .unwrap_or_default();
        let rule = Rule {
            through: states(&transition.through)?,
            never,
            exactly: transition.exactly,
        };
        if rule.through.is_empty() {
            let error = Diagnostic::error("`through` comes out empty").at(&transition.through.span);
            return Err(error.help("name at least one state"));
        }
        if let Some(lifecycle) = reader.lifecycle() {
            rule.through
                .iter()
                .chain(&rule.never)
                .try_for_each(|(state, span)| lifecycle.check_state(state, span))?;
        }
        let (candidates, by_uid, gap) = Default::default();
        Ok(Self {
            target,
            reader,
            rule,
            began: eval_env.began,
            marks: marks.clone(),
            candidates,
            by_uid,
            gap,
        })
    }

    pub fn target(&self) -> &WatchedTree {
        &self.target
    }

    pub fn observe(&mut self, entry: &Entry) {
        match entry {
            Entry::Gap(gap) => {
                let line = self.gap.insert(gap_line(gap, self.began));
                let standing = self
                    .candidates
                    .iter_mut()
                    .filter(|candidate| candidate.deleted.is_none());
                standing.for_each(|candidate| candidate.history.interrupt(line));
            }
            Entry::Version(version) => {
                if self
                    .target
                    .selection
                    .name
                    .as_ref()
                    .is_none_or(|name| name == version.object.name())
                {
                    self.take(version);
                }
            }
        }
    }

    fn take(&mut self, version: &Version) {
        let object = &version.object;
        let key = self.key(object.uid());
        let index = *self
            .by_uid
            .entry(object.uid().to_owned())
            .or_insert_with(|| {
                let mark = self.marks.0.get(&key).copied();
                let mut candidate = Candidate {
                    uid: key.0,
                    title: object.title(),
                    mark,
                    ..Candidate::default()
                };
                if let (Change::Listed, Some(gap)) = (version.change, &self.gap) {
                    candidate.history.interrupt(gap);
                }
                self.candidates.push(candidate);
                self.candidates.len() - 1
            });
        let candidate = &mut self.candidates[index];
        candidate.selected = candidate.selected || self.target.matches(object).unwrap_or(false);
        candidate.history.add(version, &self.reader);
        candidate.advance(&self.rule);
        if version.change == Change::Deleted {
            candidate.deleted = Some(version.at.offset(self.began));
        }
    }

    fn key(&self, uid: &str) -> (String, String) {
        let written = if let StateSource::Expression(node, _) = &self.reader {
            node.as_str()
        } else {
            None
        };
        (
            uid.to_owned(),
            written.unwrap_or_default().split_whitespace().collect(),
        )
    }

    /// With a name, only the newest object counts.
    fn contenders(&self) -> impl Iterator<Item = &Candidate> {
        let skipped = if self.target.selection.name.is_some() {
            self.candidates.len().saturating_sub(1)
        } else {
            0
        };
        self.candidates[skipped..]
            .iter()
            .filter(|candidate| candidate.selected)
    }

    /// Why a candidate that has matched every state may still have broken `never` or `exactly`.
    fn doubt<'a>(&self, candidate: &'a Candidate) -> Option<&'a str> {
        let is_strict = self.rule.exactly || !self.rule.never.is_empty();
        candidate
            .history
            .hole(candidate.mark, candidate.read.saturating_sub(1))
            .filter(|_| is_strict)
    }

    fn is_through(&self, candidate: &Candidate) -> bool {
        candidate.matched == self.rule.through.len()
    }

    fn winner(&self) -> Option<&Candidate> {
        self.contenders()
            .find(|candidate| self.is_through(candidate) && self.doubt(candidate).is_none())
    }

    pub fn has_seen_any(&self) -> bool {
        !self.candidates.is_empty()
    }

    pub fn has_passed(&self) -> bool {
        self.winner().is_some()
    }

    /// Notes where the next `transition` on the object that passed is to go on.
    pub fn mark(&self, marks: &mut Marks) {
        marks.0.extend(
            self.winner()
                .map(|winner| (self.key(&winner.uid), winner.read - 1)),
        );
    }

    /// Whether waiting is of no use.
    pub fn is_hopeless(&self) -> bool {
        self.target.selection.name.is_some()
            && !self.has_passed()
            && self.contenders().any(|it| {
                it.strayed || it.deleted.is_some() || self.is_through(it) || self.has_ended(it)
            })
    }

    fn has_ended(&self, candidate: &Candidate) -> bool {
        let (Some(lifecycle), Some(state)) =
            (self.reader.lifecycle(), candidate.history.settled_state())
        else {
            return false;
        };
        self.rule.through[candidate.matched..]
            .iter()
            .any(|(later, _)| !lifecycle.can_lead_to(state, later))
    }

    /// Why it has not passed, after `waited` of the `timeout`.
    pub fn failure(&self, waited: Duration, timeout: Duration) -> Diagnostic {
        let Some(nearest) = self
            .contenders()
            .max_by_key(|candidate| (!candidate.strayed, candidate.matched))
        else {
            let message = format!(
                "no {} was seen within {}",
                self.target.selection,
                brief(timeout)
            );
            let failure = if self.gap.is_some() {
                Diagnostic::undecided(message)
            } else {
                Diagnostic::error(message)
            };
            return failure
                .at(self.target.span())
                .label("matched no object")
                .details(self.gap.clone());
        };
        let title = &nearest.title;
        let steps = &nearest.history.steps;
        let goal = self.rule.through.last().map_or("", |(state, _)| state);
        let Some((wanted, span)) = self.rule.through.get(nearest.matched) else {
            return Diagnostic::undecided(format!(
                "{title} reached {goal}, but other states may have been missed on the way"
            ))
            .at(self.target.span())
            .details(self.story(nearest, None))
            .details(self.doubt(nearest).map(str::to_owned));
        };
        let stray = steps
            .get(nearest.read.wrapping_sub(1))
            .filter(|_| nearest.strayed)
            .map(|step| &step.state);
        let forbidden = self
            .rule
            .never
            .iter()
            .find(|(state, _)| Some(state) == stray);
        let (message, span, label) = match (forbidden, stray) {
            (Some((state, span)), _) => (
                format!("{title} went through {state}, which it never should"),
                span,
                "reached",
            ),
            (_, Some(state)) => (
                format!("{title} went to {state}, where exactly {wanted} was due"),
                span,
                "not next",
            ),
            _ if self.has_ended(nearest) => (
                format!("{title} ended without {}", missing(wanted, goal, steps)),
                span,
                "never reached",
            ),
            _ if nearest.deleted.is_some() => (
                format!("{title} was deleted without reaching {wanted}"),
                span,
                "never reached",
            ),
            _ => (
                format!("{title} did not reach {wanted} within {}", brief(timeout)),
                span,
                "not reached",
            ),
        };
        let left = timeout.saturating_sub(waited);
        let closing =
            (self.is_hopeless() && self.has_ended(nearest) && !nearest.strayed && !left.is_zero())
                .then(|| {
                    format!(
                        "final, so the remaining {} were not waited for",
                        brief(left)
                    )
                });
        // A gap can also hide a whole object: another one, or a newer one of the same name.
        let may_hide_one = self.target.selection.name.is_none() || nearest.deleted.is_some();
        let hole = nearest
            .history
            .hole(nearest.mark, usize::MAX)
            .or(self.gap.as_deref().filter(|_| may_hide_one));
        let others = self.contenders().count() - 1;
        (if hole.is_some() {
            Diagnostic::undecided(message)
        } else {
            Diagnostic::error(message)
        })
        .at(span)
        .label(label)
        .details(self.story(nearest, closing))
        .details(hole.map(str::to_owned))
        .details(
            nearest
                .history
                .error
                .as_ref()
                .map(|error| format!("its state cannot be read: {error}")),
        )
        .details(
            (others > 0)
                .then(|| format!("none of the {others} other selected objects came further")),
        )
    }

    /// A line for each state, with the reason where something went wrong or the object has stopped.
    fn story(&self, candidate: &Candidate, closing: Option<String>) -> Vec<String> {
        let steps = &candidate.history.steps;
        let end = if candidate.strayed {
            candidate.read
        } else {
            steps.len()
        };
        let start = end.saturating_sub(SHOWN_STEPS);
        let width = steps[start..end]
            .iter()
            .map(|step| step.state.chars().count())
            .max()
            .unwrap_or(0);
        let mut lines: Vec<String> = (start > 0)
            .then(|| format!("({start} earlier states)"))
            .into_iter()
            .collect();
        let mut told = Vec::new();
        for (index, step) in steps.iter().enumerate().take(end).skip(start) {
            let is_failure = self
                .reader
                .lifecycle()
                .is_some_and(|lifecycle| lifecycle.is_failure(&step.state));
            let is_last = index + 1 == end;
            let reason = step
                .reason
                .as_deref()
                .filter(|_| is_failure || (is_last && told.is_empty()));
            let mut notes = reason
                .map(reason_lines)
                .filter(|notes| !told.contains(notes))
                .unwrap_or_default();
            told.extend((!notes.is_empty()).then(|| notes.clone()));
            notes.extend(closing.clone().filter(|_| is_last));
            notes.extend(
                (candidate.mark == Some(index))
                    .then(|| "an earlier transition came this far".to_owned()),
            );
            let mut head = format!("{}  {:width$}", step.point.offset(self.began), step.state);
            if notes.is_empty() {
                lines.push(head.trim_end().to_owned());
            }
            for note in notes {
                lines.push(format!("{head}  {note}"));
                head = " ".repeat(head.chars().count());
            }
        }
        lines.extend(steps.is_empty().then(|| "it has had no state".to_owned()));
        lines.extend(
            candidate
                .deleted
                .as_ref()
                .map(|at| format!("{at}  deleted")),
        );
        lines
    }
}

/// An object can reach the last state and still have skipped one on the way.
fn missing(wanted: &str, goal: &str, steps: &[super::states::StateVisit]) -> String {
    if wanted != goal && steps.iter().any(|step| step.state == goal) {
        format!("going through {wanted}")
    } else {
        format!("reaching {goal}")
    }
}

fn reason_lines(reason: &str) -> Vec<String> {
    let folded = fold_frames(reason);
    let lines: Vec<&str> = folded
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let shorten = |line: &&str| console::truncate_str(line, LONGEST_REASON_LINE, "…").into_owned();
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
