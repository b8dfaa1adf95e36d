//! The order of blocks, bindings, scheduling, and kerf's additions to the flow of a test.

use crate::support::{Scratch, map, plane, unique};

fn say(word: &str) -> String {
    format!("{{script: {{content: 'echo {word} >> $LOG'}}}}")
}

/// Logs what an expression gives.
fn tell(expression: &str) -> String {
    format!(
        "{{script: {{env: [{{name: IT, value: \"(to_string({expression}))\"}}], content: 'echo $IT >> $LOG'}}}}"
    )
}

const FAIL: &str = "{script: {content: 'false'}}";

#[test]
fn a_failure_runs_every_catch_then_finally_and_cleanup_in_reverse() {
    let scratch = Scratch::new();
    let [one, two, run, test, step, finally, first, second] = [
        "one", "no", "run", "test", "step", "finally", "first", "second",
    ]
    .map(say);
    scratch
        .configuration(format!("error: {{catch: [{run}, {FAIL}]}}"))
        .spec(
            "a",
            format!(
                "
        catch: [{test}]
        steps:
        - {{try: [{one}], catch: [{two}], cleanup: [{first}]}}
        - {{try: [{FAIL}, {two}], catch: [{step}], finally: [{finally}], cleanup: [{second}]}}
        - {{try: [{two}], cleanup: [{two}]}}
        "
            ),
        );
    scratch.offline("test --no-cluster").fails();
    assert_eq!(scratch.logged(), "one run test step finally second first");
}

#[test]
fn continue_on_error_and_a_failing_finally_fail_the_test_and_go_on() {
    let scratch = Scratch::new();
    let [one, two, caught] = ["one", "two", "caught"].map(say);
    scratch.spec("a", format!("steps: [{{try: [{{continueOnError: true, script: {{content: 'false'}}}}, {one}]}}, {{try: [{two}], catch: [{caught}]}}]"));
    scratch.spec(
        "b",
        format!("steps: [{{try: [{one}], finally: [{FAIL}, {one}]}}, {{try: [{two}]}}]"),
    );
    scratch
        .offline("test --no-cluster --parallel 1")
        .fails()
        .says("2 failed");
    assert_eq!(scratch.logged(), "one two caught one one two");
}

