//! What comes around the steps of an attempt: its namespace before them, and cleanup after.

use std::sync::Arc;

use super::{AttemptRunner, AttemptState, EarlierAttempts};
use crate::clock::Moment;
use crate::cluster::{Cluster, Margins};
use crate::event::{Attempt, Kept, Nodes, Phase, TestInfo};
use crate::evidence::When;
use crate::object::KubeObject;
use crate::ownership::Owned;
use crate::runner::namespace::{self, Lease, Sharing};
use crate::runner::schedule::Worker;
use crate::runner::{Run, Variant, collect, prepare, requires, unwinding};
use crate::scope::{DefaultCluster, Place, Scope};
use crate::source::Diagnostic;
use crate::spec::{Case, Effect, KuttlOrigin, TestSpec, TimeoutKind};
use crate::walk::{Performer, Walk};

pub enum Ended {
    Ran(Box<Attempt>),
    /// With the reason.
    Skipped(String),
}

/// How the start of an attempt went, if it did not fail.
enum Start {
    Ready,
    /// With the reason.
    Skipped(String),
}

/// `number` counts from 1. The worker is given up as soon as nothing is left that could disturb
/// another test.
pub(in crate::runner) async fn run_attempt(
    run: &Arc<Run>,
    case: &Case,
    info: Arc<TestInfo>,
    number: usize,
    earlier: EarlierAttempts,
    variant: Variant,
    worker: &mut Worker,
) -> Ended {
    let current = read_again(run, case);
    let case = current.as_ref().unwrap_or(case);
    let spec = &case.test.spec;
    let mut runner = AttemptRunner::new(AttemptState::new(
        run,
        info,
        spec.force_termination_grace_period,
    ));
    runner.state.earlier = earlier;
    let mut scope = run.scope();
    scope.patience = variant.patience;
    runner.state.variant = variant;
    scope.enter_case(case);
    runner
        .state
        .serve_requests(&mut scope, spec.declares_operator());

    // The lease outlives a start that fails, since the namespace may have been created by then.
    let mut lease = None;
    let start = unwinding(runner.start(case, &mut scope, &mut lease))
        .await
        .flatten();
    let mut walk = Walk::new(spec, &run.suite.settings.catch, scope.clone());
    match &start {
        Ok(Start::Ready) => {
            if let Err(bug) = unwinding(walk.run_steps(&mut runner)).await {
                runner.fail(Phase::Try, None, bug).await;
            }
            runner.judge_faults().await;
        }
        Ok(Start::Skipped(_)) => {}
        Err(problem) => {
            runner
                .fail(Phase::Start, None, problem.clone().or_at(&case.test.span))
                .await
        }
    }
    if let Err(bug) = unwinding(runner.clean_up(case, &scope, &mut walk, lease, worker)).await {
        runner.fail(Phase::Cleanup, None, bug).await;
        runner.result.ended = Moment::now();
    }
    runner.state.earlier.add(
        runner.result.namespace.as_deref(),
        runner.state.inventory().uids(),
    );
    // A replay needs the value to decide `if` as the run did.
    if let (None, Some(read)) = (runner.result.nodes, scope.bindings.get("nodes")) {
        runner.result.nodes = Nodes::named(read.text());
    }
    match start {
        Ok(Start::Skipped(reason)) if !runner.has_failed() => Ended::Skipped(reason),
        _ => Ended::Ran(Box::new(runner.finish(number, Some(&case.test)).await)),
    }
}

fn has_checks_in_cleanup(spec: &TestSpec) -> bool {
    let mut operations = spec.steps.iter().flat_map(|step| &step.blocks.cleanup);
    operations.any(|operation| operation.action.traits().effect == Effect::Checks)
}

/// A test of KUTTL's is read for each attempt, since its templates need the attempt's namespace.
fn read_again(run: &Run, case: &Case) -> Option<Case> {
    case.test.kuttl.as_ref()?;
    let shared_namespace = run.suite.settings.namespace.as_deref();
    let test = tokio::task::block_in_place(|| case.test.read_again(shared_namespace))?;
    Some(Case {
        test: Arc::new(test),
        ..case.clone()
    })
}

