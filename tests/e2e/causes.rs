//! Each likely cause, from a real cluster that is broken in that way, by a test with no `catch`.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, map, plane, unique, until};

/// Checks that the first 25 lines of the failure have each of these patterns.
#[track_caller]
pub fn explains(outcome: Outcome, patterns: &[&str]) {
    let outcome = outcome.fails();
    let lines: Vec<&str> = outcome
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("FAIL"))
        .take(25)
        .collect();
    for pattern in patterns {
        assert!(
            regex::Regex::new(pattern)
                .unwrap()
                .is_match(&lines.join("\n")),
            "no {pattern:?} in the first 25 lines of:\n{}",
            outcome.output()
        );
    }
}

/// A Deployment that never gets a Pod. The test waits for the refusal, so that it need not wait for
/// a timeout.
fn refused(pod_fields: &str) -> String {
    format!("
- apply:
    resource:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {{name: web}}
      spec:
        selector: {{matchLabels: {{app: web}}}}
        template: {{metadata: {{labels: {{app: web}}}}, spec: {{{pod_fields}containers: [{{name: c, image: i}}]}}}}
- assert: {{timeout: 2m, resource: {{apiVersion: apps/v1, kind: ReplicaSet, status: {{+.conditions: [{{type: ReplicaFailure}}]}}}}}}
- assert: {{timeout: 1ms, resource: {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, status: {{readyReplicas: 1}}}}}}")
}

#[test]
fn a_pod_that_cannot_be_created() {
    let outcome = Scratch::new()
        .test("a", refused("serviceAccountName: absent, "))
        .run("");
    explains(
        outcome,
        &[
            "likely cause: ReplicaSet web.*FailedCreate",
            "serviceaccount \"absent\" not found",
        ],
    );
}

#[test]
fn a_quota() {
    let quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}";
    let first = format!(
        "- script: {{content: 'true'}}\n- apply: {{resource: {quota}, spec: {{hard: {{pods: '0'}}}}}}}}\n- assert: {{timeout: 2m, resource: {quota}, status: {{used: {{}}}}}}}}"
    );
    explains(
        Scratch::new().test("a", first + &refused("")).run(""),
        &["likely cause: .*quota is exceeded", "exceeded quota: none"],
    );
}

/// Gives its URL and its certificate.
fn denying_webhook() -> (String, String) {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(pair.signing_key.serialize_der().into());
    #[expect(
        deprecated,
        reason = "ring is the one provider that kerf is built with"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = Arc::new(
        rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![pair.cert.der().clone()], key)
            .unwrap(),
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = BufReader::new(rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                socket,
            ));
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let Some(length) = head.iter().find_map(|line| {
                line.to_lowercase()
                    .strip_prefix("content-length: ")?
                    .parse()
                    .ok()
            }) else {
                continue;
            };
            let review: Value = serde_json::from_reader(stream.by_ref().take(length)).unwrap();
            let response = json!({"uid": review["request"]["uid"], "allowed": false, "status": {"message": "images must be signed"}});
            let body =
                json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}).to_string();
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    (
        url,
        base64::engine::general_purpose::STANDARD.encode(pair.cert.pem()),
    )
}

#[test]
fn a_webhook_that_refuses() {
    const HOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    let api = &plane().api;
    let namespace = plane().api.namespace();
    let (url, certificate) = denying_webhook();
    api.create(HOOKS, &json!({"metadata": {"name": namespace.name}, "webhooks": [{
        "name": "signed.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "timeoutSeconds": 30,
        "clientConfig": {"url": url, "caBundle": certificate},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
    }]}));
    let pod =
        json!({"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
    until("the webhook is in force", || {
        api.request("POST", &namespace.path("pods?dryRun=All"), Some(&pod))
            .1
            .to_string()
            .contains("signed")
    });
    let outcome = Scratch::new()
        .test("a", refused(""))
        .run(&format!("--namespace {}", namespace.name));
    api.delete(&format!("{HOOKS}/{}", namespace.name));
    explains(
        outcome,
        &["likely cause: .*webhook refuses", "images must be signed"],
    );
}

#[test]
fn a_lifecycles_reason_with_its_stack_frames_folded() {
    let scratch = Scratch::new();
    let group = unique("runs") + ".example.com";
    let definition = plane().api.define(&group, "Run");
    let spec = format!(
        "{{group: {group}, kind: Run, state: (status.phase), reason: (status.why), states: [Done, Broken], failures: [Broken]}}"
    );
    scratch
        .file(
            "run.yaml",
            format!("{{apiVersion: kerf/v1alpha1, kind: Lifecycle, spec: {spec}}}"),
        )
        .configuration("lifecycles: [run.yaml]");
    let why = format!(
        "java.io.IOException: disk full{}",
        r"\n\tat org.example.Job.run(Job.java:1)".repeat(80)
    );
    let run = format!("{{apiVersion: {group}/v1, kind: Run, metadata: {{name: r}}, status: ");
    scratch.test("a", format!("- apply: {{resource: {run}{{phase: Broken, why: \"{why}\"}}}}}}\n- assert: {{timeout: 1ms, resource: {run}{{phase: Done}}}}}}"));
    explains(
        scratch.run(""),
        &["likely cause: Run r", "disk full", "80 stack frames"],
    );
    plane().api.delete(&definition);
}

#[test]
fn a_finalizer_that_blocks_deletion() {
    let scratch = Scratch::new();
    scratch.spec(
        "a",
        r#"
        timeouts: {exec: 1m}
        steps:
        - try:
          - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}}
          - script: {content: kubectl delete configmap held -n $NAMESPACE --wait=false}
          - error: {timeout: 1ms, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held}}}
          finally:
          - script: {content: "kubectl patch configmap held -n $NAMESPACE -p '{\"metadata\": {\"finalizers\": null}}'"}
        "#,
    );
    explains(
        scratch.run(""),
        &[
            "likely cause: ConfigMap held.*finalizer",
            "example.com/hold",
        ],
    );
}

