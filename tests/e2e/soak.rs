//! Long runs. `docs/reliability.md` gives the command and the results.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Fault, Proxy, Scratch, plane, unique};

const TESTS: usize = 1_000;

/// Every tenth test fails, in one of three ways, and every fourth has a namespace of its own. All
/// that the tests make has `mark` in its metadata.
fn write_test(scratch: &Scratch, number: usize, mark: &str, shared_namespace: &str) {
    let template = match number % 30 {
        0 => "failing-assert.yaml",
        10 => "failing-error.yaml",
        20 => "failing-create.yaml",
        7 | 17 => "transition.yaml",
        13 => "never.yaml",
        _ => "delete.yaml",
    };
    let (field, value) = if number % 4 == 1 {
        (
            "namespaceTemplate",
            json!({"metadata": {"labels": {"soak": mark}}}),
        )
    } else {
        ("namespace", json!(shared_namespace))
    };
    let name = format!("{mark}-{number}");
    let test = scratch
        .read(template)
        .replace("__NAME__", &name)
        .replace("__NAMESPACE_FIELD__", field)
        .replace("__NAMESPACE_VALUE__", &value.to_string());
    scratch.bytes(format!("{name}/kerf-test.yaml"), test);
}

/// A proxy that spoils this share of the requests.
fn unreliable_proxy(scratch: &Scratch, fault_rate: f64) -> Proxy {
    let mut random = fastrand::Rng::with_seed(1);
    Proxy::start(scratch, move |seen| {
        if random.f64() >= fault_rate {
            return Fault::None;
        }
        let broken_reply = if seen.is_watch() {
            Fault::Cut
        } else {
            Fault::LoseReply
        };
        // A write that hangs is not sent again, so it would fail its test.
        let no_reply = if seen.method == "GET" {
            Fault::Hang
        } else {
            Fault::Delay(Duration::from_secs(6))
        };
        let faults = [
            Fault::Status(500),
            Fault::Status(503),
            Fault::Status(429),
            Fault::Reset,
            no_reply,
            broken_reply,
        ];
        random.choice(faults).unwrap()
    })
}

/// Runs the tests, and gives the names of those that passed.
fn run_with_faults(scratch: &Scratch, fault_rate: f64) -> BTreeSet<String> {
    let began = Instant::now();
    let proxy = unreliable_proxy(scratch, fault_rate);
    let outcome = scratch
        .kerf("test --parallel 32 --quiet --report-format JSON".split(' '))
        .args("--apply-timeout 1m --delete-timeout 1m".split(' '))
        .args("--assert-timeout 1m --cleanup-timeout 5m".split(' '))
        .with_kubeconfig(&proxy.kubeconfig)
        .patience(Duration::from_secs(1_800))
        .run()
        .fails();
    let summary = outcome
        .stdout
        .lines()
        .rfind(|line| line.contains(" passed, "));
    println!(
        "fault rate {fault_rate}: {}, {} requests, {:.0?}",
        summary.unwrap(),
        proxy.seen().len(),
        began.elapsed()
    );

    let report: Value = serde_json::from_str(&scratch.read("chainsaw-report.json")).unwrap();
    let tests = report["tests"].as_array().unwrap();
    assert_eq!(tests.len(), TESTS);
    let passed = tests.iter().filter(|test| test["status"] == "passed");
    passed.map(|test| test["name"].to_string()).collect()
}

#[track_caller]
fn assert_nothing_is_left(mark: &str) {
    for collection in [
        "/api/v1/namespaces",
        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
        "/api/v1/configmaps",
    ] {
        for object in plane().api.list(collection) {
            let metadata = object["metadata"].to_string();
            assert!(!metadata.contains(mark), "left behind: {metadata}");
        }
    }
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_tenth_of_requests_failing_changes_no_verdict_and_leaves_nothing() {
    let scratch = Scratch::with_files("soak-faults");
    let shared = plane().api.namespace();
    let mark = unique("soak");
    for number in 0..TESTS {
        write_test(&scratch, number, &mark, &shared.name);
    }

    let without_faults = run_with_faults(&scratch, 0.0);
    assert_nothing_is_left(&mark);
    assert_eq!(without_faults.len(), 900);

    let with_faults = run_with_faults(&scratch, 0.1);
    assert_nothing_is_left(&mark);
    let differing: Vec<&String> = without_faults.symmetric_difference(&with_faults).collect();
    assert!(differing.is_empty(), "{differing:?}");
}

#[cfg(target_os = "linux")]
fn peak_megabytes(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    let kilobytes: u64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    kilobytes / 1_024
}

#[test]
#[ignore = "takes ten minutes"]
#[cfg(target_os = "linux")]
fn soak_memory_stays_bounded_while_an_object_changes_100_times_a_second() {
    const CHANGES_IN_A_MINUTE: u32 = 6_000;
    let api = &plane().api;
    let namespace = api.namespace();
    let scratch = Scratch::with_files("soak-memory");
    let running = scratch
        .kerf(["test", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    scratch.await_line("waiting");
    let object = json!({"metadata": {"name": "a"}, "data": {"filler": "x".repeat(2_000)}});
    api.create(&namespace.path("configmaps"), &object);

    let began = Instant::now();
    let mut peaks = Vec::new();
    for minute in 0..10 {
        for change in minute * CHANGES_IN_A_MINUTE..(minute + 1) * CHANGES_IN_A_MINUTE {
            let due = change * Duration::from_millis(10);
            std::thread::sleep(due.saturating_sub(began.elapsed()));
            let data = json!({"minute": minute.to_string(), "change": change.to_string()});
            api.patch(&namespace.path("configmaps/a"), &json!({"data": data}));
        }
        peaks.push(peak_megabytes(running.child.id()));
    }
    println!(
        "peak MB after each tenth of {:.0?}: {peaks:?}",
        began.elapsed()
    );

    scratch.file("done", "");
    running.wait().passes();
    assert!(peaks[9] <= peaks[0] + 8, "{peaks:?}");
}
