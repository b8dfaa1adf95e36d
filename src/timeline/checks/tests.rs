//! Each check against a naive reference, on random histories with re-creations and gaps.
//!
//! With the whole history a check must agree with its reference. With a gap it may fail where the
//! reference passes, but must never pass where the reference fails.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::seeded;
use crate::source::Source;
use crate::spec::{Action, Lifecycles};
use crate::timeline::{Entry, Gap, Version};
use crate::value::{Value, value};
use crate::yaml::{self, Dialect, Node};

const STATES: [&str; 4] = ["A", "B", "C", ""];

/// The whole truth: write number N happens at second N, and has revision N.
#[derive(Clone, Debug)]
struct Truth {
    writes: Vec<(Change, Value)>,
    /// The writes that the recording misses.
    gap: Option<Range<usize>>,
}

fn at(second: usize) -> Moment {
    Moment::default() + Duration::from_secs(second as u64)
}

fn state(object: &Value) -> &str {
    object["data"]["state"].text()
}

fn truths() -> impl Strategy<Value = Truth> {
    let writes = prop::collection::vec(
        (
            prop::sample::select(&["x", "y"][..]),
            prop::option::weighted(0.8, prop::sample::select(&STATES[..])),
        ),
        0..14,
    );
    (writes, prop::option::of((0..14_usize, 0..4_usize))).prop_map(|(planned, gap)| {
        let mut standing = BTreeMap::<&str, Value>::new();
        let mut writes = Vec::new();
        for (name, state) in planned {
            let new = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "uid": writes.len().to_string()}});
            let (change, object) = match (standing.remove(name), state) {
                (None, None) => continue,
                (Some(old), None) => (Change::Deleted, old),
                (Some(old), Some(state)) => (Change::Modified, old.with(&["data", "state"], state)),
                (None, Some(state)) => (Change::Added, new.with(&["data", "state"], state)),
            };
            let object = object.with(&["metadata", "resourceVersion"], (writes.len() + 1).to_string());
            standing.extend((change != Change::Deleted).then(|| (name, object.clone())));
            writes.push((change, object));
        }
        let gap = gap.map(|(start, length)| start.min(writes.len())..(start + length).min(writes.len()));
        Truth { writes, gap }
    })
}

impl Truth {
    /// The objects after this many writes.
    fn standing(&self, count: usize) -> Vec<Value> {
        let last: BTreeMap<_, _> = self.writes[..count]
            .iter()
            .map(|write| (write.1.name(), write))
            .collect();
        last.into_values()
            .filter(|(change, _)| *change != Change::Deleted)
            .map(|(_, object)| object.clone())
            .collect()
    }

    /// What a history holds, from the write with this index on.
    fn entries(&self, start: usize) -> Vec<Entry> {
        let version = |second, change, object: &Value| {
            Entry::Version(Version {
                at: at(second),
                earliest: None,
                change,
                object: object.clone(),
            })
        };
        let live = |range: Range<usize>| {
            range.map(|index| version(index + 1, self.writes[index].0, &self.writes[index].1))
        };
        let Some(gap) = self.gap.clone().filter(|gap| gap.start >= start) else {
            return live(start..self.writes.len()).collect();
        };
        let before = self.standing(gap.start);
        let after = self.standing(gap.end);
        let gone = before
            .iter()
            .filter(|old| after.iter().all(|new| new.uid() != old.uid()))
            .map(|old| version(gap.end, Change::Deleted, old));
        let lost = Entry::Gap(Gap {
            from: at(gap.start),
            until: at(gap.end),
            reason: "lost".into(),
        });
        let listed = after
            .iter()
            .map(|object| version(gap.end, Change::Listed, object));
        live(start..gap.start)
            .chain([lost])
            .chain(gone)
            .chain(listed)
            .chain(live(gap.end..self.writes.len()))
            .collect()
    }

    fn agrees(&self, passed: bool, reference: bool) -> bool {
        passed == reference || (self.gap.is_some() && !passed)
    }
}

pub(super) fn node(text: &str) -> Node {
    yaml::parse(&Source::new("test.yaml", text), Dialect::Test)
        .unwrap()
        .remove(0)
}

fn tree(name: Option<&str>, state: Option<&str>) -> Value {
    let tree = value!({"apiVersion": "v1", "kind": "ConfigMap"});
    let tree = name
        .into_iter()
        .fold(tree, |tree, name| tree.with(&["metadata", "name"], name));
    state
        .into_iter()
        .fold(tree, |tree, state| tree.with(&["data", "state"], state))
}

fn action(written: &Value) -> Action {
    crate::spec::decode_operation(&node(&written.to_string())).action
}

fn eval_env() -> EvalEnv {
    EvalEnv {
        template: true,
        ..EvalEnv::default()
    }
}