#[test]
fn bindings_nest_and_outputs_last_for_their_scope() {
    let scratch = Scratch::new();
    let x = tell("$x");
    let ids = tell("[$test.id, $test.scenarioId, $step.id, $operation.id]");
    let both = tell("[$a, $b]");
    let kept = tell("$b");
    let gone = tell("$a");
    scratch
        .file("values.yaml", "{deep: {file: 1, set: 1}}")
        .spec(
            "a",
            format!(
                "
        scenarios: [{{bindings: [{{name: x, value: ($values.deep.file + $values.deep.set)}}]}}]
        bindings: [{{name: x, value: ($x * `10`)}}]
        steps:
        - bindings: [{{name: x, value: ($x + `1`)}}]
          try:
          - {x}
          - {ids}
          - script:
              content: printf out
              outputs:
              - {{name: a, value: ($stdout)}}
              - {{name: b, value: (upper($a)), scope: test}}
              - {{name: a, value: skipped, match: {{($stdout): other}}}}
          finally: [{both}]
        - try: [{x}, {kept}, {gone}]
        "
            ),
        );
    scratch
        .offline("test --no-cluster --values values.yaml --set deep.set=2")
        .fails()
        .says("variable not defined: `$a`");
    assert_eq!(scratch.logged(), r#"31 [1,1,1,2] ["out","OUT"] 30 OUT"#);
}

#[test]
fn a_step_template_is_overridden_by_with_and_runs_in_the_tests_folder() {
    let scratch = Scratch::new();
    let spec = format!(
        "{{bindings: [{{name: a, value: template}}, {{name: b, value: template}}], try: [{}], cleanup: [{}]}}",
        tell("[$a, $b]"),
        say("$(basename $PWD)")
    );
    scratch.file(
        "shared/step.yaml",
        format!(
            "{{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: StepTemplate, metadata: {{name: t}}, spec: {spec}}}"
        ),
    );
    scratch.spec("a", "steps: [{bindings: [{name: a, value: step}], use: {template: ../shared/step.yaml, with: {bindings: [{name: b, value: with}]}}}]");
    scratch.offline("test --no-cluster").passes();
    assert_eq!(scratch.logged(), r#"["template","with"] a"#);
}

#[test]
fn the_innermost_compiler_and_timeout_win_and_a_timeout_says_where_it_is_from() {
    let scratch = Scratch::new();
    scratch.spec("a", "{compiler: cel, steps: [{try: [{assert: {resource: {(2 * 4): 8}}}, {compiler: jp, assert: {resource: {(`2`): 2}}}]}]}");
    scratch.offline("test a --no-cluster").passes();
    scratch.configuration("timeouts: {exec: 10ms}");
    for (test, step, flags, said) in [
        (
            "",
            "",
            "",
            "10ms comes from the configuration's `timeouts.exec`",
        ),
        (
            "",
            "",
            "--exec-timeout 20ms",
            "20ms comes from --exec-timeout",
        ),
        (
            "exec: 30ms",
            "",
            "--exec-timeout 20ms",
            "30ms comes from the test's",
        ),
        (
            "exec: 30ms",
            "exec: 40ms",
            "--timeout-scale 2",
            "80ms, with --timeout-scale 2, comes from the step's",
        ),
    ] {
        scratch.spec(
            "a",
            format!(
                "{{timeouts: {{{test}}}, steps: [{{timeouts: {{{step}}}, try: [{{script: {{content: sleep 170}}}}]}}]}}"
            ),
        );
        scratch
            .offline(&format!("test --no-cluster {flags}"))
            .fails()
            .says(said);
    }
}

#[test]
fn serial_tests_run_first_and_others_overlap_unless_they_share_a_lock() {
    let scratch = Scratch::new();
    let meet = |own: &str, other: &str| {
        format!(
            "- script: {{content: 'touch ../{own}; until [ -e ../{other} ]; do sleep 0.02; done'}}"
        )
    };
    scratch
        .test("a", meet("here", "there"))
        .test("b", meet("there", "here"));
    let alone = "{script: {content: 'mkdir ../busy && sleep 0.1 && rmdir ../busy'}}";
    for name in ["c", "d", "e"] {
        scratch.spec(
            name,
            format!("{{locks: [quota], steps: [{{try: [{alone}]}}]}}"),
        );
    }
    scratch.spec(
        "z",
        "{concurrent: false, steps: [{try: [{script: {content: '[ ! -e ../here ] && [ ! -e ../there ]'}}]}]}",
    );
    scratch
        .offline("test --no-cluster --parallel 4")
        .passes()
        .says("6 passed");
    ["f", "g", "h"].iter().for_each(|name| {
        _ = scratch.spec(
            &format!("one/{name}"),
            format!("steps: [{{try: [{alone}]}}]"),
        )
    });
    scratch
        .offline("test one --no-cluster --parallel 1")
        .passes();
}

#[test]
fn fail_fast_skips_the_rest_and_rounds_give_a_pass_rate() {
    let scratch = Scratch::new();
    scratch
        .test(
            "a",
            "- script: {content: 'echo >> count; [ $(wc -l < count) != 1 ]'}",
        )
        .test("b", format!("- {}", say("b")));
    scratch
        .offline("test --no-cluster --parallel 1 --fail-fast")
        .fails()
        .says("1 failed, 1 skipped");
    assert_eq!(scratch.logged(), "");
    scratch
        .file("a/count", "")
        .offline("test --no-cluster --repeat-count 4")
        .fails()
        .matches("75% +a +passed 3 of 4")
        .says("7 passed, 1 failed");
}

#[test]
fn a_retried_test_gets_a_fresh_namespace_and_is_flaky() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        "- script: {content: 'echo $NAMESPACE >> seen; [ $(sort -u seen | wc -l) -ge 3 ]'}",
    );
    scratch
        .run("--retries 2 --report-format JUNIT-TEST")
        .passes()
        .says("FLAKY a")
        .says("passed at attempt 3");
    assert_eq!(
        scratch
            .read("chainsaw-report.xml")
            .matches("<flakyFailure")
            .count(),
        2
    );
    assert!(
        scratch.has("kerf-evidence/a/index.html")
            && scratch.has("kerf-evidence/a-attempt-2/index.html")
    );
    scratch
        .file("a/seen", "")
        .run("--retries 2 --fail-on-flaky")
        .fails()
        .says("FLAKY");
    scratch
        .file("a/seen", "")
        .run("--retries 1")
        .fails()
        .says("failed all 2 attempts");
}

