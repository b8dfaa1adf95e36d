//! JUnit reports, with a case for each test, step or operation.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::sync::Arc;

use chrono::DateTime;
use quick_junit::{
    FlakyOrRerun, NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite, XmlString,
};

use super::Policy;
use super::failure::{self, Look, last_failed};
use super::files::Document;
use super::outline::{Operation, outline};
use super::text::{bound, name_in_run, one_line, plain};
use crate::clock::Moment;
use crate::event::{Attempt, TestId, TestInfo, TestResult, Verdict};
use crate::source::{Diagnostic, printable};

// A report is held until the run ends, so these are what a test can add to its memory.
const LONGEST_FAILURE: usize = 16 << 10;
const LONGEST_FAILED_OUTPUT: usize = 32 << 10;
const LONGEST_PASSED_OUTPUT: usize = 4 << 10;

/// What a case stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grain {
    Test,
    Step,
    Operation,
}

pub(super) struct Junit {
    grain: Grain,
    policy: Arc<Policy>,
    entries: Vec<Entry>,
}

/// One test's part of the report.
struct Entry {
    test: Arc<TestInfo>,
    started: Moment,
    namespace: String,
    time: std::time::Duration,
    cases: Vec<TestCase>,
}

impl Junit {
    pub(super) fn new(grain: Grain, policy: Arc<Policy>) -> Self {
        Self {
            grain,
            policy,
            entries: Vec::new(),
        }
    }

    fn test_case(&self, result: &TestResult) -> TestCase {
        let test = &result.test;
        let decisive = if self.policy.fails(result) {
            last_failed(result)
        } else {
            None
        };
        let mut status = match (decisive, &result.skip_reason) {
            (Some(attempt), _) => {
                failed(&failure::message(attempt), self.explanation(test, attempt))
            }
            (None, reason) => not_failed(reason.as_deref()),
        };
        let others = result
            .attempts
            .iter()
            .map(Arc::as_ref)
            .filter(|attempt| !attempt.failures.is_empty());
        let others = others
            .filter(|attempt| decisive.is_none_or(|decisive| !std::ptr::eq(*attempt, decisive)));
        status.add_reruns(others.map(|attempt| self.rerun(test, attempt)));
        if result.verdict == Verdict::Flaky {
            status.set_rerun_kind(FlakyOrRerun::Flaky);
        }
        let mut case = case(&name_in_run(test), &test.folder, status, test);
        case.set_time(result.duration());
        case.system_out = decisive
            .or(result.attempts.last().map(Arc::as_ref))
            .and_then(transcript);
        let causes = last_failed(result)
            .into_iter()
            .flat_map(|attempt| &attempt.causes);
        case.add_properties(causes.map(|cause| (xml("cause"), xml(&one_line(&cause.summary)))));
        case.add_properties(evidence(result));
        case
    }

    /// An earlier attempt, as Surefire writes it.
    fn rerun(&self, test: &TestInfo, attempt: &Attempt) -> TestRerun {
        let mut rerun = TestRerun::new(NonSuccessKind::Failure);
        rerun
            .set_time(attempt.ended.since(attempt.started))
            .set_type("failure");
        rerun
            .set_message(xml(&failure::message(attempt)))
            .set_stack_trace(self.explanation(test, attempt));
        rerun.system_out = transcript(attempt);
        rerun
    }

    fn explanation(&self, test: &TestInfo, attempt: &Attempt) -> XmlString {
        xml(&bound(
            failure::account(attempt, test, &self.policy.rerun, Look::FILE),
            LONGEST_FAILURE,
        ))
    }

    fn finer_cases(&self, result: &TestResult, attempt: &Attempt) -> Vec<TestCase> {
        let mut cases = Vec::new();
        for step in outline(attempt) {
            if self.grain == Grain::Step {
                let mut case =
                    part_case(&step.name, "", step.skip_reason, &step.operations, result);
                case.set_time(step.ended.since(step.started));
                cases.push(case);
                continue;
            }
            for operation in &step.operations {
                let name = format!("{} / {}", step.name, operation.name);
                let alone = std::slice::from_ref(operation);
                let mut case =
                    part_case(&name, operation.kind, operation.skip_reason, alone, result);
                case.set_time(operation.ended.since(operation.started));
                cases.push(case);
            }
        }
        cases
    }
}

impl Document for Junit {
    fn add(&mut self, result: &TestResult, at: Moment) {
        let last = result.attempts.last().map(Arc::as_ref);
        let decisive = if self.policy.fails(result) {
            last_failed(result)
        } else {
            last
        };
        let mut cases = match decisive {
            Some(attempt) if self.grain != Grain::Test => self.finer_cases(result, attempt),
            _ => Vec::new(),
        };
        if cases.is_empty() {
            cases.push(self.test_case(result));
        }
        if result.was_simulated() {
            for case in &mut cases {
                case.add_property((xml("nodes"), xml("simulated")));
            }
        }
        self.entries.push(Entry {
            test: result.test.clone(),
            started: result.attempts.first().map_or(at, |first| first.started),
            namespace: decisive
                .and_then(|attempt| attempt.namespace.clone())
                .unwrap_or_default(),
            time: result.duration(),
            cases,
        });
    }

    fn clear(&mut self) {
        self.entries.clear();
    }

