//! An operation that is running: what it can ask for, and where it leaves what it finds.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Checked, OperationReport, documents};
use crate::check::Tree;
use crate::clock::Moment;
use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::event::{DocumentResult, EventKind};
use crate::expr::Bindings;
use crate::runner::attempt::AttemptState;
use crate::runner::window::not_installed;
use crate::scope::{Budget, Limit, Scope, set_read_deadline};
use crate::source::{Diagnostic, FailureKind, Span};
use crate::spec::{Documents, ObjectType, Operation, OutputScope, Selection, TimeoutKind};
use crate::timeline::checks::EvalEnv;
use crate::timeline::diagnosis::Subject;
use crate::value::Value;
use crate::walk::{Output, Position};
use crate::yaml::Node;

/// A definition that was applied a moment ago is served within this time.
pub const NEW_KIND: Duration = Duration::from_secs(2);
const MOST_FAILURES: usize = 10;

pub(super) struct OperationRun<'a> {
    pub attempt: &'a AttemptState,
    pub scope: Scope,
    pub operation: &'a Operation,
    pub position: Position,
    pub stop: CancellationToken,
    pub report: OperationReport,
    /// What the document in hand is about.
    pub touched: Vec<Subject>,
    /// When the document in hand was turned to.
    pub document_began: Option<Moment>,
}

