//! The time-aware checks, against a real API server.

use serde_json::{Value, json};

use crate::support::{Namespace, Scratch, in_repository, map, plane, unique};

const BLINK: &str = "{script: {content: 'kubectl create configmap blink -n $NAMESPACE && kubectl delete configmap blink -n $NAMESPACE --wait=false'}}";

fn set(name: &str, states: &str) -> String {
    states
        .split(' ')
        .map(|state| {
            format!(
                "- apply: {{resource: {}}}\n",
                map(name, &format!("state: {state}"))
            )
        })
        .collect()
}

fn transition(fields: &str) -> String {
    format!(
        "- transition: {{resource: {}, state: (data.state), timeout: 10m, {fields}}}\n",
        map("a", "")
    )
}

const DELETE: &str = "- delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}\n";

#[test]
fn a_transition_looks_back_and_goes_on_from_the_last_one() {
    let scratch = Scratch::new();
    let first = set("a", "A B C") + &transition("through: [A, B], exactly: true, never: [C]");
    scratch
        .test(
            "right",
            first + &set("a", "A") + DELETE + &transition("through: [B, C, A]"),
        )
        .run("right")
        .passes();
    scratch.test(
        "wrong/again",
        set("a", "A") + &transition("through: [A]") + DELETE + &transition("through: [A]"),
    );
    scratch.test(
        "wrong/anew",
        set("a", "A B") + DELETE + &set("a", "C") + &transition("through: [A, B], exactly: true"),
    );
    scratch.test(
        "wrong/never",
        set("a", "A B C") + &transition("through: [A, C], never: [B]"),
    );
    let outcome = scratch
        .run("wrong --parallel 3")
        .fails()
        .says("0 passed, 3 failed")
        .says("was deleted without reaching A");
    outcome
        .says("went to C, where exactly A was due")
        .says("went through B, which it never should");
}

#[test]
fn what_the_last_line_of_the_last_script_did_breaks_an_invariant() {
    let scratch = Scratch::new();
    let never = format!(
        "invariants: [{{never: {{resource: {}}}}}]",
        map("blink", "")
    );
    scratch.spec(
        "wrong",
        format!("{{timeouts: {{exec: 1m}}, steps: [{{{never}, try: [{BLINK}]}}]}}"),
    );
    scratch
        .run("wrong")
        .fails()
        .says("ConfigMap blink matched")
        .says("was created");
    let idle = "try: [{sleep: {duration: 1ms}}]";
    scratch.spec(
        "right/step",
        format!("{{timeouts: {{exec: 1m}}, steps: [{{try: [{BLINK}]}}, {{{never}, {idle}}}, {{try: [{BLINK}]}}]}}"),
    );
    scratch.spec(
        "right/test",
        format!("{{timeouts: {{exec: 1m}}, {never}, steps: [{{{idle}, finally: [{BLINK}]}}, {{{idle}}}]}}"),
    );
    scratch.run("right --parallel 2").passes();
}

