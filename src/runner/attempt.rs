//! One attempt at a test: its namespace, its steps, and cleanup in reverse.

use std::sync::Arc;

use super::flow::{Block, Course, Flow};
use super::invariants::Invariants;
use super::namespace::{self, Lease, Sharing};
use super::schedule::Worker;
use super::state::AttemptState;
use super::{Run, collect, recording, requires, unwinding};
use crate::clock::Moment;
use crate::event::{Attempt, Kept, Phase, TestInfo};
use crate::evidence::When;
use crate::object::KubeObject;
use crate::ownership::CreatedObject;
use crate::scope::{DefaultCluster, Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Case, Step, TimeoutKind};

pub enum Ended {
    Ran(Box<Attempt>),
    /// With the reason.
    Skipped(String),
}

struct Sitting<'a> {
    case: &'a Case,
    flow: Flow,
    scope: Scope,
    lease: Option<Lease>,
    /// The context in which each step that was entered ended, for its cleanup.
    entered: Vec<(usize, &'a Step, Scope)>,
}

/// `number` counts from 1. The worker is given up as soon as nothing is left that could disturb
/// another test.
pub(super) async fn attempt(
    run: &Arc<Run>,
    case: &Case,
    info: Arc<TestInfo>,
    number: usize,
    worker: &mut Worker,
) -> Ended {
    let mut scope = super::setup::context(run);
    scope.enter_case(case);
    let flow = Flow::new(AttemptState::new(
        run,
        info,
        case.test.spec.force_termination_grace_period,
    ));
    let mut sitting = Sitting {
        case,
        flow,
        scope,
        lease: None,
        entered: Vec::new(),
    };
    let mut skipped = None;
    match unwinding(sitting.start()).await.flatten() {
        Ok(Some(reason)) => skipped = Some(reason),
        Ok(None) => {
            if let Err(bug) = unwinding(sitting.steps()).await {
                sitting.flow.fail(Phase::Try, None, bug).await;
            }
        }
        Err(problem) => {
            sitting
                .flow
                .fail(Phase::Start, None, problem.or_at(&case.test.span))
                .await
        }
    }
    if let Err(bug) = unwinding(sitting.clean_up(worker)).await {
        sitting.flow.fail(Phase::Cleanup, None, bug).await;
        sitting.flow.attempt.ended = Moment::now();
    }
    match skipped.filter(|_| !sitting.flow.has_failed()) {
        Some(reason) => Ended::Skipped(reason),
        None => Ended::Ran(Box::new(sitting.flow.finish(number).await)),
    }
}

impl<'a> Sitting<'a> {
    /// Gives the reason to skip the test, if there is one.
    async fn start(&mut self) -> Result<Option<String>, Diagnostic> {
        let run = self.flow.trial.run.clone();
        let spec = &self.case.test.spec;
        let shared = run
            .namespaces
            .shared
            .get()
            .filter(|_| spec.namespace.is_none());
        let given = spec.namespace.as_deref().or(shared.map(KubeObject::name));
        let name = given.map_or_else(namespace::random_name, str::to_owned);
        if spec.level.cluster.is_some() || !matches!(run.options.cluster, DefaultCluster::None) {
            self.scope.set_namespace(&name);
        }
        self.scope.enter_scenario(self.case)?;
        let cluster = self.scope.clusters.connect_if_any()?;
        if cluster.is_none() {
            self.scope.namespace = "".into();
        }
        if let Some(requires) = &spec.requires {
            let deadline = self.scope.limit(TimeoutKind::Apply, None).deadline();
            let lack = requires::lack(requires, cluster.as_deref(), deadline).await;
            match lack
                .map_err(|error| Diagnostic::error(format!("cannot check `requires`: {error}")))?
            {
                Some(lack) if run.options.strict => {
                    return Err(Diagnostic::error(lack).help("--strict makes this a failure"));
                }
                Some(lack) => return Ok(Some(lack)),
                None => {}
            }
        }
        // A test that is skipped should cost no namespace, but its bindings may need one to be
        // evaluated.
        if spec.level.condition.is_some()
            && let Ok(Some(reason)) = self.scope.clone().enter(&spec.level, Place::Test)
        {
            return Ok(Some(reason));
        }
        if let Some(cluster) = cluster {
            let settings = &run.suite.settings;
            let template = spec
                .namespace_template
                .as_ref()
                .or(settings.namespace_template.as_ref());
            let language = spec
                .namespace_template_compiler
                .or(settings.namespace_template_compiler);
            let (manifest, sharing) = match shared {
                Some(manifest) => (manifest.clone(), Sharing::WholeRun),
                None => {
                    let manifest = namespace::manifest(
                        &name,
                        template,
                        language.unwrap_or(self.scope.language),
                        &self.scope,
                    )?;
                    let is_sole = given.is_none() && manifest.name().contains(&name);
                    (
                        manifest,
                        if is_sole {
                            Sharing::Sole
                        } else {
                            Sharing::Named
                        },
                    )
                }
            };
            self.scope.set_namespace(manifest.name());
            self.flow.attempt.namespace = Some(manifest.name().to_owned());
            let lease = self
                .lease
                .insert(Lease::new(&run, cluster, manifest.name(), sharing));
            lease.open(&run, &manifest, &self.scope).await?;
            self.flow.trial.recording.settle_in(lease);
            let mut state = self.flow.trial.state();
            state.sole = (sharing == Sharing::Sole)
                .then(|| (lease.cluster.name().to_owned(), lease.name().to_owned()));
            state.sole_goes = !self.scope.skip_delete;
        }
        let skipped = self.scope.enter(&spec.level, Place::Test)?;
        if skipped.is_none() {
            run.stop
                .run_until_cancelled(recording::prepare(
                    &self.flow.trial.recording,
                    self.case,
                    &self.scope,
                    &run.suite.files,
                ))
                .await;
        }
        Ok(skipped)
    }

