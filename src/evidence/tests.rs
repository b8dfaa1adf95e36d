use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::event::{Cause, Failure, OperationResult, Outcome, Phase, StepResult};
use crate::object::{Change, KubeObject};
use crate::source::{Diagnostic, Source, Span};
use crate::spec::{EVIDENCE_MARKER as MARKER, Lifecycles};
use crate::timeline::diagnosis::LogSource;
use crate::timeline::{Entry, Gap, InjectedFault, LogLine, OperatorChange, OperatorState, Version};
use crate::value::value;

fn at(millis: u64) -> Moment {
    Moment("2026-01-01T12:00:00Z".parse().unwrap()) + Duration::from_millis(millis)
}

pub fn version(millis: u64, change: Change, object: Value) -> Entry {
    Entry::Version(Version {
        at: at(millis),
        earliest: None,
        change,
        object,
    })
}

fn scope(kind: &str) -> StreamScope {
    StreamScope {
        cluster: String::new(),
        api_version: "v1".into(),
        kind: kind.into(),
        namespace: Some("test".into()),
    }
}

fn sample_streams() -> Vec<Stream> {
    let metadata = value!({"name": "web", "namespace": "test", "uid": "1"});
    let pod = |status| value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status});
    let crashing = value!([{"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]);
    let late = Version {
        at: at(100),
        earliest: Some(at(0)),
        change: Change::Added,
        object: pod(value!({"phase": "Pending"})),
    };
    let pods = vec![
        Entry::Version(late),
        version(800, Change::Modified, pod(value!({"phase": "Running"}))),
        version(
            2_000,
            Change::Modified,
            pod(value!({"phase": "Running", "containerStatuses": crashing})),
        ),
    ];
    let event = value!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "web.1", "namespace": "test", "uid": "2"},
        "involvedObject": {"kind": "Pod", "name": "web", "uid": "1"},
        "type": "Warning", "reason": "BackOff", "message": "Back-off restarting failed container",
    });
    let gap = Gap {
        from: at(0),
        until: at(500),
        reason: "the watch expired (410 Gone)".into(),
    };
    vec![
        Stream {
            scope: scope("Pod"),
            entries: pods,
        },
        Stream {
            scope: scope("Event"),
            entries: vec![Entry::Gap(gap), version(2_500, Change::Added, event)],
        },
        Stream {
            scope: scope("ConfigMap"),
            entries: Vec::new(),
        },
    ]
}

/// Has every field of the format.
pub fn sample() -> Evidence {
    let place = Span::new(
        &Source::new("web/kerf-test.yaml", "- assert: {file: web.yaml}"),
        2..8,
    );
    let diagnostic = Diagnostic::error("Pod web is not ready").at(&place);
    let started = at(0);
    let ended = at(3_000);
    let operation = Arc::new(OperationResult {
        documents: Vec::new(),
        phase: Phase::Try,
        kind: "assert".into(),
        title: "assert Pod web".into(),
        started,
        ended,
        outcome: Outcome::Failed(diagnostic.clone()),
        output: String::new(),
    });
    let attempt = Attempt {
        started,
        ended: at(4_000),
        namespace: Some("test".into()),
        steps: vec![StepResult {
            name: "serve".into(),
            started,
            ended,
            skip_reason: None,
            operations: vec![operation],
        }],
        failures: vec![Failure {
            at: ended,
            phase: Phase::Try,
            step: Some("serve".into()),
            diagnostic,
        }],
        causes: vec![Cause {
            summary: "Pod web is in a crash loop".into(),
            details: vec!["| cannot reach db(1)".into()],
        }],
        ..Attempt::default()
    };
    let about = About {
        test: TestInfo {
            name: "web".into(),
            folder: "web".into(),
            file: "web/kerf-test.yaml".into(),
            line: 1,
            ..TestInfo::default()
        },
        number: 1,
        attempt,
        until: ended,
        subjects: vec![Subject {
            scope: scope("Pod"),
            name: Some("web".into()),
            blamed: true,
            ..Subject::default()
        }],
        narrowed: vec![Narrowed {
            scope: scope("ConfigMap"),
            names: ["settings".to_owned()].into(),
        }],
        omissions: vec!["the log of Pod web, container app: no answer within 2s".into()],
        inputs: Inputs {
            values: value!({"image": "web:1"}),
            outputs: vec![Outputs {
                step: 0,
                operation: 0,
                values: [("port".to_owned(), value!(80))].into(),
            }],
            ..Inputs::default()
        },
        ..About::default()
    };
    let namespace = "test".into();
    let pod = "web".into();
    let container = "app".into();
    let source = LogSource {
        cluster: String::new(),
        namespace,
        pod,
        uid: None,
        container,
        previous: true,
    };
    Evidence {
        about,
        streams: sample_streams(),
        logs: vec![Log {
            source,
            text: "starting\ncannot reach db(1)\n".into(),
        }],
    }
}

