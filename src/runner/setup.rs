//! What comes before the first test and after the last: the `--namespace`, `setup` and `teardown`.

use std::sync::Arc;

use super::attempt::{AttemptRunner, AttemptState};
use super::namespace::{self, Lease, Sharing};
use super::{Run, prepare, unwinding};
use crate::clock::Moment;
use crate::event::{Kept, Phase, TestId, TestInfo, TestResult};
use crate::object::KubeObject;
use crate::scope::{DefaultCluster, Scope};
use crate::source::Diagnostic;
use crate::spec::{Action, Operation, TimeoutKind};
use crate::walk::{Block, Performer};

/// The run's own part, which is reported like a test, but only if it fails.
pub(super) struct SuiteFixture {
    runner: AttemptRunner,
    scope: Scope,
    setup_step: usize,
}

impl SuiteFixture {
    fn new(run: &Arc<Run>) -> Self {
        let settings = &run.suite.settings;
        let info = TestInfo {
            id: TestId::SETUP,
            name: "setup".into(),
            file: settings
                .file
                .as_ref()
                .map(|file| file.display().to_string())
                .unwrap_or_default(),
            line: 1,
            concurrent: true,
            ..TestInfo::default()
        };
        let mut runner = AttemptRunner::new(AttemptState::new(run, Arc::new(info), None));
        let setup_step = runner.begin_step("setup".into());
        let mut scope = run.scope();
        let is_operator = |operation: &Operation| matches!(operation.action, Action::Operator(_));
        runner
            .state
            .serve_requests(&mut scope, settings.setup.iter().any(is_operator));
        Self {
            runner,
            scope,
            setup_step,
        }
    }

    /// Runs `setup` in a namespace that is taken to exist, and gives its failures.
    pub async fn run_alone(run: &Arc<Run>, namespace: &str) -> Vec<Diagnostic> {
        let mut fixture = Self::new(run);
        fixture.scope.set_namespace(namespace);
        fixture.run_setup(run).await;
        let attempt = fixture.runner.finish(1, None).await;
        attempt
            .failures
            .into_iter()
            .map(|failure| failure.diagnostic)
            .collect()
    }

    /// Runs `setup`. The tests may run only if it has not [failed](Self::has_failed).
    pub async fn set_up(run: &Arc<Run>) -> Self {
        let mut fixture = Self::new(run);
        match unwinding(fixture.share_namespace(run)).await.flatten() {
            Ok(()) => fixture.run_setup(run).await,
            Err(problem) => fixture.runner.fail(Phase::Start, None, problem).await,
        }
        fixture
    }

    pub fn has_failed(&self) -> bool {
        self.runner.has_failed()
    }

    async fn run_setup(&mut self, run: &Run) {
        run.stop
            .run_until_cancelled(prepare::for_suite(&self.runner.state, &self.scope))
            .await;
        let block = Block {
            phase: Phase::Try,
            step: self.setup_step,
        };
        let end = block
            .run(&mut self.runner, &run.suite.settings.setup, &mut self.scope)
            .await;
        if end.is_complete {
            self.runner.state.recording.stop_diagnosing();
        }
        run.setup_outputs.get_or_init(|| end.lasting);
        run.shared_operators
            .get_or_init(|| self.runner.state.operators.operators());
    }

    async fn share_namespace(&mut self, run: &Run) -> Result<(), Diagnostic> {
        let settings = &run.suite.settings;
        let cluster = self.scope.clusters.connect_if_any().ok().flatten();
        let Some(name) = &settings.namespace else {
            if cluster.is_some() {
                self.scope.set_namespace("default");
            }
            return Ok(());
        };
        let language = settings
            .namespace_template_compiler
            .unwrap_or(settings.compiler);
        let manifest = namespace::manifest(
            name,
            settings.namespace_template.as_ref(),
            language,
            &self.scope,
        )?;
        let manifest = run.namespaces.shared.get_or_init(|| manifest);
        let Some(cluster) = cluster else {
            return Ok(());
        };
        self.scope.set_namespace(manifest.name());
        let mut lease = Lease::new(run, cluster, manifest.name(), Sharing::WholeRun);
        let opened = lease.open(run, manifest, &self.scope).await;
        // The run keeps a hold of its own, so this deletes nothing.
        let ended = lease
            .end(self.scope.limit(TimeoutKind::Cleanup, None).deadline())
            .await;
        opened.and(ended.map(drop))
    }

    /// Runs `teardown`, even after a `setup` that failed, and then deletes what `setup` made and the
    /// `--namespace`. Gives a result only if something failed.
    pub async fn tear_down(mut self, run: &Arc<Run>) -> Option<TestResult> {
        let has_setup_failed = self.has_failed();
        let step = self.runner.begin_step("teardown".into());
        self.runner.report_crash(Phase::Finally).await;
        if !self.has_failed()
            && let Err(failure) = self.runner.revive_operators(&self.scope).await
        {
            self.runner.fail(Phase::Finally, None, failure).await;
        }
        let block = Block {
            phase: Phase::Finally,
            step,
        };
        block
            .run(
                &mut self.runner,
                &run.suite.settings.teardown,
                &mut self.scope,
            )
            .await;
        self.runner.delete_created(step, &self.scope).await;
        self.runner
            .delete_created(self.setup_step, &self.scope)
            .await;
        self.runner.state.end_scripts().await;
        for lease in run.namespaces.unpin() {
            if let Err(failure) = self.end_shared_namespace(run, lease).await {
                self.runner.fail(Phase::Cleanup, None, failure).await;
            }
        }
        self.runner.state.fates.withdraw().await;
        // A cluster that is about to be deleted is not worth a last look.
        if !matches!(run.options.cluster, DefaultCluster::Disposable(_)) {
            run.namespaces.quick_removal.finish().await;
        }
        if !self.has_failed() {
            return None;
        }
        let mut runner = self.runner;
        if !has_setup_failed {
            Arc::make_mut(&mut runner.state.info).name = "teardown".into();
            runner.result.started = runner.result.steps[step].started;
        }
        runner.result.ended = Moment::now();
        let info = runner.state.info.clone();
        Some(TestResult::of_attempts(
            info,
            vec![Arc::new(runner.finish(1, None).await)],
        ))
    }

    async fn end_shared_namespace(&self, run: &Run, lease: Lease) -> Result<(), Diagnostic> {
        let settings = &run.suite.settings;
        if settings.skip_delete {
            lease.keep(&mut Kept::default()).await;
            return Ok(());
        }
        let limit = self.scope.limit(TimeoutKind::Cleanup, None);
        match lease.end(self.runner.cleaner.deadline(limit)).await? {
            Some(terminating) if settings.fast_namespace_deletion => terminating.abandon(),
            Some(terminating) => {
                terminating.hasten(run);
                terminating.finish(run, limit).await?;
            }
            None => {}
        }
        Ok(())
    }
}
