//! The JSON report: Chainsaw's structure, and a few more fields for what Chainsaw does not have.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::Policy;
use super::failure::{evidence_page, last_failed};
use super::files::Document;
use super::outline::{self, outline};
use super::text::bound;
use crate::clock::Moment;
use crate::event::{Nodes, TestId, TestResult, Verdict};
use crate::source::Diagnostic;

const LONGEST_ERROR: usize = 16 << 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    name: &'a str,
    start_time: Moment,
    end_time: Moment,
    tests: &'a [Test],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    #[serde(skip)]
    id: TestId,
    base_path: String,
    name: String,
    /// Chainsaw gives it only where the test sets it, which is to turn it off.
    #[serde(skip_serializing_if = "Option::is_none")]
    concurrent: Option<bool>,
    #[serde(flatten)]
    timing: Timing,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scenario: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    round: Option<usize>,
    file: String,
    line: usize,
    attempts: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    flaky: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Nodes>,
    /// It failed only because kerf could not tell.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    undecided: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    evidence: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    name: String,
    #[serde(flatten)]
    timing: Timing,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    operations: Vec<Operation>,
}

#[derive(Serialize)]
struct Operation {
    name: String,
    r#type: String,
    #[serde(flatten)]
    timing: Timing,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Failure {
    error: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    undecided: bool,
}

/// What tests, steps and operations all have.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Timing {
    status: &'static str,
    start_time: Moment,
    end_time: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    skip_reason: Option<String>,
}

impl Timing {
    fn new(failed: bool, skip_reason: Option<&str>, start_time: Moment, end_time: Moment) -> Self {
        let status = match (failed, skip_reason) {
            (true, _) => "failed",
            (false, Some(_)) => "skipped",
            (false, None) => "passed",
        };
        Self {
            status,
            start_time,
            end_time,
            skip_reason: skip_reason.map(str::to_owned),
        }
    }
}

impl From<outline::Step<'_>> for Step {
    fn from(step: outline::Step<'_>) -> Self {
        let timing = Timing::new(
            step.failures().next().is_some(),
            step.skip_reason,
            step.started,
            step.ended,
        );
        Self {
            name: step.name,
            timing,
            operations: step.operations.into_iter().map(Operation::from).collect(),
        }
    }
}

impl From<outline::Operation<'_>> for Operation {
    fn from(operation: outline::Operation<'_>) -> Self {
        let error = |diagnostic: &Diagnostic| {
            let lines: Vec<_> = [&diagnostic.message]
                .into_iter()
                .chain(&diagnostic.details)
                .map(String::as_str)
                .collect();
            Failure {
                error: bound(lines.join("\n"), LONGEST_ERROR),
                undecided: diagnostic.is_undecided(),
            }
        };
        Self {
            timing: Timing::new(
                operation.failure.is_some(),
                operation.skip_reason,
                operation.started,
                operation.ended,
            ),
            name: operation.name,
            r#type: operation.kind.to_owned(),
            failure: operation.failure.map(error),
        }
    }
}

pub struct Json {
    policy: Arc<Policy>,
    tests: Vec<Test>,
}

impl Json {
    pub(super) fn new(policy: Arc<Policy>) -> Self {
        Self {
            policy,
            tests: Vec::new(),
        }
    }
}

impl Document for Json {
    fn add(&mut self, result: &TestResult, at: Moment) {
        let test = &result.test;
        let fails = self.policy.fails(result);
        let failed = last_failed(result);
        let last = result.attempts.last().map(Arc::as_ref);
        let decisive = if fails { failed } else { last };
        let started = result.attempts.first().map_or(at, |first| first.started);
        self.tests.push(Test {
            id: test.id,
            base_path: test.folder.clone(),
            name: test.name.clone(),
            concurrent: (!test.concurrent).then_some(false),
            timing: Timing::new(
                fails,
                result.skip_reason.as_deref(),
                started,
                last.map_or(at, |last| last.ended),
            ),
            namespace: decisive.and_then(|attempt| attempt.namespace.clone()),
            scenario: test.scenario.clone(),
            round: test.round,
            file: test.file.clone(),
            line: test.line,
            attempts: result.attempts.len(),
            flaky: result.verdict == Verdict::Flaky,
            nodes: result.was_simulated().then_some(Nodes::Simulated),
            undecided: result.is_undecided(),
            causes: failed
                .iter()
                .flat_map(|attempt| &attempt.causes)
                .map(|cause| cause.summary.clone())
                .collect(),
            evidence: result
                .attempts
                .iter()
                .filter_map(|attempt| evidence_page(attempt))
                .collect(),
            steps: decisive
                .into_iter()
                .flat_map(outline)
                .map(Step::from)
                .collect(),
        });
    }

    fn clear(&mut self) {
        self.tests.clear();
    }

    fn write(
        &mut self,
        name: &str,
        start_time: Moment,
        end_time: Moment,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.tests.sort_by_key(|test| test.id);
        serde_json::to_writer_pretty(
            &mut *out,
            &Run {
                name,
                start_time,
                end_time,
                tests: &self.tests,
            },
        )?;
        out.write_all(b"\n")
    }
}
