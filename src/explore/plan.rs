//! Which fault to try at which write, and in what order.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ring::digest::{SHA256, digest};

use super::baseline::Baseline;
use super::names::ObjectKey;
use super::observation::{Observation, has_created, has_deleted};
use crate::operator::Request;
use crate::spec::{FaultAction, Shard};

/// Of the repeats of one write, the later ones tell little that these do not.
const ORDINALS: [&str; 10] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
];

/// A write, by what it is and not by its number in the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub verb: String,
    pub object: ObjectKey,
    pub subresource: Option<String>,
    /// The server makes up the name, so the request has none yet.
    pub is_generated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Plan {
    pub operator: String,
    pub action: FaultAction,
    pub write: Write,
    /// Counted from 1.
    pub occurrence: usize,
}

/// The most promising first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    /// The operator has made or removed something, and is about to note that it has.
    BetweenDeedAndRecord,
    /// It dies before it learns that it has made or removed something.
    AmidDeed,
    /// It is not sure, or has not seen, that it made or removed something, or it misses a change.
    UnawareOfChange,
    Ordinary,
    /// The write changed nothing, or was refused anyway.
    Idle,
}

/// Such as `first status update of Site blog`.
struct Occurrence<'a>(&'a Plan);

impl fmt::Display for Occurrence<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Plan {
            write, occurrence, ..
        } = self.0;
        write!(formatter, "{} ", ORDINALS[occurrence - 1])?;
        if let Some(subresource) = &write.subresource {
            write!(formatter, "{subresource} ")?;
        }
        write!(formatter, "{} of {}", write.verb, write.object)
    }
}

impl Plan {
    /// Such as `conflict at spark's first status update of SparkApplication pi`.
    pub fn title(&self) -> String {
        match self.action {
            FaultAction::Down => {
                format!("{} down at the test's {}", self.operator, Occurrence(self))
            }
            action => format!("{action} at {}'s {}", self.operator, Occurrence(self)),
        }
    }

    /// The start of a sentence whose subject is the operator.
    pub fn circumstance(&self) -> String {
        let write = Occurrence(self);
        let kind = &self.write.object.kind;
        match self.action {
            FaultAction::CrashBefore => format!("After a crash just before its {write}"),
            FaultAction::CrashAfter => format!("After a crash just after its {write}"),
            FaultAction::Conflict => format!("After a conflict on its {write}"),
            FaultAction::Error => format!("After a 500 on its {write}"),
            FaultAction::LostReply => format!("After a lost reply to its {write}"),
            FaultAction::Lag => format!("With its watch of {kind} behind from its {write} on"),
            FaultAction::Miss => format!("After missing the changes to {kind} from its {write} on"),
            FaultAction::Down => format!("After being down during the test's {write}"),
        }
    }

    /// It goes by the plan alone, since each shard plans from its own undisturbed runs.
    pub fn is_in(&self, test: &str, shard: Shard) -> bool {
        let hash = digest(&SHA256, format!("{test}\n{}", self.title()).as_bytes());
        let number = hash
            .as_ref()
            .iter()
            .take(4)
            .fold(0, |number, byte| number << 8 | usize::from(*byte));
        number % shard.count == shard.index
    }
}

/// The plans that fit every undisturbed run, in the order of their writes.
pub fn plans(baseline: &Baseline, actions: &[FaultAction]) -> Vec<(Plan, Promise)> {
    let mut of_runs = baseline.runs.iter().map(|run| plans_of_run(baseline, run));
    let mut plans = of_runs.next().unwrap_or_default();
    for other in of_runs {
        let other: BTreeSet<Plan> = other.into_iter().map(|(plan, _)| plan).collect();
        plans.retain(|(plan, _)| other.contains(plan));
    }
    plans.retain(|(plan, _)| actions.contains(&plan.action));
    plans
}

fn identify(baseline: &Baseline, run: &Observation, request: &Request) -> Option<Write> {
    let target = request.target.as_ref()?;
    Some(Write {
        verb: request.verb.clone(),
        object: baseline.stems.key_of_target(run, target)?,
        subresource: target.subresource.clone(),
        is_generated: target.generate_name.is_some(),
    })
}

fn plans_of_run(baseline: &Baseline, run: &Observation) -> Vec<(Plan, Promise)> {
    let mut planner = Planner::default();
    let mut last_deed: Option<(&str, ObjectKey)> = None;
    for request in run.writes() {
        let Some(write) = identify(baseline, run, request) else {
            continue;
        };
        let is_deed = has_created(request) || has_deleted(request);
        let follows_deed = last_deed.take().is_some_and(|(operator, object)| {
            operator == request.sender() && object != write.object
        });
        for action in FaultAction::ALL {
            // `occurrence` counts only the writes that a conflict can strike.
            let counts = match action {
                FaultAction::Down => false,
                FaultAction::Conflict => request.precondition.is_some(),
                _ => true,
            };
            if counts {
                planner.count(
                    request.sender(),
                    action,
                    &write,
                    promise(action, request, follows_deed),
                );
            }
        }
        if is_deed {
            last_deed = Some((request.sender(), write.object));
        }
    }
    let operators: BTreeSet<&str> = run
        .requests
        .iter()
        .filter_map(|request| request.operator.as_deref())
        .collect();
    for request in run.own_writes.iter().filter(|request| !request.is_dry_run) {
        let Some(write) = identify(baseline, run, request) else {
            continue;
        };
        for operator in &operators {
            planner.count(
                operator,
                FaultAction::Down,
                &write,
                Some(Promise::UnawareOfChange),
            );
        }
    }
    planner.plans
}

/// `None` where the fault does not fit the write.
fn promise(action: FaultAction, request: &Request, follows_deed: bool) -> Option<Promise> {
    use FaultAction::{Conflict, CrashAfter, CrashBefore, Down, Error, Lag, LostReply, Miss};
    let is_deed = has_created(request) || has_deleted(request);
    match action {
        Down => None,
        CrashBefore | Conflict | Error if !request.has_changed() => Some(Promise::Idle),
        CrashBefore | Conflict | Error if follows_deed && !is_deed => {
            Some(Promise::BetweenDeedAndRecord)
        }
        CrashBefore | Conflict | Error => Some(Promise::Ordinary),
        _ if !request.has_changed() => None,
        Lag | Miss if !request.is_watched => None,
        CrashAfter if is_deed => Some(Promise::AmidDeed),
        Lag if follows_deed => Some(Promise::UnawareOfChange),
        LostReply | Lag if is_deed => Some(Promise::UnawareOfChange),
        CrashAfter | LostReply | Lag | Miss => Some(Promise::Ordinary),
    }
}

#[derive(Default)]
struct Planner {
    occurrences: BTreeMap<(String, FaultAction, Write), usize>,
    plans: Vec<(Plan, Promise)>,
}

impl Planner {
    /// Counts one more occurrence of the write, and plans the fault there if it has any promise.
    fn count(
        &mut self,
        operator: &str,
        action: FaultAction,
        write: &Write,
        promise: Option<Promise>,
    ) {
        let occurrence = self
            .occurrences
            .entry((operator.to_owned(), action, write.clone()))
            .or_default();
        *occurrence += 1;
        if let Some(promise) = promise.filter(|_| *occurrence <= ORDINALS.len()) {
            let plan = Plan {
                operator: operator.to_owned(),
                action,
                write: write.clone(),
                occurrence: *occurrence,
            };
            self.plans.push((plan, promise));
        }
    }
}
