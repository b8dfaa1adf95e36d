//! The reporters against made-up runs, whose times are fixed.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;

use super::console::Narrator;
use super::failure::Look;
use super::live::Board;
use super::*;
use crate::event::{Cause, OperationResult, Outcome, StepResult};
use crate::source::{Source, Span};

const ALL_FORMATS: [&str; 4] = ["JSON", "JUNIT-TEST", "JUNIT-STEP", "JUNIT-OPERATION"];

fn at(milliseconds: u64) -> Moment {
    Moment::default() + Duration::from_millis(milliseconds)
}

fn event(kind: EventKind) -> Event {
    Event { at: at(0), kind }
}

fn policy(fail_on_flaky: bool) -> Arc<Policy> {
    Arc::new(Policy {
        fail_on_flaky,
        rerun: Rerun::new(Words::default, &[], Default::default()),
        origin: Origin::default(),
    })
}

fn info(id: usize, name: &str) -> Arc<TestInfo> {
    let folder = format!("suite/{name}");
    let file = format!("suite/{name}/kerf-test.yaml");
    Arc::new(TestInfo {
        id: TestId(id),
        name: name.into(),
        folder,
        file,
        line: 1,
        concurrent: true,
        ..TestInfo::default()
    })
}

fn attempt(output: &str, problem: Option<Diagnostic>) -> Attempt {
    let started = at(0);
    let ended = at(3_100);
    let operation = OperationResult {
        phase: Phase::Try,
        kind: "script".into(),
        title: "script".into(),
        started,
        ended,
        outcome: problem.clone().map_or(Outcome::Passed, Outcome::Failed),
        output: output.into(),
        documents: Vec::new(),
    };
    let step = StepResult {
        name: "step 1".into(),
        started,
        ended,
        skip_reason: None,
        operations: vec![operation.into()],
    };
    let failure = |diagnostic| Failure {
        at: ended,
        phase: Phase::Try,
        step: Some("step 1".into()),
        diagnostic,
    };
    Attempt {
        started,
        ended,
        steps: vec![step],
        failures: problem.map(failure).into_iter().collect(),
        ..Attempt::default()
    }
}

fn explained_failure() -> Attempt {
    let source = Source::new(
        "suite/pi/kerf-test.yaml",
        "through: [Submitted, Succeeded]\n",
    );
    let problem = Diagnostic::error("SparkApplication pi ended without reaching Succeeded")
        .at(&Span::new(&source, 21..30))
        .label("never reached")
        .detail("+0.2s  Submitted");
    let cause = Cause {
        summary: "Pod pi-driver cannot pull its image".into(),
        details: vec!["not found".into()],
    };
    Attempt {
        causes: vec![cause],
        evidence: Some("kerf-evidence/pi".into()),
        ..attempt("submitted\n", Some(problem))
    }
}

fn result(test: Arc<TestInfo>, attempts: impl IntoIterator<Item = Attempt>) -> TestResult {
    TestResult::of_attempts(test, attempts.into_iter().map(Arc::new).collect())
}

fn run(results: Vec<TestResult>, signal: Option<i32>) -> Vec<Event> {
    let mut summary = Summary {
        ended: at(9_000),
        signal,
        ..Summary::default()
    };
    let mut events = vec![event(EventKind::RunStarted {
        tests: results.len(),
    })];
    for result in results {
        summary.add(&result);
        events.push(event(EventKind::TestFinished {
            result: result.into(),
        }));
    }
    events.push(event(EventKind::RunFinished { summary }));
    events
}

fn mixed_run() -> Vec<Event> {
    let results = vec![
        result(info(0, "good"), [attempt("hello\n", None)]),
        result(info(1, "pi"), [explained_failure()]),
        result(
            info(2, "shaky"),
            [
                attempt("", Some(Diagnostic::error("exit status 3"))),
                attempt("", None),
            ],
        ),
        TestResult::skipped(info(3, "idle"), "the cluster has no nodes"),
    ];
    run(results, None)
}

fn narrate(events: &[Event], detail: Detail, under_actions: bool) -> String {
    let actions = under_actions.then(|| github::Actions {
        workspace: ".".into(),
    });
    let mut narrator = Narrator::new(detail, false, actions, policy(false));
    events.iter().map(|event| narrator.tell(event)).collect()
}

fn file_reporters(folder: &Path, fail_on_flaky: bool) -> Reporters {
    let formats = ALL_FORMATS.map(|name| Format::named(name).unwrap());
    let files = Destination::plan(&formats, folder, "r").into_iter();
    Reporters::of(
        files
            .map(|file| {
                (
                    file.path.display().to_string(),
                    file.reporter(policy(fail_on_flaky)),
                )
            })
            .collect(),
        policy(fail_on_flaky),
    )
}

fn write_files(events: &[Event], fail_on_flaky: bool) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut reporters = file_reporters(folder.path(), fail_on_flaky);
    for event in events {
        reporters.handle(event);
    }
    assert_eq!(reporters.finish(), []);
    folder
}