#[test]
fn rerun_failed_runs_only_what_failed() {
    let scratch = Scratch::new();
    scratch.test("a", format!("- {}", say("a"))).test(
        "b",
        format!("- {}\n- script: {{content: '[ -e fixed ]'}}", say("b")),
    );
    scratch
        .offline("test --no-cluster --rerun-failed")
        .fails()
        .says("no run was made");
    scratch
        .offline("test --no-cluster --parallel 1")
        .fails()
        .says("rerun     kerf test b --no-cluster");
    scratch
        .file("b/fixed", "")
        .offline("test --no-cluster --rerun-failed")
        .passes();
    scratch
        .offline("test --no-cluster --rerun-failed")
        .passes()
        .says("none of these tests failed");
    assert_eq!(scratch.logged(), "a b b");
}

#[test]
fn retry_repeats_an_operation_and_if_skips_at_every_level() {
    let scratch = Scratch::new();
    let no = say("no");
    let yes = say("yes");
    scratch.spec(
        "a",
        format!(
            "
        steps:
        - {{if: ($values.slow == `true`), try: [{no}]}}
        - try:
          - {{if: (`false`), script: {{content: 'false'}}}}
          - {{retry: {{interval: 1ms}}, script: {{content: 'echo >> count; [ $(wc -l < count) = 3 ]'}}}}
          - {yes}
        "
        ),
    );
    scratch.spec(
        "b",
        format!("{{if: ($values.mode == 'kueue'), steps: [{{try: [{no}]}}]}}"),
    );
    scratch
        .offline("test --no-cluster --report-format JUNIT-TEST")
        .passes()
        .says("1 passed, 1 skipped");
    assert!(
        scratch.logged() == "yes" && scratch.read("chainsaw-report.xml").contains("$values.mode")
    );
    scratch
        .test(
            "a",
            "- {retry: {interval: 10ms, timeout: 1s}, script: {content: 'false'}}",
        )
        .offline("test a --no-cluster")
        .fails()
        .says("of `retry`");
    scratch
        .spec(
            "b",
            format!("{{if: ($values.typo), steps: [{{try: [{no}]}}]}}"),
        )
        .offline("test b --no-cluster")
        .fails()
        .says("needs true or false");
}

#[test]
fn requires_skips_with_its_reason_or_fails_under_strict() {
    let scratch = Scratch::new();
    for (name, requires) in [
        ("a", "apis: [nowhere.example.com/v1]"),
        ("b", "kubernetes: '<1.2'"),
        ("c", "nodes: true"),
        ("d", "apis: [apps/v1], kubernetes: '>=1.20'"),
    ] {
        scratch.spec(
            name,
            format!(
                "{{requires: {{{requires}}}, steps: [{{try: [{{sleep: {{duration: 1ms}}}}]}}]}}"
            ),
        );
    }
    scratch
        .run("")
        .passes()
        .says("1 passed, 3 skipped")
        .says("nowhere.example.com/v1")
        .says("Kubernetes <1.2")
        .says("requires nodes");
    scratch.run("--strict").fails().says("1 passed, 3 failed");
}

