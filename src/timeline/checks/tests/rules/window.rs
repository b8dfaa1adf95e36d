//! The rules of `never` and `always`.

use super::*;

#[test]
fn a_tree_that_would_watch_something_else_is_refused() {
    let compile = |fields: &str| {
        let tree = node(&format!("{{apiVersion: v1, kind: Pod, {fields}}}"));
        let mut env = env();
        env.bindings = env
            .bindings
            .with("values", value!({"empty": "", "word": "a"}));
        WindowCheck::compile(WindowMode::Never, &tree, None, &env).map(drop)
    };
    for fields in [
        "metadata: {name: ($values.empty)}",
        "metadata: {namespace: ($values.empty)}",
        "metadata: {namespace: ($values.absent)}",
        "metadata: {namespace: '*'}",
        "metadata: {name: 'web-*'}",
        "status: {phase: ($values.absent)}",
        "status: {conditions: [{type: ($values.absent)}]}",
        "status: {conditions: [{type: null}]}",
    ] {
        assert!(compile(fields).is_err(), "{fields}");
    }
    for fields in [
        "metadata: {name: ($values.word), namespace: a}",
        "metadata: {name: {(length(@)): 3}}",
        "status: {(phase): null}",
        "status: {phase: (@ || $values.absent)}",
    ] {
        assert!(compile(fields).is_ok(), "{fields}");
    }
}

/// `never` an object in state A, until y is in state B.
fn never_until() -> WindowCheck {
    let held = node(&tree(None, Some("A")).to_string());
    let until = node(&tree(Some("y"), Some("B")).to_string());
    WindowCheck::compile(WindowMode::Never, &held, Some(&until), &env()).unwrap()
}

fn added_at(at: Moment, object: Value) -> Entry {
    Entry::Version(Version {
        at,
        earliest: None,
        change: Change::Added,
        object,
    })
}

#[test]
fn streams_with_revisions_of_their_own_are_ordered_by_arrival() {
    let breach_after = |milliseconds: u64| {
        let mut check = never_until();
        check.set_revision_domains(&domain("v1", "Event", false), &domain("v1", "Pod", false));
        // By its revision, the breach would come after `until`.
        check.observe(
            Side::Held,
            &added_at(
                at(0) + Duration::from_millis(milliseconds),
                object("x", "A", 9),
            ),
        );
        check.observe(Side::Until, &write(1, Change::Added, "y", "B"));
        verdict_of(check.verdict())
    };
    assert_eq!(
        [500, 900, 1100, 1500].map(breach_after),
        [Broken, Undecided, Undecided, Held]
    );
}

#[test]
fn a_window_that_has_ended_waits_for_the_other_stream() {
    let mut met = never_until();
    assert!(met.is_open());
    met.observe(Side::Until, &write(2, Change::Added, "y", "B"));
    assert!(met.is_met() && !met.is_open());
    assert_eq!(met.awaited(), Some(Side::Held));
    assert!(met.warning().is_none());

    let mut broken = never_until();
    broken.observe(Side::Held, &write(2, Change::Added, "x", "A"));
    assert!(!broken.is_met() && !broken.is_open());
    assert_eq!(broken.awaited(), Some(Side::Until));
}

#[test]
fn an_until_that_was_met_as_the_window_opened_excuses_only_what_came_later() {
    let breach_at = |second: usize, held_kind: &str| {
        let mut check = never_until();
        check.set_revision_domains(&domain("v1", held_kind, false), &domain("v1", "Pod", false));
        check.begin(Side::Held, &[], at(0));
        check.begin(Side::Until, &[object("y", "B", 5)], at(0));
        assert!(check.warning().is_some());
        assert_eq!(check.awaited(), Some(Side::Held));
        check.observe(Side::Held, &write(second, Change::Added, "x", "A"));
        verdict_of(check.verdict())
    };
    assert_eq!(breach_at(4, "Pod"), Undecided);
    assert_eq!(breach_at(6, "Pod"), Held);
    assert_eq!(breach_at(6, "Event"), Undecided);
}