impl OperationRun<'_> {
    pub fn limit(&self, kind: TimeoutKind) -> Limit {
        self.scope
            .limit(kind, self.operation.action.common().timeout)
    }

    /// Starts the clock for one piece of work. `about` is such as `ConfigMap settings`.
    pub fn begin(&mut self, about: &str, kind: TimeoutKind) -> Budget {
        let budget = self.limit(kind).start();
        self.announce(about, budget.limit.duration);
        set_read_deadline(budget.deadline);
        budget
    }

    /// The same for work that is a request, which gets a moment however short the timeout.
    pub fn begin_asking(&mut self, about: &str, kind: TimeoutKind) -> Budget {
        self.begin(about, kind).allowing_one_read()
    }

    pub fn announce(&mut self, about: &str, timeout: Duration) {
        let title = format!("{} {about}", self.operation.action.name())
            .trim_end()
            .to_owned();
        self.report.title = title.clone();
        let test = self.attempt.info.id;
        self.attempt.emit(EventKind::OperationStarted {
            test,
            title,
            timeout: Some(timeout),
        });
    }

    pub fn eval_env(&self) -> EvalEnv {
        self.scope.eval_env(self.attempt.began)
    }

    pub fn cluster(&self) -> Result<Arc<Cluster>, Diagnostic> {
        self.scope.clusters.connect()
    }

    pub fn touch(
        &mut self,
        cluster: &Arc<Cluster>,
        target: &Target,
        labels: BTreeMap<String, String>,
    ) {
        self.touched
            .push(self.attempt.recording.touch(cluster, target, labels));
    }

    pub fn print(&mut self, text: &str) {
        self.report.output.push_str(text);
        if !text.is_empty() && !text.ends_with('\n') {
            self.report.output.push('\n');
        }
    }

    pub async fn documents(
        &self,
        documents: &Documents,
        kind: TimeoutKind,
    ) -> Result<Arc<[Node]>, Diagnostic> {
        documents::load(
            &self.attempt.suite().files,
            &self.scope,
            documents,
            self.limit(kind),
        )
        .await
    }

    /// Turns to the document with this index. Every document is tried, also after one has failed.
    pub fn select_document(&mut self, index: usize) {
        self.document_began = Some(Moment::now());
        if index > 0 {
            self.scope.number_resource(self.position.id, index + 1);
        }
    }

    /// Takes the outcome of one document, or of the whole.
    pub fn record(&mut self, outcome: Checked) {
        let touched = std::mem::take(&mut self.touched);
        if let Some(started) = self.document_began.take() {
            let failure = outcome.clone().err();
            self.report.documents.push(DocumentResult {
                started,
                ended: Moment::now(),
                failure: failure.map(|failure| failure.or_at(&self.operation.span)),
            });
        }
        let Err(failure) = outcome else { return };
        self.report.blamed.extend(touched);
        match self.report.failures.get_mut(MOST_FAILURES - 1) {
            Some(last) => last.details.push(format!("also: {}", failure.message)),
            None => self.report.failures.push(failure),
        }
    }

    /// Names an operation on several documents by their number.
    pub fn name_by_documents(&mut self, documents: &[Node]) -> Checked {
        if let [first, _, ..] = documents {
            let file = first
                .span
                .source()
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            self.report.title = format!(
                "{} {} documents of {file}",
                self.operation.action.name(),
                documents.len()
            );
        }
        Ok(())
    }

    /// Binds the outputs, which read `result` and these bindings. Each one sees those before it.
    pub fn bind_outputs(&mut self, result: &Value, bindings: &Bindings) -> Checked {
        let mut reading = self.scope.clone();
        reading.bindings = bindings.clone();
        for output in &self.operation.action.common().outputs {
            let language = output.binding.compiler.unwrap_or(reading.language);
            if let Some(tree) = &output.matching
                && !Tree::compile(tree, language)?.matches(result, &reading.bindings)?
            {
                continue;
            }
            let (name, value) = reading.evaluate(&output.binding, result)?;
            reading.bind(&name, value.clone());
            self.scope.bind(&name, value.clone());
            self.report.outputs.push(Output {
                name,
                value,
                scope: output.scope.unwrap_or(OutputScope::Step),
            });
        }
        Ok(())
    }

    pub fn warn_of_vacuous(&self, keys: &[Span]) {
        for key in keys {
            let warning =
                Diagnostic::warning("this `~` met no elements, so it checked nothing").at(key);
            self.attempt
                .notice(&warning.help("check the length too, as in `(length(items) > `0`): true`"));
        }
    }

    /// The objects of an operation that stands for a `kubectl` command.
    pub async fn target(
        &self,
        cluster: &Cluster,
        of: &ObjectType,
        selection: &Selection,
        deadline: Deadline,
    ) -> Result<Target, Diagnostic> {
        let api_version = self.scope.text(&of.api_version)?;
        let kind = cluster
            .proper_kind(&api_version, self.scope.text(&of.kind)?, deadline)
            .await;
        let resource = cluster
            .await_resource(&api_version, &kind, Instant::now() + NEW_KIND, deadline)
            .await;
        let resource = resource.map_err(|error| not_installed(&error, &of.kind.span))?;
        self.select(Target::all(resource, None), selection)
    }

    pub fn select(&self, kind: Target, selection: &Selection) -> Result<Target, Diagnostic> {
        let namespace = self
            .scope
            .optional_argument(selection.namespace.as_ref())?
            .unwrap_or_else(|| self.scope.namespace.to_string());
        let all = Target::all(
            kind.resource,
            Some(namespace.as_str()).filter(|namespace| *namespace != "*"),
        );
        let target = Target {
            name: self.scope.optional_argument(selection.name.as_ref())?,
            labels: self.scope.optional_argument(selection.selector.as_ref())?,
            ..all
        };
        if target.name.is_some() && target.resource.namespaced && target.namespace.is_none() {
            return Err(
                Diagnostic::error("a name cannot be looked for in every namespace")
                    .help("name the namespace, or use `selector`"),
            );
        }
        Ok(target)
    }
}

/// A request that failed, with the timeout where that is what ended it.
pub fn cannot(what: impl std::fmt::Display, error: &ApiError, limit: Limit) -> Diagnostic {
    let failure = Diagnostic::error(format!("cannot {what}: {error}"));
    if error.is_transient() {
        undecided(failure.detail(limit.explain()))
    } else {
        failure
    }
}

/// Marks a failure whose message already says what kerf could not find out.
pub fn undecided(mut failure: Diagnostic) -> Diagnostic {
    failure.verdict = FailureKind::Undecided;
    failure
}

/// The failure of a check that timed out. If its last read failed, it may have passed unseen.
pub fn with_trouble(mut failure: Diagnostic, trouble: Option<&ApiError>) -> Diagnostic {
    let Some(error) = trouble else { return failure };
    failure.message += &format!("; and then the cluster could not be read: {error}");
    undecided(failure)
}
