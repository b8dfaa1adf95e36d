//! What undisturbed runs of a test agree on, and how another run deviates from that.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use super::fields::{ExpectedFields, FieldChange, Fields, Leaf, flatten};
use super::names::{ObjectKey, Stems};
use super::observation::{Observation, has_created, has_deleted};
use crate::object::{KubeObject, ObjectRef, is_custom_group};
use crate::operator::Request;
use crate::spec::IgnoredField;
use crate::timeline::Difference;

pub struct Baseline {
    pub runs: Vec<Observation>,
    pub stems: Stems,
    objects: BTreeMap<ObjectKey, Expected>,
    /// The built-in kinds whose `status` an operator writes. That of the others is their
    /// controllers' business.
    with_own_status: BTreeSet<String>,
}

/// What one run did with the objects of one key.
#[derive(Default)]
struct Trace {
    created: usize,
    deleted: usize,
    /// An operator created it after the test's last change, so no change can have overtaken that.
    is_created_late: bool,
    standing: Vec<Fields>,
    /// Those that were being deleted.
    leaving: Vec<Fields>,
}

struct Expected {
    most_created: usize,
    most_deleted: usize,
    is_always_created_late: bool,
    standing: RangeInclusive<usize>,
    fields: Option<ExpectedFields>,
    may_be_leaving: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deviation {
    pub object: ObjectKey,
    pub aspect: Aspect,
}

/// In the order in which they are worth telling.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    Created(Counts),
    Deleted(Counts),
    /// How many there were at the end.
    Standing(Counts),
    Field(FieldChange),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    pub expected: usize,
    pub found: usize,
}

impl Counts {
    pub fn is_excess(self) -> bool {
        self.found > self.expected
    }
}

impl Deviation {
    /// Whether no later write can set it right.
    pub fn is_final(&self) -> bool {
        matches!(self.aspect, Aspect::Created(counts) | Aspect::Deleted(counts) if counts.is_excess())
    }

    fn rank(&self) -> u8 {
        match &self.aspect {
            Aspect::Created(counts) if counts.is_excess() => 0,
            Aspect::Deleted(_) => 1,
            Aspect::Standing(_) => 2,
            Aspect::Created(_) => 3,
            Aspect::Field(FieldChange {
                expected: Some(Leaf::Plain(_)),
                ..
            }) => 4,
            Aspect::Field(_) => 5,
        }
    }

    pub fn to_difference(&self) -> Difference {
        let counted = |what: &str, counts: &Counts| {
            (
                what.to_owned(),
                Some(counts.expected.to_string()),
                Some(counts.found.to_string()),
            )
        };
        let (aspect, undisturbed, disturbed) = match &self.aspect {
            Aspect::Created(counts) => counted("times created", counts),
            Aspect::Deleted(counts) => counted("times deleted", counts),
            Aspect::Standing(counts) => counted("number at the end", counts),
            Aspect::Field(change) => (
                change.path.to_string(),
                change.expected.as_ref().map(Leaf::to_string),
                change.found.as_ref().map(Leaf::to_string),
            ),
        };
        Difference {
            object: self.object.to_string(),
            aspect,
            undisturbed,
            disturbed,
        }
    }
}

impl Baseline {
    pub fn learn(runs: Vec<Observation>) -> Self {
        let targets = runs
            .iter()
            .flat_map(Observation::writes)
            .filter_map(|write| write.target.as_ref());
        let statuses = targets.filter(|target| target.subresource.as_deref() == Some("status"));
        let mut baseline = Self {
            with_own_status: statuses.map(|target| target.kind.clone()).collect(),
            stems: Stems::learn(&runs),
            objects: BTreeMap::new(),
            runs: Vec::new(),
        };
        let traces: Vec<_> = runs.iter().map(|run| baseline.traces(run)).collect();
        let keys: BTreeSet<&ObjectKey> = traces.iter().flat_map(BTreeMap::keys).collect();
        let untouched = Trace::default();
        for key in keys {
            let of_key: Vec<&Trace> = traces
                .iter()
                .map(|run| run.get(key).unwrap_or(&untouched))
                .collect();
            baseline
                .objects
                .insert(key.clone(), Expected::learn(&of_key));
        }
        Self { runs, ..baseline }
    }

    /// It stays the same when a further run shows nothing new.
    pub fn extent(&self) -> Vec<(&ObjectKey, [usize; 5])> {
        let measure = |expected: &Expected| {
            [
                expected.most_created,
                expected.most_deleted,
                *expected.standing.start(),
                *expected.standing.end(),
                expected
                    .fields
                    .as_ref()
                    .map_or(0, ExpectedFields::certainties),
            ]
        };
        self.objects
            .iter()
            .map(|(key, expected)| (key, measure(expected)))
            .collect()
    }

    /// The objects to look for at the end of a run, even if that run never wrote them.
    pub fn references_in(&self, namespace: &str) -> impl Iterator<Item = ObjectRef> {
        self.objects
            .keys()
            .filter_map(move |key| key.reference_in(namespace))
    }

    /// The first run is left out, since it also waited for what `setup` had just installed.
    pub fn longest_operation(&self) -> Duration {
        let later = self.runs.iter().skip(1);
        later
            .map(|run| run.longest_operation)
            .max()
            .unwrap_or_default()
    }

    pub fn restart(&self) -> Duration {
        self.runs
            .iter()
            .map(|run| run.restart)
            .max()
            .unwrap_or_default()
    }

