//! The rules of `sequence`.

use super::*;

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

#[test]
fn a_change_that_came_with_the_end_of_a_gap_has_no_place_in_the_order() {
    let passes_with_deletion_at = |second: usize| {
        let events = value!([{"disappears": tree(None, Some("A"))}]);
        let Action::Sequence(written) = action(&value!({"sequence": {"events": events}})) else {
            panic!()
        };
        let mut sequence = Sequence::compile(&written, &env()).unwrap();
        sequence.observe(0, &write(1, Change::Added, "x", "A"));
        sequence.observe(0, &gap(2..5));
        sequence.observe(0, &write(second, Change::Deleted, "x", "A"));
        sequence.has_passed()
    };
    assert_eq!([5, 6].map(passes_with_deletion_at), [false, true]);
}
