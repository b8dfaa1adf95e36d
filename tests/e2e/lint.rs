//! `kerf lint`.

use crate::support::{Scratch, in_repository, map};

#[test]
fn each_check_that_cannot_fail_is_a_warning_with_a_place_and_its_sound_form_is_not() {
    let (a, made) = (
        map("a", ""),
        format!("- apply: {{resource: {}}}\n", map("a", "")),
    );
    for (doubtful, sound, said) in [
        (
            "- script: {content: \"grep a b\\necho done\"}".to_owned(),
            "- script: {content: \"set -e\\ngrep a b\\necho done\"}".to_owned(),
            "set -e",
        ),
        (
            format!("- apply: {{resource: {}}}", map("web-($namespace)", "")),
            format!("- apply: {{resource: {}}}", map("($namespace)", "")),
            "inside a longer string",
        ),
        (
            "- assert: {resource: {a: (concat($namespace, $namespace))}}".into(),
            "- assert: {resource: {a: \"(concat($namespace, $namespace))\", b: '(text', c: (a), d: 1}}".into(),
            "ends this value at the comma",
        ),
        (format!("- error: {{resource: {a}}}"), format!("{made}- error: {{resource: {a}}}"), "use `never`"),
        (
            "- assert: {resource: {(a == \"up\"): true}}".into(),
            "- assert: {resource: {(a == 'up'): true}}".into(),
            "write 'up'",
        ),
        (
            format!("- sleep: {{duration: 1s}}\n- assert: {{resource: {a}}}"),
            format!("- assert: {{resource: {a}}}\n- sleep: {{duration: 1s}}"),
            "waits by itself",
        ),
        ("- assert: {file: twice.yaml}".into(), "- apply: {file: twice.yaml}".into(), "for a second time"),
        ("- apply: {file: later.yaml}".into(), "- apply: {file: ($values.file)}".into(), "no such file"),
    ] {
        let scratch = Scratch::new();
        scratch.file("a/twice.yaml", format!("{a}\n---\n{a}")).test("a", doubtful);
        scratch
            .offline("lint")
            .passes()
            .says(said)
            .matches(r"--> a/\S+:\d+:\d+")
            .says("help:")
            .says("1 tests, 0 errors, 1 warnings");
        scratch.offline("lint --strict").fails().says("1 tests, 1 errors, 0 warnings");
        scratch.test("a", sound).offline("lint --strict").passes();
    }
}

#[test]
fn every_expression_and_file_is_parsed() {
    let scratch = Scratch::new();
    scratch
        .file("a/tree.yaml", "{(lenght(a)): 1}")
        .file("a/broken.yaml", "a: [");
    scratch.test("a", "- assert: {file: tree.yaml}\n- apply: {file: broken.yaml}\n- http: {pod: p, check: {(cel;1 +): 1}}\n- wait: {apiVersion: v1, kind: (a b), for: {deletion: {}}}");
    scratch
        .offline("lint")
        .fails()
        .says("did you mean `length`?")
        .says("1 tests, 4 errors");
}

#[test]
fn portable_reports_each_addition_and_an_ignored_field_is_told() {
    let scratch = Scratch::new();
    scratch.spec("a", "{locks: [a], steps: [{try: [{retry: {}, assert: {count: 1, resource: {+.a: [1]}}}, {assert: {file: 'kerf:kueue/workload.yaml'}}]}]}");
    scratch.offline("lint").passes().says("0 warnings");
    scratch
        .offline("lint --portable")
        .passes()
        .says("`locks` is one of kerf's additions")
        .says("5 warnings");
    scratch
        .spec("a", "{failFast: true, steps: []}")
        .offline("lint")
        .passes()
        .says("`failFast` has no effect");
}

#[test]
fn one_file_is_linted_as_a_test_or_as_a_configuration() {
    let scratch = Scratch::new();
    scratch
        .spec("a", "steps: []")
        .configuration("execution: {parallel: 2}")
        .file("headless.yaml", "{kind: Test}");
    scratch
        .kerf("lint test -f -".split(' '))
        .stdin(scratch.path("a/kerf-test.yaml"))
        .run()
        .passes();
    scratch.offline("lint configuration -f .kerf.yaml").passes();
    scratch.offline("lint test -f .kerf.yaml").fails();
    scratch
        .offline("lint test -f headless.yaml")
        .fails()
        .says("missing field `apiVersion`");
}

#[test]
fn the_shipped_suites_are_clean_and_never_sleep() {
    for suite in [
        "quickstart",
        "helm",
        "kueue",
        "spark/apache",
        "spark/kubeflow",
    ] {
        let warnings = if suite == "spark/apache" {
            " 1 warnings"
        } else {
            " 0 warnings"
        };
        Scratch::new()
            .kerf(["lint"])
            .arg(in_repository("suites").join(suite))
            .run()
            .passes()
            .says(warnings);
    }
    let files = ["suites", "assertions"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(in_repository(folder)))
        .map(Result::unwrap);
    for file in files.filter(|file| {
        file.file_type().is_file()
            && file
                .path()
                .extension()
                .is_none_or(|extension| extension != "jsonl")
    }) {
        assert!(
            !std::fs::read_to_string(file.path())
                .unwrap()
                .contains("sleep"),
            "{}",
            file.path().display()
        );
    }
}