#[test]
fn a_broken_invariant_stops_the_script_and_says_who_wrote() {
    let scratch = Scratch::new();
    scratch.spec(
        "a",
        format!(
            "
        timeouts: {{exec: 10m}}
        steps:
        - try: [{{apply: {{resource: {0}}}}}]
        - invariants: [{{always: {{resource: {0}}}}}]
          try:
          - script:
              content: |
                sleep 600 & echo $! > child
                kubectl patch configmap a -n $NAMESPACE -p '{{\"data\": {{\"state\": \"down\"}}}}'
                wait
          catch: [{{script: {{content: 'echo caught >> $LOG'}}}}]
        ",
            map("a", "state: up")
        ),
    );
    scratch
        .run("")
        .fails()
        .says("was changed by kubectl-patch")
        .says(r#"expected "up", found "down""#)
        .says("interrupted `script");
    assert!(
        scratch.logged() == "caught" && !crate::support::is_running(&scratch.await_line("a/child"))
    );
}

#[test]
fn never_and_always_hold_for_a_time_or_until_something_else() {
    let scratch = Scratch::new();
    let up = map("a", "state: up");
    let other = map("b", "");
    let later = |command: &str| {
        format!(
            "- script: {{content: '(sleep 0.5; kubectl -n $NAMESPACE {command}) >/dev/null 2>&1 &'}}\n"
        )
    };
    let start = set("a", "up");
    scratch.test(
        "right/for",
        format!("{start}- always: {{for: 100ms, resource: {up}}}\n- never: {{for: 100ms, resource: {other}}}"),
    );
    scratch.test(
        "right/until",
        format!(
            "{start}{}- always: {{timeout: 2m, until: {other}, resource: {up}}}",
            later("create configmap b")
        ),
    );
    scratch.run("right --parallel 2").passes();
    scratch.test(
        "wrong/late",
        format!(
            "{}- never: {{for: 10m, resource: {other}}}",
            later("create configmap b")
        ),
    );
    scratch.test(
        "wrong/unmet",
        format!("{start}- always: {{timeout: 200ms, until: {other}, resource: {up}}}"),
    );
    scratch.test(
        "wrong/typo",
        "- never: {for: 10ms, resource: {apiVersion: v1, kind: Pods}}",
    );
    scratch.test("wrong/error", format!("{start}- never: {{for: 10m, resource: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, (length(none)): 1}}}}"));
    let outcome = scratch
        .run("wrong --parallel 4")
        .fails()
        .says("0 passed, 4 failed")
        .says("ConfigMap b matched");
    outcome
        .says("matched `until` within 200ms")
        .says("did you mean `Pod`?")
        .says("cannot evaluate");
}

#[test]
fn a_kind_that_is_installed_during_the_test_is_seen_from_its_first_object() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let group = unique("new") + ".example.com";
    let api = &plane().api;
    let things = format!("/apis/{group}/v1/namespaces/{}/things", namespace.name);
    let wait = "{script: {timeout: 3m, content: 'echo > waiting; until [ -e ../done ]; do sleep 0.05; done'}}";
    for name in ["blink", "other"] {
        let tree = format!("{{apiVersion: {group}/v1, kind: Thing, metadata: {{name: {name}}}}}");
        scratch.spec(
            name,
            format!(
                "{{invariants: [{{never: {{resource: {tree}}}}}], steps: [{{try: [{wait}]}}]}}"
            ),
        );
    }
    let running = scratch
        .kerf(["test", "--parallel", "2", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    ["blink/waiting", "other/waiting"]
        .iter()
        .for_each(|file| drop(scratch.await_line(file)));
    let definition = api.define(&group, "Thing");
    api.create(&things, &json!({"apiVersion": format!("{group}/v1"), "kind": "Thing", "metadata": {"name": "blink"}}));
    api.delete(&format!("{things}/blink"));
    scratch.file("done", "");
    running
        .wait()
        .fails()
        .says("Thing blink matched")
        .says("PASS  other");
    api.delete(&definition);
}

#[test]
fn a_sequence_needs_its_order_across_kinds_and_its_delays() {
    let scratch = Scratch::new();
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: s}}";
    let config = map("a", "");
    let writes = format!(
        "- apply: {{resource: {account}}}\n- sleep: {{duration: 1s}}\n{}{DELETE}",
        set("a", "A")
    );
    let sequence = |timeout, events: String| {
        format!("{writes}- sequence: {{timeout: {timeout}, events: [{events}]}}")
    };
    scratch.test(
        "right",
        sequence("2m", format!("{{appears: {account}}}, {{appears: {config}, within: 3m}}, {{disappears: {config}}}")),
    );
    scratch.test(
        "order",
        sequence(
            "100ms",
            format!("{{disappears: {config}}}, {{appears: {account}}}"),
        ),
    );
    scratch.test(
        "slow",
        sequence(
            "100ms",
            format!("{{appears: {account}}}, {{appears: {config}, within: 1ms}}"),
        ),
    );
    let outcome = scratch
        .run("--parallel 3")
        .fails()
        .says("PASS  right")
        .says("1 passed, 2 failed");
    outcome
        .says("appeared, but not after the event before")
        .says("but not within 1ms")
        .matches("event 2: ConfigMap a appeared, .* after event 1");
}

/// It has a control plane to itself, since any other test's cluster-scoped objects would be
/// leftovers.
#[test]
fn leftovers_finds_what_the_test_did_not_make_itself_whatever_its_kind() {
    let scratch = Scratch::new();
    let own = crate::support::Plane::start().unwrap();
    let made = "- apply: {resource: {apiVersion: v1, kind: Service, metadata: {name: own}, spec: {selector: {a: b}, ports: [{port: 80}]}}}\n";
    let stray = "- script: {content: 'kubectl create clusterrole stray --verb get --resource pods && kubectl -n $NAMESPACE create secret generic stray'}\n";
    let allow = "allow: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}]";
    let remove = "- script: {content: '(sleep 0.3; kubectl -n $NAMESPACE delete secret stray) >/dev/null 2>&1 &'}\n";
    scratch.test("a", format!("{made}{stray}{remove}- leftovers: {{timeout: 2m, {allow}}}\n- script: {{content: kubectl delete clusterrole stray}}"));
    scratch.test("b", format!("{made}{stray}- leftovers: {{timeout: 100ms}}"));
    let outcome = scratch
        .kerf(["test", "--fast-namespace-deletion"])
        .with_kubeconfig(&own.kubeconfig)
        .run()
        .fails()
        .says("PASS  a");
    outcome
        .says("2 objects are left over")
        .says("ClusterRole stray (rbac.authorization.k8s.io/v1), made by kubectl-create")
        .says("Secret stray");
}

