//! Judges a test against the recording of an earlier attempt, with the runner's own walk of steps.
//!
//! Checks are made again on the recorded versions. Writes and scripts cannot be, so each stands for
//! its recorded run. Whatever the recording does not settle is undecided.

mod masked;
mod present;
mod recorded;
mod streams;
mod time;

use std::sync::Arc;

use futures::FutureExt;

use crate::clock::Moment;
use crate::event::{Outcome, Phase};
use crate::evidence::{Evidence, Fingerprints, fingerprint};
use crate::scope::{Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Action, Case, Documents, Effect, Files, Operation, OutputScope, Suite};
use crate::timeline::checks::{Marks, WindowMode};
use crate::value::Value;
use crate::walk::{Output, Performed, Performer, Position, Walk};
use crate::yaml::Node;
use recorded::{RecordedOperation, RecordedOperations};
use streams::Stretch;

/// What became of one operation or invariant.
pub struct Line {
    /// `None` for what belongs to the whole test.
    pub step: Option<String>,
    pub title: String,
    pub verdict: Replayed,
}

pub enum Replayed {
    Passed,
    /// A write or a script, which is not run again.
    Assumed,
    Skipped,
    Failed(Diagnostic),
}

struct Replay<'a> {
    evidence: &'a Evidence,
    suite: &'a Suite,
    recorded: RecordedOperations<'a>,
    /// How far into the recording the test has come.
    clock: Moment,
    marks: Marks,
    /// A write or a script that the recording lacks. Nothing after it can be known.
    divergence: Option<String>,
    invariants: Vec<Invariant>,
    step_names: Vec<String>,
    lines: Vec<Line>,
}

struct Invariant {
    place: Place,
    operation: Operation,
    scope: Scope,
    /// `None` while no `try` block runs.
    opened_at: Option<Moment>,
    has_been_open: bool,
}

fn unrecorded(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::undecided(format!("not recorded: {what}"))
        .help("run the test again, with `--evidence always` if it passes")
}

/// The suite's values lie over the recorded ones. Like a run, it stops at the first failure.
pub fn replay(evidence: &Evidence, suite: &Suite, case: &Case) -> Vec<Line> {
    let about = &evidence.about;
    let recorded = RecordedOperations::of(about);
    let mut replay = Replay {
        evidence,
        suite,
        clock: recorded.first_start().unwrap_or(about.attempt.started),
        recorded,
        marks: Marks::default(),
        divergence: None,
        invariants: Vec::new(),
        step_names: Vec::new(),
        lines: Vec::new(),
    };
    let recorded_values = about.inputs.values.with_floats();
    let values = recorded_values.merged(&suite.values);
    match replay.enter_test(case, &values) {
        Ok(Some(scope)) => {
            let mut walk = Walk::new(&case.test.spec, &[], scope);
            let walking = async {
                walk.run_steps(&mut replay).await;
                walk.clean_up(&mut replay).await;
            };
            walking.now_or_never().expect("a replay waits for nothing");
        }
        Ok(None) => replay.note(
            None,
            "the test's `if` is false".to_owned(),
            Replayed::Skipped,
        ),
        Err(problem) => replay.note(None, "bindings".to_owned(), Replayed::Failed(problem)),
    }
    let has_same_values = masked::are_alike(&values, &recorded_values);
    let is_unedited =
        about.inputs.fingerprints.as_ref() == Some(&Fingerprints::of(&case.test, &suite.files));
    let is_unchanged = is_unedited && has_same_values;
    replay.keep_recorded_failures(is_unchanged);
    if is_unchanged && about.attempt.failures.is_empty() {
        replay.doubt_failures();
    }
    replay.lines
}

