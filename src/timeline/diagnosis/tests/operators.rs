//! Failures in which the operator is what is broken.

use std::time::Duration;

use super::*;
use crate::timeline::{LogLine, OperatorChange, OperatorPods, OperatorState};

fn cache_written_by(manager: &str) -> Value {
    let metadata = value!({"metadata": {"managedFields": [{"manager": manager}]}});
    object("example.com/v1", "Cache", "pi", metadata)
}

fn unattended_cache() -> Value {
    cache_written_by("kerf-0a1b2c3d")
}

fn crash_looping(name: &str) -> Value {
    let waiting = value!({"waiting": {"reason": "CrashLoopBackOff"}});
    let end = value!({"terminated": {"exitCode": 2}});
    pod(
        name,
        value!({"restartCount": 3, "state": waiting, "lastState": end}),
    )
}

fn healthy_pod() -> Value {
    let running = pod("op-1", value!({"restartCount": 1, "ready": true}));
    let ready = value!([{"type": "Ready", "status": "True"}]);
    let flags = ["--namespaces=other", "--leader-election-lock-namespace=ops"];
    running.with(&["status", "conditions"], ready).with(
        &["spec", "containers"],
        value!([{"name": "app", "args": flags}]),
    )
}

fn process(log: &str) -> OperatorRecord {
    let lines = log.lines().map(|text| LogLine {
        at: Moment::default() + Duration::from_secs(1),
        text: text.to_owned(),
    });
    OperatorRecord {
        name: "op".into(),
        log: lines.collect(),
        ..OperatorRecord::default()
    }
}

fn in_cluster(pods: &[Value], log: &str) -> OperatorRecord {
    let pods = OperatorPods {
        namespace: "ops".into(),
        selector: "app=op".into(),
        found: Some(pods.to_vec()),
        ..OperatorPods::default()
    };
    OperatorRecord {
        pods: Some(pods),
        ..process(log)
    }
}

fn explained(objects: &[Value], operator: OperatorRecord) -> String {
    let case = Case {
        operators: vec![operator],
        ..Case::of(objects)
    };
    case.causes()
}

fn request(code: i64) -> Value {
    let target =
        value!({"apiVersion": "example.com/v1", "resource": "caches", "subresource": "status"});
    value!({
        "apiVersion": "kerf/v1alpha1", "kind": "Request", "operator": "op", "verb": "update",
        "target": target, "code": code, "denied": code == 403, "message": "it is forbidden",
    })
}

#[test]
fn with_none_declared_the_silence_a_crash_loop_and_the_way_to_declare_one_are_told() {
    let case = Case {
        has_own_namespace: false,
        ..Case::of(&[unattended_cache(), crash_looping("op-1")])
    };
    let causes = case.causes();
    let lines: Vec<&str> = causes.lines().collect();
    assert!(lines[0].ends_with("nothing has written to it since the test made it"));
    assert!(lines[1].starts_with("Pod op-1 is in a crash loop"));
    assert!(lines[3].contains("- operator: {name:"));
}

#[test]
fn silence_is_no_cause_where_a_controller_wrote_or_the_test_was_not_waiting() {
    assert_eq!(Case::of(&[cache_written_by("kerf-example")]).causes(), "");
    let not_waiting = Case {
        was_waiting: false,
        ..Case::of(&[unattended_cache()])
    };
    assert_eq!(not_waiting.causes(), "");
}

#[test]
fn only_a_custom_kind_is_expected_to_have_an_operator() {
    let causes = |api_version: &str| {
        Case::of(&[unattended_cache().with(&["apiVersion"], api_version)]).causes()
    };
    assert!(causes("sparkoperator.k8s.io/v1beta2").contains("nothing has written to it"));
    for built_in in ["v1", "apps/v1", "networking.k8s.io/v1"] {
        assert_eq!(causes(built_in), "");
    }
}

#[test]
fn a_child_of_an_object_with_no_status_points_at_the_right_to_write_it() {
    let child = owned_by(
        &object("v1", "Service", "web", value!({})),
        &unattended_cache(),
    );
    let causes = Case::of(&[unattended_cache(), child]).causes();
    assert!(causes.contains("Service web was made for it, so its operator runs"));
}

#[test]
fn a_refused_request_names_the_verb_and_the_resource_until_one_is_allowed() {
    let mut objects = vec![unattended_cache(), request(403), request(403)];
    assert_eq!(
        explained(&objects, process("")),
        "operator op lacks the right to update caches/status in the group example.com (refused 2 times)\n\
         it is forbidden\n\
         it is running (a process, no restarts)"
    );
    objects.push(request(200));
    assert!(!explained(&objects, process("")).contains("lacks the right"));
}

