//! Each check against a naive reference, on random histories with re-creations and gaps.

use std::collections::HashSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{TestCaseResult, TestRunner};

use super::truth::{STATES, Truth, is_like, state, truths};
use super::{action, at, env, node, tree};
use crate::object::{Change, KubeObject};
use crate::seeded;
use crate::spec::{Action, Lifecycles};
use crate::timeline::checks::{
    Leftovers, Marks, RevisionDomain, Sequence, Side, Transition, WindowCheck, WindowMode,
};
use crate::value::{Value, value};

#[track_caller]
fn for_all<S: Strategy>(inputs: S, property: impl Fn(S::Value) -> TestCaseResult) {
    TestRunner::new(seeded(4_000))
        .run(&inputs, property)
        .unwrap();
}

fn some_state() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&STATES[..3])
}

fn maybe_name() -> impl Strategy<Value = Option<&'static str>> {
    prop::option::of(Just("x"))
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
    let way = &history[..=last];
    let is_allowed =
        never.is_none_or(|never| !way.contains(&never)) && (!exactly || way == through);
    is_allowed.then_some(last)
}

/// The states of each object that counts: with a name, only the newest.
fn histories<'a>(truth: &'a Truth, name: Option<&str>) -> Vec<Vec<&'a str>> {
    let mut histories = Vec::new();
    for (change, first) in &truth.writes {
        if *change != Change::Added || name.is_some_and(|name| first.name() != name) {
            continue;
        }
        let versions = truth
            .writes
            .iter()
            .filter(|(_, object)| object.uid() == first.uid());
        let mut states: Vec<&str> = versions.map(|(_, object)| state(object)).collect();
        states.retain(|state| !state.is_empty());
        states.dedup();
        if name.is_some() {
            histories.clear();
        }
        histories.push(states);
    }
    histories
}

fn compile_transition(written: &Value, marks: &Marks) -> Transition {
    let Action::Transition(written) =
        action(&value!({"transition": written.with(&["state"], "(data.state)")}))
    else {
        panic!()
    };
    Transition::compile(
        &written,
        written.documents.node(),
        &env(),
        &Lifecycles::default(),
        marks,
    )
    .unwrap()
}

fn run_transition(truth: &Truth, written: &Value, marks: &mut Marks) -> Transition {
    let mut transition = compile_transition(written, marks);
    for entry in truth.entries(0) {
        transition.observe(&entry);
    }
    transition.mark(marks);
    transition
}

#[test]
fn transition() {
    let through = prop::collection::vec(some_state(), 1..4);
    let inputs = (
        truths(),
        maybe_name(),
        through,
        prop::option::of(some_state()),
        any::<bool>(),
    );
    for_all(inputs, |(truth, name, through, never, exactly)| {
        let written =
            value!({"resource": tree(name, None), "through": through, "exactly": exactly});
        let written = written.with(&["never"], value!(Vec::from_iter(never)));
        let transition = run_transition(&truth, &written, &mut Marks::default());
        let passes =
            |history: &Vec<&str>| goes_through(history, &through, never, exactly).is_some();
        let reference = histories(&truth, name).iter().any(passes);

        prop_assert!(truth.agrees(transition.has_passed(), reference));
        prop_assert!(!(transition.is_hopeless() && reference && truth.gap.is_none()));
        if !transition.has_passed() {
            let failure = transition.failure(Duration::ZERO, Duration::ZERO);
            prop_assert!(failure.is_undecided() || !reference, "{}", failure);
            prop_assert!(
                !failure.is_undecided() || truth.gap.is_some(),
                "{}",
                failure
            );
        }
        Ok(())
    });
}

