//! The rules of `transition`.

use super::*;

fn transition(rule: Value, entries: &[Entry]) -> Verdict {
    let written =
        value!({"resource": tree(Some("x"), None), "state": "(data.state)"}).merged(&rule);
    let Action::Transition(written) = action(&value!({"transition": written})) else {
        panic!()
    };
    let lifecycles = Lifecycles::default();
    let mut transition = Transition::compile(
        &written,
        written.documents.node(),
        &env(),
        &lifecycles,
        &Marks::default(),
    )
    .unwrap();
    for entry in entries {
        transition.observe(entry);
    }
    if transition.has_passed() {
        Held
    } else {
        verdict_of(Err(transition.failure(Duration::ZERO, Duration::ZERO)))
    }
}

#[test]
fn the_state_in_which_an_object_was_found_is_only_a_start() {
    let entries = [
        write(0, Change::Listed, "x", "A"),
        write(1, Change::Modified, "x", "B"),
    ];
    assert_eq!(transition(value!({"through": ["A"]}), &entries), Broken);
    assert_eq!(transition(value!({"through": ["A", "B"]}), &entries), Held);
    assert_eq!(
        transition(value!({"through": ["B"], "exactly": true}), &entries),
        Held
    );
    assert_eq!(
        transition(value!({"through": ["B"], "never": ["A"]}), &entries),
        Broken
    );
}

#[test]
fn what_a_list_finds_is_new_only_if_the_start_of_the_test_was_seen() {
    let through = || value!({"through": ["A"]});
    let found = write(3, Change::Listed, "x", "A");
    assert_eq!(transition(through(), &[gap(1..3), found.clone()]), Held);
    assert_eq!(
        transition(through(), &[gap(0..3), found.clone()]),
        Undecided
    );
    assert_eq!(
        transition(through(), &[gap(0..1), gap(2..3), found]),
        Undecided
    );
}

#[test]
fn a_transition_counts_only_objects_that_matched_its_tree() {
    let entries = [write(1, Change::Added, "x", "A")];
    let rule = value!({"resource": {"data": {"colour": "red"}}, "through": ["A"]});
    assert_eq!(transition(rule, &entries), Broken);
}

#[test]
fn a_state_that_could_not_be_read_may_have_been_the_forbidden_one() {
    let unreadable = object("x", "", 2).with(&["data", "state"], 7_i64);
    let entries = [
        write(1, Change::Added, "x", "A"),
        version(2, Change::Modified, &unreadable),
        write(3, Change::Modified, "x", "B"),
    ];
    let rule = value!({"state": "(join('', [data.state]))", "through": ["A", "B"], "never": ["C"]});
    assert_eq!(transition(rule, &entries), Undecided);
}

#[test]
fn a_gap_is_filled_only_by_an_unbroken_history_of_the_object_s_own() {
    let spark = |second: usize, history: Value| {
        let object = value!({
            "apiVersion": "spark.apache.org/v1", "kind": "SparkApplication",
            "metadata": {"name": "x", "uid": "x"}, "status": {"stateTransitionHistory": history},
        });
        version(
            second,
            if second == 1 {
                Change::Added
            } else {
                Change::Listed
            },
            &object,
        )
    };
    let state = |name: &str| value!({"currentStateSummary": name});
    let rule = || {
        value!({
            "resource": {"apiVersion": "spark.apache.org/v1", "kind": "SparkApplication"}, "state": null,
            "through": ["Submitted", "Succeeded"], "never": ["Failed"],
        })
    };
    let after_a_gap = |history| {
        [
            spark(1, value!({"0": state("Submitted")})),
            gap(1..3),
            spark(3, history),
        ]
    };
    assert_eq!(
        transition(rule(), &after_a_gap(value!({"1": state("Succeeded")}))),
        Held
    );
    assert_eq!(
        transition(rule(), &after_a_gap(value!({"2": state("Succeeded")}))),
        Undecided
    );
    assert_eq!(
        transition(
            rule(),
            &after_a_gap(value!({"1": state("Failed"), "2": state("Succeeded")}))
        ),
        Broken
    );
}

#[test]
fn what_was_read_is_reused_only_where_it_cannot_depend_on_bindings() {
    let key = |resource: Value, state: &str| {
        let written = value!({"resource": resource, "state": state, "through": ["A"]});
        let Action::Transition(written) = action(&value!({"transition": written})) else {
            panic!()
        };
        let compiled = Transition::compile(
            &written,
            written.documents.node(),
            &env(),
            &Lifecycles::default(),
            &Marks::default(),
        );
        compiled.unwrap().tracker_key()
    };
    let plain = key(tree(Some("x"), None), "(data.state)");
    assert!(plain.is_some());
    assert_ne!(plain, key(tree(Some("x"), None), "(data.other)"));
    assert_ne!(plain, key(tree(Some("x"), Some("A")), "(data.state)"));
    assert_eq!(key(tree(Some("x"), None), "(data.state == $wanted)"), None);
    assert_eq!(
        key(tree(Some("x"), Some("(time_now())")), "(data.state)"),
        None
    );
}

#[test]
fn only_a_gap_between_the_start_and_the_last_matched_state_casts_doubt() {
    let rule = || value!({"through": ["B"], "never": ["C"]});
    let found = write(0, Change::Listed, "x", "A");
    let reached = |second, change| write(second, change, "x", "B");
    let gap_before = [found.clone(), gap(1..3), reached(3, Change::Listed)];
    assert_eq!(transition(rule(), &gap_before), Undecided);
    let later_gap = [
        found.clone(),
        write(1, Change::Modified, "x", "D"),
        gap(2..3),
        reached(3, Change::Listed),
    ];
    assert_eq!(transition(rule(), &later_gap), Undecided);
    let gap_after = [found, reached(1, Change::Modified), gap(2..3)];
    assert_eq!(transition(rule(), &gap_after), Held);
    let moved_on = [&gap_after[..], &[write(3, Change::Listed, "x", "D")]].concat();
    assert_eq!(transition(rule(), &moved_on), Held);
}
