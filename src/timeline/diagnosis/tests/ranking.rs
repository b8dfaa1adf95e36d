//! Which of several troubles is told as the cause.

use super::*;

const REFUSED: &str = "services is forbidden";

fn at_revision(revision: u32, object: Value) -> Value {
    object.with(&["metadata", "resourceVersion"], revision.to_string())
}

fn failed_application(revision: u32) -> Value {
    let state = value!({"currentStateSummary": "SchedulingFailure", "message": REFUSED});
    let status = value!({"status": {"currentState": state}});
    let application = object("spark.apache.org/v1", "SparkApplication", "pi", status);
    at_revision(revision, application)
}

fn crashed_driver(revision: u32, application: &Value) -> Value {
    let driver = pod("driver", value!({"state": {"terminated": {"exitCode": 1}}}));
    at_revision(revision, owned_by(&driver, application))
}

fn pending_pod(name: &str) -> Value {
    object("v1", "Pod", name, value!({"status": {"phase": "Pending"}}))
}

fn first_line(case: Case) -> String {
    case.causes().lines().next().unwrap_or_default().to_owned()
}

#[test]
fn of_two_incidents_the_earlier_is_the_cause() {
    let application = failed_application(20);
    let crash_first = [application.clone(), crashed_driver(10, &application)];
    assert_eq!(
        first_line(Case::of(&crash_first)),
        "Pod driver failed: container app exited with code 1"
    );
    let crash_later = [application.clone(), crashed_driver(30, &application)];
    assert_eq!(
        first_line(Case::of(&crash_later)),
        "SparkApplication pi reached the failure state SchedulingFailure"
    );
}

#[test]
fn the_warning_of_a_pod_that_was_torn_down_gives_way_to_the_operator_s_reason() {
    let application = failed_application(20);
    let driver = owned_by(&pending_pod("driver"), &application);
    let warning = event(&driver, 15, "FailedMount", "configmap not found");
    let torn_down = || {
        let mut case = Case::of(&[application.clone(), driver.clone(), warning.clone()]);
        case.versions.push((Change::Deleted, driver.clone()));
        case
    };
    assert_eq!(
        torn_down().causes(),
        format!("SparkApplication pi reached the failure state SchedulingFailure\n{REFUSED}")
    );
    let already_said = Case {
        failure: Diagnostic::error("it ended").detail(REFUSED),
        ..torn_down()
    };
    assert_eq!(already_said.causes(), "");
}

#[test]
fn a_reason_that_the_failure_gave_is_repeated_rather_than_have_a_later_trouble_lead() {
    let application = failed_application(20);
    let case = Case {
        failure: Diagnostic::error("it ended").detail(REFUSED),
        ..Case::of(&[application.clone(), crashed_driver(30, &application)])
    };
    assert!(first_line(case).starts_with("SparkApplication pi"));
}

#[test]
fn the_lack_of_nodes_explains_a_wait_and_nothing_else() {
    let without_nodes = || Case {
        lacks_nodes: true,
        ..Case::of(&[pending_pod("a")])
    };
    assert_eq!(
        first_line(without_nodes()),
        "Pod a waits for a node, and this cluster has none"
    );
    let not_waiting = Case {
        was_waiting: false,
        ..without_nodes()
    };
    assert_eq!(not_waiting.causes(), "");
    assert_eq!(Case::of(&[pending_pod("a")]).causes(), "");
}

#[test]
fn a_deleted_pod_quotes_its_own_log_or_says_that_it_was_missed() {
    let failed = pod("a", value!({"state": {"terminated": {"exitCode": 1}}}));
    let with_log_of = |uid: &str| {
        let mut case = Case::of(std::slice::from_ref(&failed));
        case.versions.push((Change::Deleted, failed.clone()));
        let source = LogSource {
            cluster: String::new(),
            namespace: "test".into(),
            pod: "a".into(),
            uid: Some(uid.into()),
            container: "app".into(),
            previous: false,
        };
        let text = "no database".into();
        case.logs.push(Log { source, text });
        case.causes()
    };
    assert!(with_log_of(failed.uid()).ends_with("\n| no database"));
    assert!(with_log_of("a namesake").ends_with("deleted before its log could be read"));
}
