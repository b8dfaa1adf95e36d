//! Single steps of the machine, which the model of a server seldom reaches.

use super::*;
use crate::value::{Value, value};

/// A machine that is watching a kind with no objects, from revision 10.
fn watching(now: Moment) -> Machine {
    let mut machine = Machine::new(Start::Now, now, RENEWAL, true);
    machine.served();
    machine.listed(10, Vec::new(), now, now);
    machine.opened(now);
    machine.accepted();
    machine
}

fn has_gap_after_removal(end_the_watch: impl Fn(&mut Machine, Moment)) -> bool {
    let later = Moment::default() + Duration::from_secs(5);
    let mut machine = watching(Moment::default());
    end_the_watch(&mut machine, later);
    machine.not_found(later);
    machine.located(Fate::Removed(Some(20)), later);
    matches!(machine.take_entries()[..], [Entry::Gap(_)])
}

#[test]
fn a_removal_leaves_a_gap_unless_the_server_ended_the_watch() {
    assert!(has_gap_after_removal(|machine, _| machine.cut()));
    assert!(!has_gap_after_removal(|machine, now| {
        machine.ended(now);
    }));
}

#[test]
fn a_short_stretch_that_has_expired_is_bridged_and_a_long_one_is_a_gap() {
    let after = |oldest| {
        let mut machine = watching(Moment::default());
        machine.expired(oldest);
        machine.step()
    };
    assert_eq!(after(Some(2_010)), Step::Bridge(11..=2_010));
    assert_eq!(after(Some(2_011)), Step::List);
    assert_eq!(after(Some(10)), Step::List);
    assert_eq!(after(None), Step::List);
}

#[test]
fn a_kind_in_another_store_is_listed_after_a_gap() {
    let now = Moment::default();
    let start = Start::Since {
        revision: 5_000,
        is_empty: true,
    };
    let mut machine = Machine::new(start, now, RENEWAL, false);
    machine.served();
    machine.found_origin(None, true);
    machine.listed(7, Vec::new(), now, now);
    assert_eq!(machine.progress().position, Some(7));
    assert!(matches!(machine.take_entries()[..], [Entry::Gap(_)]));
}

fn object(uid: &str, revision: u64) -> Value {
    value!({"metadata": {"uid": uid, "resourceVersion": revision.to_string()}})
}

fn has_gap(machine: &mut Machine) -> bool {
    let entries = machine.take_entries();
    entries.iter().any(|entry| matches!(entry, Entry::Gap(_)))
}

#[test]
fn a_history_that_gives_up_ends_with_a_gap() {
    let mut machine = watching(Moment::default());
    machine.give_up("forbidden", Moment::default());
    assert!(has_gap(&mut machine));
}

#[test]
fn a_removal_leaves_a_gap_if_it_came_long_after_the_watch_or_objects_remained() {
    assert!(has_gap_after_removal(|machine, now| {
        machine.ended(now - Duration::from_secs(1));
    }));
    let now = Moment::default();
    let mut machine = watching(now);
    machine.changed(Change::Added, object("a", 11), 11, now);
    machine.ended(now);
    machine.not_found(now);
    machine.located(Fate::Removed(Some(20)), now);
    assert!(has_gap(&mut machine));
}

/// A machine that has found its kind, and is to read it from revision 5 on.
fn from_the_past(is_empty: bool, was_awaited: bool) -> Machine {
    let start = Start::Since {
        revision: 5,
        is_empty,
    };
    let mut machine = Machine::new(start, Moment::default(), RENEWAL, true);
    if was_awaited {
        machine.absent(Moment::default());
    }
    machine.served();
    machine
}

#[test]
fn the_first_list_is_left_out_only_in_a_namespace_that_is_known_to_have_been_empty() {
    let after_origin = |mut machine: Machine, is_namespaced| {
        machine.found_origin(Some(5), is_namespaced);
        machine.step()
    };
    let list = Step::ListAt(5);
    assert_eq!(after_origin(from_the_past(true, false), true), Step::Watch);
    assert_eq!(after_origin(from_the_past(true, false), false), list);
    assert_eq!(after_origin(from_the_past(false, false), true), list);
    assert_eq!(after_origin(from_the_past(true, true), true), list);
}

#[test]
fn objects_of_the_past_are_recorded_unless_their_kind_came_after_the_start() {
    let mut older = from_the_past(false, false);
    older.listed_at(5, Some(vec![object("a", 3)]));
    assert!(matches!(older.take_entries()[..], [Entry::Version(_)]));
    assert_eq!(older.step(), Step::Watch);

    let mut awaited = from_the_past(false, true);
    awaited.listed_at(8, Some(vec![object("a", 7)]));
    assert_eq!(awaited.step(), Step::List);
}

#[test]
fn a_quiet_watch_is_confirmed_only_by_a_list_that_agrees_with_it() {
    let position_after = |listed: &[Value]| {
        let mut machine = watching(Moment::default());
        machine.changed(Change::Added, object("a", 11), 11, Moment::default());
        machine.verified(20, listed);
        machine.progress().position
    };
    assert_eq!(position_after(&[object("a", 11)]), Some(20));
    assert_eq!(position_after(&[object("a", 15)]), Some(11));
    assert_eq!(position_after(&[]), Some(11));
}

#[test]
fn a_watch_that_ends_early_confirms_nothing() {
    let step_after = |length: Duration| {
        let opened = Moment::default() + RENEWAL;
        let mut machine = watching(opened);
        machine.peeked(20, opened);
        machine.ended(opened + length);
        machine.step()
    };
    assert_eq!(step_after(RENEWAL), Step::Verify(20));
    assert_eq!(step_after(RENEWAL / 2), Step::Watch);
}
