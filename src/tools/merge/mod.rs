//! Joins the JUnit reports of several jobs into one report and one summary.

mod expect;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::stored;
use crate::event::Verdict;
use crate::home::stable_name;
use crate::report::junit::xml;
use crate::report::{Origin, Row, label};
use crate::source::Diagnostic;

pub struct Merged {
    pub report: Report,
    /// What was missing or unreadable. Each is a failed case of the report too, so that it cannot
    /// pass for whole.
    pub problems: Vec<Diagnostic>,
}

/// One of the reports that are merged.
struct Part {
    file: PathBuf,
    report: Report,
    origin: Option<Origin>,
    /// It is the same for the files of one run, and for copies of one file.
    run: String,
}

impl Part {
    fn read(file: PathBuf) -> Result<Self, Diagnostic> {
        let text = stored::text(&file)?;
        let origin = Origin::of_report(&text);
        Ok(Self {
            report: stored::junit(&file, &text)?,
            run: match &origin {
                Some(origin) => origin.run.clone(),
                None => stable_name(text.as_bytes()),
            },
            origin,
            file,
        })
    }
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
                match Part::read(file) {
                    Ok(part) => parts.push(part),
                    Err(problem) => problems.push(problem),
                }
            }
        }
    }
    if let Some(expected) = expected {
        problems.extend(expect::check(&parts, expected));
    } else if parts.is_empty() && problems.is_empty() {
        problems.push(
            Diagnostic::error("there is no JUnit report to merge")
                .help("`kerf test --report-format JUNIT-TEST` writes one"),
        );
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

fn join(parts: Vec<Part>) -> Report {
    let jobs = job_names(&parts);
    let mut jobs_by_case: BTreeMap<(SuiteKey, XmlString), BTreeSet<&str>> = BTreeMap::new();
    for (part, job) in parts.iter().zip(&jobs) {
        for (suite, case) in cases(&part.report) {
            let case = (key(suite), case.name.clone());
            jobs_by_case.entry(case).or_default().insert(job);
        }
    }
    let mut report = Report::new("kerf");
    report.timestamp = parts.iter().filter_map(|part| part.report.timestamp).min();
    let mut suites: BTreeMap<SuiteKey, TestSuite> = BTreeMap::new();
    for (part, job) in parts.into_iter().zip(&jobs) {
        add_time(&mut report.time, part.report.time);
        for mut suite in part.report.test_suites {
            let key = key(&suite);
            for case in &mut suite.test_cases {
                if jobs_by_case[&(key.clone(), case.name.clone())].len() > 1 {
                    case.name = xml(&format!("{} ({job})", case.name.as_str()));
                }
            }
            let joined = suites
                .entry(key)
                .or_insert_with(|| TestSuite::new(suite.name.clone()));
            absorb(joined, suite);
        }
    }
    report.add_test_suites(suites.into_values());
    report
}

fn absorb(joined: &mut TestSuite, suite: TestSuite) {
    joined.timestamp = joined.timestamp.into_iter().chain(suite.timestamp).min();
    add_time(&mut joined.time, suite.time);
    add_output(&mut joined.system_out, suite.system_out);
    add_output(&mut joined.system_err, suite.system_err);
    joined.extra.extend(suite.extra);
    joined.add_properties(suite.properties);
    joined.add_test_cases(suite.test_cases);
}

fn add_time(sum: &mut Option<Duration>, time: Option<Duration>) {
    if let Some(time) = time {
        *sum = Some(sum.unwrap_or_default().saturating_add(time));
    }
}

fn add_output(all: &mut Option<XmlString>, more: Option<XmlString>) {
    *all = match (all.take(), more) {
        (Some(first), Some(next)) => Some(format!("{}\n{}", first.as_str(), next.as_str()).into()),
        (first, next) => first.or(next),
    };
}

/// What tells apart the runs of one test in several jobs: the reports' names, or else their paths.
fn job_names(parts: &[Part]) -> Vec<String> {
    let names: Vec<_> = parts
        .iter()
        .filter_map(|part| Some(part.report.name.as_ref()?.as_str().to_owned()))
        .collect();
    if names.iter().collect::<BTreeSet<_>>().len() == parts.len() {
        return names;
    }
    parts
        .iter()
        .map(|part| part.file.with_extension("").display().to_string())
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
        let (verdict, message, details) = match &case.status {
            TestCaseStatus::Skipped { .. } => (Verdict::Skipped, &None, &None),
            TestCaseStatus::NonSuccess {
                description,
                message,
                ..
            } => (Verdict::Failed, message, description),
            TestCaseStatus::Success { flaky_runs } => match flaky_runs.last() {
                Some(run) => (Verdict::Flaky, &run.message, &run.stack_trace),
                None => (Verdict::Passed, &None, &None),
            },
        };
        let message = message.as_ref().map(XmlString::as_str);
        let details = details.as_ref().map(XmlString::as_str);
        let headline = message.or_else(|| details?.lines().next());
        let label = match suite.extra.get("package") {
            Some(folder) => format!("{}: {}", label(folder, &suite.name), case.name.as_str()),
            None => label(&suite.name, &case.name),
        };
        Row {
            label,
            verdict,
            duration: case.time.unwrap_or_default(),
            // JUnit does not tell an undecided failure from another.
            is_undecided: false,
            was_simulated: crate::report::junit::was_simulated(case),
            message: headline.unwrap_or_default().to_owned(),
            failure: details.or(message).map(str::to_owned),
        }
    })
}
