//! The subcommands that write files, and `kerf assert`.

use serde_json::{Value, json};

use crate::support::{Scratch, map, plane};

#[test]
fn init_and_create_write_tests_that_pass_and_replace_nothing() {
    let scratch = Scratch::new();
    scratch
        .offline("init --source https://example.com/kerf.git")
        .passes();
    scratch
        .offline("create test tests/e2e/My_Second --save --description=false")
        .passes();
    scratch
        .offline("create test tests/e2e/My_Second --save")
        .fails()
        .says("--force");
    scratch.offline("lint tests/e2e --strict").passes();
    scratch
        .run("tests/e2e")
        .passes()
        .says("my-second")
        .says("2 passed");
    let schema = scratch
        .read(".kerf.yaml")
        .lines()
        .next()
        .unwrap()
        .split_once("$schema=")
        .unwrap()
        .1
        .to_owned();
    assert!(
        scratch.has(schema)
            && scratch
                .read(".github/workflows/e2e.yml")
                .contains("https://example.com/kerf.git")
    );
    scratch
        .file(".kerf.yaml", "mine")
        .offline("init")
        .passes()
        .says("Kept");
    assert_eq!(scratch.read(".kerf.yaml"), "mine");
}

#[test]
fn assert_checks_the_cluster_or_a_file() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    plane().api.create(
        &namespace.path("configmaps"),
        &json!({"metadata": {"name": "a"}, "data": {"k": "v"}}),
    );
    scratch
        .file("right.yaml", map("a", "k: v"))
        .file("wrong.yaml", map("a", "k: w"));
    let assert = |file| {
        scratch
            .kerf([
                "assert",
                "--timeout",
                "100ms",
                "--namespace",
                &namespace.name,
                "-f",
                "-",
            ])
            .stdin(scratch.path(file))
            .on_cluster()
            .run()
    };
    assert("right.yaml").passes();
    assert("wrong.yaml")
        .fails()
        .says(r#"expected "w", found "v""#);
    scratch.offline("assert right.yaml -r right.yaml").passes();
    scratch
        .offline("assert wrong.yaml -r right.yaml --clustered")
        .fails();
}

#[test]
fn a_migrated_kuttl_suite_runs() {
    let scratch = Scratch::new();
    let step = "{apiVersion: kuttl.dev/v1beta1, kind: TestStep, commands: [{command: \"sh -c 'echo a $0 >> $LOG'\", namespaced: true}, {script: 'false', ignoreFailure: true}]}";
    scratch
        .file(
            "old/Case_1/00-install.yaml",
            format!("{step}\n---\n{}", map("a", "")),
        )
        .file("old/Case_1/10-errors.yaml", map("a", ""));
    scratch.file(
        "old/Case_1/00-assert.yaml",
        format!(
            "{{apiVersion: kuttl.dev/v1beta1, kind: TestAssert, timeout: 9, collectors: [{{type: events}}]}}\n---\n{}",
            map("a", "")
        ),
    );
    scratch.file(
        "old/Case_1/2-drop.yaml",
        "{apiVersion: kuttl.dev/v1beta1, kind: TestStep, delete: [{apiVersion: v1, kind: ConfigMap, name: a}]}",
    );
    scratch.file(
        "kuttl-test.yaml",
        "{apiVersion: kuttl.dev/v1beta1, kind: TestSuite, timeout: 60, testDirs: [old], reportFormat: xml}",
    );
    scratch
        .offline("migrate kuttl tests old")
        .passes()
        .says("name: case-1")
        .says("assert: 9s");
    assert!(!scratch.has("old/Case_1/chainsaw-test.yaml"));
    scratch
        .offline("migrate kuttl tests old --save --cleanup")
        .passes();
    scratch
        .offline("migrate kuttl config kuttl-test.yaml --save")
        .passes()
        .says("`testDirs` has no equal");
    scratch.run("old").passes();
    assert!(
        scratch.logged() == "a --namespace"
            && !scratch.has("old/Case_1/2-drop.yaml")
            && scratch.has("chainsaw-report.xml")
    );
}

#[test]
fn renovate_keeps_every_setting() {
    let scratch = Scratch::new();
    scratch.offline("export schemas schemas").passes();
    let schema: Value =
        serde_json::from_str(&scratch.read("schemas/configuration-chainsaw-v1alpha1.json"))
            .unwrap();
    let spec = json!({
        "skipDelete": true, "delayBeforeCleanup": "1s", "deletionPropagationPolicy": "Orphan", "testFile": "a", "includeTestRegex": "b",
        "excludeTestRegex": "c", "fullName": true, "catch": [], "failFast": true, "parallel": 2, "repeatCount": 2, "retries": 1,
        "forceTerminationGracePeriod": "1s", "namespace": "d", "namespaceTemplate": {}, "namespaceTemplateCompiler": "cel",
        "fastNamespaceDeletion": true, "reportFormat": "XML", "reportPath": "e", "reportName": "f", "template": false, "compiler": "cel",
        "timeouts": {}, "clusters": {}, "setup": [], "teardown": [], "lifecycles": [],
    });
    assert_eq!(
        spec.as_object().unwrap().len(),
        schema["definitions"]["ConfigurationV1"]["properties"]
            .as_object()
            .unwrap()
            .len()
    );
    scratch.file(
        "c.yaml",
        format!(
            "# mine\n{}",
            json!({"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Configuration", "spec": spec})
        ),
    );
    scratch.offline("renovate config c.yaml --save").passes();
    scratch.offline("lint configuration -f c.yaml").passes();
    assert!(
        scratch.read("c.yaml").contains("fastDelete: true")
            && scratch.read("c.yaml.old").starts_with("# mine")
    );
}

#[test]
fn docs_schemas_assertions_and_completions_are_written() {
    let scratch = Scratch::new();
    scratch
        .test("a", "- {description: a | b, sleep: {duration: 1s}}")
        .offline("build docs --test-dir a --catalog docs/all.md")
        .passes();
    assert!(
        scratch
            .read("a/README.md")
            .contains(r"| 1 | `sleep` |  | a \| b |")
            && scratch.read("docs/all.md").contains("[a](../a/README.md)")
    );
    scratch.offline("export schemas out").passes();
    let schema: Value =
        serde_json::from_str(&scratch.read("out/test-chainsaw-v1alpha1.json")).unwrap();
    assert!(["apply", "transition", "retry"].iter().all(|key| {
        schema["definitions"]["Operation"]["properties"]
            .get(key)
            .is_some()
    }));
    scratch.offline("export assertions").passes();
    scratch
        .file("assertions/kueue/queued.yaml", "edited")
        .offline("export assertions")
        .fails()
        .says("queued.yaml exists already");
    scratch
        .offline("completion zsh")
        .passes()
        .says("--keep-failed");
}
