//! Checks on time whose tests act while kerf runs, or need a control plane of their own. The rest
//! are tested in `tests/cases`.

use serde_json::{Value, json};

use crate::support::{Namespace, Outcome, Plane, Scratch, in_repository, plane, unique};

#[test]
fn a_kind_that_is_installed_during_the_test_is_seen_from_its_first_object() {
    let api = &plane().api;
    let namespace = api.namespace();
    let group = unique("new") + ".example.com";
    let scratch = Scratch::with_files("kind-installed-during-the-test");
    scratch.fill("__GROUP__", &group);
    let running = scratch
        .kerf(["test", "--parallel", "2", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    scratch.await_line("blink/waiting");
    scratch.await_line("other/waiting");

    let definition = api.define(&group, "Thing");
    let things = format!("/apis/{group}/v1/namespaces/{}/things", namespace.name);
    let thing = json!({
        "apiVersion": format!("{group}/v1"),
        "kind": "Thing",
        "metadata": {"name": "blink"},
    });
    api.create(&things, &thing);
    api.delete(&format!("{things}/blink"));
    scratch.file("done", "");

    running
        .wait()
        .fails()
        .says("Thing blink matched")
        .says("PASS  other");
    api.delete(&definition);
}

/// It has a control plane to itself, since any other test's cluster-scoped objects would be
/// leftovers.
#[test]
fn leftovers_finds_what_the_test_did_not_make_itself_whatever_its_kind() {
    let own = Plane::start().unwrap();
    Scratch::with_files("leftovers")
        .kerf(["test", "--fast-namespace-deletion"])
        .with_kubeconfig(&own.kubeconfig)
        .run()
        .fails()
        .says("PASS  allowed")
        .says("2 objects are left over")
        .says("ClusterRole stray (rbac.authorization.k8s.io/v1), made by kubectl-create")
        .says("Secret stray");
}

#[test]
fn a_thousand_objects_that_each_exist_for_one_write_are_all_seen() {
    let api = &plane().api;
    let namespace = api.namespace();
    let config_map = |number| {
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": format!("n{number}")},
        })
    };
    let events: Value = (0..1_000)
        .map(|number| json!({"appears": config_map(number)}))
        .collect();
    let scratch = Scratch::with_files("thousand-objects");
    scratch.fill("__EVENTS__", &events.to_string());
    let running = scratch
        .kerf(["test", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    scratch.await_line("waiting");

    for number in 0..1_000 {
        api.create(&namespace.path("configmaps"), &config_map(number));
        api.delete(&namespace.path(&format!("configmaps/n{number}")));
    }
    scratch.file("done", "");
    running.wait().passes();
}

/// One of the recordings of Apache's Spark operator, and the states that its object goes through.
struct Recording<'a> {
    name: &'a str,
    kind: &'a str,
    states: &'a str,
}

impl Recording<'_> {
    /// Plays it to two tests. `exact` expects just its states, and must pass. `hopeful` expects
    /// the states in `hoped`.
    fn judge(&self, hoped: &str) -> Outcome {
        let api = &plane().api;
        let namespace = api.namespace();
        // Other tests install the real group, so the built-in lifecycle is given as a user's own.
        let group = unique("spark") + ".example.com";
        let definition = api.define(&group, self.kind);
        let noun = self.kind.trim_start_matches("Spark").to_lowercase();
        let built_in = in_repository(&format!("assertions/lifecycles/apache-spark-{noun}.yaml"));
        let scratch = Scratch::with_files("apache-recording");
        scratch
            .bytes("lifecycle.yaml", std::fs::read(built_in).unwrap())
            .fill("spark.apache.org", &group)
            .fill("__GROUP__", &group)
            .fill("__KIND__", self.kind)
            .fill("__STATES__", self.states)
            .fill("__HOPED__", hoped);
        let running = scratch
            .kerf(["test", "--parallel", "2", "--namespace", &namespace.name])
            .on_cluster()
            .spawn();
        scratch.await_line("exact/waiting");
        scratch.await_line("hopeful/waiting");
        self.play(&group, &namespace);
        scratch.file("played", "");
        let outcome = running.wait();
        api.delete(&definition);
        outcome.says("PASS  exact")
    }

    /// Writes each version of the recorded object, under another API group.
    fn play(&self, group: &str, namespace: &Namespace) {
        let api = &plane().api;
        let path = format!("suites/spark/apache/recordings/apache-{}.jsonl", self.name);
        let plural = self.kind.to_lowercase() + "s";
        let collection = format!("/apis/{group}/v1/namespaces/{}/{plural}", namespace.name);
        let mut version = None;
        for line in std::fs::read_to_string(in_repository(&path))
            .unwrap()
            .lines()
        {
            let change: Value = serde_json::from_str(line).unwrap();
            if change["object"]["kind"] != self.kind {
                continue;
            }
            let object = json!({
                "apiVersion": format!("{group}/v1"),
                "kind": self.kind,
                "metadata": {"name": "it", "resourceVersion": version},
                "status": change["object"]["status"],
            });
            let stored = match version {
                None => api.create(&collection, &object),
                Some(_) => api.replace(&format!("{collection}/it"), &object),
            };
            version = Some(stored["metadata"]["resourceVersion"].clone());
        }
    }
}

const TO_RUNNING: &str = "Submitted, DriverRequested, DriverStarted, DriverReady, RunningHealthy";

/// A test that hopes for `Succeeded` must fail at once, in a screenful, with the operator's reason.
#[track_caller]
fn assert_application_fails(name: &str, states: &str, reason: &str) {
    let recording = Recording {
        name,
        kind: "SparkApplication",
        states,
    };
    let outcome = recording
        .judge("Submitted, Succeeded")
        .fails()
        .matches(reason)
        .says("ended without reaching Succeeded")
        .says("were not waited for");
    assert!(outcome.stdout.lines().count() < 45, "{}", outcome.stdout);
}

#[test]
fn apaches_application_that_succeeds() {
    let states = &format!("{TO_RUNNING}, Succeeded, ResourceReleased");
    let recording = Recording {
        name: "succeeds",
        kind: "SparkApplication",
        states,
    };
    recording.judge("Submitted").passes();
}

#[test]
fn apaches_cluster_that_is_healthy() {
    let states = "Submitted, RunningHealthy";
    let recording = Recording {
        name: "cluster-healthy",
        kind: "SparkCluster",
        states,
    };
    recording.judge("Submitted").passes();
}

#[test]
fn apaches_application_whose_driver_fails() {
    let states = format!("{TO_RUNNING}, Failed, ResourceReleased");
    assert_application_fails(
        "driver-fails",
        &states,
        "Failed +Driver has one or more failed",
    );
}

#[test]
fn apaches_application_with_no_image() {
    let states = "Submitted, DriverRequested, DriverStartTimedOut, ResourceReleased";
    assert_application_fails("image-missing", states, r"DriverStartTimedOut +\w");
}

#[test]
fn apaches_application_with_no_account() {
    let states = "Submitted, SchedulingFailure, ResourceReleased";
    assert_application_fails("account-missing", states, "serviceaccount .* not found");
}

#[test]
fn apaches_application_that_restarts() {
    let restarts = "SchedulingFailure, ScheduledToRestart, ".repeat(5);
    let states = format!("Submitted, {restarts}SchedulingFailure, ResourceReleased");
    assert_application_fails("restarting", &states, "ScheduledToRestart");
}
