//! Evidence, secrets, `replay`, `record` and `--keep-failed`.

use base64::Engine;
use serde_json::json;

use crate::support::{Kerf, Scratch, map, plane};

fn all_text(scratch: &Scratch, folder: &str) -> String {
    let files = walkdir::WalkDir::new(scratch.path(folder))
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .filter(|file| file.file_name() != "kerf-test.yaml")
        .map(|file| std::fs::read_to_string(file.path()).unwrap())
        .collect()
}

#[test]
fn evidence_has_every_version_and_what_is_owned_from_before_finally() {
    let scratch = Scratch::new();
    scratch.spec(
        "a",
        format!(
            "
        timeouts: {{exec: 1m}}
        steps:
        - try:
          - apply: {{resource: {}}}
          - patch: {{resource: {}}}
          - script: {{content: 'kubectl create deployment web --image i -n $NAMESPACE && echo made'}}
          - assert: {{timeout: 2m, resource: {{apiVersion: v1, kind: Pod}}}}
          - script: {{content: 'echo unsayable; false', skipLogOutput: true, skipCommandOutput: true}}
          finally: [{{script: {{content: 'kubectl label configmap a stage=$(echo fin)ally -n $NAMESPACE >/dev/null'}}}}]
        ",
            map("a", "state: first"),
            map("a", "state: second")
        ),
    );
    scratch
        .run("--report-format JUNIT-TEST,JSON --verbose")
        .fails()
        .says("evidence  kerf-evidence/a/index.html")
        .lacks("unsayable");
    let objects = all_text(&scratch, "kerf-evidence/a/objects");
    assert!(
        [
            "first",
            "second",
            "\"ReplicaSet\"",
            "\"Pod\"",
            "ScalingReplicaSet"
        ]
        .iter()
        .all(|part| objects.contains(part))
            && !objects.contains("finally")
    );
    assert!(
        scratch
            .read("kerf-evidence/a/evidence.json")
            .contains("made")
            && !all_text(&scratch, "").contains("unsayable")
    );
    assert_eq!(scratch.read("kerf-evidence/.gitignore"), "*\n");
    scratch
        .file("kerf-evidence/a/00-stray.yaml", "{}")
        .offline("list")
        .passes()
        .lacks("kerf-evidence");
}

#[test]
fn evidence_is_saved_when_and_where_the_flags_say_and_its_loss_hides_nothing() {
    let scratch = Scratch::new();
    scratch
        .test("good", "- sleep: {duration: 1ms}")
        .test("bad", "- script: {content: exit 4}");
    scratch
        .offline("test --no-cluster --evidence never")
        .fails();
    assert!(!scratch.has("kerf-evidence"));
    scratch
        .offline("test --no-cluster --evidence always --evidence-dir all")
        .fails();
    assert!(scratch.has("all/good/index.html") && scratch.has("all/bad/index.html"));
    scratch
        .file("file", "")
        .offline("test --no-cluster --evidence-dir file/x")
        .fails()
        .says("exit status 4")
        .says("cannot save the evidence");
}

#[test]
fn no_secret_reaches_the_console_a_report_or_the_evidence() {
    let scratch = Scratch::new();
    scratch.test("a", "
        - apply: {resource: {apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {password: correct-horse}}}
        - script:
            content: |
              kubectl create secret generic other --from-literal key=battery-$(echo staple) --dry-run=client -o yaml | kubectl apply -n $NAMESPACE -f -
        - assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: other}}}
        - script: {content: 'kubectl get secrets -n $NAMESPACE -o yaml; echo correct-$(echo horse); cat $KUBECONFIG'}
        - get: {apiVersion: v1, kind: Secret, format: yaml}
        - assert: {timeout: 1ms, resource: {apiVersion: v1, kind: Secret, metadata: {name: own}, data: {password: ZXhwZWN0ZWQtdmFsdWU=}}}
        ");
    let outcome = scratch
        .run("--verbose --report-format JUNIT-OPERATION,JSON --events events.jsonl")
        .fails()
        .says("data.password: the value is not");
    let everything = outcome.output() + &all_text(&scratch, "");
    let config = std::fs::read_to_string(&plane().kubeconfig).unwrap();
    let credential = regex::Regex::new(r#"(token|client-key-data)"?: *"?([\w+/=]+)"#)
        .unwrap()
        .captures(&config)
        .unwrap()[2]
        .to_owned();
    for secret in [
        "correct-horse",
        "battery-staple",
        "expected-value",
        &credential,
    ] {
        let encoded = base64::engine::general_purpose::STANDARD.encode(secret);
        assert!(
            !everything.contains(secret) && !everything.contains(&encoded),
            "{secret} is in:\n{}",
            outcome.output()
        );
    }
}

