//! Long runs. `docs/reliability.md` gives the command and the results.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Fault, Proxy, Scratch, map, plane, unique};

/// Every tenth test fails, in one of three ways, and every fourth has a namespace of its own.
fn write_test(scratch: &Scratch, number: usize, mark: &str, shared: &str) {
    let name = format!("{mark}-{number}");
    let [one, two] = ["state: one", "state: two"].map(|data| map(&name, data));
    let role = format!(
        "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}}}}}"
    );
    let last = match number % 30 {
        0 => format!("assert: {{timeout: 3s, resource: {one}}}"),
        10 => format!("error: {{timeout: 3s, resource: {two}}}"),
        20 => format!("create: {{resource: {one}}}"),
        7 | 17 => format!(
            "transition: {{resource: {}, state: (data.state), through: [one, two], exactly: true}}",
            map(&name, "")
        ),
        13 => format!("never: {{for: 100ms, resource: {one}}}"),
        _ => format!(
            "delete: {{ref: {{apiVersion: v1, kind: ConfigMap, name: {name}}}}}}}, {{error: {{resource: {two}}}"
        ),
    };
    let operations = format!(
        "{{create: {{resource: {one}}}}}, {{apply: {{resource: {role}}}}}, {{patch: {{resource: {two}}}}}, {{assert: {{resource: {two}}}}}"
    );
    let namespace = if number % 4 == 1 {
        format!("namespaceTemplate: {{metadata: {{labels: {{soak: {mark}}}}}}}")
    } else {
        format!("namespace: {shared}")
    };
    scratch.spec(
        &name,
        format!("{{{namespace}, steps: [{{try: [{operations}, {{{last}}}]}}]}}"),
    );
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_tenth_of_requests_failing_changes_no_verdict_and_leaves_nothing() {
    let scratch = Scratch::new();
    let shared = plane().api.namespace();
    let mark = unique("soak");
    let api = &plane().api;
    (0..1_000).for_each(|number| write_test(&scratch, number, &mark, &shared.name));
    let verdicts = [0.0, 0.1].map(|rate| {
        let mut random = fastrand::Rng::with_seed(1);
        let began = Instant::now();
        let proxy = Proxy::start(&scratch, move |seen| {
            let faults = [Fault::Status(500), Fault::Status(503), Fault::Status(429), Fault::Reset, Fault::Hang, if seen.is_watch() { Fault::Cut } else { Fault::LoseReply }];
            if random.f64() < rate { random.choice(faults).unwrap() } else { Fault::None }
        });
        let flags = "test --parallel 32 --quiet --report-format JSON --apply-timeout 1m --delete-timeout 1m --assert-timeout 1m --cleanup-timeout 5m";
        let outcome = scratch.kerf(flags.split(' ')).with_kubeconfig(&proxy.kubeconfig).patience(Duration::from_secs(1_800)).run().fails();
        let lists = ["/api/v1/namespaces", "/apis/rbac.authorization.k8s.io/v1/clusterroles", "/api/v1/configmaps"];
        assert!(lists.iter().flat_map(|list| api.list(list)).all(|object| !object["metadata"].to_string().contains(&mark)));
        let summary = outcome.stdout.lines().rfind(|line| line.contains(" passed, ")).unwrap();
        println!("fault rate {rate}: {summary}, {} requests, {:.0?}", proxy.seen().len(), began.elapsed());
        let report: Value = serde_json::from_str(&scratch.read("chainsaw-report.json")).unwrap();
        report["tests"].as_array().unwrap().iter().map(|test| (test["name"].to_string(), test["status"] == "passed")).collect::<BTreeMap<_, _>>()
    });
    let differing: Vec<_> = verdicts[0]
        .iter()
        .filter(|(name, passed)| verdicts[1][*name] != **passed)
        .collect();
    assert_eq!(
        (
            verdicts[0].values().filter(|passed| **passed).count(),
            differing
        ),
        (900, vec![])
    );
}

#[test]
#[ignore = "takes ten minutes"]
#[cfg(target_os = "linux")]
fn soak_memory_stays_bounded_while_an_object_changes_100_times_a_second() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let wait =
        "{script: {timeout: 1h, content: 'echo > waiting; until [ -e done ]; do sleep 1; done'}}";
    let last = format!(
        "{{transition: {{timeout: 5m, resource: {}, state: (data.minute), through: ['0', '5', '9']}}}}",
        map("a", "")
    );
    scratch.spec(
        "a",
        format!(
            "{{invariants: [{{never: {{resource: {}}}}}], steps: [{{try: [{wait}, {last}]}}]}}",
            map("a", "minute: none")
        ),
    );
    let running = scratch
        .kerf(["test", "--namespace", &namespace.name])
        .on_cluster()
        .spawn();
    scratch.await_line("a/waiting");
    plane().api.create(
        &namespace.path("configmaps"),
        &json!({"metadata": {"name": "a"}, "data": {"filler": "x".repeat(2_000)}}),
    );
    let began = Instant::now();
    let mut peaks = Vec::new();
    for change in 0..60_000_u32 {
        std::thread::sleep((change * Duration::from_millis(10)).saturating_sub(began.elapsed()));
        plane().api.patch(
            &namespace.path("configmaps/a"),
            &json!({"data": {"minute": (change / 6_000).to_string(), "change": change.to_string()}}),
        );
        if change % 6_000 == 5_999 {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", running.child.id())).unwrap();
            peaks.push(
                status
                    .split("VmHWM:")
                    .nth(1)
                    .unwrap()
                    .split_whitespace()
                    .next()
                    .unwrap()
                    .parse::<u64>()
                    .unwrap()
                    / 1_024,
            );
        }
    }
    println!(
        "peak MB after each tenth of {:.0?}: {peaks:?}",
        began.elapsed()
    );
    scratch.file("a/done", "");
    running.wait().passes();
    assert!(peaks[9] <= peaks[0] + 8, "{peaks:?}");
}