fn request(number: u64, verb: &str, code: i64) -> Value {
    let target = value!({"apiVersion": "v1", "kind": "Pod", "resource": "pods", "name": "web"});
    value!({
        "apiVersion": "kerf/v1alpha1", "kind": "Request", "metadata": {"uid": format!("op-{number}")},
        "operator": "op", "verb": verb, "target": target, "code": code, "write": verb != "get",
    })
}

/// The sample, with an operator that met a fault.
pub fn sample_with_operator() -> Evidence {
    let line = |millis, text: &str| LogLine {
        at: at(millis),
        text: text.into(),
    };
    let mut evidence = sample();
    evidence.about.operators.push(OperatorRecord {
        name: "op".into(),
        states: vec![OperatorChange {
            at: at(0),
            state: OperatorState::Running,
            detail: String::new(),
        }],
        log: vec![
            line(200, "INFO reconciling test/web"),
            line(1_600, "ERROR cannot update test/web"),
            line(1_600, ""),
        ],
        faults: vec![InjectedFault {
            at: at(1_500),
            until: None,
            action: "conflict".into(),
            target: "update of Pod web".into(),
        }],
        ..OperatorRecord::default()
    });
    let disturbed = request(2, "update", 409).with(&["fault"], "conflict");
    evidence.streams.push(Stream {
        scope: StreamScope {
            api_version: "kerf/v1alpha1".into(),
            ..scope("Request")
        },
        entries: vec![
            version(300, Change::Added, request(1, "get", 200)),
            version(1_500, Change::Added, disturbed),
        ],
    });
    evidence.about.differences.push(Difference {
        object: "Pod web".into(),
        aspect: "status.phase".into(),
        undisturbed: Some("Succeeded".into()),
        disturbed: Some("Running".into()),
    });
    evidence
}

#[test]
fn an_operator_is_saved_and_differences_are_added_later() {
    let directory = TempDir::new().unwrap();
    let mut evidence = sample_with_operator();
    let differences = std::mem::take(&mut evidence.about.differences);
    let folder = save(directory.path(), &evidence);
    let headline = &evidence.about.attempt.failures[0].diagnostic.message;
    add_differences(&folder, headline, differences, &Lifecycles::default()).unwrap();
    let loaded = load(&folder).unwrap();
    assert_eq!(
        format!("{loaded:#?}"),
        format!("{:#?}", sample_with_operator())
    );
    Store::new(directory.path().to_owned())
        .retire([evidence.about.test])
        .unwrap();
    assert!(!folder.exists(), "every file is known to the index");
}

fn save(directory: &Path, evidence: &Evidence) -> std::path::PathBuf {
    Store::new(directory.to_owned())
        .save(evidence, &Lifecycles::default())
        .unwrap()
}

#[test]
fn the_sample_of_format_1_is_read_as_it_was_written() {
    let stored =
        load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/evidence/format-1")).unwrap();
    assert_eq!(format!("{stored:#?}"), format!("{:#?}", sample()));
}

#[test]
fn what_is_saved_is_loaded_again() {
    let directory = TempDir::new().unwrap();
    let loaded = load(&save(directory.path(), &sample()).join("index.html")).unwrap();
    assert_eq!(format!("{loaded:#?}"), format!("{:#?}", sample()));
}