#[test]
fn a_secret_is_masked_whichever_way_it_came_to_kerf() {
    let scratch = Scratch::new();
    let secret = "apiVersion: v1, kind: Secret, metadata: {name: s}";
    let reference = "ref: {apiVersion: v1, kind: Secret}";
    let add = r#"{op: add, path: /stringData, value: {port: 1, key: "(concat('added-', 'only-password'))"}}"#;
    // The server's refusal of an ill-typed patch quotes the whole stored object.
    let ways = [
        (
            "patch",
            format!("patch: {{timeout: 1s, resource: {{{secret}, stringData: {{port: 1}}}}}}"),
        ),
        (
            "apply",
            format!("apply: {{timeout: 1s, resource: {{{secret}, stringData: {{port: 1}}}}}}"),
        ),
        (
            "json",
            format!(
                "patch: {{timeout: 1s, type: json, resource: {{{secret}}}, operations: [{add}]}}"
            ),
        ),
        ("update", format!("update: {{resource: {{{secret}}}}}")),
        ("delete", format!("delete: {{{reference}}}")),
    ];
    for (way, operation) in &ways {
        let value = format!("$(echo {way})-only-password");
        let operations = format!(
            "- script: {{content: 'kubectl create secret generic s -n $NAMESPACE --from-literal key={value}'}}\n\
             - {operation}\n- script: {{content: 'echo printed {value}'}}"
        );
        scratch.test(way, &operations);
    }
    let outcome = scratch
        .run("--verbose --evidence never --report-format JUNIT-TEST --events events.jsonl")
        .fails()
        .says("cannot unmarshal number")
        .says("printed [masked]");
    let everything = outcome.output() + &all_text(&scratch, "");
    for secret in ways
        .iter()
        .map(|(way, _)| *way)
        .chain(["added"])
        .map(|way| format!("{way}-only-password"))
    {
        let encoded = base64::engine::general_purpose::STANDARD.encode(&secret);
        assert!(
            !everything.contains(&secret) && !everything.contains(&encoded),
            "{secret} is in:\n{everything}"
        );
    }
}

#[test]
fn keep_failed_leaves_only_what_failed_and_its_commands_work() {
    let scratch = Scratch::new();
    let make = format!(
        "- apply: {{resource: {}}}\n- script: {{content: 'echo $NAMESPACE > namespace; [ -e ok ]'}}",
        map("a", "")
    );
    let outcome = scratch
        .test("good", &make)
        .test("bad", &make)
        .file("good/ok", "")
        .run("--keep-failed")
        .fails();
    let path = |test: &str| {
        format!(
            "/api/v1/namespaces/{}",
            scratch.await_line(&format!("{test}/namespace"))
        )
    };
    scratch.kerf(["sweep"]).on_cluster().run().passes();
    assert!(
        plane().api.is_deleted(&path("good"))
            && !plane().api.is_deleted(&(path("bad") + "/configmaps/a"))
    );
    let command = |word| {
        outcome
            .stdout
            .lines()
            .find_map(|line| line.strip_prefix(word))
            .unwrap()
    };
    Kerf::shell(&scratch, command("kept "))
        .on_cluster()
        .run()
        .passes()
        .says("configmap/a");
    Kerf::shell(&scratch, &format!("{} --wait=false", command("remove ")))
        .on_cluster()
        .run()
        .passes();
    assert!(plane().api.is_deleted(&path("bad")));
}

#[test]
fn replay_judges_an_edited_test_by_what_was_so_at_each_check() {
    let scratch = Scratch::new();
    let edit = |first: &str, last: &str| {
        let assert = |state: &str| {
            format!(
                "- assert: {{timeout: 200ms, resource: {}}}\n",
                map("($it)", &format!("state: {state}"))
            )
        };
        let make = format!(
            "- apply: {{resource: {}, outputs: [{{name: it, value: (metadata.name)}}]}}\n",
            map("a", "state: one")
        );
        let change = "- script: {content: \"echo ran >> $LOG; kubectl patch configmap a -n $NAMESPACE -p '{\\\"data\\\": {\\\"state\\\": \\\"two\\\"}}'\"}\n";
        scratch.test(
            "a",
            make + &assert(first)
                + change
                + &if last.starts_with('-') {
                    last.to_owned()
                } else {
                    assert(last)
                },
        );
    };
    edit("one", "three");
    scratch.run("").fails();
    let replay = |first: &str, last: &str| {
        edit(first, last);
        scratch.offline("replay kerf-evidence/a")
    };
    replay("one", "three")
        .fails()
        .says(r#"expected "three", found "two""#);
    replay("one", "two").passes().says("2 checks passed");
    replay("one", "one").fails();
    replay("two", "two").fails();
    replay(
        "one",
        &format!(
            "- transition: {{resource: {}, state: (data.state), through: [one, two], exactly: true}}",
            map("a", "")
        ),
    )
    .passes();
    replay("one", "- error: {resource: {apiVersion: v1, kind: Node}}")
        .fails()
        .says("not recorded: Node");
    replay(
        "one",
        &format!("- never: {{for: 1h, resource: {}}}", map("b", "")),
    )
    .fails()
    .says("not recorded");
    replay(
        "one",
        &format!(
            "- script: {{content: 'true'}}\n- assert: {{resource: {}}}",
            map("a", "")
        ),
    )
    .fails()
    .says("which did not run");
    assert_eq!(scratch.logged(), "ran");
    scratch
        .offline("replay kerf-evidence")
        .fails()
        .says("kerf-evidence/a");
}

#[test]
fn record_drafts_a_test_that_its_recording_and_a_real_run_both_pass() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    scratch.program("draft/work", r#"
        set -e
        kubectl -n $NAMESPACE delete pod p --ignore-not-found
        until kubectl -n $NAMESPACE run p --image i --overrides '{"spec": {"schedulerName": "none"}}'; do sleep 0.1; done
        kubectl -n $NAMESPACE patch pod p --subresource status -p '{"status": {"phase": "Succeeded"}}'
        "#);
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
            && !all_text(&scratch, "kerf-evidence").contains("Y29ycmVjdC1ob3JzZQ")
    );
}