impl AttemptRunner {
    /// Takes `scope` into the test, opens its namespace, and begins to record.
    async fn start(
        &mut self,
        case: &Case,
        scope: &mut Scope,
        lease: &mut Option<Lease>,
    ) -> Result<Start, Diagnostic> {
        let run = self.state.run.clone();
        let spec = &case.test.spec;
        let shared = run.namespaces.shared.get().map(KubeObject::name);
        let kuttl = case.test.kuttl.as_ref();
        if let Some(problem) = kuttl.and_then(KuttlOrigin::failure) {
            return Err(problem);
        }
        let name = spec
            .namespace
            .as_deref()
            .or(shared)
            .or(kuttl.map(|origin| origin.namespace.as_str()))
            .map_or_else(namespace::random_name, str::to_owned);
        if spec.level.cluster.is_some() || !matches!(run.options.cluster, DefaultCluster::None) {
            scope.set_namespace(&name);
        }
        scope.enter_scenario(case)?;
        let cluster = scope.clusters.connect_if_any()?;
        if cluster.is_none() {
            scope.namespace = "".into();
        }
        if let Some(reason) = self
            .unmet_requirement(spec, cluster.as_deref(), scope)
            .await?
        {
            return Ok(Start::Skipped(reason));
        }
        // A skipped test should cost no namespace. Its bindings may need one, though, so an error
        // here is left for the second look below.
        if spec.level.condition.is_some()
            && let Ok(Some(reason)) = scope.clone().enter(&spec.level, Place::Test)
        {
            return Ok(Start::Skipped(reason));
        }
        if let Some(cluster) = cluster {
            let deadline = scope.limit(TimeoutKind::Apply, None).deadline();
            if requires::has_simulated_node(&cluster, deadline.allowing_one_read()).await? {
                self.result.nodes = Some(Nodes::Simulated);
            }
            self.open_namespace(spec, cluster, &name, scope, lease)
                .await?;
        }
        if let Some(reason) = scope.enter(&spec.level, Place::Test)? {
            return Ok(Start::Skipped(reason));
        }
        self.state
            .unless_stopped(self.revive_operators(scope))
            .await?;
        self.arm_faults(spec, scope)?;
        run.stop
            .run_until_cancelled(prepare::for_test(&self.state, spec, scope))
            .await;
        Ok(Start::Ready)
    }

    /// The reason to skip a test whose `requires` the cluster does not meet.
    async fn unmet_requirement(
        &self,
        spec: &TestSpec,
        cluster: Option<&Cluster>,
        scope: &Scope,
    ) -> Result<Option<String>, Diagnostic> {
        let Some(requires) = &spec.requires else {
            return Ok(None);
        };
        let deadline = scope.limit(TimeoutKind::Apply, None).deadline();
        let lack = requires::lack(requires, cluster, deadline).await;
        match lack
            .map_err(|error| Diagnostic::error(format!("cannot check `requires`: {error}")))?
        {
            Some(lack) if self.state.options().strict => {
                Err(Diagnostic::error(lack).help("--strict makes this a failure"))
            }
            lack => Ok(lack),
        }
    }

    async fn open_namespace(
        &mut self,
        spec: &TestSpec,
        cluster: Arc<Cluster>,
        name: &str,
        scope: &mut Scope,
        lease: &mut Option<Lease>,
    ) -> Result<(), Diagnostic> {
        let run = self.state.run.clone();
        let settings = &run.suite.settings;
        let (manifest, sharing) = match run.namespaces.shared.get() {
            Some(manifest) if spec.namespace.is_none() => (manifest.clone(), Sharing::WholeRun),
            _ => {
                let template = spec
                    .namespace_template
                    .as_ref()
                    .or(settings.namespace_template.as_ref());
                let language = spec
                    .namespace_template_compiler
                    .or(settings.namespace_template_compiler);
                let manifest =
                    namespace::manifest(name, template, language.unwrap_or(scope.language), scope)?;
                // A template may replace the random name with a fixed one, which others can use too.
                let is_random = spec.namespace.is_none() && manifest.name().contains(name);
                (
                    manifest,
                    if is_random {
                        Sharing::Exclusive
                    } else {
                        Sharing::Named
                    },
                )
            }
        };
        scope.set_namespace(manifest.name());
        self.result.namespace = Some(manifest.name().to_owned());
        let lease = lease.insert(Lease::new(&run, cluster, manifest.name(), sharing));
        lease.open(&run, &manifest, scope).await?;
        self.state.set_namespace(lease.describe(!scope.skip_delete));
        Ok(())
    }

