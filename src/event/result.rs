//! What became of a test, of its steps and of their operations.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Exploration, PlanInfo};
use crate::clock::Moment;
use crate::source::Diagnostic;
use crate::spec::{ActionKind, Effect};

/// Tells apart the tests of one run, scenarios and repeats included.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct TestId(pub usize);

impl TestId {
    /// That of the run's own `setup` and `teardown`. Tests count from 1.
    pub const SETUP: Self = Self(0);
    /// That of a failure outside any test, which reports list last.
    pub const RUN: Self = Self(usize::MAX);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestInfo {
    pub id: TestId,
    /// `metadata.name`.
    pub name: String,
    /// The scenario's name, or its number if it has none.
    pub scenario: Option<String>,
    /// Which round of `--repeat-count` this is, counted from 1. `None` without repeats.
    pub round: Option<usize>,
    /// The test's folder, as the user would spell it.
    pub folder: String,
    pub file: String,
    pub line: usize,
    pub labels: BTreeMap<String, String>,
    pub concurrent: bool,
    /// Set where `kerf explore` ran it with a fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanInfo>,
}

impl TestInfo {
    /// The name with its scenario and its plan, which is the same in every round.
    pub fn title(&self) -> String {
        let mut title = self.name.clone();
        if let Some(scenario) = &self.scenario {
            title += &format!("[{scenario}]");
        }
        if let Some(plan) = &self.plan {
            title += &format!(" ({})", plan.title);
        }
        title
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Passed,
    /// Passed, after an attempt that failed.
    Flaky,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    pub test: Arc<TestInfo>,
    pub verdict: Verdict,
    /// Why it was skipped.
    pub skip_reason: Option<String>,
    /// In order. The last one decided the verdict. Empty if it was skipped.
    pub attempts: Vec<Arc<Attempt>>,
}

impl TestResult {
    pub fn of_attempts(test: Arc<TestInfo>, attempts: Vec<Arc<Attempt>>) -> Self {
        let verdict = match attempts.last() {
            Some(last) if last.failures.is_empty() && attempts.len() == 1 => Verdict::Passed,
            Some(last) if last.failures.is_empty() => Verdict::Flaky,
            _ => Verdict::Failed,
        };
        Self {
            test,
            verdict,
            skip_reason: None,
            attempts,
        }
    }

    pub fn skipped(test: Arc<TestInfo>, reason: impl Into<String>) -> Self {
        Self {
            test,
            verdict: Verdict::Skipped,
            skip_reason: Some(reason.into()),
            attempts: Vec::new(),
        }
    }

    pub fn was_simulated(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.was_simulated())
    }

    /// Whether it failed only because kerf could not tell.
    pub fn is_undecided(&self) -> bool {
        let mut failures = self.attempts.iter().flat_map(|attempt| &attempt.failures);
        self.verdict == Verdict::Failed && failures.all(|failure| failure.diagnostic.is_undecided())
    }

    /// The time that all its attempts took.
    pub fn duration(&self) -> Duration {
        self.attempts
            .iter()
            .map(|attempt| attempt.ended.since(attempt.started))
            .sum()
    }
}

/// One run of a test, from the creation of its namespace until it gives its worker to the next
/// test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub started: Moment,
    pub ended: Moment,
    pub namespace: Option<String>,
    /// Those that were reached.
    pub steps: Vec<StepResult>,
    /// Every failure in order, those of operations included. The attempt passed if there is none.
    pub failures: Vec<Failure>,
    /// What the evidence says about the first failure.
    pub causes: Vec<Cause>,
    /// How each declared operator was doing at that failure, unless it is among the causes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Cause>,
    /// The folder that holds `index.html`.
    pub evidence: Option<PathBuf>,
    /// What `--keep-failed` left in the cluster.
    pub kept: Option<Kept>,
    /// Always known for a simulated node, and otherwise only if the test read `$nodes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<Nodes>,
}

impl Attempt {
    pub fn was_simulated(&self) -> bool {
        self.nodes == Some(Nodes::Simulated)
    }
}

