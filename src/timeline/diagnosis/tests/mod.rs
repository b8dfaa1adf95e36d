//! Each kind of trouble, from hand-made objects and from recordings of a real operator.

mod operators;
mod ranking;

use super::*;
use crate::clock::Moment;
use crate::event::Phase;
use crate::object::Change;
use crate::source::Diagnostic;
use crate::timeline::{Entry, StreamScope, Version};
use crate::value::{Value, value};

fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let metadata = value!({"name": name, "namespace": "test", "uid": format!("{kind}/{name}")});
    value!({"apiVersion": api_version, "kind": kind, "metadata": metadata}).merged(&rest)
}

fn owned_by(object: &Value, owner: &Value) -> Value {
    object.with(
        &["metadata", "ownerReferences"],
        value!([{"uid": owner.uid()}]),
    )
}

fn event(about: &Value, number: u32, reason: &str, message: &str) -> Value {
    let rest = value!({
        "metadata": {"resourceVersion": number.to_string()},
        "involvedObject": {"kind": about.kind(), "name": about.name(), "uid": about.uid()},
        "type": if reason.starts_with("Fail") { "Warning" } else { "Normal" }, "reason": reason, "message": message,
    });
    object("v1", "Event", &number.to_string(), rest)
}

fn pod(name: &str, status: Value) -> Value {
    let container =
        value!({"name": "app", "image": "app:1", "resources": {"limits": {"memory": "16Mi"}}});
    let statuses = value!({"containerStatuses": [status.with(&["name"], "app")]});
    object(
        "v1",
        "Pod",
        name,
        value!({"spec": {"containers": [container]}, "status": statuses}),
    )
}

