//! What went wrong in a run, the name by which it is known again, and its telling as a bug report.

use std::time::Duration;

use super::baseline::{Aspect, Baseline, Counts, Deviation};
use super::fields::FieldChange;
use super::observation::Observation;
use super::plan::Plan;
use crate::clock::{Moment, brief};
use crate::event::{Attempt, Outcome, Phase};
use crate::operator::Request;
use crate::source::{Diagnostic, shorten};

const WRITES_BEFORE: usize = 2;
const WRITES_AFTER: usize = 5;
const SHOWN_DEVIATIONS: usize = 3;
const LONGEST_VALUE: usize = 80;

#[derive(Clone, Debug)]
pub enum Symptom {
    /// The test failed by itself, at the place that this names.
    Failure {
        place: String,
    },
    /// This operator exited unasked.
    Exit {
        operator: String,
    },
    Deviation(Deviation),
    /// An operator kept writing, most often this.
    Restless {
        write: String,
    },
}

impl Symptom {
    /// For an attempt that failed by the test's own checks.
    pub fn of_failure(test: &str, attempt: &Attempt) -> Option<Self> {
        let failure = attempt.failures.first()?;
        let step = attempt
            .steps
            .iter()
            .find(|step| Some(&step.name) == failure.step.as_ref());
        let place = match step {
            _ if failure.phase == Phase::Cleanup => format!("{test}/cleanup"),
            Some(step) => {
                let mut outcomes = step.operations.iter().map(|operation| &operation.outcome);
                match outcomes.position(|outcome| matches!(outcome, Outcome::Failed(_))) {
                    Some(index) => format!("{test}/{}/{}", step.name, index + 1),
                    None => format!("{test}/{}", step.name),
                }
            }
            None => test.to_owned(),
        };
        Some(Self::Failure { place })
    }

    /// For a run that never went quiet.
    pub fn of_unrest(run: &Observation) -> Self {
        let describe = |write: &Request| {
            let kind = write.target.as_ref().map_or("", |target| &target.kind);
            format!("{} {kind}", write.verb)
        };
        let mut latest: Vec<String> = run.writes().map(describe).collect();
        latest.drain(..latest.len() / 2);
        latest.sort();
        let commonest = latest.chunk_by(PartialEq::eq).max_by_key(|same| same.len());
        Self::Restless {
            write: commonest.map(|same| same[0].clone()).unwrap_or_default(),
        }
    }

    /// Plans whose symptoms have one name are one finding. A configuration lists known ones by it.
    pub fn name(&self) -> String {
        match self {
            Self::Failure { place } => format!("fails {place}"),
            Self::Exit { operator } => format!("exits {operator}"),
            Self::Restless { write } => format!("keeps on {write}"),
            Self::Deviation(Deviation { object, aspect }) => match aspect {
                Aspect::Created(counts) if counts.is_excess() => {
                    format!("extra create of {object}")
                }
                Aspect::Created(_) => format!("no create of {object}"),
                Aspect::Deleted(_) => format!("extra delete of {object}"),
                Aspect::Standing(counts) if counts.is_excess() => format!("leftover {object}"),
                Aspect::Standing(_) => format!("missing {object}"),
                Aspect::Field(change) => format!("different {} of {object}", change.path),
            },
        }
    }
}

fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}

/// What the operator did, such as `left Service blog missing`.
pub fn deed(deviation: &Deviation) -> String {
    let object = &deviation.object;
    let repeated = |verb: &str, Counts { expected, found }: Counts| match expected {
        0 => format!("{verb} {object}, which it never does undisturbed"),
        _ => format!(
            "{verb} {object} {}, where undisturbed it does so {}",
            times(found),
            times(expected)
        ),
    };
    match &deviation.aspect {
        Aspect::Created(Counts { found: 0, .. }) => format!("never created {object}"),
        Aspect::Created(counts) => repeated("created", *counts),
        Aspect::Deleted(counts) => repeated("deleted", *counts),
        Aspect::Standing(Counts { found: 0, .. }) => format!("left {object} missing"),
        Aspect::Standing(Counts { expected: 0, .. }) => format!("left {object} behind"),
        Aspect::Standing(Counts { expected, found }) => {
            format!("left {found} of {object}, and not {expected}")
        }
        Aspect::Field(FieldChange {
            path,
            expected,
            found,
        }) => {
            let [expected, found] = [expected, found].map(|leaf| match leaf {
                Some(leaf) => shorten(&leaf.to_string(), LONGEST_VALUE).into_owned(),
                None => "absent".to_owned(),
            });
            format!("left {path} of {object} {found}, and not {expected}")
        }
    }
}

pub fn unrest(run: &Observation, waited: Duration) -> String {
    let last = run
        .writes()
        .last()
        .map(|write| format!(", the last of them the {write}"));
    format!(
        "was still writing {} after the steps had ended: it made {} writes{}",
        brief(waited),
        run.writes().count(),
        last.unwrap_or_default()
    )
}

