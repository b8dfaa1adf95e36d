//! An API server that fails, hangs, loses replies and spoils watches.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{Fault, Kerf, Namespace, Proxy, Scratch, Seen, map, plane, unique};

fn through(scratch: &Scratch, proxy: &Proxy, namespace: &Namespace) -> Kerf {
    scratch
        .kerf(["test", "--namespace", &namespace.name])
        .with_kubeconfig(&proxy.kubeconfig)
        .env("DIRECT", &plane().kubeconfig)
}

/// A script that goes round the proxy.
fn directly(command: &str) -> String {
    format!(
        "- script: {{content: 'alias k=\"kubectl --kubeconfig $DIRECT -n $NAMESPACE\"; eval \"{command}\"'}}\n"
    )
}

fn whole_life(scratch: &Scratch) {
    let one = map("a", "n: one");
    let two = map("a", "n: two");
    let delete = "- delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}";
    let operations = format!(
        "- create: {{resource: {one}}}\n- assert: {{resource: {one}}}\n- patch: {{resource: {two}}}\n- update: {{resource: {one}}}\n"
    );
    scratch.test(
        "life",
        format!(
            "{operations}{delete}\n- error: {{resource: {one}}}\n- apply: {{resource: {}}}",
            map("b", "")
        ),
    );
}

#[test]
fn every_request_is_tried_again_after_a_passing_fault() {
    let cases = [
        Fault::Status(500),
        Fault::Status(503),
        Fault::Status(429),
        Fault::Reset,
        Fault::Hang,
        Fault::LoseReply,
    ];
    std::thread::scope(|scope| {
        for fault in cases {
            scope.spawn(move || {
                let scratch = Scratch::new();
                let namespace = plane().api.namespace();
                let mut tried = HashSet::new();
                whole_life(&scratch);
                let rule = move |seen: &Seen| {
                    if tried.insert((seen.method.clone(), seen.path.clone())) {
                        fault.clone()
                    } else {
                        Fault::None
                    }
                };
                let proxy = Proxy::start(&scratch, rule);
                through(&scratch, &proxy, &namespace)
                    .args(["--kube-request-timeout", "1s"])
                    .run()
                    .passes();
                assert!(plane().api.get(&namespace.path("configmaps/b")).is_none());
            });
        }
    });
}

#[test]
fn a_server_that_is_down_or_mute_from_the_start_fails_the_run_and_its_report() {
    for (fault, reason) in [
        (Fault::Status(503), "injected fault 503"),
        (Fault::Reset, "no answer from"),
        (Fault::Hang, "timed out"),
    ] {
        let scratch = Scratch::new();
        scratch.spec(
            "absent",
            format!(
                "steps: [{{try: [{{error: {{resource: {}}}}}]}}]",
                map("a", "")
            ),
        );
        let proxy = Proxy::start(&scratch, move |_| fault.clone());
        let flags = "test --apply-timeout 300ms --cleanup-timeout 300ms --report-format JUNIT-TEST"
            .split(' ');
        scratch
            .kerf(flags)
            .with_kubeconfig(&proxy.kubeconfig)
            .run()
            .fails()
            .says(reason);
        assert!(scratch.read("chainsaw-report.xml").contains("<failure"));
    }
}

#[test]
fn an_outage_that_lasts_is_named_beside_the_last_mismatch_and_proves_no_absence() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    plane().api.create(
        &namespace.path("configmaps"),
        &json!({"metadata": {"name": "a"}, "data": {"state": "old"}}),
    );
    scratch.test(
        "present",
        format!(
            "- assert: {{timeout: 1s, resource: {}}}",
            map("a", "state: new")
        ),
    );
    scratch.test(
        "absent",
        format!("- error: {{timeout: 1s, resource: {}}}", map("b", "")),
    );
    let mut has_read = false;
    let proxy = Proxy::start(&scratch, move |seen| {
        match seen.path.contains("configmaps") {
            true if !seen.path.ends_with("/a") || std::mem::replace(&mut has_read, true) => {
                Fault::Status(503)
            }
            _ => Fault::None,
        }
    });
    let outcome = through(&scratch, &proxy, &namespace)
        .run()
        .fails()
        .says("0 passed, 2 failed");
    outcome
        .matches(r#"expected "new", found "old".*injected fault 503"#)
        .says("cannot read ConfigMap b: injected fault 503");
}

