//! Secrets in the evidence, and `kerf record`. The rest is under `tests/cases`.

use base64::Engine;
use serde_json::json;

use crate::support::{Scratch, plane};

/// The text of every file under a folder, but for the tests themselves.
fn all_text(scratch: &Scratch, folder: &str) -> String {
    let entries = walkdir::WalkDir::new(scratch.path(folder)).into_iter();
    entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file() && entry.file_name() != "kerf-test.yaml")
        .map(|file| std::fs::read_to_string(file.path()).unwrap())
        .collect()
}

#[track_caller]
fn assert_hidden(secret: &str, text: &str) {
    let encoded = base64::engine::general_purpose::STANDARD.encode(secret);
    for spelling in [secret, &encoded] {
        let line = text.lines().find(|line| line.contains(spelling));
        assert_eq!(line, None, "{secret} is shown");
    }
}

#[test]
fn no_secret_reaches_the_console_a_report_or_the_evidence() {
    let scratch = Scratch::with_files("evidence/secrets-everywhere");
    let outcome = scratch
        .run("--verbose --report-format JUNIT-OPERATION,JSON --events events.jsonl")
        .fails()
        .says("data.password: the value is not");
    let everything = outcome.output() + &all_text(&scratch, "");
    let config = std::fs::read_to_string(&plane().kubeconfig).unwrap();
    let pattern = regex::Regex::new(r#"(?:token|client-key-data)"?: *"?([\w+/=]+)"#).unwrap();
    let credential = &pattern.captures(&config).unwrap()[1];
    for secret in [
        "correct-horse",
        "battery-staple",
        "expected-value",
        credential,
    ] {
        assert_hidden(secret, &everything);
    }
}

#[test]
fn a_secret_is_masked_whichever_way_it_came_to_kerf() {
    let scratch = Scratch::with_files("evidence/secret-ways");
    let outcome = scratch
        .run("--verbose --evidence never --report-format JUNIT-TEST --events events.jsonl")
        .fails()
        .says("cannot unmarshal number")
        .says("printed [masked]");
    let everything = outcome.output() + &all_text(&scratch, "");
    for way in ["patch", "apply", "json", "update", "delete", "added"] {
        assert_hidden(&format!("{way}-only-password"), &everything);
    }
}

#[test]
fn record_drafts_a_test_that_its_recording_and_a_real_run_both_pass() {
    let scratch = Scratch::with_files("evidence/record");
    let namespace = plane().api.namespace();
    let record = scratch
        .kerf(["record", "-n", &namespace.name, "--kind", "po,Event", "--"])
        .arg(scratch.path("draft/work"));
    let draft = record
        .on_cluster()
        .run()
        .passes()
        .matches(r"through:\s+- Pending\s+- Succeeded")
        .stdout;
    scratch
        .bytes("draft/kerf-test.yaml", draft)
        .offline("replay kerf-evidence/recording draft")
        .passes();
    scratch.run("draft").passes();
}

#[test]
fn record_goes_on_until_ctrl_c_and_masks_secrets() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let mut running = scratch
        .kerf(["record", "--namespace", &namespace.name, "--name", "all"])
        .on_cluster()
        .spawn();
    running.await_output("Ctrl-C stops");
    plane().api.create(
        &namespace.path("secrets"),
        &json!({"metadata": {"name": "login"}, "stringData": {"key": "correct-horse"}}),
    );
    running.signal(nix::sys::signal::Signal::SIGINT);
    running.wait().passes().says("kind: Secret");
    assert!(
        scratch
            .read("kerf-evidence/all/index.html")
            .contains("login")
    );
    assert_hidden("correct-horse", &all_text(&scratch, "kerf-evidence"));
}