impl Replay<'_> {
    /// `None` if the test is to be skipped.
    fn enter_test(&self, case: &Case, values: &Value) -> Result<Option<Scope>, Diagnostic> {
        let about = &self.evidence.about;
        let no_cluster = unrecorded("what an expression reads from the cluster");
        let mut scope = Scope::detached(&self.suite.settings, values, no_cluster);
        for (name, value) in about.inputs.setup_outputs.entries() {
            scope.bind(name, value.clone());
        }
        if let Some(nodes) = about.attempt.nodes {
            scope.bind("nodes", nodes.name().into());
        }
        scope.enter_case(case);
        scope.set_namespace(about.attempt.namespace.as_deref().unwrap_or_default());
        scope.enter_scenario(case)?;
        let skip_reason = scope.enter(&case.test.spec.level, Place::Test)?;
        Ok(skip_reason.is_none().then_some(scope))
    }

    /// A replay must not be greener than its run. No edit mends a failure to start or to delete, and
    /// a test that is unchanged keeps any failure that the recording is too coarse to show.
    fn keep_recorded_failures(&mut self, is_unchanged: bool) {
        if self.has_failed() {
            return;
        }
        let attempt = &self.evidence.about.attempt;
        let is_outside_operations = |failure: &&crate::event::Failure| {
            matches!(failure.phase, Phase::Start | Phase::Cleanup)
                && !self.recorded.has_failed_with(&failure.diagnostic)
        };
        let failure = match (
            attempt.failures.iter().find(is_outside_operations),
            attempt.failures.first(),
        ) {
            (Some(failure), _) => not_run_again(&failure.diagnostic),
            (None, Some(failure)) if is_unchanged => not_shown(&failure.diagnostic),
            (None, _) => return,
        };
        self.note(
            None,
            "the recorded run".to_owned(),
            Replayed::Failed(failure),
        );
    }

    /// The run passed this very test, and it placed versions by revision where a replay has only
    /// their times of arrival. So a breach that only the replay sees proves nothing.
    fn doubt_failures(&mut self) {
        for line in &mut self.lines {
            if let Replayed::Failed(failure) = &mut line.verdict
                && !failure.is_undecided()
            {
                *failure = Diagnostic::undecided(
                    "this held in the run, and the recording does not show that",
                )
                .detail(failure.message.clone());
            }
        }
    }

    fn note(&mut self, step: Option<usize>, title: String, verdict: Replayed) {
        let step = step.map(|step| self.step_names[step].clone());
        self.lines.push(Line {
            step,
            title,
            verdict,
        });
    }

    fn trees(&self, documents: &Documents, scope: &Scope) -> Result<Arc<[Node]>, Diagnostic> {
        if let Documents::File(file) = documents {
            let path = scope.text(file)?;
            if Files::is_url(&path) {
                return Err(unrecorded(path));
            }
        }
        scope.documents(&self.suite.files, documents)
    }

    /// Such as `assert ConfigMap settings`.
    fn title(&self, operation: &Operation, scope: &Scope) -> String {
        let name = operation.action.name();
        let trees = operation
            .action
            .documents()
            .and_then(|documents| self.trees(documents, scope).ok());
        match trees.and_then(|trees| scope.query(trees.first()?).ok()?.selection) {
            Some(selection) => format!("{name} {selection}"),
            None => name.to_owned(),
        }
    }

    fn is_edited(
        &self,
        operation: &Operation,
        scope: &Scope,
        recorded: &RecordedOperation<'_>,
    ) -> Option<bool> {
        Some(recorded.fingerprint? != fingerprint(operation, &scope.folder, &self.suite.files))
    }

    fn replay_check(
        &mut self,
        phase: Phase,
        operation: &Operation,
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        // Its own recorded run says best when its first read was made.
        let counterpart = self.recorded.take(phase, operation.action.kind());
        if let Some(recorded) = &counterpart {
            self.clock = self.clock.max(recorded.result.started);
        }
        let stretch = self.stretch_from(self.clock, phase)?;
        self.check(operation, scope, stretch)?;
        let Some(recorded) = counterpart else {
            return Ok(());
        };
        let is_unedited = self.is_edited(operation, scope, &recorded) == Some(false);
        match &recorded.result.outcome {
            // The run knew of a doubt that the streams do not hold, such as a field that its kind lacks.
            Outcome::Failed(failure) if failure.is_undecided() && is_unedited => {
                return Err(not_shown(failure));
            }
            Outcome::Passed if is_unedited => self.clock = self.clock.max(recorded.result.ended),
            _ => {}
        }
        Ok(())
    }

    /// The part of the recording that a check which begins at `from` may look at.
    fn stretch_from(&self, from: Moment, phase: Phase) -> Result<Stretch, Diagnostic> {
        if let Some(divergence) = &self.divergence {
            return Err(unrecorded(format!(
                "what follows {divergence}, which did not run"
            )));
        }
        match self.recorded.horizon(phase) {
            Some(until) if from <= self.evidence.about.until => Ok(Stretch {
                from,
                until: until.max(from),
            }),
            _ => Err(unrecorded(
                "the time of this check, which came after the evidence was collected",
            )),
        }
    }

    fn check(
        &mut self,
        operation: &Operation,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        masked::refuse_masked_bindings(&operation.written, scope)?;
        match &operation.action {
            Action::Assert(assert) => self.assert(assert, scope, stretch),
            Action::Error(absence) => self.absence(absence, scope, stretch),
            Action::Wait(wait) => self.wait(wait, scope, stretch),
            Action::Transition(transition) => self.transition(transition, scope, stretch),
            Action::Sequence(sequence) => self.sequence(sequence, scope, stretch),
            Action::Never(hold) => self.hold(WindowMode::Never, hold, scope, stretch),
            Action::Always(hold) => self.hold(WindowMode::Always, hold, scope, stretch),
            Action::Leftovers(_) => Err(unrecorded(
                "`leftovers` needs every kind, from before the test began",
            )),
            // A check that a recording cannot answer is undecided, so a new one is safe by default.
            other => Err(unrecorded(format!("what `{}` looks at", other.name()))),
        }
    }

    /// Lets an operation that cannot be run again stand for its recorded run, with that run's outputs.
    fn assume(
        &mut self,
        phase: Phase,
        operation: &Operation,
        scope: &Scope,
    ) -> Result<Option<Vec<Output>>, Diagnostic> {
        let effect = operation.action.traits().effect;
        let matters = effect.changes_cluster() || effect == Effect::Checks;
        let subject = format!(
            "the `{}` at line {}",
            operation.action.name(),
            operation.span.line()
        );
        let counterpart = self
            .recorded
            .take(phase, operation.action.kind())
            .filter(|_| self.divergence.is_none());
        let Some(recorded) = counterpart else {
            if let Action::Sleep(sleep) = &operation.action {
                self.clock = self.clock + sleep.duration;
            }
            if !matters {
                return Ok(None);
            }
            let failure = unrecorded(format!("{subject}, which did not run"));
            self.divergence.get_or_insert(subject);
            return Err(failure);
        };
        self.clock = self.clock.max(recorded.result.ended);
        // Evidence from an earlier release cannot tell. A write then stands, but a check cannot.
        let is_edited = self
            .is_edited(operation, scope, &recorded)
            .unwrap_or(judges_by_itself(operation));
        if matters && is_edited {
            let failure = unrecorded(format!("{subject} as it is written now"));
            self.divergence.get_or_insert(subject);
            return Err(failure);
        }
        match &recorded.result.outcome {
            Outcome::Failed(failure) => Err(not_run_again(failure)),
            Outcome::Passed | Outcome::Skipped(_) => Ok(Some(outputs(operation, &recorded))),
        }
    }

    fn judge_invariants(&mut self, is_due: impl Fn(&Invariant) -> bool) {
        let mut invariants = std::mem::take(&mut self.invariants);
        for invariant in invariants.iter_mut().filter(|invariant| is_due(invariant)) {
            let Some(from) = invariant.opened_at.take() else {
                continue;
            };
            let Invariant {
                operation,
                scope,
                has_been_open,
                ..
            } = &*invariant;
            let verdict = self
                .stretch_from(from, Phase::Try)
                .and_then(|stretch| self.invariant(operation, scope, stretch, *has_been_open));
            let title = format!("invariant: {}", self.title(operation, scope));
            let step = self
                .step_names
                .len()
                .checked_sub(1)
                .filter(|_| invariant.place != Place::Test);
            let verdict = match verdict {
                Ok(()) => Replayed::Passed,
                Err(failure) => Replayed::Failed(failure.or_at(&operation.span)),
            };
            self.note(step, title, verdict);
            invariant.has_been_open = true;
        }
        self.invariants = invariants;
    }
}

