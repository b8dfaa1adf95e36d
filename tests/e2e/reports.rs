//! The report files as their readers parse them, and the console on a terminal.

use serde_json::Value;

use crate::support::{Kerf, Scratch};

#[test]
fn several_formats_agree_in_one_run() {
    let scratch = Scratch::with_files("mixed-verdicts");
    let reports =
        "--report-format JUNIT-TEST,JUNIT-STEP,JSON --report-path out/new --report-name r";
    scratch
        .offline(&format!(
            "test --no-cluster {reports} --events events.jsonl"
        ))
        .fails();

    let text = scratch.read("out/new/r.xml");
    let junit = roxmltree::Document::parse(&text).unwrap();
    let named = |tag| junit.descendants().filter(move |it| it.has_tag_name(tag));
    assert_eq!(named("testcase").count(), 4);
    assert_eq!(named("failure").count(), 1);
    let failed = named("failure").next().unwrap().parent().unwrap();
    assert_eq!(
        ["name", "file", "line"].map(|key| failed.attribute(key).unwrap()),
        ["bad[high]", "bad/kerf-test.yaml", "10"]
    );
    for part in ["expected 1, found 2", "measuring", "kerf-evidence/bad-high"] {
        assert!(text.contains(part), "{part}");
    }
    assert!(scratch.read("out/new/r-step.xml").contains("second"));

    let json: Value = serde_json::from_str(&scratch.read("out/new/r.json")).unwrap();
    let tests = json["tests"].as_array().unwrap().iter();
    assert_eq!(tests.filter(|test| test["status"] == "failed").count(), 1);

    let events = scratch.read("events.jsonl");
    let last: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
    assert_eq!(last["event"], "runFinished");
    assert_eq!(last["summary"]["failed"], 1);
}

#[test]
fn hostile_output_stays_text_on_the_terminal_and_in_every_report() {
    let scratch = Scratch::with_files("hostile-output");
    let reports = "--report-format JUNIT-TEST,JUNIT-OPERATION,JSON --events events.jsonl";
    scratch
        .offline(&format!("test --no-cluster {reports}"))
        .fails()
        .lacks("\u{1b}")
        .says("]]>");
    for file in ["chainsaw-report.xml", "chainsaw-report-operation.xml"] {
        let text = scratch.read(file);
        let report = roxmltree::Document::parse(&text).unwrap();
        assert!(!report.descendants().any(|node| node.has_tag_name("script")));
    }
    serde_json::from_str::<Value>(&scratch.read("chainsaw-report.json")).unwrap();
    for event in scratch.read("events.jsonl").lines() {
        serde_json::from_str::<Value>(event).unwrap();
    }
    let page = scratch.read("kerf-evidence/a/index.html");
    assert!(!page.contains("<script>x"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_shows_what_is_waited_for_and_no_color_is_honoured() {
    const GREEN: &str = "\u{1b}[32m";
    let scratch = Scratch::with_files("waits-to-be-seen");
    let on_terminal = || {
        let command = "script -qec 'stty cols 120 rows 30; $KERF test --no-cluster' /dev/null";
        Kerf::shell(&scratch, command).env("TERM", "xterm")
    };
    let mut running = on_terminal().spawn();
    running.await_output(" left");
    scratch.file("seen", "");
    running.wait().passes().says("script until").says(GREEN);
    on_terminal()
        .env("NO_COLOR", "1")
        .run()
        .passes()
        .lacks(GREEN);
}