#[test]
fn an_assertion_outlives_a_watch_that_is_cut_silent_or_expired() {
    for fault in [Fault::Cut, Fault::Silence, Fault::Expire] {
        let scratch = Scratch::new();
        let namespace = plane().api.namespace();
        plane().api.create(
            &namespace.path("configmaps"),
            &json!({"metadata": {"name": "a"}}),
        );
        scratch.test(
            "late",
            format!(
                "- assert: {{timeout: 3s, resource: {}}}",
                map("a", "state: new")
            ),
        );
        let path = namespace.path("configmaps/a");
        let mut first = Some(fault);
        let proxy = Proxy::start(&scratch, move |seen| {
            let fault = first.take_if(|_| seen.is_watch());
            let change = || plane().api.patch(&path, &json!({"data": {"state": "new"}}));
            fault
                .iter()
                .for_each(|_| drop(std::thread::scope(|scope| scope.spawn(change).join())));
            fault.unwrap_or(Fault::None)
        });
        through(&scratch, &proxy, &namespace).run().passes();
    }
}

#[test]
fn a_spoilt_watch_never_hides_what_breaks_an_invariant() {
    for (fault, is_broken, said) in [
        (Fault::Cut, true, "matched what must never be there"),
        (Fault::Silence, true, "matched what must never be there"),
        (Fault::Silence, false, "1 passed"),
        (Fault::Expire, false, "undecided"),
        (Fault::Status(403), false, "undecided"),
    ] {
        let scratch = Scratch::new();
        let namespace = plane().api.namespace();
        // With no write at all, the watch would have nothing to catch up with.
        let script = directly(if is_broken {
            "k create configmap a && k delete configmap a"
        } else {
            "k create configmap b"
        });
        scratch.spec(
            "held",
            format!(
                "timeouts: {{exec: 1m}}\ninvariants: [{{never: {{resource: {}}}}}]\nsteps:\n- try:\n  {script}",
                map("a", "")
            ),
        );
        let mut spoilt = 0;
        let is_expiry = matches!(fault, Fault::Expire);
        let proxy = Proxy::start(&scratch, move |seen| {
            spoilt += usize::from(seen.is_watch() && seen.path.contains("configmaps"));
            match spoilt {
                _ if !seen.is_watch() || !seen.path.contains("configmaps") => Fault::None,
                // It is the watch that is to catch up that expires, and so within the window.
                1 if is_expiry => Fault::Silence,
                2 if is_expiry => Fault::Expire,
                1 => fault.clone(),
                _ => Fault::None,
            }
        });
        through(&scratch, &proxy, &namespace)
            .run()
            .exits(i32::from(said != "1 passed"))
            .says(said);
    }
}

#[test]
fn a_list_is_whole_when_it_is_paged_and_when_its_token_expires() {
    for expires in [false, true] {
        let scratch = Scratch::new();
        let namespace = plane().api.namespace();
        for name in ["a", "b", "c", "d", "e"] {
            plane().api.create(
                &namespace.path("configmaps"),
                &json!({"metadata": {"name": name, "labels": {"set": "it"}}, "data": {"name": name}}),
            );
        }
        let tree = "{apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}";
        scratch.test("paged", format!("- assert: {{count: 5, resource: {tree}}}}}\n- error: {{timeout: 100ms, resource: {tree}, data: {{name: e}}}}}}"));
        let proxy = Proxy::start(&scratch, move |seen| {
            match seen.path.contains("continue=") && expires {
                true => Fault::Status(410),
                false => Fault::Rewrite(seen.path.replace("limit=500", "limit=2")),
            }
        });
        through(&scratch, &proxy, &namespace)
            .run()
            .fails()
            .says("ConfigMap e matches");
        assert!(
            proxy
                .seen()
                .iter()
                .any(|seen| seen.path.contains("continue="))
        );
    }
}

#[test]
fn with_no_right_to_list_or_watch_it_polls() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let held = |name| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, finalizers: [example.com/hold]}}}}"
        )
    };
    let operations = format!(
        "- apply: {{resource: {}}}\n- apply: {{resource: {}}}\n- assert: {{resource: {}}}\n",
        held("a"),
        held("b"),
        map("a", "state: new")
    );
    scratch.test(
        "polling",
        operations + "- delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}",
    );
    let base = namespace.path("configmaps");
    let mut deleted = None;
    let proxy = Proxy::start(&scratch, move |seen| {
        if seen.method == "DELETE" {
            deleted = Some(seen.path.clone());
        }
        if !seen.is("GET", "?") {
            return Fault::None;
        }
        // Each refusal shows that kerf is waiting, so what it waits for may happen now.
        let (path, patch) = match &deleted {
            Some(path) => (path.clone(), json!({"metadata": {"finalizers": null}})),
            None => (format!("{base}/a"), json!({"data": {"state": "new"}})),
        };
        std::thread::scope(|scope| {
            drop(
                scope
                    .spawn(|| plane().api.request("PATCH", &path, Some(&patch)))
                    .join(),
            )
        });
        Fault::Status(403)
    });
    through(&scratch, &proxy, &namespace).run().passes();
    assert!(plane().api.get(&namespace.path("configmaps/b")).is_none());
}