#[test]
fn a_second_transition_goes_on_from_the_first() {
    let inputs = (
        truths(),
        some_state(),
        prop::collection::vec(some_state(), 1..3),
    );
    for_all(inputs, |(truth, first, second)| {
        let truth = Truth { gap: None, ..truth };
        let history = histories(&truth, Some("x")).pop().unwrap_or_default();
        let Some(mark) = goes_through(&history, &[first], None, false) else {
            return Ok(());
        };
        let new_states = if second.len() > 1 && second[0] == first {
            &second[1..]
        } else {
            &second[..]
        };
        let reference = goes_through(&history[mark + 1..], new_states, None, false).is_some();

        let written =
            |through: &[&str]| value!({"resource": tree(Some("x"), None), "through": through});
        let mut marks = Marks::default();
        let earlier = run_transition(&truth, &written(&[first]), &mut marks);
        prop_assert!(earlier.has_passed());
        let mut resumed = compile_transition(&written(&second), &marks);
        resumed.resume(earlier.into_tracker());
        prop_assert_eq!(resumed.has_passed(), reference);
        let read_again = run_transition(&truth, &written(&second), &mut marks);
        prop_assert_eq!(read_again.has_passed(), reference);
        Ok(())
    });
}

#[test]
fn never_and_always() {
    let mode = prop::sample::select(&[WindowMode::Never, WindowMode::Always][..]);
    let sides = prop::sample::select(&[[Side::Held, Side::Until], [Side::Until, Side::Held]][..]);
    let inputs = (
        truths(),
        mode,
        maybe_name(),
        some_state(),
        prop::option::of(some_state()),
        0..4_usize,
        sides,
    );
    for_all(inputs, |(truth, mode, name, held, until, start, sides)| {
        let start = start.min(truth.writes.len());
        let written = |name, state| node(&tree(name, Some(state)).to_string());
        let until_tree = until.map(|until| written(Some("y"), until));
        let mut check =
            WindowCheck::compile(mode, &written(name, held), until_tree.as_ref(), &env()).unwrap();
        check.set_revision_domains(&RevisionDomain::default(), &RevisionDomain::default());
        for side in sides {
            check.begin(side, &truth.objects_after(start), at(start));
            for entry in truth.entries(start) {
                check.observe(side, &entry);
            }
        }
        let holds = |count| truth.has(count, name, held) == (mode == WindowMode::Always);
        let is_met = |count| until.is_some_and(|until| truth.has(count, Some("y"), until));
        let reference = (start..=truth.writes.len())
            .take_while(|count| !is_met(*count))
            .all(holds);

        let verdict = check.verdict();
        if is_met(start) && !holds(start) {
            // Nothing says which of the two came first.
            prop_assert!(verdict.is_err());
        } else {
            prop_assert!(truth.agrees(verdict.is_ok(), reference));
        }
        prop_assert!(!reference || verdict.err().is_none_or(|failure| failure.is_undecided()));
        if until.is_some() && !(start..=truth.writes.len()).any(is_met) {
            prop_assert!(check.unmet(Duration::ZERO).is_some());
        }
        Ok(())
    });
}

#[derive(Clone, Debug)]
struct Event {
    appears: bool,
    name: Option<&'static str>,
    state: &'static str,
    within: Option<usize>,
}

impl Event {
    fn written(&self, is_first: bool) -> Value {
        let verb = if self.appears {
            "appears"
        } else {
            "disappears"
        };
        let within = self
            .within
            .filter(|_| !is_first)
            .map(|seconds| format!("{seconds}s"));
        value!({verb: tree(self.name, Some(self.state)), "within": within})
    }

    /// Whether the write with this index is an occurrence of it.
    fn happens(&self, truth: &Truth, index: usize) -> bool {
        let uid = truth.writes[index].1.uid();
        let is_match =
            |object: &Value| object.uid() == uid && is_like(object, self.name, self.state);
        let before = truth.objects_after(index).iter().any(is_match);
        let after = truth.objects_after(index + 1).iter().any(is_match);
        before != after && after == self.appears
    }
}