#[test]
fn evidence_that_cannot_be_read_says_why() {
    let directory = TempDir::new().unwrap();
    let folder = save(directory.path(), &sample());
    let problem = |path: &Path| load(path).unwrap_err().to_string();
    assert!(
        problem(directory.path()).contains(&format!("name one of these:\n   {}", folder.display()))
    );
    let index = fs::read_to_string(folder.join("evidence.json")).unwrap();
    fs::write(folder.join("objects/pod.jsonl"), "{\"version\"").unwrap();
    assert!(problem(&folder).contains("pod.jsonl:1 is damaged"));
    fs::write(
        folder.join("evidence.json"),
        index.replace("objects/pod", "../pod"),
    )
    .unwrap();
    assert!(problem(&folder).contains("outside its folder"));
    fs::write(
        folder.join("evidence.json"),
        r#"{"format": 2, "unknown": []}"#,
    )
    .unwrap();
    assert!(problem(&folder).contains("is evidence of format 2, and this kerf reads format 1"));
}

#[test]
fn only_kerf_s_own_folders_are_marked_and_removed() {
    let directory = TempDir::new().unwrap();
    let inside = |name: &str| directory.path().join(name);
    fs::create_dir(inside("web")).unwrap();
    fs::write(inside("web/notes.txt"), "mine").unwrap();
    let mut other = sample();
    other.about.test.file = "elsewhere/kerf-test.yaml".into();
    assert_eq!(
        [sample(), other].map(|each| save(directory.path(), &each)),
        [inside("web-2"), inside("web-3")]
    );
    assert!(
        !inside(MARKER).exists()
            && !inside(".gitignore").exists()
            && inside("web-2/.gitignore").exists()
    );
    Store::new(directory.path().to_owned())
        .retire([sample().about.test])
        .unwrap();
    assert_eq!(
        ["web/notes.txt", "web-2", "web-3"].map(|name| inside(name).exists()),
        [true, false, true]
    );

    save(&inside("new"), &sample());
    assert!(
        inside("new").join(MARKER).exists()
            && fs::read_to_string(inside("new/.gitignore")).unwrap() == "*\n"
    );
}

#[test]
fn a_file_that_was_put_among_the_evidence_stays() {
    let directory = TempDir::new().unwrap();
    let folder = save(directory.path(), &sample());
    fs::write(folder.join("logs/notes.txt"), "mine").unwrap();
    Store::new(directory.path().to_owned())
        .retire([sample().about.test])
        .unwrap();
    let left = walkdir::WalkDir::new(&folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    assert_eq!(
        left.map(|entry| entry.into_path()).collect::<Vec<_>>(),
        [folder.join("logs/notes.txt")]
    );
}

#[test]
fn a_name_cannot_lead_out_of_the_directory() {
    let directory = TempDir::new().unwrap();
    let mut evidence = sample();
    evidence.about.test.scenario = Some(format!("../../{}", "é".repeat(200)));
    evidence.about.number = 2;
    let folder = save(directory.path(), &evidence);
    assert_eq!(folder.parent(), Some(directory.path()));
    assert!(folder.to_str().unwrap().ends_with("é-attempt-2"));
}

#[test]
fn a_long_recording_loses_its_oldest_versions_and_says_so() {
    let object = |name: &str, number: u64| value!({"metadata": {"name": name, "uid": name}, "number": number});
    let busy = (1..1_000).map(|number| version(number, Change::Modified, object("busy", number)));
    let mut streams = sample_streams();
    streams[2].entries = [version(0, Change::Added, object("quiet", 0))]
        .into_iter()
        .chain(busy)
        .collect();
    trim(&mut streams, 20_000);
    assert_eq!(streams[0].entries.len(), 3, "a small stream is left whole");
    let [
        Entry::Gap(gap),
        Entry::Version(quiet),
        ..,
        Entry::Version(last),
    ] = &streams[2].entries[..]
    else {
        panic!()
    };
    assert_eq!(
        (gap.from, quiet.object.name(), quiet.change),
        (at(0), "quiet", Change::Listed)
    );
    assert_eq!((gap.until, last.at), (quiet.at, at(999)));
    assert!(serde_json::to_string(&streams).unwrap().len() < 20_000);
}