#[test]
fn what_was_created_with_no_reply_is_cleaned_up_and_what_was_there_before_is_not() {
    let scratch = Scratch::new();
    let other = plane().api.namespace();
    let name = unique("lost");
    plane().api.create(
        &other.path("configmaps"),
        &json!({"metadata": {"name": "old"}}),
    );
    let object = |name| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: {}}}}}",
            other.name
        )
    };
    let expect = "expect: [{check: {\"(contains($error, 'already exists'))\": true}}]";
    let operations = format!(
        "{{create: {{resource: {}}}}}, {{apply: {{resource: {1}}}}}, {{create: {{resource: {1}, {expect}}}}}",
        object("new"),
        object("old")
    );
    scratch.spec(
        "lost",
        format!("namespace: {name}\ntimeouts: {{apply: 30s}}\nsteps: [{{try: [{operations}]}}]"),
    );
    let mut loses = false;
    let proxy = Proxy::start(&scratch, move |seen| {
        loses ^= seen.method == "POST";
        if loses && seen.method == "POST" {
            Fault::LoseReply
        } else {
            Fault::None
        }
    });
    scratch
        .kerf(["test", "--fast-namespace-deletion"])
        .with_kubeconfig(&proxy.kubeconfig)
        .run()
        .passes();
    assert!(
        plane()
            .api
            .is_deleted(&format!("/api/v1/namespaces/{name}"))
            && plane().api.is_deleted(&other.path("configmaps/new"))
    );
    assert!(!plane().api.is_deleted(&other.path("configmaps/old")));
}

#[test]
fn a_create_that_is_never_answered_fails_and_is_still_cleaned_up() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let is_down = Arc::new(AtomicBool::new(false));
    scratch.test(
        "lost",
        format!("- create: {{timeout: 1s, resource: {}}}", map("a", "k: v")),
    );
    let proxy = Proxy::start(&scratch, move |seen| match seen.method.as_str() {
        "POST" if !is_down.swap(true, Ordering::Relaxed) => Fault::LoseReply,
        "POST" => Fault::Reset,
        _ => Fault::None,
    });
    through(&scratch, &proxy, &namespace)
        .run()
        .fails()
        .says("cannot create ConfigMap a");
    assert!(
        proxy
            .seen()
            .iter()
            .any(|seen| seen.is("DELETE", "configmaps/a"))
            && plane().api.is_deleted(&namespace.path("configmaps/a"))
    );
}

#[test]
fn an_outage_is_not_the_refusal_that_a_test_expects() {
    for fault in [Fault::Reset, Fault::Hang, Fault::Status(503)] {
        let scratch = Scratch::new();
        let namespace = plane().api.namespace();
        scratch.test(
            "refused",
            format!(
                "- apply: {{timeout: 1s, resource: {}, expect: [{{check: {{($error != null): true}}}}]}}",
                map("a", "")
            ),
        );
        let proxy = Proxy::start(&scratch, move |seen| {
            if seen.method == "POST" {
                fault.clone()
            } else {
                Fault::None
            }
        });
        through(&scratch, &proxy, &namespace)
            .run()
            .fails()
            .says("cannot apply ConfigMap a");
    }
}

#[test]
fn a_quick_test_that_passes_makes_no_request_for_evidence() {
    let scratch = Scratch::new();
    whole_life(&scratch);
    let requests = ["never", "failure"].map(|when| {
        let proxy = Proxy::start(&scratch, |_| Fault::None);
        let flags = [
            "test",
            "--fast-namespace-deletion",
            "--report-format",
            "JSON",
            "--evidence",
            when,
        ];
        let outcome = scratch
            .kerf(flags)
            .with_kubeconfig(&proxy.kubeconfig)
            .run()
            .passes();
        // On a busy machine the test may not be quick.
        outcome
            .stdout
            .lines()
            .next()
            .unwrap()
            .ends_with("ms")
            .then(|| proxy.seen().len())
    });
    assert!(
        requests.into_iter().flatten().all(|count| count == 12),
        "{requests:?}"
    );
}