#[test]
fn sequence() {
    let event = (
        any::<bool>(),
        maybe_name(),
        some_state(),
        prop::option::of(1..4_usize),
    );
    let event = event.prop_map(|(appears, name, state, within)| Event {
        appears,
        name,
        state,
        within,
    });
    for_all(
        (truths(), prop::collection::vec(event, 1..4)),
        |(truth, events)| {
            let written: Vec<Value> = events
                .iter()
                .enumerate()
                .map(|(index, event)| event.written(index == 0))
                .collect();
            let Action::Sequence(written) = action(&value!({"sequence": {"events": written}}))
            else {
                panic!()
            };
            let mut sequence = Sequence::compile(&written, &env()).unwrap();
            for entry in truth.entries(0) {
                for index in 0..events.len() {
                    sequence.observe(index, &entry);
                }
            }

            // The writes at which a chain from the first event to this one can end.
            let mut ends: Option<Vec<usize>> = None;
            for event in &events {
                let follows = |index: usize, earlier: usize| {
                    earlier < index && event.within.is_none_or(|limit| index - earlier <= limit)
                };
                let extends_a_chain = |index: &usize| {
                    ends.as_ref()
                        .is_none_or(|ends| ends.iter().any(|earlier| follows(*index, *earlier)))
                };
                let occurrences =
                    (0..truth.writes.len()).filter(|index| event.happens(&truth, *index));
                ends = Some(occurrences.filter(extends_a_chain).collect());
            }
            let reference = !ends.unwrap().is_empty();

            prop_assert!(truth.agrees(sequence.has_passed(), reference));
            if reference && !sequence.has_passed() {
                prop_assert!(sequence.failure(Duration::ZERO).is_undecided());
            }
            Ok(())
        },
    );
}

#[derive(Clone, Debug)]
struct Found {
    /// An index into the same list, which may lie beyond its end: that owner has been deleted.
    owner: Option<usize>,
    state: &'static str,
    is_being_deleted: bool,
}

#[test]
fn leftovers() {
    let found = (
        prop::option::of(0..6_usize),
        some_state(),
        prop::bool::weighted(0.2),
    );
    let found = found.prop_map(|(owner, state, is_being_deleted)| Found {
        owner,
        state,
        is_being_deleted,
    });
    let inputs = (
        prop::collection::vec(found, 0..6),
        prop::collection::hash_set(0..6_usize, 0..4),
    );
    for_all(inputs, |(found, created)| {
        let mut objects = Vec::new();
        for (
            uid,
            Found {
                owner,
                state,
                is_being_deleted,
            },
        ) in found.iter().enumerate()
        {
            let owners = Vec::from_iter(owner.map(|owner| value!({"uid": owner.to_string()})));
            let mut metadata = value!({"uid": uid.to_string(), "ownerReferences": owners});
            if *is_being_deleted {
                metadata = metadata.with(&["deletionTimestamp"], "2026-01-01T00:00:00Z");
            }
            objects.push(tree(Some("x"), Some(state)).merged(&value!({"metadata": metadata})));
        }
        let Action::Leftovers(written) =
            action(&value!({"leftovers": {"allow": [tree(None, Some("A"))]}}))
        else {
            panic!()
        };
        let created_uids: HashSet<String> = created.iter().map(usize::to_string).collect();
        let check = Leftovers::compile(&written, &env(), vec!["test".into()]).unwrap();
        let left = check.among(objects.iter(), &created_uids);

        let goes_at_cleanup = |uid: usize| {
            created.contains(&uid) && found.get(uid).is_some_and(|own| !own.is_being_deleted)
        };
        let is_excused = |uid: usize| {
            std::iter::successors(Some(uid), |uid| found.get(*uid)?.owner)
                .take(8)
                .any(goes_at_cleanup)
        };
        let reference =
            (0..found.len()).filter(|uid| found[*uid].state != "A" && !is_excused(*uid));
        let left: Vec<usize> = left
            .iter()
            .map(|object| object.uid().parse().unwrap())
            .collect();
        prop_assert_eq!(left, reference.collect::<Vec<_>>());
        Ok(())
    });
}