/// How many failures each of the four reports holds. Reading them shows that they are well-formed.
fn failures(folder: &Path) -> [usize; 4] {
    ["r.json", "r.xml", "r-step.xml", "r-operation.xml"].map(|name| {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        if name == "r.json" {
            let report: serde_json::Value = serde_json::from_str(&text).unwrap();
            return report["tests"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|test| test["status"] == "failed")
                .count();
        }
        let report = roxmltree::Document::parse(&text).unwrap();
        let count = report
            .descendants()
            .filter(|node| node.has_tag_name("failure"))
            .count();
        assert_eq!(
            report.root_element().attribute("failures"),
            Some(count.to_string().as_str())
        );
        count
    })
}

#[test]
fn the_console_at_each_level_of_detail() {
    insta::assert_snapshot!("normal", narrate(&mixed_run(), Detail::Normal, false));
    insta::assert_snapshot!("quiet", narrate(&mixed_run(), Detail::Quiet, false));
    insta::assert_snapshot!("verbose", narrate(&mixed_run(), Detail::Verbose, false));
    insta::assert_snapshot!("actions", narrate(&mixed_run(), Detail::Normal, true));
}

#[test]
fn a_cause_starts_within_25_lines_however_long_the_mismatch() {
    let mut long = explained_failure();
    long.failures[0].diagnostic.details = vec!["a field differs".into(); 500];
    let text = narrate(
        &run(vec![result(info(0, "pi"), [long])], None),
        Detail::Normal,
        false,
    );
    assert!(
        text.lines()
            .take(25)
            .any(|line| line.contains("cannot pull its image")),
        "{text}"
    );
}

#[test]
fn rounds_give_a_pass_rate() {
    let round = |round, problem| {
        result(
            Arc::new(TestInfo {
                round: Some(round),
                ..(*info(round, "t")).clone()
            }),
            [attempt("", problem)],
        )
    };
    let events = run(
        vec![
            round(1, None),
            round(2, Some(Diagnostic::error("no"))),
            round(3, None),
        ],
        None,
    );
    assert!(
        narrate(&events, Detail::Quiet, false).contains("  66%  suite/t  passed 2 of 3 rounds\n")
    );
}

#[test]
fn live_lines_say_what_is_waited_for_and_fit_the_terminal() {
    let mut board = Board::new(Look::FILE);
    let title = "assert Deployment web".to_owned();
    let timeout = Some(Duration::from_secs(600));
    board.update(&event(EventKind::RunStarted { tests: 3 }));
    board.update(&event(EventKind::TestStarted {
        test: info(0, "web"),
        attempt: 1,
    }));
    board.update(&event(EventKind::OperationStarted {
        test: TestId(0),
        title,
        timeout,
    }));
    let expected = [
        "   2s suite/web  assert Deployment web  9m58s left",
        "0 of 3 done: 0 passed; 1 running",
    ];
    assert_eq!(board.lines(at(2_000), 24, 80), expected);
    for width in 1..60 {
        assert!(
            board
                .lines(at(2_000), 1, width)
                .iter()
                .all(|line| line.chars().count() < width),
            "{width}"
        );
    }
}

#[test]
fn junit_has_places_output_evidence_and_flaky_attempts() {
    let report =
        std::fs::read_to_string(write_files(&mixed_run(), false).path().join("r.xml")).unwrap();
    insta::with_settings!({ filters => vec![(r#"(<testsuites .* time=)"[^"]*""#, r#"$1"[time]""#)] }, {
        insta::assert_snapshot!("junit", report);
    });
}

#[test]
fn every_report_agrees_on_whether_a_flaky_test_fails() {
    assert_eq!(failures(write_files(&mixed_run(), false).path()), [1; 4]);
    assert_eq!(failures(write_files(&mixed_run(), true).path()), [2; 4]);
}

#[test]
fn a_failure_outside_any_operation_is_in_every_report() {
    for phase in [
        Phase::Start,
        Phase::Try,
        Phase::Catch,
        Phase::Finally,
        Phase::Cleanup,
    ] {
        let failures_of = vec![Failure {
            at: at(1),
            phase,
            step: None,
            diagnostic: Diagnostic::error("refused"),
        }];
        let events = run(
            vec![result(
                info(0, "t"),
                [Attempt {
                    failures: failures_of,
                    ..attempt("", None)
                }],
            )],
            None,
        );
        assert_eq!(
            failures(write_files(&events, false).path()),
            [1; 4],
            "{phase:?}"
        );
    }
}

#[test]
fn no_report_of_an_unfinished_run_is_green() {
    let passes = |signal| run(vec![result(info(0, "t"), [attempt("", None)])], signal);
    assert_eq!(
        failures(write_files(&passes(Some(2)), false).path()),
        [1; 4],
        "interrupted"
    );
    assert_eq!(
        failures(write_files(&passes(None)[..2], false).path()),
        [1; 4],
        "no last event"
    );

    let folder = write_files(&passes(None), false);
    assert_eq!(failures(folder.path()), [0; 4]);
    let mut reporters = file_reporters(folder.path(), false);
    assert_eq!(failures(folder.path()), [1; 4], "killed");
    for event in &passes(None) {
        reporters.handle(event);
    }
    reporters.broken(&Diagnostic::error("the cluster could not be deleted"));
    assert_eq!(reporters.finish(), []);
    assert_eq!(failures(folder.path()), [1; 4], "broken after its end");
}

#[test]
fn a_lost_report_is_named_and_the_others_are_written() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("r.json")).unwrap();
    let mut reporters = file_reporters(folder.path(), false);
    for event in &mixed_run() {
        reporters.handle(event);
    }
    let lost = reporters.finish();
    assert!(
        matches!(&lost[..], [only] if only.message.contains("r.json")),
        "{lost:?}"
    );
    assert!(
        std::fs::read_to_string(folder.path().join("r.xml"))
            .unwrap()
            .contains("shaky")
    );
}