    fn write(
        &mut self,
        name: &str,
        started: Moment,
        ended: Moment,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.entries.sort_by_key(|entry| entry.test.id);
        let mut suites: BTreeMap<(String, Option<TestId>), TestSuite> = BTreeMap::new();
        for entry in self.entries.drain(..) {
            let own_suite = (self.grain != Grain::Test).then_some(entry.test.id);
            let suite = suites
                .entry((entry.test.folder.clone(), own_suite))
                .or_insert_with(|| {
                    let name = if own_suite.is_some() {
                        name_in_run(&entry.test)
                    } else {
                        suite_name(&entry.test)
                    };
                    let mut suite = TestSuite::new(xml(&name));
                    suite.set_timestamp(timestamp(entry.started));
                    if own_suite.is_some() {
                        suite.extra.insert(xml("package"), xml(&entry.test.folder));
                        suite.add_property((xml("namespace"), xml(&entry.namespace)));
                    }
                    suite
                });
            *suite.time.get_or_insert_default() += entry.time;
            suite.add_test_cases(entry.cases);
        }
        let mut report = Report::new(xml(name));
        report
            .set_timestamp(timestamp(started))
            .set_time(ended.since(started))
            .add_test_suites(suites.into_values());
        write(report, out)
    }
}

/// Whether the case's test ran on a simulated node.
pub fn was_simulated(case: &TestCase) -> bool {
    let mut properties = case.properties.iter();
    properties.any(|it| it.name.as_str() == "nodes" && it.value.as_str() == "simulated")
}

/// Writes a report in which no two cases of a suite have the same name.
pub fn write(mut report: Report, out: &mut dyn Write) -> io::Result<()> {
    for suite in &mut report.test_suites {
        let mut taken = HashSet::new();
        for case in &mut suite.test_cases {
            let name = case.name.clone();
            let mut number = 1;
            while !taken.insert(case.name.clone()) {
                number += 1;
                case.name = format!("{} #{number}", name.as_str()).into();
            }
        }
    }
    report
        .serialize(out)
        .map_err(|error| match std::error::Error::source(&error) {
            Some(cause) => io::Error::other(cause.to_string()),
            None => io::Error::other(error),
        })
}

fn suite_name(test: &TestInfo) -> String {
    if test.folder.is_empty() {
        "kerf".to_owned()
    } else {
        test.folder.clone()
    }
}

fn case(name: &str, class: &str, status: TestCaseStatus, test: &TestInfo) -> TestCase {
    let mut case = TestCase::new(xml(&one_line(name)), status);
    case.set_classname(xml(class));
    if !test.file.is_empty() {
        case.extra.extend([
            (xml("file"), xml(&test.file)),
            (xml("line"), xml(&test.line.to_string())),
        ]);
    }
    case
}

/// The case for a step or for one operation.
fn part_case(
    name: &str,
    class: &str,
    skip: Option<&str>,
    operations: &[Operation],
    result: &TestResult,
) -> TestCase {
    let failures: Vec<&Diagnostic> = operations
        .iter()
        .filter_map(|operation| operation.failure)
        .collect();
    let (status, limit) = if failures.is_empty() {
        (not_failed(skip), LONGEST_PASSED_OUTPUT)
    } else {
        let messages: Vec<_> = failures
            .iter()
            .map(|failure| failure.message.as_str())
            .collect();
        let texts: Vec<_> = failures
            .iter()
            .map(|failure| failure.render(false))
            .collect();
        (
            failed(
                &messages.join("; "),
                xml(&bound(texts.join("\n\n"), LONGEST_FAILURE)),
            ),
            LONGEST_FAILED_OUTPUT,
        )
    };
    let mut case = case(name, class, status, &result.test);
    case.system_out = output(
        operations
            .iter()
            .map(|operation| plain(operation.output))
            .collect(),
        limit,
    );
    if !failures.is_empty() {
        case.add_properties(evidence(result));
    }
    case
}

fn failed(message: &str, description: XmlString) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status
        .set_message(xml(&one_line(message)))
        .set_type("failure")
        .set_description(description);
    status
}

fn not_failed(skip_reason: Option<&str>) -> TestCaseStatus {
    let Some(reason) = skip_reason else {
        return TestCaseStatus::success();
    };
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml(&one_line(reason)));
    status
}

fn evidence(result: &TestResult) -> impl Iterator<Item = (XmlString, XmlString)> {
    let pages = result
        .attempts
        .iter()
        .filter_map(|attempt| failure::evidence_page(attempt));
    pages.map(|page| (xml("evidence"), xml(&page)))
}

fn transcript(attempt: &Attempt) -> Option<XmlString> {
    let limit = if attempt.failures.is_empty() {
        LONGEST_PASSED_OUTPUT
    } else {
        LONGEST_FAILED_OUTPUT
    };
    output(failure::transcript(attempt, Look::FILE).join("\n"), limit)
}

fn output(text: String, limit: usize) -> Option<XmlString> {
    (!text.is_empty()).then(|| xml(&bound(text, limit)))
}

/// XML has no way to write these two characters, and `quick-junit` lets them through.
pub fn xml(text: &str) -> XmlString {
    // It would also drop tabs, and so join a table's columns.
    printable(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('\t', "    ")
        .into()
}

fn timestamp(moment: Moment) -> DateTime<chrono::Utc> {
    DateTime::from_timestamp_millis(moment.0.as_millisecond()).unwrap_or_default()
}