    async fn steps(&mut self) {
        let spec = &self.case.test.spec;
        let mut invariants = Invariants::default();
        if let Err(problem) = invariants
            .declare(&self.flow.trial, &spec.invariants, &self.scope, Place::Test)
            .await
        {
            return self.flow.fail(Phase::Start, None, problem).await;
        }
        for (step, number) in spec.steps.iter().zip(1..) {
            if self.step(step, number, &mut invariants).await == Course::Halted {
                return;
            }
        }
        self.close(&mut invariants, Place::Test, None).await;
    }

    async fn step(&mut self, step: &'a Step, number: usize, invariants: &mut Invariants) -> Course {
        let index = self.flow.begin_step(
            step.name
                .clone()
                .unwrap_or_else(|| format!("step {number}")),
        );
        let mut scope = self.scope.clone();
        let place = Place::Step(number);
        let blocks = &step.blocks;
        match scope.enter(&step.level, place) {
            Ok(None) => {}
            Ok(reason) => {
                self.flow.attempt.steps[index].skip_reason = reason;
                return Course::Completed;
            }
            Err(problem) => {
                self.flow.fail(Phase::Try, Some(index), problem).await;
                return Course::Halted;
            }
        }
        self.entered.push((index, step, scope.clone()));
        let block = |phase| Block { phase, step: index };
        let opened = async {
            invariants
                .declare(&self.flow.trial, &blocks.invariants, &scope, place)
                .await?;
            invariants.open(&self.flow.trial).await
        };
        let mut course = match opened.await {
            Ok(()) => {
                self.flow
                    .run(
                        block(Phase::Try),
                        &Vec::from_iter(&blocks.operations),
                        &mut scope,
                        invariants,
                    )
                    .await
            }
            Err(breach) => {
                self.flow.fail(Phase::Try, Some(index), breach).await;
                Course::Halted
            }
        };
        // The test's invariants cover `try` blocks alone, so they rest while anything else runs.
        let rests = self.flow.has_failed()
            || !blocks.finally.is_empty()
            || number == self.case.test.spec.steps.len();
        if course == Course::Completed {
            course = self
                .close(
                    invariants,
                    if rests { Place::Test } else { place },
                    Some(index),
                )
                .await;
        }
        invariants.forget(place);
        if self.flow.has_failed() {
            let run = self.flow.trial.run.clone();
            let catch = run
                .suite
                .settings
                .catch
                .iter()
                .chain(&self.case.test.spec.catch)
                .chain(&blocks.catch);
            self.flow
                .aftercare(block(Phase::Catch), Vec::from_iter(catch), &mut scope)
                .await;
        }
        self.flow
            .aftercare(block(Phase::Finally), &blocks.finally, &mut scope)
            .await;
        for (name, value) in self.flow.lasting.drain(..) {
            self.scope.bind(&name, value);
        }
        self.entered
            .last_mut()
            .into_iter()
            .for_each(|entered| entered.2 = scope.clone());
        course
    }