/// Whether an operation that is not run again is there to check something.
fn judges_by_itself(operation: &Operation) -> bool {
    matches!(
        operation.action,
        Action::Logs(_) | Action::Exec(_) | Action::Http(_)
    )
}

fn not_run_again(failure: &Diagnostic) -> Diagnostic {
    let mut kept = Diagnostic::error(format!(
        "this failed in the recording, and is not run again: {}",
        failure.message
    ));
    kept.verdict = failure.verdict;
    kept
}

fn not_shown(failure: &Diagnostic) -> Diagnostic {
    Diagnostic::undecided("this failed in the run, and the recording does not show why")
        .detail(failure.message.clone())
}

fn outputs(operation: &Operation, recorded: &RecordedOperation<'_>) -> Vec<Output> {
    let declared = &operation.action.common().outputs;
    let output = |(name, value): (&String, &Value)| {
        let declaration = declared
            .iter()
            .find(|output| output.binding.name.as_str() == Some(name));
        let scope = declaration
            .and_then(|output| output.scope)
            .unwrap_or(OutputScope::Step);
        Output {
            name: name.clone(),
            value: value.clone(),
            scope,
        }
    };
    recorded.outputs.into_iter().flatten().map(output).collect()
}

impl Performer for Replay<'_> {
    fn begin_step(&mut self, name: String) -> usize {
        self.step_names.push(name);
        self.step_names.len() - 1
    }

    fn skip_step(&mut self, step: usize, reason: String) {
        self.note(Some(step), reason, Replayed::Skipped);
    }

    async fn perform(&mut self, at: Position, operation: &Operation, scope: &Scope) -> Performed {
        // The recording ends before `catch`, and the test has failed by then in any case.
        if at.phase == Phase::Catch {
            return Performed::Passed(Vec::new());
        }
        let is_replayed =
            operation.action.traits().effect == Effect::Checks && !judges_by_itself(operation);
        let mut scope = scope.clone();
        let mut outputs = Vec::new();
        let verdict = match scope.enter_operation(operation, at.id) {
            Err(problem) => Err(problem),
            Ok(Some(_)) => Ok(Replayed::Skipped),
            Ok(None) if is_replayed => self
                .replay_check(at.phase, operation, &scope)
                .map(|()| Replayed::Passed),
            Ok(None) => match self.assume(at.phase, operation, &scope) {
                Ok(Some(recorded)) => {
                    outputs = recorded;
                    Ok(Replayed::Assumed)
                }
                Ok(None) => Ok(Replayed::Skipped),
                Err(failure) => Err(failure),
            },
        };
        let performed = if verdict.is_ok() {
            Performed::Passed(outputs)
        } else {
            Performed::Failed
        };
        let verdict =
            verdict.unwrap_or_else(|failure| Replayed::Failed(failure.or_at(&operation.span)));
        self.note(Some(at.step), self.title(operation, &scope), verdict);
        if at.phase == Phase::Try
            && matches!(performed, Performed::Failed)
            && !operation.continue_on_error
        {
            // In the run, the breach of one of these may be what made the operation fail.
            self.judge_invariants(|_| true);
        }
        performed
    }

    async fn fail(&mut self, _: Phase, step: Option<usize>, problem: Diagnostic) {
        let is_told =
            |line: &Line| matches!(&line.verdict, Replayed::Failed(told) if *told == problem);
        if !self.lines.iter().any(is_told) {
            self.note(step, "bindings".to_owned(), Replayed::Failed(problem));
        }
    }

    fn has_failed(&self) -> bool {
        self.lines
            .iter()
            .any(|line| matches!(line.verdict, Replayed::Failed(_)))
    }

    async fn declare_invariants(
        &mut self,
        place: Place,
        invariants: &[Operation],
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        for (operation, id) in invariants.iter().zip(1..) {
            let mut scope = scope.clone();
            if scope.enter_operation(operation, id)?.is_none() {
                self.invariants.push(Invariant {
                    place,
                    operation: operation.clone(),
                    scope,
                    opened_at: None,
                    has_been_open: false,
                });
            }
        }
        Ok(())
    }

    async fn open_invariants(&mut self) -> Result<(), Diagnostic> {
        for invariant in &mut self.invariants {
            invariant.opened_at.get_or_insert(self.clock);
        }
        Ok(())
    }

    async fn close_invariants(&mut self, place: Place) -> Result<(), Diagnostic> {
        let first_new_line = self.lines.len();
        self.judge_invariants(|invariant| place == Place::Test || invariant.place == place);
        for line in &self.lines[first_new_line..] {
            if let Replayed::Failed(breach) = &line.verdict {
                return Err(breach.clone());
            }
        }
        Ok(())
    }

    fn forget_invariants(&mut self, place: Place) {
        self.invariants.retain(|invariant| invariant.place != place);
    }

    async fn delete_created(&mut self, _: usize, _: &Scope) {}
}
