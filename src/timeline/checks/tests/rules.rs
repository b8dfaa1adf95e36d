//! The rules that the random histories do not reach, one at a time.

use std::collections::HashSet;
use std::time::Duration;

use super::truth::{gap, version};
use super::{action, at, env, node, tree};
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::source::Diagnostic;
use crate::spec::{Action, Lifecycles};
use crate::timeline::checks::*;
use crate::timeline::{Entry, StreamScope, Version};
use crate::value::{Value, value};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Held,
    Broken,
    Undecided,
}
use Verdict::{Broken, Held, Undecided};

fn verdict_of(outcome: Result<(), Diagnostic>) -> Verdict {
    match outcome {
        Ok(()) => Held,
        Err(failure) if failure.is_undecided() => Undecided,
        Err(_) => Broken,
    }
}

/// A ConfigMap whose UID is its name.
fn object(name: &str, state: &str, revision: usize) -> Value {
    let metadata = value!({"uid": name, "resourceVersion": revision.to_string()});
    tree(Some(name), Some(state)).merged(&value!({"metadata": metadata}))
}

/// Its revision is its second.
fn write(second: usize, change: Change, name: &str, state: &str) -> Entry {
    version(second, change, &object(name, state, second))
}

fn domain(api_version: &str, kind: &str, is_aggregated: bool) -> RevisionDomain {
    let scope = StreamScope {
        api_version: api_version.into(),
        kind: kind.into(),
        ..StreamScope::default()
    };
    RevisionDomain::of(&scope, is_aggregated)
}

#[test]
fn only_kinds_in_the_main_store_share_their_revisions() {
    let main = domain("v1", "Pod", false);
    assert_eq!(main, domain("apps/v1", "Deployment", false));
    assert_ne!(main, domain("v1", "Event", false));
    assert_ne!(main, domain("metrics.k8s.io/v1", "PodMetrics", true));
    assert_ne!(main, domain("kerf/v1alpha1", "Request", false));
}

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

/// A then B, each as its earliest moment and its arrival.
fn sequence(within: &str, arrivals: [(usize, usize); 2], second_kind: &str) -> Verdict {
    let events = value!([{"appears": tree(None, Some("A"))}, {"appears": tree(None, Some("B")), "within": within}]);
    let Action::Sequence(written) = action(&value!({"sequence": {"events": events}})) else {
        panic!()
    };
    let mut sequence = Sequence::compile(&written, &env()).unwrap();
    sequence.set_revision_domain(1, domain("v1", second_kind, false));
    for (index, (earliest, arrival)) in arrivals.into_iter().enumerate() {
        let object = object("x", ["A", "B"][index], index + 1);
        let version = Version {
            at: at(arrival),
            earliest: Some(at(earliest)),
            change: Change::Added,
            object,
        };
        sequence.observe(index, &Entry::Version(version));
    }
    if sequence.has_passed() {
        Held
    } else {
        verdict_of(Err(sequence.failure(Duration::ZERO)))
    }
}

#[test]
fn a_delay_that_was_replayed_late_is_undecided_only_near_its_limit() {
    let verdicts = ["5s", "4s", "1s"].map(|within| sequence(within, [(1, 1), (3, 6)], "Pod"));
    assert_eq!(verdicts, [Held, Undecided, Broken]);
    assert_eq!(sequence("2s", [(1, 6), (1, 6)], "Pod"), Undecided);
}

#[test]
fn a_sequence_across_stores_goes_by_arrival() {
    assert_eq!(sequence("1m", [(1, 1), (2, 2)], "Event"), Held);
    assert_eq!(sequence("1m", [(1, 1), (1, 1)], "Event"), Undecided);
    assert_eq!(sequence("1m", [(2, 2), (1, 1)], "Event"), Broken);
}