    async fn close(
        &mut self,
        invariants: &mut Invariants,
        reach: Place,
        step: Option<usize>,
    ) -> Course {
        let Err(breach) = invariants.close(&self.flow.trial, reach).await else {
            return Course::Completed;
        };
        self.flow.fail(Phase::Try, step, breach).await;
        Course::Halted
    }

    async fn clean_up(&mut self, worker: &mut Worker) {
        let run = self.flow.trial.run.clone();
        let spec = &self.case.test.spec;
        if run.options.evidence.when == When::Always
            && self.flow.gathered.is_none()
            && !run.stop.is_cancelled()
        {
            self.flow.gathered = Some(collect::gather(&self.flow.trial).await);
        }
        self.flow.trial.recording.stop_diagnosing();
        let keeps = run.options.keep_failed && self.flow.has_failed() && !run.stop.is_cancelled();
        let mut kept = Kept::default();
        if keeps {
            self.keep_objects(&mut kept);
            self.entered.clear();
        }
        if let Some(delay) = spec
            .delay_before_cleanup
            .or(run.suite.settings.delay_before_cleanup)
            && !self.flow.trial.state().made.is_empty()
        {
            run.stop
                .run_until_cancelled(tokio::time::sleep(delay))
                .await;
        }
        while let Some((index, step, mut scope)) = self.entered.pop() {
            self.flow
                .unmake(index, scope.limit(TimeoutKind::Cleanup, None))
                .await;
            self.flow
                .aftercare(
                    Block {
                        phase: Phase::Cleanup,
                        step: index,
                    },
                    &step.blocks.cleanup,
                    &mut scope,
                )
                .await;
        }
        self.flow.trial.end_scripts().await;
        self.flow.attempt.ended = Moment::now();
        match self.lease.take() {
            Some(lease)
                if keeps || (self.scope.skip_delete && lease.sharing != Sharing::WholeRun) =>
            {
                lease.keep(&mut kept).await
            }
            Some(lease) => self.delete_namespace(lease, worker).await,
            None => {}
        }
        self.flow.attempt.kept = keeps.then_some(kept);
    }

    fn keep_objects(&self, kept: &mut Kept) {
        let mut state = self.flow.trial.state();
        let made: Vec<CreatedObject> = state.made.drain(..).rev().map(|(_, made)| made).collect();
        for made in made {
            if !state.is_in_sole(&made.cluster, &made.target) {
                made.add_commands(kept);
            }
            made.release();
        }
    }

    async fn delete_namespace(&mut self, lease: Lease, worker: &mut Worker) {
        let run = self.flow.trial.run.clone();
        let limit = self.scope.limit(TimeoutKind::Cleanup, None);
        let is_fast = self
            .case
            .test
            .spec
            .fast_namespace_deletion
            .unwrap_or(run.suite.settings.fast_namespace_deletion);
        let cluster = lease.cluster.clone();
        let target = lease.target.clone();
        let is_sole = lease.sharing == Sharing::Sole;
        let mut left_early = None;
        let outcome = match lease.end(self.flow.cleaner.deadline(limit)).await {
            Ok(Some(draining)) if !is_fast => {
                self.flow.announce(format!("clean up {target}"), limit);
                if is_sole && self.case.is_concurrent() && !draining.has_pods().await {
                    left_early = Some(Moment::now());
                    worker.release(self.flow.has_failed());
                }
                draining.finish(&run, limit).await
            }
            ended => {
                ended.map(|draining| draining.into_iter().for_each(namespace::Draining::abandon))
            }
        };
        self.flow.attempt.ended = left_early
            .filter(|_| outcome.is_ok())
            .unwrap_or_else(Moment::now);
        if let Err(failure) = outcome {
            self.flow
                .trial
                .recording
                .blame(&[self
                    .flow
                    .trial
                    .recording
                    .touch(&cluster, &target, Default::default())]);
            self.flow.fail(Phase::Cleanup, None, failure).await;
        }
    }
}