#[test]
fn a_thousand_objects_that_each_exist_for_one_write_are_all_seen() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let events = (0..1_000)
        .map(|number| format!("{{appears: {}}}", map(&format!("n{number}"), "")))
        .collect::<Vec<_>>()
        .join(", ");
    let wait =
        "- script: {timeout: 3m, content: 'echo > waiting; until [ -e done ]; do sleep 0.1; done'}";
    scratch.test(
        "a",
        format!("{wait}\n- sequence: {{timeout: 1m, events: [{events}]}}"),
    );
    let running = scratch
        .kerf(["test", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    scratch.await_line("a/waiting");
    for number in 0..1_000 {
        plane().api.create(
            &namespace.path("configmaps"),
            &json!({"metadata": {"name": format!("n{number}")}}),
        );
        plane()
            .api
            .delete(&namespace.path(&format!("configmaps/n{number}")));
    }
    scratch.file("a/done", "");
    running.wait().passes();
}

/// Writes each version of a recording's application or cluster, under another API group.
fn play(recording: &str, group: &str, namespace: &Namespace) {
    let text = std::fs::read_to_string(in_repository(&format!(
        "suites/spark/apache/recordings/apache-{recording}.jsonl"
    )))
    .unwrap();
    let objects = text
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["object"].take());
    let mut version = Value::Null;
    for object in objects.filter(|object| object["kind"].as_str().unwrap().starts_with("Spark")) {
        let collection = format!(
            "/apis/{group}/v1/namespaces/{}/{}s",
            namespace.name,
            object["kind"].as_str().unwrap().to_lowercase()
        );
        let metadata = json!({"name": "it", "resourceVersion": version});
        let object = json!({"apiVersion": format!("{group}/v1"), "kind": object["kind"], "metadata": metadata, "status": object["status"]});
        let stored = if version.is_null() {
            plane().api.create(&collection, &object)
        } else {
            plane().api.replace(&format!("{collection}/it"), &object)
        };
        version = stored["metadata"]["resourceVersion"].clone();
    }
}

#[test]
fn each_recording_of_apaches_operator_gives_its_states_and_no_others() {
    let scratch = Scratch::new();
    let group = unique("spark") + ".example.com";
    let definitions =
        ["SparkApplication", "SparkCluster"].map(|kind| plane().api.define(&group, kind));
    // Other tests install the real group, so these are the built-in lifecycles as a user's own.
    for name in ["application", "cluster"] {
        let text = std::fs::read_to_string(in_repository(&format!(
            "assertions/lifecycles/apache-spark-{name}.yaml"
        )))
        .unwrap();
        scratch.bytes(
            format!("lifecycles/{name}.yaml"),
            text.replace("spark.apache.org", &group),
        );
    }
    scratch.configuration("lifecycles: [lifecycles/*.yaml]");
    let running = "Submitted, DriverRequested, DriverStarted, DriverReady, RunningHealthy";
    let restarts = "SchedulingFailure, ScheduledToRestart, ".repeat(5);
    for (recording, states, reason) in [
        (
            "succeeds",
            format!("{running}, Succeeded, ResourceReleased"),
            "",
        ),
        (
            "driver-fails",
            format!("{running}, Failed, ResourceReleased"),
            "Failed +Driver has one or more failed",
        ),
        (
            "image-missing",
            "Submitted, DriverRequested, DriverStartTimedOut, ResourceReleased".into(),
            "DriverStartTimedOut +\\w",
        ),
        (
            "account-missing",
            "Submitted, SchedulingFailure, ResourceReleased".into(),
            "serviceaccount .* not found",
        ),
        (
            "restarting",
            format!("Submitted, {restarts}SchedulingFailure, ResourceReleased"),
            "ScheduledToRestart",
        ),
        ("cluster-healthy", "Submitted, RunningHealthy".into(), ""),
    ] {
        let namespace = plane().api.namespace();
        let kind = if recording == "cluster-healthy" {
            "SparkCluster"
        } else {
            "SparkApplication"
        };
        let wait =
            "- script: {content: 'echo > waiting; until [ -e ../played ]; do sleep 0.02; done'}";
        let check = |fields: &str| {
            format!(
                "{wait}\n- transition: {{timeout: 10m, resource: {{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: it}}}}, {fields}}}"
            )
        };
        scratch.test(
            &format!("{recording}/exact"),
            check(&format!("through: [{states}], exactly: true")),
        );
        scratch.test(
            &format!("{recording}/hopeful"),
            check(if reason.is_empty() {
                "through: [Submitted]"
            } else {
                "through: [Submitted, Succeeded]"
            }),
        );
        let running = scratch
            .kerf([
                "test",
                recording,
                "--parallel",
                "2",
                "--namespace",
                &namespace.name,
            ])
            .on_cluster()
            .spawn();
        ["exact", "hopeful"]
            .iter()
            .for_each(|test| drop(scratch.await_line(&format!("{recording}/{test}/waiting"))));
        play(recording, &group, &namespace);
        scratch.file(format!("{recording}/played"), "");
        let outcome = running
            .wait()
            .says(&format!("PASS  {recording}/exact"))
            .exits(i32::from(!reason.is_empty()))
            .matches(reason);
        assert!(
            reason.is_empty()
                || outcome
                    .says("ended without reaching Succeeded")
                    .says("were not waited for")
                    .stdout
                    .lines()
                    .count()
                    < 45
        );
    }
    definitions
        .iter()
        .for_each(|definition| plane().api.delete(definition));
}
