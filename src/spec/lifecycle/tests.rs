//! `cases.yaml` has objects of the kinds whose state is computed, each with the state that it is in.

use std::collections::BTreeSet;
use std::path::Path;

use super::catalog::BUILT_IN_FILES;
use super::*;
use crate::source::Source;
use crate::yaml::{self, Dialect};

#[test]
fn the_built_in_lifecycles_have_no_problems() {
    let mut problems = Vec::new();
    Lifecycles::default().add_files(Path::new("."), BUILT_IN_FILES, &mut problems);
    assert_eq!(problems, []);
}

#[test]
fn each_object_is_in_its_state_and_each_state_has_an_object() {
    let lifecycles = Lifecycles::default();
    for kind in yaml::parse_value(include_str!("cases.yaml"))
        .unwrap()
        .items()
    {
        let lifecycle = lifecycles
            .require(kind["apiVersion"].text(), kind["kind"].text())
            .unwrap();
        let mut shown = BTreeSet::new();
        for case in kind["cases"].items() {
            let state = lifecycle.state(case).unwrap();
            assert_eq!(state.as_deref(), case["expect"].as_str(), "{case}");
            if let Some(reason) = case["because"].as_str() {
                assert_eq!(lifecycle.reason(case).as_deref(), Some(reason), "{case}");
            }
            shown.extend(state);
        }
        assert_eq!(shown, lifecycle.states.iter().cloned().collect());
    }
}

#[test]
fn an_extension_adds_to_what_is_built_in_and_to_an_earlier_extension() {
    let source = Source::new("extensions.yaml", include_str!("extensions.yaml"));
    let mut lifecycles = Lifecycles::default();
    let mut problems = Vec::new();
    for document in yaml::parse(&source, Dialect::Test).unwrap() {
        lifecycles.add(&document, &mut problems);
    }
    assert_eq!(problems, []);

    let lifecycle = lifecycles
        .find("spark.apache.org/v1", "SparkApplication")
        .unwrap();
    for state in ["Submitted", "Preempted", "Archived"] {
        assert!(has(&lifecycle.states, state), "{state}");
    }
    assert!(lifecycle.is_failure("Failed"));
    assert!(lifecycle.is_failure("Preempted"));
    assert!(lifecycle.is_final("ResourceReleased"));
    assert!(lifecycle.is_final("Archived"));
    assert!(lifecycle.can_lead_to("TerminatedWithoutReleaseResources", "ResourceReleased"));
    assert!(lifecycle.can_lead_to("TerminatedWithoutReleaseResources", "Archived"));

    let object = crate::value::value!({
        "status": {
            "currentState": {"currentStateSummary": "Preempted"},
            "stateTransitionHistory": {"0": {"currentStateSummary": "Submitted"}},
            "note": "for a larger job",
        },
    });
    assert_eq!(lifecycle.state(&object).unwrap().unwrap(), "Preempted");
    assert_eq!(lifecycle.reason(&object).unwrap(), "for a larger job");
    assert_eq!(lifecycle.history(&object).unwrap()[0].state, "Submitted");
}