    async fn clean_up(
        &mut self,
        case: &Case,
        scope: &Scope,
        walk: &mut Walk<'_>,
        lease: Option<Lease>,
        worker: &mut Worker,
    ) {
        let run = self.state.run.clone();
        // A replay can judge the checks of a `cleanup` block only if the recording goes on through it.
        let records_cleanup = has_checks_in_cleanup(&case.test.spec) && !self.has_failed();
        if !records_cleanup {
            self.end_recording().await;
        }
        // An operator may have finalizers to remove, and the next test needs it too.
        if let Err(failure) = self.revive_operators(scope).await {
            self.fail(Phase::Cleanup, None, failure).await;
        }
        if run.options.keep_failed && self.has_failed() && !run.stop.is_cancelled() {
            return self.keep_everything(scope, lease).await;
        }
        let delay = case
            .test
            .spec
            .delay_before_cleanup
            .or(run.suite.settings.delay_before_cleanup);
        let has_created = !self.state.inventory().is_empty();
        if let Some(delay) = delay.filter(|_| has_created) {
            run.stop
                .run_until_cancelled(tokio::time::sleep(delay))
                .await;
        }
        walk.clean_up(self).await;
        if !self.has_failed() {
            self.report_crash(Phase::Cleanup).await;
        }
        if records_cleanup {
            self.end_recording().await;
        }
        self.state.fates.withdraw().await;
        self.state.end_scripts().await;
        self.result.ended = Moment::now();
        match lease {
            Some(lease) if scope.skip_delete && lease.sharing != Sharing::WholeRun => {
                lease.keep(&mut Kept::default()).await
            }
            Some(lease) => self.delete_namespace(case, scope, lease, worker).await,
            None => {}
        }
    }

    /// Gathers the evidence of an attempt that has not failed, if that is wanted.
    async fn end_recording(&mut self) {
        let is_wanted = self.state.options().evidence.when == When::Always;
        if is_wanted && self.gathered.is_none() && !self.state.stop().is_cancelled() {
            self.gathered = Some(collect::gather(&self.state).await);
        }
        self.state.recording.stop_diagnosing();
    }

    /// For `--keep-failed`: leaves all in the cluster, with the commands to look at it and remove it.
    async fn keep_everything(&mut self, scope: &Scope, lease: Option<Lease>) {
        let mut kept = Kept::default();
        let created = self.state.inventory().take_all();
        for owned in created {
            let object = match owned {
                Owned::Object(object) => object,
                Owned::Fixture(fixture) => {
                    if let Err(failure) =
                        fixture.stop(scope.limit(TimeoutKind::Cleanup, None)).await
                    {
                        self.fail(Phase::Cleanup, None, failure).await;
                    }
                    continue;
                }
            };
            if !self
                .state
                .is_in_own_namespace(&object.cluster, &object.target)
            {
                object.add_commands(&mut kept);
            }
            object.release();
        }
        self.state.end_scripts().await;
        self.result.ended = Moment::now();
        if let Some(lease) = lease {
            lease.keep(&mut kept).await;
        }
        self.result.kept = Some(kept);
    }

    async fn delete_namespace(
        &mut self,
        case: &Case,
        scope: &Scope,
        lease: Lease,
        worker: &mut Worker,
    ) {
        let run = self.state.run.clone();
        let limit = scope.limit(TimeoutKind::Cleanup, None);
        let is_fast = case
            .test
            .spec
            .fast_namespace_deletion
            .unwrap_or(run.suite.settings.fast_namespace_deletion);
        let cluster = lease.cluster.clone();
        let target = lease.target.clone();
        let may_leave_early = lease.sharing == Sharing::Exclusive && case.is_concurrent();

        let mut left_at = None;
        let outcome = match lease.end(self.cleaner.deadline(limit)).await {
            Ok(Some(terminating)) if is_fast => {
                terminating.abandon();
                Ok(())
            }
            Ok(Some(terminating)) => {
                self.announce(format!("clean up {target}"), limit);
                terminating.hasten(&run);
                // Kubernetes pauses before it empties a namespace. With no Pods in it, the next
                // test need not wait for that.
                if may_leave_early && !terminating.has_pods().await {
                    left_at = Some(Moment::now());
                    worker.release(self.has_failed());
                }
                terminating.finish(&run, limit).await
            }
            Ok(None) => Ok(()),
            Err(failure) => Err(failure),
        };
        self.result.ended = left_at
            .filter(|_| outcome.is_ok())
            .unwrap_or_else(Moment::now);
        if let Err(failure) = outcome {
            self.state.recording.blame_object(&cluster, &target);
            self.fail(Phase::Cleanup, None, failure).await;
        }
    }
}