#[test]
fn a_timeout_shows_the_nearest_candidate_a_lapse_similar_labels_and_its_setting() {
    let labelled = |name, label, data| {
        format!(
            "resource: {{apiVersion: v1, kind: ConfigMap, metadata: {{{name}labels: {{app: {label}}}}}, data: {{{data}}}}}"
        )
    };
    let make = format!(
        "- apply: {{{}}}\n- apply: {{{}}}\n",
        labelled("name: far, ", "web", "a: z, b: z"),
        labelled("name: near, ", "web", "a: x, b: z")
    );
    let check = |tree: String| {
        Scratch::new()
            .test("a", format!("{make}{tree}"))
            .run("--assert-timeout 100ms")
    };
    let nearest = r#"ConfigMap near, the nearest of 2, does not match after 100ms: data.b: expected "x", found "z"\n"#;
    explains(
        check(format!(
            "- assert: {{{}}}",
            labelled("", "web", "a: x, b: x")
        )),
        &[nearest, "comes from --assert-timeout"],
    );
    explains(
        check(format!("- assert: {{{}}}", labelled("", "wbe", ""))),
        &[
            "no object has these labels, but these have similar ones",
            "ConfigMap far: app=web",
        ],
    );
    let lapse = format!(
        "- patch: {{resource: {}}}\n- assert: {{resource: {}}}",
        map("near", "a: later"),
        map("near", "a: x")
    );
    explains(
        check(lapse),
        &[r"ConfigMap near matched at \+[\d.]+s.* and stopped matching at \+[\d.]+s"],
    );
}

/// Waits until the Pod shows its trouble, and then asserts that it is ready.
fn troubled(container: &str, trouble: &str) -> Outcome {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}";
    Scratch::new().test("a", format!("
        - apply: {{resource: {pod}, spec: {{terminationGracePeriodSeconds: 0, containers: [{{name: c, {container}}}]}}}}}}
        - assert: {{timeout: 2m, resource: {pod}, \"(contains(to_string(status), '{trouble}'))\": true}}}}
        - assert: {{timeout: 1ms, resource: {pod}, status: {{phase: Succeeded}}}}}}
        ")).run("")
}

#[test]
#[ignore = "needs nodes"]
fn kind_an_image_that_cannot_be_pulled() {
    explains(
        troubled("image: 'localhost:1/absent:1'", "ImagePull"),
        &["likely cause: Pod p cannot pull the image localhost:1/absent:1"],
    );
}

#[test]
#[ignore = "needs nodes"]
fn kind_a_crash_loop_with_its_last_log_lines() {
    let outcome = troubled(
        "image: 'busybox:1.36', command: [sh, -c, 'echo no database; exit 7']",
        "CrashLoopBackOff",
    );
    explains(
        outcome,
        &[
            "likely cause: Pod p is in a crash loop.*code 7",
            r"\| no database",
        ],
    );
}

#[test]
#[ignore = "needs nodes"]
fn kind_an_out_of_memory_kill() {
    let outcome = troubled(
        "image: 'busybox:1.36', command: [sh, -c, 'sleep 1; exec tail /dev/zero'], resources: {limits: {memory: 32Mi}}",
        "OOMKilled",
    );
    explains(outcome, &["likely cause: Pod p ran out of memory.*32Mi"]);
}

#[test]
#[ignore = "needs nodes"]
fn kind_a_pod_that_cannot_be_scheduled() {
    explains(
        troubled(
            "image: 'busybox:1.36', resources: {requests: {cpu: '999'}}",
            "Unschedulable",
        ),
        &["likely cause: Pod p", "Insufficient cpu"],
    );
}

#[test]
#[ignore = "needs nodes and Kueue"]
fn kind_a_workload_that_waits_for_quota() {
    let scratch = Scratch::new();
    let job = crate::support::in_repository("suites/kueue/job/job.yaml");
    scratch.spec("a", format!("
        timeouts: {{apply: 1m, assert: 2m}}
        steps:
        - use: {{template: 'kerf:kueue/full-quota.yaml'}}
        - try:
          - apply: {{file: '{}', outputs: [{{name: name, value: (metadata.name)}}]}}
          - assert: {{file: 'kerf:kueue/queued.yaml'}}
          - assert: {{timeout: 1ms, resource: {{apiVersion: batch/v1, kind: Job, metadata: {{name: ($name)}}, status: {{succeeded: 1}}}}}}
        ", job.display()));
    explains(
        scratch.run(""),
        &["likely cause: Workload .*quota", "insufficient .*quota"],
    );
}
