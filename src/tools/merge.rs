//! Joins the JUnit reports of several jobs into one report and one summary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::stored;
use crate::event::Verdict;
use crate::report::junit::xml;
use crate::report::{Row, label};
use crate::source::Diagnostic;

pub struct Merged {
    pub report: Report,
    /// What was missing or unreadable. Each is a failed case of the report too, so that it cannot
    /// pass for whole.
    pub problems: Vec<Diagnostic>,
}

/// Reads each file once, and not `output`, which an earlier merge may have left among them.
pub fn merge(paths: &[PathBuf], output: &Path, expected: Option<usize>) -> Merged {
    let mut parts = Vec::new();
    let mut problems = Vec::new();
    let output = output.canonicalize().ok();
    let mut seen = BTreeSet::new();
    for path in paths {
        let files = stored::find(path, &["xml"]).unwrap_or_else(|problem| {
            problems.push(problem);
            Vec::new()
        });
        for file in files {
            let real = file.canonicalize().unwrap_or_else(|_| file.clone());
            if (file == *path || output.as_ref() != Some(&real)) && seen.insert(real) {
                match stored::text(&file).and_then(|text| stored::junit(&file, &text)) {
                    Ok(report) => parts.push((file, report)),
                    Err(problem) => problems.push(problem),
                }
            }
        }
    }
    let found = parts.len();
    match expected {
        Some(expected) if expected != found => problems.push(
            Diagnostic::error(format!("expected {expected} reports, but found {found}")).help(
                "a job that ends before `kerf test` starts leaves no report: see the jobs' logs",
            ),
        ),
        None if found == 0 && problems.is_empty() => problems.push(
            Diagnostic::error("there is no JUnit report to merge")
                .help("`kerf test --report-format JUNIT-TEST` writes one"),
        ),
        _ => {}
    }
    let mut report = join(parts);
    if !problems.is_empty() {
        let mut suite = TestSuite::new("kerf");
        suite.add_test_cases(problems.iter().map(failed_case));
        report.add_test_suite(suite);
    }
    Merged { report, problems }
}

fn failed_case(problem: &Diagnostic) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status
        .set_message(xml(&problem.message))
        .set_description(xml(&problem.render(false)));
    TestCase::new("merge", status)
}

/// A suite's folder, where its name is not that, and its name.
type SuiteKey = (Option<XmlString>, XmlString);

fn key(suite: &TestSuite) -> SuiteKey {
    (suite.extra.get("package").cloned(), suite.name.clone())
}

fn join(parts: Vec<(PathBuf, Report)>) -> Report {
    let jobs = job_names(&parts);
    let mut runs: BTreeMap<(SuiteKey, XmlString), BTreeSet<&str>> = BTreeMap::new();
    for ((_, part), job) in parts.iter().zip(&jobs) {
        for (suite, case) in cases(part) {
            runs.entry((key(suite), case.name.clone()))
                .or_default()
                .insert(job);
        }
    }
    let mut report = Report::new("kerf");
    report.timestamp = parts.iter().filter_map(|(_, part)| part.timestamp).min();
    report.time = parts
        .iter()
        .filter_map(|(_, part)| part.time)
        .reduce(|sum, time| sum.saturating_add(time));
    let mut suites: BTreeMap<SuiteKey, TestSuite> = BTreeMap::new();
    for ((_, part), job) in parts.into_iter().zip(&jobs) {
        for suite in part.test_suites {
            let key = key(&suite);
            let joined = suites
                .entry(key.clone())
                .or_insert_with(|| TestSuite::new(suite.name.clone()));
            joined.timestamp = joined.timestamp.into_iter().chain(suite.timestamp).min();
            joined.time = joined
                .time
                .into_iter()
                .chain(suite.time)
                .reduce(|sum, time| sum.saturating_add(time));
            joined.extra.extend(suite.extra);
            joined.add_properties(suite.properties);
            for (ours, theirs) in [
                (&mut joined.system_out, suite.system_out),
                (&mut joined.system_err, suite.system_err),
            ] {
                *ours = ours
                    .take()
                    .into_iter()
                    .chain(theirs)
                    .reduce(|first, next| format!("{}\n{}", &*first, &*next).into());
            }
            for mut case in suite.test_cases {
                if runs
                    .get(&(key.clone(), case.name.clone()))
                    .is_some_and(|jobs| jobs.len() > 1)
                {
                    case.name = xml(&format!("{} ({job})", case.name.as_str()));
                }
                joined.add_test_case(case);
            }
        }
    }
    report.add_test_suites(suites.into_values());
    report
}

/// What tells apart the runs of one test in several jobs: the reports' names, or else their paths.
fn job_names(parts: &[(PathBuf, Report)]) -> Vec<String> {
    let names: Vec<_> = parts
        .iter()
        .filter_map(|(_, report)| Some(report.name.as_ref()?.as_str().to_owned()))
        .collect();
    if names.iter().collect::<BTreeSet<_>>().len() == parts.len() {
        return names;
    }
    parts
        .iter()
        .map(|(file, _)| file.with_extension("").display().to_string())
        .collect()
}

fn cases(report: &Report) -> impl Iterator<Item = (&TestSuite, &TestCase)> {
    report
        .test_suites
        .iter()
        .flat_map(|suite| suite.test_cases.iter().map(move |case| (suite, case)))
}

/// A row of the summary for each case.
pub fn rows(report: &Report) -> impl Iterator<Item = Row> {
    cases(report).map(|(suite, case)| {
        let (verdict, text) = match &case.status {
            TestCaseStatus::Skipped { .. } => (Verdict::Skipped, None),
            TestCaseStatus::NonSuccess {
                description,
                message,
                ..
            } => (Verdict::Failed, description.as_ref().or(message.as_ref())),
            TestCaseStatus::Success { flaky_runs } => match flaky_runs.last() {
                Some(run) => (
                    Verdict::Flaky,
                    run.stack_trace.as_ref().or(run.message.as_ref()),
                ),
                None => (Verdict::Passed, None),
            },
        };
        let label = match suite.extra.get("package") {
            Some(folder) => format!("{}: {}", label(folder, &suite.name), case.name.as_str()),
            None => label(&suite.name, &case.name),
        };
        let failure = text
            .map(|text| text.as_str().to_owned())
            .unwrap_or_default();
        Row {
            label,
            verdict,
            duration: case.time.unwrap_or_default(),
            failure,
            was_simulated: crate::report::junit::was_simulated(case),
        }
    })
}
