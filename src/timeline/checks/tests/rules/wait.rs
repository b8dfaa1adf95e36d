//! The rules of `wait`.

use super::*;

fn wait_for(goal: Value, first: &[Value]) -> WaitCheck {
    let Action::Wait(written) =
        action(&value!({"wait": {"apiVersion": "v1", "kind": "ConfigMap", "for": goal}}))
    else {
        panic!()
    };
    let text = |node: &Node| Ok(node.as_str().unwrap().to_owned());
    let mut check = WaitCheck::compile(&written.goal.what, &text).unwrap();
    assert!(!check.has_passed());
    check.choose(first);
    check
}

#[test]
fn a_wait_is_owed_each_object_that_it_found() {
    let goal = || value!({"jsonPath": {"path": "{.data.state}", "value": "B"}});
    assert!(!wait_for(goal(), &[]).has_passed());
    let mut check = wait_for(goal(), &[object("x", "B", 1), object("y", "A", 2)]);
    assert!(check.awaits(&object("y", "A", 2)) && !check.awaits(&object("x", "B", 1)));
    check.observe(&object("z", "B", 3));
    assert!(!check.has_passed());
    check.observe_deletion(&object("x", "B", 4));
    check.observe(&object("y", "B", 5));
    assert!(check.has_passed() && !check.has_failed());
}

fn wait_for_b(found: Value) -> WaitCheck {
    let goal = value!({"jsonPath": {"path": "{.data.state}", "value": "B"}});
    wait_for(goal, &[found])
}

fn made_anew(state: &str, uid: &str) -> Value {
    object("x", state, 9).with(&["metadata", "uid"], uid)
}

#[test]
fn a_wait_is_not_met_by_another_object_of_the_same_name() {
    let mut seen_to_go = wait_for_b(object("x", "A", 1));
    seen_to_go.observe_deletion(&object("x", "A", 2));
    assert!(seen_to_go.has_failed());
    seen_to_go.observe(&made_anew("B", "second"));
    assert!(!seen_to_go.has_passed());

    let mut replaced_unseen = wait_for_b(object("x", "A", 1));
    replaced_unseen.observe(&made_anew("B", "second"));
    assert!(replaced_unseen.has_failed() && !replaced_unseen.has_passed());
}

#[test]
fn a_wait_that_finds_a_terminating_object_takes_one_successor() {
    let terminating =
        || object("x", "A", 1).with(&["metadata", "deletionTimestamp"], "2026-01-01T00:00:00Z");
    let mut check = wait_for_b(terminating());
    check.observe_deletion(&terminating());
    assert!(!check.has_failed() && !check.has_passed());
    check.observe(&made_anew("B", "second"));
    assert!(check.has_passed());

    let mut twice = wait_for_b(terminating());
    twice.observe(&made_anew("A", "second"));
    assert!(!twice.has_failed());
    twice.observe(&made_anew("B", "third"));
    assert!(twice.has_failed() && !twice.has_passed());
}

#[test]
fn a_wait_for_deletion_ends_only_when_the_object_has_gone() {
    let waiting = || wait_for(value!({"deletion": {}}), &[object("x", "A", 1)]);
    let mut changed = waiting();
    changed.observe(&object("x", "B", 2));
    assert!(!changed.has_passed());
    let mut deleted = waiting();
    deleted.observe_deletion(&object("x", "A", 2));
    assert!(deleted.has_passed());
    let mut replaced = waiting();
    replaced.observe(&object("x", "A", 3).with(&["metadata", "uid"], "new"));
    assert!(replaced.has_passed());
}

#[test]
fn a_condition_counts_only_with_its_status_and_for_the_present_generation() {
    let is_met = |condition: Value| {
        let object = object("x", "A", 1).merged(
            &value!({"metadata": {"generation": 2}, "status": {"conditions": [condition]}}),
        );
        wait_for(value!({"condition": {"name": "ready"}}), &[object]).has_passed()
    };
    assert!(is_met(value!({"type": "Ready", "status": "True"})));
    assert!(is_met(
        value!({"type": "Ready", "status": "True", "observedGeneration": 2})
    ));
    assert!(!is_met(
        value!({"type": "Ready", "status": "True", "observedGeneration": 1})
    ));
    assert!(!is_met(value!({"type": "Ready", "status": "False"})));
    assert!(!is_met(value!({"type": "Other", "status": "True"})));
}

#[test]
fn a_wait_tells_its_goal_and_the_values_that_it_reads() {
    let found = object("x", "A", 1);
    let field = wait_for_b(found.clone());
    assert!(!field.is_for_creation() && !field.is_for_deletion());
    assert_eq!(field.read_parts(&found), [&value!("A")]);
    assert!(wait_for(value!({"creation": {}}), &[]).is_for_creation());
    assert!(wait_for(value!({"deletion": {}}), &[]).is_for_deletion());
}

#[test]
fn a_failed_wait_shows_the_value_unless_it_is_a_secret_s() {
    let message = |kind: &str| {
        let check = wait_for_b(object("x", "hunter2", 1).with(&["kind"], kind));
        check.failure("x", "").message.clone()
    };
    assert!(message("ConfigMap").contains("hunter2"));
    assert!(!message("Secret").contains("hunter2"));
}
