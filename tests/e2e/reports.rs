//! The console and the report files.

use serde_json::Value;

use crate::support::{Kerf, Scratch};

fn suite() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .test("good", "- script: {content: echo fine}")
        .spec("skipped", "{skip: true, steps: []}");
    scratch.spec(
        "bad",
        "
        scenarios: [{name: low, bindings: [{name: size, value: 1}]}, {name: high, bindings: [{name: size, value: 2}]}]
        steps:
        - {name: first, try: [{script: {content: echo measuring}}]}
        - {name: second, try: [{assert: {resource: {($size): 1}}}]}
        ",
    );
    scratch
}

#[test]
fn the_console_has_a_line_for_each_test_and_the_failure_in_one_piece() {
    let output = suite()
        .offline("test --no-cluster --parallel 1")
        .fails()
        .stdout;
    let output = regex::Regex::new(r"\b[\d.]+m?s\b")
        .unwrap()
        .replace_all(&output, "TIME");
    let expected = "\
PASS  bad[low]  TIME
FAIL  bad[high]  TIME
error: the assertion does not hold: ($size): expected 1, found 2
 --> bad/kerf-test.yaml:9:56
  |
9 |   - {name: second, try: [{assert: {resource: {($size): 1}}}]}
  |                                                        ^ does not match

evidence  kerf-evidence/bad-high/index.html
rerun     kerf test bad --no-cluster --parallel 1
";
    assert!(
        output.contains(expected)
            && output.contains("2 passed, 1 failed, 1 skipped in TIME")
            && !output.contains("measuring"),
        "{output}"
    );
    suite()
        .offline("test --no-cluster --verbose")
        .fails()
        .says("measuring");
    suite()
        .offline("test --no-cluster --quiet")
        .fails()
        .lacks("PASS");
}

#[test]
fn several_formats_agree_in_one_run() {
    let scratch = suite();
    scratch.offline("test --no-cluster --report-format JUNIT-TEST,JUNIT-STEP,JSON --report-path out/new --report-name r --events events.jsonl").fails();
    let text = scratch.read("out/new/r.xml");
    let junit = roxmltree::Document::parse(&text).unwrap();
    let cases: Vec<_> = junit
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .collect();
    let failed: Vec<_> = cases
        .iter()
        .filter(|case| case.children().any(|child| child.has_tag_name("failure")))
        .collect();
    assert_eq!((cases.len(), failed.len()), (4, 1));
    assert_eq!(
        ["name", "file", "line"].map(|key| failed[0].attribute(key).unwrap()),
        ["bad[high]", "bad/kerf-test.yaml", "4"]
    );
    assert!(
        ["expected 1, found 2", "measuring", "kerf-evidence/bad-high"]
            .iter()
            .all(|part| text.contains(part))
    );
    assert!(scratch.read("out/new/r-step.xml").contains("second"));
    let json: Value = serde_json::from_str(&scratch.read("out/new/r.json")).unwrap();
    assert_eq!(
        json["tests"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|test| test["status"] == "failed")
            .count(),
        1
    );
    let last: Value =
        serde_json::from_str(scratch.read("events.jsonl").lines().last().unwrap()).unwrap();
    assert_eq!(
        (&last["event"], &last["summary"]["failed"]),
        (&"runFinished".into(), &1.into())
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_shows_what_is_waited_for_and_no_color_is_honoured() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        "- script: {content: 'until [ -e ../seen ]; do sleep 0.05; done'}",
    );
    let on_terminal = || {
        Kerf::shell(
            &scratch,
            "script -qec 'stty cols 120 rows 30; $KERF test --no-cluster' /dev/null",
        )
        .env("TERM", "xterm")
    };
    let mut running = on_terminal().spawn();
    running.await_output(" left");
    scratch.file("seen", "");
    running
        .wait()
        .passes()
        .says("script until")
        .says("\u{1b}[32m");
    on_terminal()
        .env("NO_COLOR", "1")
        .run()
        .passes()
        .lacks("\u{1b}[32m");
}
