//! An attempt's dealings with the operators: it arms its faults before the steps, fails if one
//! never fires or an operator exits, and leaves every operator running for its cleanup.

use std::time::Duration;

use tokio::time::Instant;

use super::{AttemptRunner, AttemptState};
use crate::check::Tree;
use crate::event::Phase;
use crate::operator::PlannedFault;
use crate::runner::Scene;
use crate::scope::Scope;
use crate::source::{Diagnostic, Span};
use crate::spec::{Documents, Fault, Files, Operation, TestSpec, TimeoutKind};
use crate::timeline::REQUESTS_API;
use crate::walk::Performer;
use crate::yaml::Node;

/// The last check can pass a moment before the write that a fault waits for.
const STRAGGLING_WRITE: Duration = Duration::from_secs(1);
/// How long a delayed operator must have been silent before a window on its requests opens.
const CAUGHT_UP: Duration = Duration::from_secs(1);

/// A check on requests. It would pass for want of any, if kerf did not see the operator's.
pub struct RequestsNeeded {
    /// `None` for any operator.
    operator: Option<String>,
    span: Span,
}

impl AttemptState {
    /// Lets `scope` read requests as objects, if there are operators to make any.
    pub fn serve_requests(&self, scope: &mut Scope, declares_operator: bool) {
        if declares_operator || !self.operators.operators().is_empty() {
            scope.clusters.set_overlay(self.operators.clone());
        }
    }

    /// `scope` has entered the operation.
    pub fn requests_needed(&self, operation: &Operation, scope: &Scope) -> Vec<RequestsNeeded> {
        let mut trees: Vec<Node> = operation
            .action
            .further_watched_trees()
            .into_iter()
            .cloned()
            .collect();
        match operation.action.documents() {
            Some(Documents::Inline(tree)) => trees.extend_from_slice(Files::unlist(tree)),
            // With no overlay the kind is unknown, and the check itself reports that.
            Some(Documents::File(file)) if scope.clusters.has_overlay() => {
                let files = &self.suite().files;
                let loaded = scope
                    .text(file)
                    .and_then(|path| files.load(&scope.folder, &path, &file.span));
                trees.extend_from_slice(&loaded.unwrap_or_default());
            }
            Some(Documents::File(_)) | None => {}
        }
        trees.retain(|tree| tree.get("apiVersion").and_then(Node::as_str) == Some(REQUESTS_API));
        let need = |tree: &Node| {
            let operator = tree.get("operator");
            RequestsNeeded {
                operator: operator.and_then(|name| scope.text(name).ok()),
                span: operator.unwrap_or(tree).span.clone(),
            }
        };
        trees.iter().map(need).collect()
    }

    /// A check that the operator has gone quiet is not to fail on work that kerf itself delayed.
    pub async fn let_operators_catch_up(&self) {
        if let Some(patience) = self.variant.patience {
            let now = Instant::now();
            self.operators
                .settle(now, CAUGHT_UP, now + patience.longest, |_| true)
                .await;
        }
    }

    pub fn require_requests(&self, needs: &[RequestsNeeded]) -> Result<(), Diagnostic> {
        for RequestsNeeded { operator, span } in needs {
            let seen = self.operators.require_requests(operator.as_deref());
            seen.map_err(|refusal| refusal.at(span))?;
        }
        Ok(())
    }
}

impl AttemptRunner {
    /// Starts the operators that are down: those that a test stopped, and those that exited.
    pub(in crate::runner) async fn revive_operators(
        &self,
        scope: &Scope,
    ) -> Result<(), Diagnostic> {
        let limit = scope.limit(TimeoutKind::Assert, None);
        for operator in self.state.operators.operators() {
            if operator.states().is_down() {
                self.announce(format!("start {} again", operator.name()), limit);
                operator.start(limit.start().allowing_one_read()).await?;
            }
        }
        Ok(())
    }

    /// `scope` is the test's.
    pub(super) fn arm_faults(&mut self, spec: &TestSpec, scope: &Scope) -> Result<(), Diagnostic> {
        for fault in spec.faults.iter().chain(&self.state.variant.fault) {
            let operator = scope.text(&fault.operator)?;
            let need = RequestsNeeded {
                operator: Some(operator.clone()),
                span: fault.operator.span.clone(),
            };
            // One of the test's own is not there yet.
            if self.state.operators.find(&operator).is_ok() || !spec.declares_operator() {
                self.state.require_requests(&[need])?;
            } else {
                self.requests_needed.push(need);
            }
            self.state.operators.faults.arm(PlannedFault {
                operator,
                action: fault.action,
                at: Tree::compile(&fault.at, scope.language)?,
                bindings: scope.bindings.clone(),
                occurrence: fault.occurrence.map_or(1, usize::from),
                length: fault.length.unwrap_or(Fault::DEFAULT_LENGTH),
                namespace: scope.namespace.to_string(),
                span: fault.span.clone(),
            });
        }
        Ok(())
    }

    /// After the last step. No fault strikes from here on, so cleanup is undisturbed.
    pub(super) async fn judge_faults(&mut self) {
        if !self.has_failed() {
            for failure in self.unmet_expectations().await {
                self.fail(Phase::Try, None, failure).await;
            }
        }
        self.examine().await;
        self.state.operators.disarm_faults().await;
        self.report_crash(Phase::Try).await;
    }

    async fn unmet_expectations(&self) -> Vec<Diagnostic> {
        if let Err(refusal) = self.state.require_requests(&self.requests_needed) {
            return vec![refusal];
        }
        if self.state.variant.fault.is_some() {
            return Vec::new();
        }
        let view = &self.state.operators;
        view.faults_fired(Instant::now() + STRAGGLING_WRITE).await;
        view.unfired_faults()
    }

    async fn examine(&mut self) {
        let Some(examiner) = self.state.variant.examiner.clone() else {
            return;
        };
        let scene = Scene {
            attempt: &self.result,
            view: &self.state.operators,
        };
        if let Some(objection) = examiner.examine(scene, self.state.stop()).await {
            for subject in &objection.subjects {
                self.state
                    .recording
                    .blame_object(&objection.cluster, subject);
            }
            self.fail(Phase::Try, None, objection.failure).await;
        }
    }

    /// Fails the attempt if an operator has exited with no operation there to notice.
    pub(in crate::runner) async fn report_crash(&mut self, phase: Phase) {
        if let Some(crash) = self.state.operators.take_crash() {
            self.fail(phase, None, crash).await;
        }
    }
}