/// The index of the last state that is matched.
fn goes_through(
    history: &[&str],
    through: &[&str],
    never: Option<&str>,
    exactly: bool,
) -> Option<usize> {
    let last = (0..history.len()).find(|last| {
        let mut rest = history[..=*last].iter();
        through
            .iter()
            .all(|wanted| rest.any(|state| state == wanted))
    })?;
    (never.is_none_or(|never| !history[..=last].contains(&never))
        && (!exactly || history[..=last] == *through))
        .then_some(last)
}

fn some_state() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&STATES[..3])
}

fn maybe_name() -> impl Strategy<Value = Option<&'static str>> {
    prop::option::of(Just("x"))
}

fn run_transition(truth: &Truth, written: &Value, marks: &mut Marks) -> Transition {
    let Action::Transition(written) =
        action(&value!({"transition": written.with(&["state"], "(data.state)")}))
    else {
        panic!()
    };
    let mut transition = Transition::compile(
        &written,
        written.documents.node(),
        &eval_env(),
        &Lifecycles::default(),
        marks,
    )
    .unwrap();
    truth
        .entries(0)
        .iter()
        .for_each(|entry| transition.observe(entry));
    transition.mark(marks);
    transition
}

/// The states of each object that counts.
fn histories<'a>(truth: &'a Truth, name: Option<&str>) -> Vec<Vec<&'a str>> {
    let lives = truth.writes.iter().filter(|(change, object)| {
        *change == Change::Added && name.is_none_or(|name| object.name() == name)
    });
    let mut histories: Vec<Vec<&str>> = lives
        .map(|(_, first)| {
            truth
                .writes
                .iter()
                .filter(|(_, it)| it.uid() == first.uid())
                .map(|(_, it)| state(it))
                .filter(|it| !it.is_empty())
                .collect()
        })
        .collect();
    histories.iter_mut().for_each(Vec::dedup);
    histories.split_off(if name.is_some() {
        histories.len().saturating_sub(1)
    } else {
        0
    })
}

