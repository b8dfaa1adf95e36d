//! Reports in the shape of KUTTL's, as XML or JSON: a suite for each folder of tests, and in it a
//! case for each test, or a suite for each test with a case for each step.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::BytesText;
use serde_json::{Value, json};

use super::Policy;
use super::failure::{self, Look, last_failed};
use super::files::Document;
use super::junit::xml;
use super::text::{bound, name_in_run};
use crate::clock::Moment;
use crate::event::{Attempt, TestResult};

const LONGEST_FAILURE: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub is_json: bool,
    /// With a case for each step, in place of one for each test.
    pub has_steps: bool,
}

impl Shape {
    pub fn extension(self) -> &'static str {
        if self.is_json { "json" } else { "xml" }
    }
}

pub(super) struct Kuttl {
    shape: Shape,
    policy: Arc<Policy>,
    /// By the folder that holds the tests.
    suites: BTreeMap<String, Suite>,
}

#[derive(Default)]
struct Suite {
    name: String,
    started: Moment,
    ended: Moment,
    cases: Vec<Case>,
    suites: Vec<Suite>,
}

struct Case {
    class: String,
    name: String,
    started: Moment,
    time: Duration,
    outcome: Outcome,
}

enum Outcome {
    Passed,
    Failed {
        message: String,
        text: String,
    },
    /// With the reason.
    Skipped(String),
}

impl Kuttl {
    pub(super) fn new(shape: Shape, policy: Arc<Policy>) -> Self {
        Self {
            shape,
            policy,
            suites: BTreeMap::new(),
        }
    }

    /// `failed` is the attempt for which the test counts as failed.
    fn outcome(&self, result: &TestResult, failed: Option<&Attempt>) -> Outcome {
        match (failed, &result.skip_reason) {
            (Some(attempt), _) => {
                let account =
                    failure::account(attempt, &result.test, &self.policy.rerun, Look::FILE);
                Outcome::Failed {
                    message: match failed_step(attempt) {
                        Some(step) => format!("failed in step {step}"),
                        None => failure::message(attempt),
                    },
                    text: bound(account, LONGEST_FAILURE),
                }
            }
            (None, Some(reason)) => Outcome::Skipped(reason.clone()),
            (None, None) => Outcome::Passed,
        }
    }
}

fn failed_step(attempt: &Attempt) -> Option<&str> {
    attempt.failures.first()?.step.as_deref()
}

/// KUTTL's first case is `setup`, which here also takes any outcome that belongs to no step.
fn by_step(test: Case, attempt: Option<&Attempt>) -> Suite {
    let case = |name: String, started: Moment, time: Duration| Case {
        class: test.name.clone(),
        name,
        started,
        time,
        outcome: Outcome::Passed,
    };
    let steps = attempt.map_or(&[][..], |attempt| &attempt.steps);
    let mut cases = vec![case("setup".to_owned(), test.started, Duration::ZERO)];
    for step in steps {
        let time = step.ended.since(step.started);
        cases.push(case(format!("step {}", step.name), step.started, time));
    }
    let failed = attempt.and_then(failed_step);
    let position = steps.iter().position(|step| Some(&*step.name) == failed);
    cases[position.map_or(0, |index| index + 1)].outcome = test.outcome;
    Suite {
        name: test.name,
        started: test.started,
        ended: test.started + test.time,
        cases,
        suites: Vec::new(),
    }
}