/// A run whose symptom has come twice.
pub struct Finding<'a> {
    /// `None` for an undisturbed run.
    pub plan: Option<&'a Plan>,
    pub symptom: &'a Symptom,
    pub run: &'a Observation,
    /// The most telling first.
    pub deviations: &'a [Deviation],
    pub baseline: Option<&'a Baseline>,
    pub began: Moment,
    /// The longest that anything was waited for.
    pub allowed: Duration,
}

impl Finding<'_> {
    /// Puts the report in place of the attempt's first failure, whose place it keeps. For a symptom
    /// that the test's own checks did not see, that failure's message is the operator's deed.
    pub fn report(&self, mut failure: Diagnostic) -> Diagnostic {
        let last_writer = self.run.writes().last().map(Request::sender);
        let operator = self
            .plan
            .map(|plan| plan.operator.as_str())
            .or(last_writer)
            .unwrap_or("the operator");
        let circumstance = self
            .plan
            .map_or_else(|| "With no fault at all".to_owned(), Plan::circumstance);
        let outcome = match (self.symptom, self.misstep()) {
            (Symptom::Deviation(_) | Symptom::Restless { .. }, _) => {
                format!("{operator} {}", failure.message)
            }
            (Symptom::Failure { .. }, Some(misstep)) => {
                format!("{operator} {misstep}, and {}", failure.message)
            }
            (Symptom::Failure { .. }, None) => {
                format!("{operator} failed the test: {}", failure.message)
            }
            (Symptom::Exit { .. }, _) => failure.message.clone(),
        };
        failure.message = format!("{circumstance}, {outcome}");
        let own_details = std::mem::take(&mut failure.details);
        failure = failure
            .details(self.writes_around_fault())
            .details(own_details);
        if let Symptom::Deviation(told) = self.symptom {
            let others = self
                .deviations
                .iter()
                .filter(|other| *other != told)
                .take(SHOWN_DEVIATIONS);
            failure = failure.details(others.map(|other| format!("it also {}", deed(other))));
            if !told.is_final() {
                failure = failure.detail(format!(
                    "it was allowed {} to set that right",
                    brief(self.allowed)
                ));
            }
        }
        failure.help(format!(
            "if this is known, list `{}` under `explore.known` in the configuration",
            self.symptom.name()
        ))
    }

    fn fault_time(&self) -> Option<Moment> {
        let mut all = self.run.requests.iter().chain(&self.run.own_writes);
        all.find(|request| request.fault.is_some())
            .map(|request| request.sent)
    }

    /// What the operator did after the fault that it never does undisturbed.
    fn misstep(&self) -> Option<String> {
        let excess = self
            .deviations
            .iter()
            .find(|deviation| deviation.is_final());
        self.repeated_create().or(excess.map(deed))
    }

    fn repeated_create(&self) -> Option<String> {
        let baseline = self.baseline?;
        let since = self.fault_time()?;
        let is_repeated_create = |write: &&Request| {
            let exists = write
                .answer
                .as_ref()
                .is_some_and(|answer| answer.reason == "AlreadyExists");
            exists && write.sent > since && !baseline.has_seen(self.run, write)
        };
        let target = self
            .run
            .writes()
            .find(is_repeated_create)?
            .target
            .as_ref()?;
        Some(format!("tried to create {target} again"))
    }

    fn writes_around_fault(&self) -> Vec<String> {
        let mut writes: Vec<&Request> = self
            .run
            .writes()
            .chain(self.run.own_writes.iter().map(AsRef::as_ref))
            .collect();
        writes.sort_by_key(|write| write.sent);
        let shown = match writes.iter().position(|write| write.fault.is_some()) {
            Some(struck) => around(&writes, struck),
            None => writes.split_off(writes.len().saturating_sub(WRITES_AFTER)),
        };
        shown.iter().map(|write| self.line(write)).collect()
    }

    fn line(&self, write: &Request) -> String {
        let sender = write.sender();
        let mut line = format!("{}  {sender}: {write}", write.sent.offset(self.began));
        if let Some(answer) = &write.answer {
            line += format!("  {} {}", answer.code, answer.reason).trim_end();
        }
        if let Some(fault) = write.fault {
            line += &format!("  <- {fault}");
        }
        line
    }
}

/// The struck write and its neighbours. An operator that is busy with other objects may come back
/// to the struck one much later, so its next write to that object is among them in any case.
fn around<'a>(writes: &[&'a Request], struck: usize) -> Vec<&'a Request> {
    let first = struck.saturating_sub(WRITES_BEFORE);
    let end = writes.len().min(struck + 1 + WRITES_AFTER);
    let mut shown = writes[first..end].to_vec();
    let object_of = |write: &Request| write.target.as_ref()?.reference();
    let retry = (struck + 1..writes.len()).find(|&index| {
        writes[index].operator.is_some() && object_of(writes[index]) == object_of(writes[struck])
    });
    if let Some(retry) = retry.filter(|&retry| retry >= end) {
        shown.push(writes[retry]);
    }
    shown
}