proptest! {
    #![proptest_config(seeded(4_000))]

    #[test]
    fn transition(truth in truths(), name in maybe_name(), through in prop::collection::vec(some_state(), 1..4), never in prop::option::of(some_state()), exactly: bool) {
        let written = value!({"resource": tree(name, None), "through": through, "never": Vec::from_iter(never), "exactly": exactly});
        let transition = run_transition(&truth, &written, &mut Marks::default());
        let reference = histories(&truth, name).iter().any(|history| goes_through(history, &through, never, exactly).is_some());
        prop_assert!(truth.agrees(transition.has_passed(), reference));
        prop_assert!(!(transition.is_hopeless() && reference && truth.gap.is_none()));
        if !transition.has_passed() && reference {
            let failure = transition.failure(Duration::ZERO, Duration::ZERO);
            prop_assert!(failure.is_undecided(), "{}", failure);
        }
    }

    #[test]
    fn a_second_transition_goes_on_from_the_first(truth in truths(), first in some_state(), second in prop::collection::vec(some_state(), 1..3)) {
        let truth = Truth { gap: None, ..truth };
        let mut marks = Marks::default();
        let passes = [vec![first], second.clone()].map(|through| {
            run_transition(&truth, &value!({"resource": tree(Some("x"), None), "through": through}), &mut marks).has_passed()
        });
        let history = histories(&truth, Some("x")).pop().unwrap_or_default();
        if let Some(mark) = goes_through(&history, &[first], None, false) {
            let new = if second.len() > 1 && second[0] == first { &second[1..] } else { &second[..] };
            prop_assert_eq!(passes, [true, goes_through(&history[mark + 1..], new, None, false).is_some()]);
        }
    }

    #[test]
    fn never_and_always(truth in truths(), is_never: bool, name in maybe_name(), held in some_state(), until in prop::option::of(some_state()), start in 0..4_usize, until_first: bool) {
        let start = start.min(truth.writes.len());
        let mode = if is_never { WindowMode::Never } else { WindowMode::Always };
        let written = |name, state| node(&tree(name, Some(state)).to_string());
        let until_tree = until.map(|until| written(Some("y"), until));
        let mut hold = WindowCheck::compile(mode, &written(name, held), until_tree.as_ref(), &eval_env()).unwrap();
        hold.set_revision_domains(&RevisionDomain::default(), &RevisionDomain::default());
        for side in if until_first { [Side::Until, Side::Held] } else { [Side::Held, Side::Until] } {
            hold.begin(side, &truth.standing(start), at(start));
            truth.entries(start).iter().for_each(|entry| hold.observe(side, entry));
        }
        let has = |count, name: Option<&str>, wanted| truth.standing(count).iter().any(|it| state(it) == wanted && name.is_none_or(|name| it.name() == name));
        let mut window = (start..=truth.writes.len()).take_while(|count| until.is_none_or(|until| !has(*count, Some("y"), until)));
        let reference = window.all(|count| has(count, name, held) != is_never);
        // With `until` met at the outset, nothing says whether a breach at that moment came before it.
        let is_doubtful = hold.was_met_at_outset() && has(start, name, held) == is_never;
        if is_doubtful {
            prop_assert!(hold.verdict().is_err());
        } else {
            prop_assert!(truth.agrees(hold.verdict().is_ok(), reference));
        }
        prop_assert!(!reference || hold.verdict().err().is_none_or(|failure| failure.is_undecided()));
    }

    #[test]
    fn sequence(truth in truths(), events in prop::collection::vec((any::<bool>(), maybe_name(), some_state(), prop::option::of(1..4_usize)), 1..4)) {
        let written = events.iter().enumerate().map(|(index, (appears, name, state, within))| {
            let within = within.filter(|_| index > 0).map(|seconds| format!("{seconds}s"));
            value!({if *appears { "appears" } else { "disappears" }: tree(*name, Some(state)), "within": within})
        });
        let Action::Sequence(written) = action(&value!({"sequence": {"events": written.collect::<Vec<_>>()}})) else { panic!() };
        let mut sequence = Sequence::compile(&written, &eval_env()).unwrap();
        (0..events.len()).for_each(|event| truth.entries(0).iter().for_each(|entry| sequence.observe(event, entry)));
        let mut reached: Option<Vec<usize>> = None;
        for (appears, name, wanted, within) in &events {
            let matches = |count, uid: &str| truth.standing(count).iter().any(|it| it.uid() == uid && state(it) == *wanted && name.is_none_or(|name| it.name() == name));
            let happens = |index: &usize| [*index, index + 1].map(|count| matches(count, truth.writes[*index].1.uid())) == [!appears, *appears];
            let follows = |index: &usize| reached.as_ref().is_none_or(|earlier| earlier.iter().any(|it| it < index && within.is_none_or(|limit| index - it <= limit)));
            reached = Some((0..truth.writes.len()).filter(happens).filter(follows).collect());
        }
        let reference = !reached.unwrap().is_empty();
        prop_assert!(truth.agrees(sequence.has_passed(), reference));
        prop_assert!(sequence.has_passed() || !reference || sequence.failure(Duration::ZERO).is_undecided());
    }

    #[test]
    fn leftovers(objects in prop::collection::vec((prop::option::of(0..6_usize), any::<bool>(), some_state()), 0..6)) {
        let Action::Leftovers(written) = action(&value!({"leftovers": {"allow": [tree(None, Some("A"))]}})) else { panic!() };
        let all = objects.iter().enumerate().map(|(uid, (owner, _, state))| {
            let owners = Vec::from_iter(owner.map(|owner| value!({"uid": owner.to_string()})));
            tree(Some("x"), Some(state)).merged(&value!({"metadata": {"uid": uid.to_string(), "ownerReferences": owners}}))
        });
        let all: Vec<Value> = all.collect();
        let made: HashSet<String> = (0..objects.len()).filter(|uid| objects[*uid].1).map(|uid| uid.to_string()).collect();
        let left = Leftovers::compile(&written, &eval_env(), vec!["test".into()]).unwrap().among(all.iter(), &made);
        let is_excused = |uid: usize| std::iter::successors(Some(uid), |uid| objects.get(*uid)?.0).take(8).any(|uid| made.contains(&uid.to_string()));
        let reference = (0..objects.len()).filter(|uid| objects[*uid].2 != "A" && !is_excused(*uid)).map(|uid| uid.to_string());
        prop_assert_eq!(left.iter().map(|object| object.uid().to_owned()).collect::<Vec<_>>(), reference.collect::<Vec<_>>());
    }
}

#[test]
fn a_delay_that_was_replayed_late_is_undecided_only_near_its_limit() {
    let verdict = |within: &str| {
        let events = value!([{"appears": tree(None, Some("A"))}, {"appears": tree(None, Some("B")), "within": within}]);
        let Action::Sequence(written) = action(&value!({"sequence": {"events": events}})) else {
            panic!()
        };
        let mut sequence = Sequence::compile(&written, &eval_env()).unwrap();
        for (index, (state, earliest, second)) in [("A", None, 1), ("B", Some(at(3)), 6)]
            .into_iter()
            .enumerate()
        {
            let object = tree(Some("x"), Some(state))
                .with(&["metadata", "resourceVersion"], second.to_string());
            sequence.observe(
                index,
                &Entry::Version(Version {
                    at: at(second),
                    earliest,
                    change: Change::Added,
                    object,
                }),
            );
        }
        (!sequence.has_passed()).then(|| sequence.failure(Duration::ZERO).is_undecided())
    };
    assert_eq!(
        ["5s", "4s", "1s"].map(verdict),
        [None, Some(true), Some(false)]
    );
}