/// What a cluster has to run Pods on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Nodes {
    Real,
    Simulated,
    None,
}

impl Nodes {
    /// As `$nodes` gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "real",
            Self::Simulated => "simulated",
            Self::None => "none",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Real, Self::Simulated, Self::None]
            .into_iter()
            .find(|nodes| nodes.name() == name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub at: Moment,
    pub phase: Phase,
    /// The name of the step in which it happened.
    pub step: Option<String>,
    pub diagnostic: Diagnostic,
}

/// A part of a test's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// Before the first step: the cluster, the namespace, the test's bindings.
    Start,
    Try,
    Catch,
    Finally,
    /// A `cleanup` block, or the deletion of what the test made.
    Cleanup,
}

/// A likely cause of a failure, drawn from the evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// One line that names the object and what is wrong with it.
    pub summary: String,
    pub details: Vec<String>,
}

/// Shell commands for the resources that were left in place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kept {
    pub inspect: Vec<String>,
    pub remove: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepResult {
    /// Its own name, or `step N`.
    pub name: String,
    pub started: Moment,
    pub ended: Moment,
    pub skip_reason: Option<String>,
    /// Those that were reached, in all of its blocks.
    pub operations: Vec<Arc<OperationResult>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OperationResult {
    pub phase: Phase,
    /// Its key in the test file, such as `assert` or `podLogs`.
    pub kind: String,
    /// Such as `assert ConfigMap settings`.
    pub title: String,
    pub started: Moment,
    pub ended: Moment,
    pub outcome: Outcome,
    /// What a script printed, or what `get`, `describe` and their like found. Bounded, with any cut
    /// stated.
    pub output: String,
    /// What became of each document, where its file had several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub documents: Vec<DocumentResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DocumentResult {
    pub started: Moment,
    pub ended: Moment,
    pub failure: Option<Diagnostic>,
}

impl OperationResult {
    /// `None` for an operation that this release does not know, in a newer one's evidence.
    pub fn effect(&self) -> Option<Effect> {
        ActionKind::named(&self.kind).map(|kind| kind.traits().effect)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Passed,
    Failed(Diagnostic),
    /// With the reason.
    Skipped(String),
}

/// The verdicts of a run, counted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub started: Moment,
    pub ended: Moment,
    pub passed: usize,
    pub flaky: usize,
    pub failed: usize,
    /// How many of the failed tests are undecided.
    #[serde(default)]
    pub undecided: usize,
    pub skipped: usize,
    /// How many objects the run made and could not remove.
    #[serde(default)]
    pub objects_left: usize,
    /// The signal that cut the run short.
    pub signal: Option<i32>,
    /// Whether any test ran on a simulated node.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// One for each operator that ran behind kerf's proxy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<OperatorTally>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
}

/// What an operator asked of the API server over a whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OperatorTally {
    pub name: String,
    pub requests: usize,
    pub writes: usize,
    /// The writes that succeeded and left the stored object as it was.
    pub unchanged: usize,
    /// By RBAC.
    pub refused: usize,
}

impl fmt::Display for OperatorTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            requests,
            writes,
            unchanged,
            refused,
        } = self;
        let plural = |count: &usize| if *count == 1 { "" } else { "s" };
        write!(
            formatter,
            "operator {name}: {requests} request{}, ",
            plural(requests)
        )?;
        write!(formatter, "{writes} write{}, ", plural(writes))?;
        write!(
            formatter,
            "{unchanged} that changed nothing, {refused} refused by RBAC"
        )
    }
}

impl Summary {
    pub fn add(&mut self, result: &TestResult) {
        self.count(result.verdict);
        self.simulated |= result.was_simulated();
        self.undecided += usize::from(result.is_undecided());
    }

    pub fn count(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Passed => &mut self.passed,
            Verdict::Flaky => &mut self.flaky,
            Verdict::Failed => &mut self.failed,
            Verdict::Skipped => &mut self.skipped,
        } += 1;
    }
}