#[test]
fn a_job_summary_stays_within_its_room_and_keeps_text_as_text() {
    let mut summary = JobSummary::default();
    for _ in 0..500 {
        let label = "<b>|*x*".to_owned();
        let failure = "```\n<img src=x>\n".repeat(1_000);
        summary.add(Row {
            was_simulated: false,
            label,
            verdict: Verdict::Failed,
            duration: Duration::ZERO,
            is_undecided: false,
            message: String::new(),
            failure: Some(failure),
        });
    }
    let page = summary.markdown(100_000);
    assert!(page.len() < 101_000 && page.contains("more failed or flaky tests are in the log"));
    assert!(
        page.contains("### Failed: <code>&#60;b&#62;&#124;&#42;x&#42;</code>\n\n````text\n```\n")
    );
}

#[test]
fn an_undecided_failure_is_shown_as_such_and_fails_everywhere() {
    let undecided = || attempt("", Some(Diagnostic::undecided("there is a gap")));
    let broken = attempt("", Some(Diagnostic::error("no")));
    let events = run(
        vec![
            result(info(1, "gap"), [undecided()]),
            result(info(2, "both"), [broken, undecided()]),
        ],
        None,
    );
    let console = narrate(&events, Detail::Normal, false);
    assert!(
        console.contains("FAIL  suite/gap  3.1s  undecided\n"),
        "{console}"
    );
    assert!(
        console.contains("2 failed in 9s; 1 failure is undecided\n"),
        "{console}"
    );

    let folder = write_files(&events, false);
    assert_eq!(failures(folder.path()), [2; 4]);
    let json = std::fs::read_to_string(folder.path().join("r.json")).unwrap();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["tests"][0]["undecided"], true);
    assert!(json["tests"][1].get("undecided").is_none());

    let path = folder.path().join("summary.md");
    let mut writer = job_summary::Writer::new(path.clone(), policy(false));
    for event in &events {
        writer.handle(event).unwrap();
    }
    writer.finish().unwrap();
    let page = std::fs::read_to_string(path).unwrap();
    assert!(
        page.starts_with("## kerf: 0 passed, 2 failed; 1 failure is undecided"),
        "{page}"
    );
    assert!(
        page.contains("### Undecided: <code>suite/gap</code>"),
        "{page}"
    );
}

fn hostile_text() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\r",
        "::error::",
        " ::set-env ",
        "##[group]",
        "]]>",
        "<a>",
        "&",
        "\"",
        "\0",
        "\x1b[2J",
        "\u{ffff}",
        "\u{9b}",
    ];
    let piece = prop_oneof![3 => prop::sample::select(pieces.to_vec()).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_stays_text(text in hostile_text()) {
        let mut failed = attempt(&text, Some(Diagnostic::error(&text).detail(&text).help(&text)));
        failed.causes = vec![Cause { summary: text.clone(), details: vec![text.clone()] }];
        failed.namespace = Some(text.clone());
        failed.evidence = Some(text.clone().into());
        failed.steps[0].name = text.clone();
        let events = run(vec![result(info(0, &text), [failed]), TestResult::skipped(info(1, "idle"), &text)], None);

        prop_assert_eq!(failures(write_files(&events, false).path()), [1; 4]);
        let console = narrate(&events, Detail::Verbose, false);
        prop_assert!(!console.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{console:?}");
        let log = narrate(&events, Detail::Normal, true);
        let commands: Vec<_> = log.split(['\r', '\n']).filter_map(|line| line.trim_start().strip_prefix("::")).collect();
        let names: Vec<_> = commands.iter().filter_map(|command| command.split([' ', ':']).next()).collect();
        prop_assert_eq!(names, ["group", "endgroup", "error", "group", "endgroup"]);
        prop_assert!(!log.contains("##["));
    }
}