#[test]
fn of_the_refusals_before_the_test_only_those_of_a_watch_count() {
    let refused_earlier = |verb: &str| {
        let operator = OperatorRecord {
            earlier_refusals: vec![request(403).with(&["verb"], verb)],
            ..process("")
        };
        explained(&[cache_written_by("op")], operator)
    };
    assert!(refused_earlier("watch").starts_with("operator op lacks the right to watch"));
    assert!(refused_earlier("update").starts_with("note: "));
}

#[test]
fn a_refusal_is_found_in_the_log_unless_it_is_another_test_s() {
    let refused_in = |namespace: &str| {
        let line = format!(
            r#"{{"level":"error","error":"User \"op\" cannot create resource \"services\" in API group \"\" in the namespace \"{namespace}\""}}"#
        );
        explained(
            &[cache_written_by("op")],
            in_cluster(&[healthy_pod()], &line),
        )
    };
    assert!(refused_in("test").starts_with("operator op lacks the right to create services\n"));
    assert_eq!(
        refused_in("other"),
        "note: operator op is running (Pod op-1, 1 restart), and logged no error about this test's objects"
    );
}

#[test]
fn an_operator_that_is_scaled_to_zero() {
    let owners = value!([{"kind": "Deployment", "name": "op"}]);
    let set = value!({"metadata": {"ownerReferences": owners}, "spec": {"replicas": 0}});
    let mut operator = in_cluster(&[], "");
    operator.pods.as_mut().unwrap().replica_sets = vec![set];
    assert_eq!(
        explained(&[unattended_cache()], operator),
        "operator op is down: its Deployment op is scaled to 0\nno Pod in ops has the labels app=op"
    );
}

#[test]
fn an_operator_in_a_crash_loop_with_its_last_words() {
    let operator = in_cluster(&[crash_looping("op-1")], "unknown flag: --fast");
    assert_eq!(
        explained(&[unattended_cache()], operator),
        "operator op is down: its Pod op-1 is in a crash loop (CrashLoopBackOff): container app exits with code 2\n\
         | unknown flag: --fast\n\
         Pod op-1, 3 restarts"
    );
}

#[test]
fn an_operator_that_watches_another_namespace() {
    let log = r#"INFO Reconciling {"name": "pi", "namespace": "other"}"#;
    assert_eq!(
        explained(&[unattended_cache()], in_cluster(&[healthy_pod()], log)),
        "operator op has not written to Cache pi or named it in its log, so it may not watch the namespace test\n\
         it runs with --namespaces=other\n\
         it is running (Pod op-1, 1 restart)"
    );
}

#[test]
fn errors_about_the_test_are_counted_and_folded_and_the_others_left_out() {
    let error = |second: u8, namespace: &str| {
        format!(
            "00:0{second}\tERROR\ta.go:1\tReconciler error\t{{\"name\": \"pi\", \"namespace\": \"{namespace}\", \"error\": \"no disk in {namespace}\"}}\n\
             main.reconcile\n\t/src/a.go:1\nmain.main\n\t/src/a.go:9\n"
        )
    };
    let log = error(1, "other") + &error(2, "test") + &error(3, "test");
    assert_eq!(
        explained(&[cache_written_by("op")], process(&log)),
        "operator op logged an error about this test: Reconciler error: no disk in test\n\
         it is running (a process, no restarts)\n\
         +1.0s ×2 | Reconciler error: no disk in test\n      |   (2 stack frames)"
    );
}

#[test]
fn conflicts_are_shown_but_are_no_cause() {
    let log = "ERROR test/pi: the object has been modified";
    let causes = explained(&[cache_written_by("op")], process(log));
    assert!(
        causes.starts_with("note: ") && causes.ends_with(log),
        "{causes}"
    );
}

#[test]
fn a_stopped_operator_explains_a_wait_and_nothing_else() {
    let mut operator = process("");
    operator.states.push(OperatorChange {
        at: Moment::default(),
        state: OperatorState::Stopped,
        detail: String::new(),
    });
    assert_eq!(
        explained(&[unattended_cache()], operator.clone()),
        "operator op was stopped at +0.0s, and has not been started again"
    );
    let not_waiting = Case {
        was_waiting: false,
        operators: vec![operator],
        ..Case::of(&[unattended_cache()])
    };
    assert!(
        not_waiting
            .causes()
            .starts_with("note: operator op was stopped")
    );
}