#[test]
fn an_object_that_can_no_longer_be_evaluated_has_not_disappeared() {
    let long = tree(None, None).with(&["(length(data.state) > `0`)"], true);
    let Action::Sequence(written) =
        action(&value!({"sequence": {"events": [{"disappears": long}]}}))
    else {
        panic!()
    };
    let mut sequence = Sequence::compile(&written, &env()).unwrap();
    sequence.observe(0, &write(1, Change::Added, "x", "A"));
    sequence.observe(
        0,
        &version(2, Change::Modified, &object("x", "A", 2).without(&["data"])),
    );
    assert!(!sequence.has_passed());
}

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
    check.observe_deletion(&object("y", "A", 3));
    check.observe(&object("z", "B", 4));
    assert!(!check.has_passed());
    check.observe(&object("y", "A", 5).with(&["metadata", "uid"], "new"));
    assert!(!check.has_passed());
    check.observe(&object("y", "B", 6));
    assert!(check.has_passed());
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
fn a_count_must_hold_whatever_the_unreadable_objects_are() {
    let holds = |count: Value, states: &[Value]| {
        let long = tree(None, None).with(&["(length(data.state))"], 1_i64);
        let Action::Assert(written) =
            action(&value!({"assert": {"resource": long, "count": count}}))
        else {
            panic!()
        };
        let mut presence = Assertion::compile(&written, written.documents.node(), &env())
            .unwrap()
            .expected;
        assert!(!presence.holds());
        presence.replace(Vec::new());
        for (index, state) in states.iter().enumerate() {
            // Each first matches, so that the change has to be taken back.
            let object = object(&index.to_string(), "A", index);
            presence.update(object.clone());
            presence.update(object.with(&["data", "state"], state.clone()));
        }
        presence.holds()
    };
    let [matching, differing, unreadable] = [value!("A"), value!("AB"), value!(7)];
    assert!(holds(value!(1), &[matching.clone(), differing.clone()]));
    assert!(!holds(value!(1), &[matching.clone(), unreadable.clone()]));
    assert!(!holds(value!(2), &[matching.clone(), unreadable.clone()]));
    assert!(!holds(value!(1), &[matching.clone(), matching.clone()]));
    assert!(holds(value!("all"), std::slice::from_ref(&matching)));
    assert!(!holds(value!("all"), &[matching, differing]));
    assert!(!holds(value!("all"), &[]));
    assert!(!holds(value!(null), &[unreadable]));
}

#[test]
fn absence_needs_a_read_in_which_nothing_matches_or_fails() {
    let long = node(
        &tree(None, None)
            .with(&["(length(data.state))"], 1_i64)
            .to_string(),
    );
    let mut presence = Presence::new(env().query(&long).unwrap(), &env().bindings, Goal::Absent);
    assert!(!presence.holds() && !presence.has_read());
    let unreadable = object("x", "A", 1).without(&["data"]);
    presence.replace(vec![unreadable.clone(), object("y", "A", 2)]);
    assert!(presence.error().is_some());
    assert_eq!(presence.first_match().map(KubeObject::name), Some("y"));
    presence.remove(&object("y", "A", 3));
    assert!(!presence.holds());
    presence.remove(&unreadable);
    assert!(presence.holds());
}

#[test]
fn leftovers_excuses_only_what_kubernetes_keeps_and_what_goes_with_the_test_s_own() {
    let object = |api_version: &str, kind: &str, namespace: Option<&str>, name: &str| {
        let metadata =
            value!({"name": name, "namespace": namespace, "uid": format!("{kind}/{name}")});
        value!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
    };
    let owned = |object: Value| {
        object.with(
            &["metadata", "ownerReferences"],
            value!([{"uid": "Service/web"}]),
        )
    };
    let points_at_web = |object: Value| {
        object.with(
            &["spec", "parentRef"],
            value!({"namespace": "test", "name": "web"}),
        )
    };
    let excused = [
        object("v1", "Service", Some("test"), "web"),
        object("v1", "Endpoints", Some("test"), "web"),
        points_at_web(object(
            "networking.k8s.io/v1",
            "IPAddress",
            None,
            "10.0.0.1",
        )),
        owned(object("v1", "Pod", Some("test"), "child")),
        object("v1", "Namespace", None, "test"),
        object("v1", "ServiceAccount", Some("test"), "default"),
        object("v1", "Secret", Some("test"), "allowed"),
    ];
    let left = [
        object("v1", "Endpoints", Some("test"), "other"),
        points_at_web(object("example.com/v1", "IPAddress", None, "own")),
        owned(object(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            None,
            "child",
        )),
        object("v1", "Namespace", None, "other"),
        object("v1", "ServiceAccount", Some("test"), "other"),
        object("apiregistration.k8s.io/v1", "APIService", None, "own"),
        object("v1", "ConfigMap", Some("test"), "allowed"),
    ];
    let allowed = value!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "allowed"}});
    let failing = value!({"(length(absent))": 1});
    let Action::Leftovers(written) = action(&value!({"leftovers": {"allow": [allowed, failing]}}))
    else {
        panic!()
    };
    let check = Leftovers::compile(&written, &env(), vec!["test".into()]).unwrap();
    let created = HashSet::from(["Service/web".to_owned()]);
    assert_eq!(
        check.among(excused.iter().chain(&left), &created),
        Vec::from_iter(&left)
    );
}

#[test]
fn an_object_that_a_list_found_has_not_appeared() {
    let events = value!([{"appears": tree(None, Some("A"))}]);
    let Action::Sequence(written) = action(&value!({"sequence": {"events": events}})) else {
        panic!()
    };
    let mut sequence = Sequence::compile(&written, &env()).unwrap();
    sequence.observe(0, &write(0, Change::Listed, "x", "A"));
    sequence.observe(0, &write(1, Change::Modified, "x", "A"));
    assert!(!sequence.has_passed());
}
