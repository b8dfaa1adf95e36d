//! JUnit reports, with a case for each test, step or operation.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use chrono::DateTime;
use quick_junit::{
    FlakyOrRerun, NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite, XmlString,
};

use super::Policy;
use super::failure::{self, Look, last_failed};
use super::files::Document;
use super::github::Actions;
use super::outline::{Operation, outline};
use super::text::{bound, label_in_run, name_in_run, one_line, plain};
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
        let failure = last_failed(result).and_then(|attempt| attempt.failures.first());
        let mut case = case(&name_in_run(test), &test.folder, status);
        place(&mut case, test, failure.map(|failure| &failure.diagnostic));
        case.set_time(result.duration());
        case.system_out = decisive
            .or(result.attempts.last().map(Arc::as_ref))
            .and_then(transcript);
        let causes = last_failed(result)
            .into_iter()
            .flat_map(|attempt| &attempt.causes);
        case.add_properties(causes.map(|cause| (xml("cause"), xml(&one_line(&cause.summary)))));
        attach_evidence(&mut case, result);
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
                // Jenkins groups cases by class, and would put the steps of all tests in one.
                let class = label_in_run(&result.test);
                let mut case = part_case(
                    &step.name,
                    &class,
                    step.skip_reason,
                    &step.operations,
                    result,
                );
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
        write(report, out)?;
        writeln!(out, "{}", self.policy.origin.to_comment()?)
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
        let mut numbers: HashMap<XmlString, usize> = HashMap::new();
        for case in &mut suite.test_cases {
            let name = case.name.clone();
            let number = numbers.entry(name.clone()).or_insert(1);
            while !taken.insert(case.name.clone()) {
                *number += 1;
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

fn case(name: &str, class: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml(&one_line(name)), status);
    case.set_classname(xml(class));
    case
}

/// Gives the case the line that failed, or else the test's first. Readers that annotate files look
/// for them from the top of the repository.
fn place(case: &mut TestCase, test: &TestInfo, failure: Option<&Diagnostic>) {
    let excerpt = failure.and_then(|failure| failure.excerpt.as_ref());
    // A built-in assertion or a URL is no file that a reader could open.
    let (file, line) =
        match excerpt.filter(|it| it.path == test.file || Path::new(&it.path).is_file()) {
            Some(excerpt) => (&excerpt.path, excerpt.line),
            None => (&test.file, test.line),
        };
    if file.is_empty() {
        return;
    }
    let in_repository = Actions::detect().and_then(|actions| actions.in_repository(file));
    case.extra.extend([
        (xml("file"), xml(in_repository.as_ref().unwrap_or(file))),
        (xml("line"), xml(&line.to_string())),
    ]);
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
    let mut case = case(name, class, status);
    place(&mut case, &result.test, failures.first().copied());
    case.system_out = output(
        operations
            .iter()
            .map(|operation| plain(operation.output))
            .collect(),
        limit,
    );
    if !failures.is_empty() {
        attach_evidence(&mut case, result);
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

/// GitLab and Jenkins link a file that the output names in this form.
fn attach_evidence(case: &mut TestCase, result: &TestResult) {
    for attempt in &result.attempts {
        if let Some(page) = failure::evidence_page(attempt) {
            case.add_property((xml("evidence"), xml(&page)));
            let output = case.system_out.as_ref().map_or("", XmlString::as_str);
            let attached = format!("{output}\n[[ATTACHMENT|{page}]]");
            case.system_out = Some(xml(attached.trim_start_matches('\n')));
        }
    }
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
