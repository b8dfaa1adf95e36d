//! Finding and choosing tests, configurations, and input that is wrong.

use crate::support::Scratch;

const IDLE: &str = "- sleep: {duration: 1ms}";

fn listed(scratch: &Scratch, flags: &str) -> String {
    let outcome = scratch.offline(&format!("list {flags}")).passes();
    outcome
        .stdout
        .lines()
        .map(|line| line.split(' ').next().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn every_error_is_told_with_its_place_and_a_fix_before_anything_runs() {
    let scratch = Scratch::new();
    scratch
        .test("a", "- script: {content: 'echo ran >> $LOG'}")
        .test(
            "b",
            "- assert: {file: a.yaml, timout: 1s}\n- sleep: {duration: 5}",
        );
    scratch
        .test(
            "c",
            "- transition: {resource: {apiVersion: batch/v1, kind: Job}, through: [Compleet]}",
        )
        .file("d/chainsaw-test.yaml", "a: [");
    let outcome = scratch
        .offline("test --no-cluster")
        .fails()
        .says("b/kerf-test.yaml:9:30")
        .says("timout: 1s")
        .says("did you mean `timeout`?");
    outcome
        .says("b/kerf-test.yaml:10:")
        .says("did you mean `Complete`?")
        .says("d/chainsaw-test.yaml:");
    assert_eq!(scratch.logged(), "");
}

#[test]
fn a_window_of_time_cannot_be_negative() {
    let scratch = Scratch::new();
    let pod = "{apiVersion: v1, kind: Pod}";
    scratch
        .test("a", format!("- never: {{for: -1s, resource: {pod}}}"))
        .test(
            "b",
            format!(
                "- sequence: {{events: [{{appears: {pod}}}, {{disappears: {pod}, within: -1s}}]}}"
            ),
        );
    scratch
        .offline("lint .")
        .fails()
        .says("`for` cannot be negative")
        .says("`within` cannot be negative");
}

#[test]
fn bad_flags_folders_and_commands_exit_with_1() {
    let scratch = Scratch::new();
    scratch
        .test("a", IDLE)
        .file("empty/chainsaw-tests.yaml", "");
    for (words, said) in [
        ("test --paralel 2", "--parallel"),
        ("tset", "test"),
        ("test absent", "absent"),
        ("test empty", "chainsaw-tests.yaml"),
        ("test --assert-timeout 5", "not a duration"),
        (
            "test --shard-count 2 --shard-index 2",
            "there is no shard 2",
        ),
        ("test --config absent.yaml", "absent.yaml"),
        ("test --no-cluster --report-format junk", "JUNIT-TEST"),
        ("test --only b", "no test is called `b`"),
        ("test", "--on kind"),
    ] {
        scratch.offline(words).fails().says(said);
    }
    scratch
        .offline("version")
        .passes()
        .says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn tests_are_found_once_in_path_order_and_chosen_by_flags() {
    let scratch = Scratch::new();
    let test = |name: &str, label: &str| {
        format!(
            "{{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, metadata: {{name: {name}, labels: {{{label}}}}}, spec: {{steps: []}}}}\n"
        )
    };
    scratch
        .file(".hidden/chainsaw-test.yml", test("hidden", ""))
        .file(
            "b/chainsaw-test.yaml",
            test("one", "area: x") + "---\n" + &test("two", "area: z"),
        );
    scratch
        .file("b/chainsaw-test.yml", test("shadowed", ""))
        .file("b/other.yaml", test("other", ""))
        .file("Old_Style/0-it.yaml", "");
    std::os::unix::fs::symlink("..", scratch.path("b/loop")).unwrap();
    for (flags, expected) in [
        ("", "hidden old-style one two"),
        ("b ./b/ --test-dir b,Old_Style", "old-style one two"),
        ("b --test-file other", "other"),
        ("--selector area,area!=z", "one"),
        ("--selector area=none", ""),
        (
            "--include-test-regex chainsaw/^(one|two) --exclude-test-regex chainsaw/two",
            "one",
        ),
        ("--full-name --include-test-regex chainsaw/^b\\[two", "two"),
        ("--shard-count 2 --shard-index 1", "one two"),
        ("--shard-count 9 --shard-index 0", ""),
    ] {
        assert_eq!(listed(&scratch, flags), expected, "{flags}");
    }
}

#[test]
fn numbered_files_are_applied_and_then_checked() {
    let scratch = Scratch::new();
    let object = |data| crate::support::map("a", data);
    scratch
        .file("a/00-assert.yaml", object("state: one"))
        .file("a/00-assert-is-applied.yaml", object("state: one"));
    scratch
        .file("a/01-errors.yaml", object("state: one"))
        .file("a/01-next.yml", object("state: two"))
        .run("")
        .passes();
    scratch
        .file("a/01-next.yml", object(""))
        .run("--error-timeout 1ms")
        .fails()
        .says("a/01-errors.yaml:1");
}

#[test]
fn a_flag_overrides_the_configuration_of_either_version_and_values_merge_in_order() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        "- script: {env: [{name: V, value: (to_string($values))}], content: 'echo $V >> $LOG'}",
    );
    scratch.file(
        ".chainsaw.yaml",
        "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Configuration, metadata: {name: c}, spec: {repeatCount: 2}}",
    );
    scratch
        .offline("test --no-cluster")
        .passes()
        .says("2 passed");
    scratch
        .configuration("execution: {repeatCount: 3}")
        .offline("test --no-cluster")
        .passes()
        .says("3 passed");
    scratch
        .offline("test --no-cluster --config .chainsaw.yaml")
        .passes()
        .says("2 passed");
    scratch
        .file("one.yaml", "{a: {b: 1, c: 1}, raw: ($x)}")
        .file("two.yaml", "{a: {c: 2}}")
        .logged();
    let words =
        "test --no-cluster=true --repeat-count 1 --values one.yaml,- --set a.d=3,e=true --set-string f=01".split(' ');
    scratch
        .kerf(words)
        .stdin(scratch.path("two.yaml"))
        .run()
        .passes();
    assert_eq!(
        scratch.logged(),
        r#"{"a":{"b":1,"c":2,"d":3},"e":true,"f":"01","raw":"($x)"}"#
    );
}

#[test]
fn bombs_are_refused_and_do_not_crash() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + "a" + &close.repeat(100_000);
    let aliases: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}], ", level - 1))
        .collect();
    for (operation, said) in [
        (
            format!("assert: {{resource: {{a0: &a0 x, {aliases}}}}}"),
            "alias",
        ),
        (
            format!("assert: {{resource: {}}}", deep("[", "]")),
            "deep|nest",
        ),
        (
            format!("assert: {{resource: {{a: '({})'}}}}", deep("(", ")")),
            "limit",
        ),
        (
            format!("assert: {{resource: {{a: '(cel;{})'}}}}", deep("[", "]")),
            "limit",
        ),
        ("assert: {file: loop}".to_owned(), "cannot read"),
    ] {
        let scratch = Scratch::new();
        scratch.test("a", format!("- {operation}"));
        std::os::unix::fs::symlink("loop", scratch.path("a/loop")).unwrap();
        scratch.offline("test --no-cluster").fails().matches(said);
    }
    let scratch = Scratch::new();
    scratch.file(
        "a/self.yaml",
        "{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: StepTemplate, spec: {use: {template: self.yaml}}}",
    );
    scratch
        .spec("a", "steps: [{use: {template: self.yaml}}]")
        .offline("test --no-cluster")
        .fails()
        .says("a/self.yaml:1")
        .says("`use`");
}