    /// Whether undisturbed runs got the same answer to the same write.
    pub fn has_seen(&self, run: &Observation, write: &Request) -> bool {
        let identify = |run: &Observation, write: &Request| {
            let key = self.stems.key_of_target(run, write.target.as_ref()?);
            Some((write.verb.clone(), key, write.answer.as_ref()?.code))
        };
        let wanted = identify(run, write);
        self.runs
            .iter()
            .any(|own| own.writes().any(|other| identify(own, other) == wanted))
    }

    fn traces(&self, run: &Observation) -> BTreeMap<ObjectKey, Trace> {
        let mut traces: BTreeMap<ObjectKey, Trace> = BTreeMap::new();
        for (reference, _) in &run.objects {
            traces.entry(self.stems.key(run, reference)).or_default();
        }
        for write in run
            .writes()
            .filter(|write| has_created(write) || has_deleted(write))
        {
            let Some(key) = write
                .target
                .as_ref()
                .and_then(|target| self.stems.key_of_target(run, target))
            else {
                continue;
            };
            let trace = traces.entry(key).or_default();
            if has_created(write) {
                trace.created += 1;
                trace.is_created_late |= write.sent > run.last_change;
            } else {
                trace.deleted += 1;
            }
        }
        for (reference, object) in run.standing() {
            let group = reference
                .api_version
                .split_once('/')
                .map_or("", |(group, _)| group);
            let fields = if is_custom_group(group) || self.with_own_status.contains(&reference.kind)
            {
                flatten(object, &run.namespace)
            } else {
                flatten(&object.without(&["status"]), &run.namespace)
            };
            let trace = traces.entry(self.stems.key(run, reference)).or_default();
            if object.is_being_deleted() {
                trace.leaving.push(fields);
            } else {
                trace.standing.push(fields);
            }
        }
        traces
    }

    /// The most telling first.
    pub fn deviations(&self, run: &Observation, ignored: &[IgnoredField]) -> Vec<Deviation> {
        let traces = self.traces(run);
        let keys: BTreeSet<&ObjectKey> = traces.keys().chain(self.objects.keys()).collect();
        let untouched = Trace::default();
        let mut deviations = Vec::new();
        for key in keys {
            let trace = traces.get(key).unwrap_or(&untouched);
            let aspects = match self.objects.get(key) {
                Some(expected) => expected.compare(trace),
                // Nothing is known of how it stands undisturbed, only that no operator wrote it.
                None => excesses(trace, 0, 0),
            };
            deviations.extend(aspects.into_iter().map(|aspect| Deviation {
                object: key.clone(),
                aspect,
            }));
        }
        deviations.retain(|deviation| !ignored.iter().any(|rule| ignores(rule, deviation)));
        deviations.sort_by_key(Deviation::rank);
        deviations.dedup();
        deviations
    }
}

fn ignores(rule: &IgnoredField, deviation: &Deviation) -> bool {
    let is_field = match (&rule.field, &deviation.aspect) {
        (None, _) => true,
        (Some(field), Aspect::Field(change)) => change.path.is_within(field),
        (Some(_), _) => false,
    };
    is_field
        && rule
            .kind
            .as_ref()
            .is_none_or(|kind| *kind == deviation.object.kind)
}

fn excesses(trace: &Trace, most_created: usize, most_deleted: usize) -> Vec<Aspect> {
    let mut aspects = Vec::new();
    if trace.created > most_created {
        aspects.push(Aspect::Created(Counts {
            expected: most_created,
            found: trace.created,
        }));
    }
    if trace.deleted > most_deleted {
        aspects.push(Aspect::Deleted(Counts {
            expected: most_deleted,
            found: trace.deleted,
        }));
    }
    aspects
}

impl Expected {
    fn learn(traces: &[&Trace]) -> Self {
        let most = |count: fn(&Trace) -> usize| {
            traces
                .iter()
                .map(|trace| count(trace))
                .max()
                .unwrap_or_default()
        };
        let fewest = traces
            .iter()
            .map(|trace| trace.standing.len())
            .min()
            .unwrap_or_default();
        let samples: Vec<&Fields> = traces.iter().flat_map(|trace| &trace.standing).collect();
        let runs_with_samples = traces
            .iter()
            .filter(|trace| !trace.standing.is_empty())
            .count();
        Self {
            most_created: most(|trace| trace.created),
            most_deleted: most(|trace| trace.deleted),
            is_always_created_late: traces.iter().all(|trace| trace.is_created_late),
            standing: fewest..=most(|trace| trace.standing.len() + trace.leaving.len()),
            fields: ExpectedFields::learn(&samples).filter(|_| runs_with_samples > 1),
            may_be_leaving: traces.iter().any(|trace| !trace.leaving.is_empty()),
        }
    }

    fn compare(&self, trace: &Trace) -> Vec<Aspect> {
        let mut aspects = excesses(trace, self.most_created, self.most_deleted);
        // An operator that was held up may rightly skip what a later change of the test's made
        // needless. So doing less is judged by the end state, unless no change came after.
        if trace.created == 0 && self.is_always_created_late {
            aspects.push(Aspect::Created(Counts {
                expected: self.most_created,
                found: 0,
            }));
        }
        let found = trace.standing.len() + trace.leaving.len();
        if !self.standing.contains(&found) {
            let expected = found.clamp(*self.standing.start(), *self.standing.end());
            aspects.push(Aspect::Standing(Counts { expected, found }));
        }
        let leaving = trace.leaving.iter().filter(|_| !self.may_be_leaving);
        if let Some(expected) = &self.fields {
            let changes = trace
                .standing
                .iter()
                .chain(leaving)
                .flat_map(|fields| expected.changes(fields));
            aspects.extend(changes.map(Aspect::Field));
        }
        aspects
    }
}
