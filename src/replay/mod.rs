//! Judges a test against the recording of an earlier attempt, with the runner's own walk of steps.
//!
//! Checks are made again on the recorded versions. Writes and scripts cannot be, so each stands for
//! its recorded run. Whatever the recording does not settle is undecided.

mod agreement;
mod assumed;
mod invariants;
mod masked;
mod performer;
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
use crate::spec::{Action, Case, Documents, Files, Operation, Suite};
use crate::timeline::checks::{Marks, WindowMode};
use crate::value::Value;
use crate::walk::Walk;
use crate::yaml::Node;
use agreement::not_shown;
use invariants::Invariant;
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
}
