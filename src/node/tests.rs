//! The moves that take a Pod to each fate, played out with no cluster.

use jiff::Timestamp;
use tokio::time::Instant;

use super::moves::{Goal, Move, next_move};
use super::status::{HOST_IP, StatusWriter, condition};
use super::{Fate, Progress, progress};
use crate::object::SIMULATED_NODE;
use crate::spec::Becomes;
use crate::value::{Value, value};

fn pod(spec: &Value) -> Value {
    let usual = value!({
        "metadata": {"name": "a", "uid": "1"},
        "spec": {
            "schedulerName": "default-scheduler",
            "restartPolicy": "Always",
            "containers": [{"name": "main", "image": "app"}],
        },
        "status": {"phase": "Pending"},
    });
    usual.merged(&value!({"spec": spec}))
}

fn fate(becomes: Becomes) -> Fate {
    Fate {
        becomes,
        exit_code: None,
    }
}

/// Makes the moves that need no waiting, and describes the Pod after each.
fn play(pod: &mut Value, goal: Goal) -> Vec<String> {
    let mut story = Vec::new();
    loop {
        let writer = StatusWriter {
            pod,
            pod_ip: HOST_IP,
            now: Timestamp::now(),
        };
        match next_move(&writer, goal) {
            Some(Move::Bind) => *pod = pod.with(&["spec", "nodeName"], SIMULATED_NODE),
            Some(Move::WriteStatus(status)) => {
                *pod = pod.with(&["status"], status);
                story.push(describe(pod));
            }
            Some(Move::Restart { .. } | Move::FinishDeletion) | None => return story,
        }
        assert!(story.len() < 20, "it never settles: {story:?}");
    }
}

/// Such as `Running: Completed running`.
fn describe(pod: &Value) -> String {
    let status = &pod["status"];
    let lists = [
        &status["initContainerStatuses"],
        &status["containerStatuses"],
    ];
    let mut text = format!("{}:", status["phase"].text());
    for container in lists.into_iter().flat_map(Value::items) {
        let (name, state) = container["state"].entries().next().unwrap();
        text = format!("{text} {}", state["reason"].as_str().unwrap_or(name));
    }
    text
}

fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"].text() == "True"
}

#[test]
fn the_restart_policy_decides_what_an_exit_leads_to() {
    for (policy, becomes, last) in [
        ("Never", Becomes::Succeeded, "Succeeded: Completed"),
        ("Never", Becomes::Failed, "Failed: Error"),
        ("Never", Becomes::OomKilled, "Failed: OOMKilled"),
        ("Never", Becomes::CrashLoopBackOff, "Failed: Error"),
        ("OnFailure", Becomes::Succeeded, "Succeeded: Completed"),
        ("OnFailure", Becomes::Failed, "Running: CrashLoopBackOff"),
        ("Always", Becomes::Succeeded, "Running: CrashLoopBackOff"),
        ("Always", Becomes::OomKilled, "Running: CrashLoopBackOff"),
        ("Always", Becomes::Evicted, "Failed: Error"),
        (
            "Always",
            Becomes::ImagePullBackOff,
            "Pending: ImagePullBackOff",
        ),
    ] {
        let mut pod = pod(&value!({"restartPolicy": policy}));
        let story = play(&mut pod, Goal::Now(fate(becomes)));
        assert_eq!(story.last().unwrap(), last, "{policy} {becomes}");
        assert_eq!(progress(&pod, fate(becomes)), Progress::Settled);
    }
}

#[test]
fn init_containers_run_in_order_and_a_sidecar_stays() {
    let init =
        value!([{"name": "first"}, {"name": "side", "restartPolicy": "Always"}, {"name": "last"}]);
    let mut pod = pod(&value!({"initContainers": init}));
    let expected = [
        "Pending: PodInitializing PodInitializing PodInitializing PodInitializing",
        "Pending: running PodInitializing PodInitializing PodInitializing",
        "Pending: Completed running PodInitializing PodInitializing",
        "Pending: Completed running running PodInitializing",
        "Running: Completed running Completed running",
    ];
    assert_eq!(play(&mut pod, Goal::Now(Fate::RUNNING)), expected);
    assert!(is_ready(&pod));
}

#[test]
fn a_pod_recovers_from_every_fate_that_has_not_ended_it() {
    for becomes in [
        Becomes::NotReady,
        Becomes::CrashLoopBackOff,
        Becomes::ImagePullBackOff,
        Becomes::Unschedulable,
    ] {
        let mut pod = pod(&value!({}));
        play(&mut pod, Goal::Now(fate(becomes)));
        assert!(!is_ready(&pod), "{becomes}");
        play(&mut pod, Goal::Now(Fate::RUNNING));
        assert!(is_ready(&pod), "{becomes}");
    }
}

#[test]
fn until_its_fate_is_due_a_pod_goes_no_further_than_that_fate_allows() {
    for (becomes, last) in [
        (Becomes::Failed, Some("Running: running")),
        (Becomes::Running, Some("Pending: ContainerCreating")),
        (Becomes::Unschedulable, None),
    ] {
        let story = play(
            &mut pod(&value!({})),
            Goal::Later(fate(becomes), Instant::now()),
        );
        assert_eq!(story.last().map(String::as_str), last, "{becomes}");
    }
}

#[test]
fn a_readiness_gate_holds_back_ready_until_someone_opens_it() {
    let mut pod = pod(&value!({"readinessGates": [{"conditionType": "a.io/open"}]}));
    play(&mut pod, Goal::Now(Fate::RUNNING));
    assert_eq!(
        condition(&pod, "Ready")["reason"].text(),
        "ReadinessGatesNotReady"
    );
    let open = value!([{"type": "a.io/open", "status": "True"}]);
    let mut pod = pod.with(&["status", "conditions"], open);
    play(&mut pod, Goal::Now(Fate::RUNNING));
    assert!(is_ready(&pod));
}

#[test]
fn pods_that_are_not_the_nodes_are_left_alone() {
    for spec in [
        value!({"schedulerName": "volcano"}),
        value!({"schedulingGates": [{"name": "a.io/hold"}]}),
        value!({"nodeName": "another"}),
    ] {
        let mut pod = pod(&spec);
        let before = pod.clone();
        play(&mut pod, Goal::Now(fate(Becomes::Failed)));
        assert_eq!(pod, before);
    }
}

#[test]
fn a_fate_that_comes_too_late_is_told_apart() {
    let mut pod = pod(&value!({"restartPolicy": "Never"}));
    play(&mut pod, Goal::Now(Fate::RUNNING));
    let is_too_late =
        |pod: &Value, becomes| matches!(progress(pod, fate(becomes)), Progress::TooLate(_));
    assert!(is_too_late(&pod, Becomes::Unschedulable));
    assert!(is_too_late(&pod, Becomes::ImagePullBackOff));
    play(&mut pod, Goal::Now(fate(Becomes::Succeeded)));
    assert!(is_too_late(&pod, Becomes::Failed));
    assert!(!is_too_late(&pod, Becomes::Succeeded));
}