#[test]
fn a_tree_that_reads_the_clock_is_evaluated_again_at_each_tick() {
    let soon = jiff::Timestamp::now() + Duration::from_secs(1);
    let held = tree(None, None).with(
        &[&format!("(time_after(time_now_utc(), '{soon:.0}'))")],
        true,
    );
    let mut check =
        WindowCheck::compile(WindowMode::Never, &node(&held.to_string()), None, &env()).unwrap();
    assert!(check.is_volatile() && !never_until().is_volatile());
    check.begin(Side::Held, &[object("x", "A", 1)], at(0));
    while check.is_open() && jiff::Timestamp::now() < soon + Duration::from_secs(5) {
        check.tick(at(1));
    }
    assert_eq!(verdict_of(check.verdict()), Broken);
}

#[test]
fn an_expression_that_fails_is_never_a_pass() {
    let failing = node(
        &tree(None, None)
            .with(&["(length(data.absent))"], 1_i64)
            .to_string(),
    );
    let plain = node(&tree(None, Some("A")).to_string());
    for (side, held, until) in [
        (Side::Held, &failing, None),
        (Side::Until, &plain, Some(&failing)),
    ] {
        let mut listed = WindowCheck::compile(WindowMode::Never, held, until, &env()).unwrap();
        listed.begin(side, &[object("x", "B", 1)], at(0));
        assert_eq!(verdict_of(listed.verdict()), Broken);
        let mut watched = WindowCheck::compile(WindowMode::Never, held, until, &env()).unwrap();
        watched.observe(side, &write(1, Change::Added, "x", "B"));
        assert_eq!(verdict_of(watched.verdict()), Broken);
    }
}

#[test]
fn never_and_always_keep_their_mode_and_name_the_trees_to_watch() {
    let mode = |name: &str| {
        let hold = value!({"resource": tree(None, None), "for": "1s"});
        WindowMode::of(&action(&value!({}).with(&[name], hold))).map(|(mode, _)| mode)
    };
    assert_eq!(mode("never"), Some(WindowMode::Never));
    assert_eq!(mode("always"), Some(WindowMode::Always));
    let sides = never_until().sides();
    assert!(matches!(sides[..], [(Side::Held, _), (Side::Until, _)]));
}

fn opened_on(mode: WindowMode, held: &Value, objects: &[Value]) -> WindowCheck {
    let mut check = WindowCheck::compile(mode, &node(&held.to_string()), None, &env()).unwrap();
    check.begin(Side::Held, objects, at(0));
    check
}

#[test]
fn always_is_broken_when_its_last_match_changes() {
    let objects = [object("x", "A", 1), object("y", "A", 1)];
    let mut check = opened_on(WindowMode::Always, &tree(None, Some("A")), &objects);
    check.observe(Side::Held, &write(2, Change::Modified, "x", "B"));
    assert_eq!(verdict_of(check.verdict()), Held);
    check.observe(Side::Held, &write(3, Change::Modified, "y", "B"));
    assert_eq!(verdict_of(check.verdict()), Broken);
    assert_eq!(check.awaited(), None);
}

#[test]
fn a_gap_leaves_a_window_undecided_unless_until_came_before_it() {
    let until_met_at = |second: usize| {
        let mut check = never_until();
        let main = domain("v1", "Pod", false);
        check.set_revision_domains(&main, &main);
        check.observe(Side::Held, &write(3, Change::Added, "x", "B"));
        check.observe(Side::Held, &gap(3..9));
        check.observe(Side::Until, &write(second, Change::Added, "y", "B"));
        verdict_of(check.verdict())
    };
    assert_eq!([4, 5].map(until_met_at), [Held, Undecided]);
}

#[test]
fn a_request_from_before_the_window_does_not_break_a_never() {
    let request = value!({"apiVersion": "kerf/v1alpha1", "kind": "Request", "verb": "get"});
    let earlier = [request.with(&["metadata"], value!({"name": "a", "uid": "a"}))];
    for mode in [WindowMode::Never, WindowMode::Always] {
        let check = opened_on(mode, &request, &earlier);
        assert_eq!(verdict_of(check.verdict()), Held);
    }
}