fn without_image(name: &str) -> Value {
    pod(
        name,
        value!({"state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}}),
    )
}

fn scope(object: &Value) -> StreamScope {
    StreamScope {
        api_version: object.api_version().to_owned(),
        kind: object.kind().to_owned(),
        ..StreamScope::default()
    }
}

struct Case {
    versions: Vec<(Change, Value)>,
    logs: Vec<Log>,
    failure: Diagnostic,
    has_own_namespace: bool,
    was_waiting: bool,
    lacks_nodes: bool,
    operators: Vec<OperatorRecord>,
}

impl Case {
    /// The failure is about the first object.
    fn of(objects: &[Value]) -> Self {
        let versions = objects
            .iter()
            .map(|object| (Change::Modified, object.clone()))
            .collect();
        Self {
            versions,
            logs: Vec::new(),
            failure: Diagnostic::error("timed out"),
            has_own_namespace: true,
            was_waiting: true,
            lacks_nodes: false,
            operators: Vec::new(),
        }
    }

    fn recorded(name: &str) -> Self {
        let path = format!(
            "{}/suites/spark/apache/recordings/apache-{name}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        let version = |line: &str| {
            let event: Value = serde_json::from_str(line).unwrap();
            (
                if event["type"].text() == "DELETED" {
                    Change::Deleted
                } else {
                    Change::Modified
                },
                event["object"].clone(),
            )
        };
        Self {
            versions: std::fs::read_to_string(path)
                .unwrap()
                .lines()
                .map(version)
                .collect(),
            ..Self::of(&[])
        }
    }

    fn causes(self) -> String {
        let first = &self.versions[0].1;
        let subject = Subject {
            scope: scope(first),
            name: Some(first.name().to_owned()),
            blamed: true,
            ..Subject::default()
        };
        let stream = |(change, object): &(Change, Value)| {
            let version = Version {
                at: Moment::default(),
                earliest: None,
                change: *change,
                object: object.clone(),
            };
            Stream {
                scope: scope(object),
                entries: vec![Entry::Version(version)],
            }
        };
        let explanation = diagnose(&Scene {
            failure: &Failure {
                at: Moment::default(),
                phase: Phase::Try,
                step: None,
                diagnostic: self.failure,
            },
            subjects: &[subject],
            own_namespace: first.namespace().filter(|_| self.has_own_namespace),
            streams: &self.versions.iter().map(stream).collect::<Vec<_>>(),
            logs: &self.logs,
            was_waiting: self.was_waiting,
            began: Moment::default(),
            lacks_nodes: self.lacks_nodes,
            operators: &self.operators,
            lifecycles: &Lifecycles::default(),
        });
        let notes = explanation.notes.into_iter().map(|note| Cause {
            summary: format!("note: {}", note.summary),
            ..note
        });
        let lines = explanation
            .causes
            .into_iter()
            .chain(notes)
            .flat_map(|cause| [cause.summary].into_iter().chain(cause.details));
        lines.collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn replicas_with_one_complaint_are_told_of_once() {
    let set = object(
        "apps/v1",
        "ReplicaSet",
        "web",
        Value::Null.with(&["spec", "replicas"], 2_i64),
    );
    let [a, b] = ["a", "b"].map(|name| owned_by(&without_image(name), &set));
    assert_eq!(
        Case::of(&[set, a, b]).causes(),
        "Pod a (and 1 more) cannot pull the image app:1 (ErrImagePull)\nnot found"
    );
}

#[test]
fn a_crash_loop_quotes_the_log_of_the_run_that_crashed() {
    let waiting = value!({"waiting": {"reason": "CrashLoopBackOff"}});
    let crashing = pod(
        "a",
        value!({"restartCount": 2, "state": waiting, "lastState": {"terminated": {"exitCode": 3}}}),
    );
    let log = |previous, text: &str| {
        let namespace = "test".into();
        let pod = "a".into();
        let container = "app".into();
        Log {
            source: LogSource {
                cluster: String::new(),
                namespace,
                pod,
                uid: None,
                container,
                previous,
            },
            text: text.into(),
        }
    };
    let logs = vec![
        log(false, "starting"),
        log(
            true,
            "Boom: no database\n\tat a.B.c(B.java:1)\n1\n2\n3\n4\n5\n",
        ),
    ];
    assert_eq!(
        Case {
            logs,
            ..Case::of(&[crashing])
        }
        .causes(),
        "Pod a is in a crash loop (CrashLoopBackOff): container app exits with code 3\n| Boom: no database\n| …\n| 3\n| 4\n| 5"
    );
}

#[test]
fn an_out_of_memory_kill_names_the_limit() {
    let killed = pod(
        "a",
        value!({"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}),
    );
    assert_eq!(
        Case::of(&[killed]).causes(),
        "Pod a ran out of memory: container app was OOMKilled, and its limit is 16Mi"
    );
}

#[test]
fn conditions_explain_a_pod_with_no_node_and_a_workload_with_no_quota() {
    let status = |kind, reason| {
        value!({"spec": {"queueName": "q"},
                "status": {"conditions": [{"type": kind, "status": "False", "reason": reason, "message": "no cpu"}]}})
    };
    let pod = object("v1", "Pod", "a", status("PodScheduled", "Unschedulable"));
    assert_eq!(
        Case::of(&[pod]).causes(),
        "Pod a cannot be scheduled (Unschedulable)\nno cpu"
    );
    let workload = object(
        "kueue.x-k8s.io/v1beta2",
        "Workload",
        "w",
        status("QuotaReserved", "Pending"),
    );
    assert_eq!(
        Case::of(&[workload]).causes(),
        "Workload w is waiting for quota in the queue q (Pending)\nno cpu"
    );
    let own = object("example.com/v1", "Cache", "c", status("Ready", "Starved"));
    assert_eq!(
        Case::of(&[own]).causes(),
        "Cache c has the condition Ready=False (Starved)\nno cpu"
    );
}

#[test]
fn a_refused_create_counts_only_until_one_succeeds() {
    let job = object("batch/v1", "Job", "j", value!({}));
    let refused = event(&job, 1, "FailedCreate", "forbidden: exceeded quota: small");
    assert_eq!(
        Case::of(&[job.clone(), refused.clone()]).causes(),
        "Job j cannot create what it needs (FailedCreate): a quota is exceeded\nforbidden: exceeded quota: small"
    );
    assert_eq!(
        Case::of(&[job.clone(), refused, event(&job, 2, "SuccessfulCreate", "")]).causes(),
        ""
    );
}

#[test]
fn trouble_that_has_passed_is_no_cause() {
    let running = value!({"ready": true, "restartCount": 1, "state": {"running": {}}});
    let recovered = pod(
        "a",
        running.with(&["lastState", "terminated", "exitCode"], 1_i64),
    );
    assert_eq!(Case::of(&[without_image("a"), recovered]).causes(), "");
    assert_eq!(
        Case::of(&[pod("a", value!({"state": {"terminated": {"exitCode": 0}}}))]).causes(),
        ""
    );
}

#[test]
fn a_stranger_s_trouble_is_not_blamed() {
    let objects = [
        object("v1", "ConfigMap", "settings", value!({})),
        without_image("other"),
    ];
    assert!(
        Case::of(&objects)
            .causes()
            .starts_with("elsewhere in this test, Pod other cannot pull")
    );
    assert_eq!(
        Case {
            has_own_namespace: false,
            ..Case::of(&objects)
        }
        .causes(),
        ""
    );
    assert!(
        !Case::of(&[without_image("ours"), without_image("other")])
            .causes()
            .contains("more")
    );
}

#[test]
fn what_the_failure_says_is_not_said_again() {
    let failure = Diagnostic::error("Pod a failed").detail("+0.1s Pending  not found");
    assert_eq!(
        Case {
            failure,
            ..Case::of(&[without_image("a")])
        }
        .causes(),
        ""
    );
}

#[test]
fn a_namespace_that_stays_is_explained_by_the_finalizer_inside_it() {
    let ending = value!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    let namespace =
        object("v1", "Namespace", "test", ending.clone()).without(&["metadata", "namespace"]);
    let fields = value!([{"manager": "operator", "fieldsV1": {"f:metadata": {"f:finalizers": {"v:\"a.io/keep\"": {}}}}}]);
    let held = value!({"metadata": {"finalizers": ["a.io/keep"], "managedFields": fields}});
    assert_eq!(
        Case::of(&[
            namespace,
            object("v1", "ConfigMap", "c", ending.merged(&held))
        ])
        .causes(),
        "ConfigMap c is being deleted, but is held by the finalizer a.io/keep\na.io/keep was added by operator"
    );
}

#[test]
fn recordings_of_spark_s_operator_are_explained() {
    let account = Case::recorded("account-missing").causes();
    assert!(
        account.starts_with(
            "SparkApplication pi reached the failure state SchedulingFailure, and then"
        ),
        "{account}"
    );
    assert!(
        account.contains(r#"serviceaccount "absent" not found"#)
            && account.contains("stack frames)"),
        "{account}"
    );
    assert!(account.lines().count() <= 6, "{account}");
    assert!(
        Case::recorded("image-missing")
            .causes()
            .starts_with("Pod pi-0-driver cannot pull the image")
    );
    assert!(
        Case::recorded("driver-fails")
            .causes()
            .starts_with("Pod pi-0-driver failed: container")
    );
    assert_eq!(Case::recorded("succeeds").causes(), "");
    assert_eq!(Case::recorded("cluster-healthy").causes(), "");
}
