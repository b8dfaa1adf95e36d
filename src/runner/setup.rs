//! What comes before the first test and after the last: the `--namespace`, `setup` and `teardown`.

use std::sync::Arc;

use super::flow::{Block, Course, Flow};
use super::invariants::Invariants;
use super::namespace::{self, Lease, Sharing};
use super::state::AttemptState;
use super::{Run, unwinding};
use crate::clock::Moment;
use crate::event::{Kept, Phase, TestId, TestInfo, TestResult};
use crate::object::KubeObject;
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::spec::TimeoutKind;

pub(super) fn context(run: &Run) -> Scope {
    let mut scope = Scope::of_run(
        &run.suite.settings,
        &run.suite.values,
        run.clusters.clone(),
        run.options.timeout_scale,
    );
    run.setup_outputs
        .get()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| scope.bind(name, value.clone()));
    scope
}

/// The run's own part, which is reported like a test, but only if it fails.
pub(super) struct Frame {
    flow: Flow,
    scope: Scope,
}

impl Frame {
    /// Runs `setup`. The tests may run only if it has not [failed](Self::has_failed).
    pub async fn open(run: &Arc<Run>) -> Self {
        let file = run
            .suite
            .settings
            .file
            .as_ref()
            .map(|file| file.display().to_string())
            .unwrap_or_default();
        let info = TestInfo {
            id: TestId(0),
            name: "setup".into(),
            file,
            line: 1,
            concurrent: true,
            ..TestInfo::default()
        };
        let mut frame = Self {
            flow: Flow::new(AttemptState::new(run, Arc::new(info), None)),
            scope: context(run),
        };
        let step = frame.flow.begin_step("setup".into());
        match unwinding(frame.share_namespace(run)).await.flatten() {
            Ok(()) => {
                let block = Block {
                    phase: Phase::Try,
                    step,
                };
                let setup = Vec::from_iter(&run.suite.settings.setup);
                if frame
                    .flow
                    .run(block, &setup, &mut frame.scope, &mut Invariants::default())
                    .await
                    == Course::Completed
                {
                    frame.flow.trial.recording.stop_diagnosing();
                }
            }
            Err(problem) => frame.flow.fail(Phase::Start, None, problem).await,
        }
        frame
    }

    pub fn has_failed(&self) -> bool {
        self.flow.has_failed()
    }

    /// The outputs of `setup` that have `scope: test`, which every test sees.
    pub fn outputs(&self) -> &[(String, crate::value::Value)] {
        &self.flow.lasting
    }

    async fn share_namespace(&mut self, run: &Run) -> Result<(), Diagnostic> {
        let settings = &run.suite.settings;
        let cluster = self.scope.clusters.connect_if_any().ok().flatten();
        let Some(name) = &settings.namespace else {
            cluster
                .iter()
                .for_each(|_| self.scope.set_namespace("default"));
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
        opened.and(
            lease
                .end(self.scope.limit(TimeoutKind::Cleanup, None).deadline())
                .await
                .map(drop),
        )
    }

    /// Runs `teardown`, even after a `setup` that failed, and then deletes what `setup` made and
    /// the `--namespace`.
    pub async fn close(mut self, run: &Arc<Run>) -> Option<TestResult> {
        let settings = &run.suite.settings;
        let had_failed = self.has_failed();
        let limit = self.scope.limit(TimeoutKind::Cleanup, None);
        let step = self.flow.begin_step("teardown".into());
        self.flow
            .aftercare(
                Block {
                    phase: Phase::Finally,
                    step,
                },
                &settings.teardown,
                &mut self.scope,
            )
            .await;
        for step in [step, 0] {
            self.flow.unmake(step, limit).await;
        }
        self.flow.trial.end_scripts().await;
        for lease in run.namespaces.unpin() {
            if settings.skip_delete {
                lease.keep(&mut Kept::default()).await;
                continue;
            }
            let outcome = match lease.end(self.flow.cleaner.deadline(limit)).await {
                Ok(Some(draining)) if !settings.fast_namespace_deletion => {
                    draining.finish(run, limit).await
                }
                ended => ended
                    .map(|draining| draining.into_iter().for_each(namespace::Draining::abandon)),
            };
            if let Err(failure) = outcome {
                self.flow.fail(Phase::Cleanup, None, failure).await;
            }
        }
        if !self.has_failed() {
            return None;
        }
        if !had_failed {
            Arc::make_mut(&mut self.flow.trial.info).name = "teardown".into();
            self.flow.attempt.started = self.flow.attempt.steps[step].started;
        }
        self.flow.attempt.ended = Moment::now();
        let info = self.flow.trial.info.clone();
        Some(TestResult::of_attempts(
            info,
            vec![Arc::new(self.flow.finish(1).await)],
        ))
    }
}