#[test]
fn setup_and_teardown_frame_the_run_even_when_setup_fails() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let made = map("shared", "");
    scratch.test(
        "a",
        format!("- assert: {{resource: {made}}}\n- {}", say("test")),
    );
    scratch.configuration(format!(
        "{{setup: [{{apply: {{resource: {made}}}}}, {}], teardown: [{{assert: {{resource: {made}}}}}, {}]}}",
        say("up"),
        say("down")
    ));
    scratch
        .run(&format!("--namespace {} --repeat-count 2", namespace.name))
        .passes();
    assert!(
        scratch.logged() == "up test test down"
            && plane().api.is_deleted(&namespace.path("configmaps/shared"))
    );
    scratch
        .configuration(format!("{{setup: [{FAIL}], teardown: [{}]}}", say("down")))
        .run("")
        .fails()
        .says("the run's setup failed");
    assert_eq!(scratch.logged(), "down");
}

#[test]
fn each_test_has_a_namespace_that_is_gone_when_the_run_ends() {
    let scratch = Scratch::new();
    let named = unique("named");
    let shared = unique("shared");
    let existing = plane().api.namespace();
    let steps = format!("steps: [{{try: [{}]}}]", say("$NAMESPACE"));
    let labelled = "{assert: {resource: {apiVersion: v1, kind: Namespace, metadata: {name: ($namespace), labels: {from: test}}}}}";
    scratch.configuration("namespace: {template: {metadata: {labels: {from: run}}}}");
    scratch.spec(
        "a",
        format!(
            "{{namespaceTemplate: {{metadata: {{labels: {{from: test}}}}}}, steps: [{{try: [{labelled}, {}]}}]}}",
            say("$NAMESPACE")
        ),
    );
    scratch
        .spec("b", format!("namespace: {named}\n{steps}"))
        .spec("c", format!("namespace: {}\n{steps}", existing.name));
    scratch.spec("d", format!("skip: true\n{steps}"));
    scratch
        .kerf("test --parallel 4 --cleanup-timeout 2m".split(' '))
        .on_cluster()
        .run()
        .passes();
    let used = scratch.logged();
    let path = |name: &str| format!("/api/v1/namespaces/{name}");
    assert!(
        used.contains("chainsaw-") && used.split(' ').count() == 3,
        "{used}"
    );
    assert!(
        used.split(' ')
            .all(|name| plane().api.get(&path(name)).is_some() == (name == existing.name))
    );

    scratch
        .spec("more/e", &steps)
        .spec("more/f", &steps)
        .run(&format!("more --namespace {shared}"))
        .passes();
    assert!(
        scratch.logged() == format!("{shared} {shared}") && plane().api.is_deleted(&path(&shared))
    );
    scratch.run("b --skip-delete").passes();
    assert!(!plane().api.is_deleted(&path(&named)));
    plane().api.delete(&path(&named));
}

#[test]
fn watch_runs_again_only_the_tests_whose_files_change() {
    let scratch = Scratch::new();
    scratch
        .test(
            "a",
            format!("- {}\n- script: {{content: 'date > own-output'}}", say("a")),
        )
        .test("b", format!("- {}", say("b")));
    let mut running = scratch
        .kerf("test --no-cluster --watch --parallel 1".split(' '))
        .spawn();
    running.await_output("watching for changes");
    scratch.test("b", "- scrpt: {}");
    running.await_output("did you mean `script`?");
    scratch.test("b", format!("- {}", say("changed")));
    crate::support::until("it has run again", || {
        running.output().matches("watching for changes").count() == 2
    });
    running.signal(nix::sys::signal::Signal::SIGINT);
    running.wait().exits(130);
    assert_eq!(scratch.logged(), "a b changed");
}