impl Document for Kuttl {
    fn add(&mut self, result: &TestResult, at: Moment) {
        let failed = last_failed(result).filter(|_| self.policy.fails(result));
        let folder = Path::new(&result.test.folder).parent();
        let folder = match folder.and_then(Path::to_str) {
            None | Some("") => ".",
            Some(folder) => folder,
        };
        let test = Case {
            class: folder.rsplit('/').next().unwrap_or(folder).to_owned(),
            name: name_in_run(&result.test),
            started: result.attempts.first().map_or(at, |first| first.started),
            time: result.duration(),
            outcome: self.outcome(result, failed),
        };
        let suite = self.suites.entry(folder.to_owned()).or_insert(Suite {
            name: folder.to_owned(),
            started: test.started,
            ..Suite::default()
        });
        suite.started = suite.started.min(test.started);
        suite.ended = at;
        if self.shape.has_steps {
            let attempt = failed.or(result.attempts.last().map(Arc::as_ref));
            suite.suites.push(by_step(test, attempt));
            suite.suites.sort_by(|a, b| a.name.cmp(&b.name));
        } else {
            suite.cases.push(test);
            suite.cases.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }

    fn clear(&mut self) {
        self.suites.clear();
    }

    fn write(
        &mut self,
        name: &str,
        started: Moment,
        ended: Moment,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let run = Suite {
            name: name.to_owned(),
            started,
            ended,
            cases: Vec::new(),
            suites: std::mem::take(&mut self.suites).into_values().collect(),
        };
        if self.shape.is_json {
            serde_json::to_writer_pretty(&mut *out, &run.to_json())?;
        } else {
            let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
            run.write_xml("testsuites", &mut writer)?;
            out.write_all(&writer.into_inner())?;
        }
        writeln!(out)
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

impl Suite {
    fn count(&self, is_counted: fn(&Case) -> bool) -> usize {
        let own = self.cases.iter().filter(|case| is_counted(case)).count();
        let inner = self.suites.iter().map(|suite| suite.count(is_counted));
        own + inner.sum::<usize>()
    }

    fn failures(&self) -> usize {
        self.count(|case| matches!(case.outcome, Outcome::Failed { .. }))
    }

    fn to_json(&self) -> Value {
        let mut suite = json!({
            "name": self.name,
            "tests": self.count(|_| true),
            "failures": self.failures(),
            "timestamp": self.started.0.to_string(),
            "time": seconds(self.ended.since(self.started)),
        });
        if !self.suites.is_empty() {
            suite["testsuite"] = self.suites.iter().map(Self::to_json).collect();
        }
        if !self.cases.is_empty() {
            suite["testcase"] = self.cases.iter().map(Case::to_json).collect();
        }
        suite
    }

    fn write_xml(&self, tag: &str, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let time = seconds(self.ended.since(self.started));
        writer
            .create_element(tag)
            .with_attribute(("name", xml(&self.name).as_str()))
            .with_attribute(("tests", self.count(|_| true).to_string().as_str()))
            .with_attribute(("failures", self.failures().to_string().as_str()))
            .with_attribute(("timestamp", self.started.0.to_string().as_str()))
            .with_attribute(("time", time.as_str()))
            .write_inner_content(|writer| {
                for suite in &self.suites {
                    suite.write_xml("testsuite", writer)?;
                }
                for case in &self.cases {
                    case.write_xml(writer)?;
                }
                Ok(())
            })?;
        Ok(())
    }
}

impl Case {
    fn to_json(&self) -> Value {
        let mut case = json!({
            "classname": self.class,
            "name": self.name,
            "timestamp": self.started.0.to_string(),
            "time": seconds(self.time),
        });
        match &self.outcome {
            Outcome::Passed => {}
            Outcome::Failed { message, text } => {
                case["failure"] = json!({"message": message, "text": text});
            }
            Outcome::Skipped(reason) => case["skipped"] = json!({"message": reason}),
        }
        case
    }

    fn write_xml(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let element = writer
            .create_element("testcase")
            .with_attribute(("classname", xml(&self.class).as_str()))
            .with_attribute(("name", xml(&self.name).as_str()))
            .with_attribute(("timestamp", self.started.0.to_string().as_str()))
            .with_attribute(("time", seconds(self.time).as_str()));
        let (tag, message, text) = match &self.outcome {
            Outcome::Passed => return element.write_empty().map(drop),
            Outcome::Failed { message, text } => ("failure", message, text.as_str()),
            Outcome::Skipped(reason) => ("skipped", reason, ""),
        };
        element.write_inner_content(|writer| {
            writer
                .create_element(tag)
                .with_attribute(("message", xml(message).as_str()))
                .write_text_content(BytesText::new(xml(text).as_str()))
                .map(drop)
        })?;
        Ok(())
    }
}
