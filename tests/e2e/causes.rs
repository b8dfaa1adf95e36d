//! The likely causes that need a webhook or real nodes. The others are under `tests/cases`.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Arc;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, in_repository, plane, until};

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
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            deny(BufReader::new(rustls::StreamOwned::new(connection, socket)));
        }
    });
    let certificate = base64::engine::general_purpose::STANDARD.encode(pair.cert.pem());
    (url, certificate)
}

/// Answers one admission review.
fn deny(mut stream: BufReader<impl Read + Write>) {
    let mut length = None;
    let lines = stream.by_ref().lines().map_while(Result::ok);
    for header in lines.take_while(|line| !line.is_empty()) {
        if let Some(number) = header.to_lowercase().strip_prefix("content-length: ") {
            length = number.parse().ok();
        }
    }
    let Some(length) = length else { return };
    let review: Value = serde_json::from_reader(stream.by_ref().take(length)).unwrap();
    let answer = json!({
        "apiVersion": review["apiVersion"],
        "kind": review["kind"],
        "response": {
            "uid": review["request"]["uid"],
            "allowed": false,
            "status": {"message": "images must be signed"},
        },
    });
    let body = answer.to_string();
    let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close";
    let length = body.len();
    write!(
        stream.get_mut(),
        "{head}\r\ncontent-length: {length}\r\n\r\n{body}"
    )
    .unwrap();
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
    let outcome =
        Scratch::with_files("causes/webhook").run(&format!("--namespace {}", namespace.name));
    api.delete(&format!("{HOOKS}/{}", namespace.name));
    explains(
        outcome,
        &["likely cause: .*webhook refuses", "images must be signed"],
    );
}

#[test]
#[ignore = "needs nodes"]
fn kind_an_image_that_cannot_be_pulled() {
    let outcome = Scratch::with_files("causes/image").run("");
    explains(
        outcome,
        &["likely cause: Pod p cannot pull the image localhost:1/absent:1"],
    );
}

#[test]
#[ignore = "needs nodes"]
fn kind_a_crash_loop_with_its_last_log_lines() {
    let outcome = Scratch::with_files("causes/crash-loop").run("");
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
    let outcome = Scratch::with_files("causes/out-of-memory").run("");
    explains(outcome, &["likely cause: Pod p ran out of memory.*32Mi"]);
}

#[test]
#[ignore = "needs nodes"]
fn kind_a_pod_that_cannot_be_scheduled() {
    let outcome = Scratch::with_files("causes/unschedulable").run("");
    explains(outcome, &["likely cause: Pod p", "Insufficient cpu"]);
}

#[test]
#[ignore = "needs nodes"]
fn kind_the_log_of_a_pod_that_failed_and_was_deleted_at_once() {
    let scratch = Scratch::with_files("causes/deleted-pod");
    let patterns = ["likely cause: Pod p failed.*code 7", r"\| no 2nd chance"];
    explains(scratch.run(""), &patterns);
    assert_eq!(
        scratch.read("kerf-evidence/it/logs/p-c.log"),
        "no 2nd chance\n"
    );
}

#[test]
#[ignore = "needs nodes and Kueue"]
fn kind_a_workload_that_waits_for_quota() {
    let scratch = Scratch::with_files("causes/full-quota");
    let job = in_repository("suites/kueue/job/job.yaml");
    scratch.fill("__JOB__", job.to_str().unwrap());
    let patterns = ["likely cause: Workload .*quota", "insufficient .*quota"];
    explains(scratch.run(""), &patterns);
}
