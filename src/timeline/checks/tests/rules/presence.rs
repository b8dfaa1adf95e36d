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
