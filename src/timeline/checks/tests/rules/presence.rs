//! The rules of `assert` and `error`.

use super::*;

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

fn absence_of(tree: &Value) -> Presence {
    let query = env().query(&node(&tree.to_string())).unwrap();
    Presence::new(query, &env().bindings, Goal::Absent)
}

#[test]
fn a_presence_names_the_objects_to_read() {
    let presence = absence_of(&tree(Some("x"), None));
    let selection = presence.selection().unwrap();
    assert_eq!(selection.to_string(), "ConfigMap x");
}

#[test]
fn a_tree_that_reads_the_clock_gets_a_new_verdict_when_it_is_reconsidered() {
    let soon = jiff::Timestamp::now() + Duration::from_secs(1);
    let is_late = format!("(time_after(time_now_utc(), '{soon:.0}'))");
    let mut presence = absence_of(&tree(None, None).with(&[&is_late], true));
    presence.replace(vec![object("x", "A", 1)]);
    while presence.holds() && jiff::Timestamp::now() < soon + Duration::from_secs(5) {
        presence.reconsider();
    }
    assert!(!presence.holds());
}
