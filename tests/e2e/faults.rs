//! An API server that fails, hangs, loses replies and spoils watches.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use crate::support::{Fault, Kerf, Namespace, Outcome, Proxy, Scratch, Seen, plane, unique, until};

/// A folder of `files/faults`, and a namespace to run it in.
struct Case {
    scratch: Scratch,
    namespace: Namespace,
}

impl Case {
    fn new(files: &str) -> Self {
        Self {
            scratch: Scratch::with_files(&format!("faults/{files}")),
            namespace: plane().api.namespace(),
        }
    }

    /// Starts with ConfigMap `a`, whose `state` is `old`.
    fn with_map(files: &str) -> Self {
        let case = Self::new(files);
        let map = json!({"metadata": {"name": "a"}, "data": {"state": "old"}});
        plane().api.create(&case.namespace.path("configmaps"), &map);
        case
    }

    fn proxy(&self, rule: impl FnMut(&Seen) -> Fault + Send + 'static) -> Proxy {
        Proxy::start(&self.scratch, rule)
    }

    /// Scripts go round the proxy with the kubeconfig `$DIRECT`.
    fn through(&self, proxy: &Proxy) -> Kerf {
        self.scratch
            .kerf(["test", "--namespace", &self.namespace.name])
            .with_kubeconfig(&proxy.kubeconfig)
            .env("DIRECT", &plane().kubeconfig)
    }

    #[track_caller]
    fn run(&self, rule: impl FnMut(&Seen) -> Fault + Send + 'static) -> Outcome {
        self.through(&self.proxy(rule)).run()
    }

    fn has_map(&self, name: &str) -> bool {
        let path = self.namespace.path(&format!("configmaps/{name}"));
        !plane().api.is_deleted(&path)
    }
}

/// A rule that spoils every request with this method and this in its path.
fn every(method: &'static str, part: &'static str, fault: Fault) -> impl FnMut(&Seen) -> Fault {
    move |seen| {
        if seen.is(method, part) {
            fault.clone()
        } else {
            Fault::None
        }
    }
}

/// A rule that gives these faults to the first such requests, one each.
fn first(
    method: &'static str,
    part: &'static str,
    faults: Vec<Fault>,
) -> impl FnMut(&Seen) -> Fault {
    let mut faults = faults.into_iter();
    move |seen| {
        if seen.is(method, part) {
            faults.next().unwrap_or(Fault::None)
        } else {
            Fault::None
        }
    }
}

/// Declares a test for each of these calls.
macro_rules! scenarios {
    ($($name:ident: $call:expr;)*) => {$(
        #[test]
        fn $name() {
            $call;
        }
    )*};
}

scenarios! {
    every_request_outlasts_a_500: outlasts(Proxy::start, Fault::Status(500));
    every_request_outlasts_a_503: outlasts(Proxy::start, Fault::Status(503));
    every_request_outlasts_a_429: outlasts(Proxy::start, Fault::Status(429));
    every_request_outlasts_a_reset: outlasts(Proxy::start, Fault::Reset);
    every_request_outlasts_a_hang: outlasts(Proxy::start, Fault::Hang);
    every_request_outlasts_a_lost_reply: outlasts(Proxy::start, Fault::LoseReply);
    every_request_outlasts_a_reset_over_http2: outlasts(Proxy::start_http2, Fault::Reset);
    every_request_outlasts_a_hang_over_http2: outlasts(Proxy::start_http2, Fault::Hang);
}

type Rule = Box<dyn FnMut(&Seen) -> Fault + Send>;

fn outlasts(start: fn(&Scratch, Rule) -> Proxy, fault: Fault) {
    let case = Case::new("whole-life");
    let mut tried = HashSet::new();
    let once_each = move |seen: &Seen| {
        if tried.insert((seen.method.clone(), seen.path.clone())) {
            fault.clone()
        } else {
            Fault::None
        }
    };
    let proxy = start(&case.scratch, Box::new(once_each));
    let kerf = case.through(&proxy).args(["--kube-request-timeout", "1s"]);
    kerf.run().passes();
    assert!(!case.has_map("b"));
}

scenarios! {
    a_server_that_is_down_fails_the_run: fails_from_the_start(Fault::Status(503), "fault 503");
    a_server_that_resets_fails_the_run: fails_from_the_start(Fault::Reset, "no answer from");
    a_server_that_is_mute_fails_the_run: fails_from_the_start(Fault::Hang, "timed out");
}

fn fails_from_the_start(fault: Fault, reason: &str) {
    let scratch = Scratch::with_files("faults/absent");
    let proxy = Proxy::start(&scratch, move |_| fault.clone());
    let flags = "test --apply-timeout 300ms --cleanup-timeout 300ms --report-format JUNIT-TEST";
    let kerf = scratch.kerf(flags.split(' '));
    let outcome = kerf.with_kubeconfig(&proxy.kubeconfig).run();
    outcome.fails().says(reason);
    assert!(scratch.read("chainsaw-report.xml").contains("<failure"));
}

#[test]
fn an_outage_that_lasts_is_named_beside_the_last_mismatch() {
    let mut reads = 0;
    let outcome = Case::with_map("stale").run(move |seen| {
        if !seen.path.contains("configmaps") {
            return Fault::None;
        }
        reads += 1;
        if reads == 1 {
            Fault::None
        } else {
            Fault::Status(503)
        }
    });
    outcome
        .fails()
        .matches(r#"expected "new", found "old".*injected fault 503"#);
}

#[test]
fn an_outage_proves_no_absence() {
    Case::new("absent")
        .run(every("GET", "configmaps", Fault::Status(503)))
        .fails()
        .says("cannot read ConfigMap a: injected fault 503");
}

#[test]
fn a_gateways_404_does_not_prove_an_object_absent() {
    Case::with_map("absent")
        .run(every("GET", "configmaps", Fault::Page(404)))
        .fails()
        .says("although ConfigMap is served");
}

#[test]
fn a_404_that_names_no_object_does_not_prove_it_absent() {
    Case::with_map("absent")
        .run(every("GET", "configmaps/a", Fault::Status(404)))
        .fails()
        .says("although ConfigMap is served");
}

#[test]
fn a_gateways_404_is_no_empty_list() {
    Case::new("none-of-the-kind")
        .run(every("GET", "secrets", Fault::Page(404)))
        .fails()
        .says("although Secret is served");
}

#[test]
fn a_gateways_404_on_discovery_does_not_make_a_kind_unknown() {
    let outcome = Case::with_map("absent").run(|seen| match seen.path.as_str() {
        "/api/v1" => Fault::Page(404),
        _ => Fault::None,
    });
    outcome.fails().says("although v1 is served");
}

#[test]
fn a_gateways_404_is_no_deletion() {
    let case = Case::with_map("delete");
    case.run(every("DELETE", "configmaps/a", Fault::Page(404)))
        .fails()
        .says("although ConfigMap is served");
    assert!(case.has_map("a"));
}

#[test]
fn cleanup_outlasts_a_gateways_404() {
    let case = Case::new("create");
    case.run(first("DELETE", "configmaps/a", vec![Fault::Page(404)]))
        .passes();
    assert!(!case.has_map("a"));
}

scenarios! {
    an_assertion_outlives_a_watch_that_is_cut: outlives_a_watch(Fault::Cut);
    an_assertion_outlives_a_watch_that_is_silent: outlives_a_watch(Fault::Silence);
    an_assertion_outlives_a_watch_that_has_expired: outlives_a_watch(Fault::Expire);
}

fn outlives_a_watch(fault: Fault) {
    let case = Case::with_map("late");
    let path = case.namespace.path("configmaps/a");
    let mut fault = Some(fault);
    let proxy = case.proxy(move |seen| {
        let Some(fault) = fault.take_if(|_| seen.is_watch()) else {
            return Fault::None;
        };
        plane().api.patch(&path, &json!({"data": {"state": "new"}}));
        fault
    });
    let kerf = case.through(&proxy).args(["--evidence", "never"]);
    kerf.run().passes();
    assert!(proxy.count("GET", "watch=") > 0);
}

const BROKEN: &str = "matched what must never be there";

/// The first watches of ConfigMaps get these faults.
fn with_spoilt_watches(files: &str, faults: Vec<Fault>) -> Outcome {
    Case::new(files).run(first("GET", "configmaps?watch=", faults))
}

#[test]
fn a_cut_watch_does_not_hide_what_breaks_an_invariant() {
    let outcome = with_spoilt_watches("broken-invariant", vec![Fault::Cut]);
    outcome.fails().says(BROKEN);
}

#[test]
fn a_silent_watch_does_not_hide_what_breaks_an_invariant() {
    let outcome = with_spoilt_watches("broken-invariant", vec![Fault::Silence]);
    outcome.fails().says(BROKEN);
}

#[test]
fn an_invariant_holds_through_a_silent_watch() {
    with_spoilt_watches("held-invariant", vec![Fault::Silence]).passes();
}

#[test]
fn an_invariant_is_undecided_when_its_watch_expires() {
    // The second watch is the one that is to catch up, so it expires within the window.
    let outcome = with_spoilt_watches("held-invariant", vec![Fault::Silence, Fault::Expire]);
    outcome.fails().says("undecided");
}

#[test]
fn an_invariant_is_undecided_with_no_right_to_watch() {
    let outcome = with_spoilt_watches("held-invariant", vec![Fault::Status(403)]);
    outcome.fails().says("undecided");
}

#[test]
fn what_the_servers_cache_has_dropped_is_read_back_from_etcd() {
    let faults = vec![Fault::Silence, Fault::ExpireUpToNow];
    let outcome = with_spoilt_watches("broken-invariant", faults);
    outcome.fails().says(BROKEN);
}

scenarios! {
    a_list_is_whole_when_it_is_paged: lists_whole(None);
    a_list_is_whole_when_its_token_expires: lists_whole(Some(Fault::Status(410)));
}

fn lists_whole(on_continue: Option<Fault>) {
    let case = Case::new("paged");
    for name in ["a", "b", "c", "d", "e"] {
        let metadata = json!({"name": name, "labels": {"set": "it"}});
        let map = json!({"metadata": metadata, "data": {"name": name}});
        plane().api.create(&case.namespace.path("configmaps"), &map);
    }
    let proxy = case.proxy(move |seen| match &on_continue {
        Some(fault) if seen.path.contains("continue=") => fault.clone(),
        _ => Fault::Rewrite(seen.path.replace("limit=500", "limit=2")),
    });
    let outcome = case.through(&proxy).run();
    outcome.fails().says("ConfigMap e matches");
    assert!(proxy.count("GET", "continue=") > 0);
}

#[test]
fn with_no_right_to_list_or_watch_it_polls() {
    let case = Case::new("polling");
    let asserted = case.namespace.path("configmaps/a");
    let mut deleted = None;
    let outcome = case.run(move |seen| {
        if seen.method == "DELETE" {
            deleted = Some(seen.path.clone());
        }
        if !seen.is("GET", "?") {
            return Fault::None;
        }
        // Each refusal shows that kerf is waiting, so what it waits for may happen now.
        let (path, patch) = match &deleted {
            Some(path) => (path, json!({"metadata": {"finalizers": null}})),
            None => (&asserted, json!({"data": {"state": "new"}})),
        };
        plane().api.request("PATCH", path, Some(&patch));
        Fault::Status(403)
    });
    outcome.passes();
    assert!(!case.has_map("b"));
}

#[test]
fn what_was_created_with_no_reply_is_cleaned_up_and_what_was_there_before_is_not() {
    let scratch = Scratch::with_files("faults/lost-replies");
    let api = &plane().api;
    let other = api.namespace();
    let own = unique("lost");
    scratch.fill("__OWN__", &own).fill("__OTHER__", &other.name);
    let old = json!({"metadata": {"name": "old"}});
    api.create(&other.path("configmaps"), &old);
    let mut creates = 0;
    let proxy = Proxy::start(&scratch, move |seen| {
        if seen.method != "POST" {
            return Fault::None;
        }
        creates += 1;
        if creates % 2 == 1 {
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
    assert!(api.is_deleted(&format!("/api/v1/namespaces/{own}")));
    assert!(api.is_deleted(&other.path("configmaps/new")));
    assert!(!api.is_deleted(&other.path("configmaps/old")));
}

#[test]
fn a_create_that_is_never_answered_fails_and_is_still_cleaned_up() {
    let case = Case::new("hasty-create");
    let mut fault = Some(Fault::LoseReply);
    let proxy = case.proxy(move |seen| match seen.method.as_str() {
        "POST" => fault.take().unwrap_or(Fault::Reset),
        _ => Fault::None,
    });
    let outcome = case.through(&proxy).run();
    outcome.fails().says("cannot create ConfigMap a");
    assert!(proxy.count("DELETE", "configmaps/a") > 0);
    assert!(!case.has_map("a"));
}

#[test]
fn a_create_whose_reply_is_not_json_is_found_again_and_cleaned_up() {
    let case = Case::new("create");
    case.run(first("POST", "configmaps", vec![Fault::Garble("<html>")]))
        .passes();
    assert!(!case.has_map("a"));
}

#[test]
fn a_create_whose_reply_is_not_the_object_fails_and_is_still_cleaned_up() {
    let case = Case::new("create");
    case.run(every("POST", "configmaps", Fault::Garble("{}")))
        .fails()
        .says("something else answered");
    assert!(!case.has_map("a"));
}

#[test]
fn a_slow_write_is_sent_once() {
    let case = Case::new("create");
    // A read would be sent again after five seconds at the latest.
    let proxy = case.proxy(every("POST", "", Fault::Delay(Duration::from_secs(6))));
    case.through(&proxy).run().passes();
    assert_eq!(proxy.count("POST", "configmaps"), 1);
}

scenarios! {
    a_reset_is_not_the_refusal_that_a_test_expects: is_no_refusal(Fault::Reset);
    a_hang_is_not_the_refusal_that_a_test_expects: is_no_refusal(Fault::Hang);
    a_503_is_not_the_refusal_that_a_test_expects: is_no_refusal(Fault::Status(503));
    a_gateways_404_is_not_the_refusal_that_a_test_expects: is_no_refusal(Fault::Page(404));
}

fn is_no_refusal(fault: Fault) {
    Case::new("refused")
        .run(every("POST", "", fault))
        .fails()
        .says("cannot apply ConfigMap a");
}

#[test]
fn a_quick_test_that_passes_makes_no_request_for_evidence() {
    let scratch = Scratch::with_files("faults/whole-life");
    let run = |evidence: &str| {
        let proxy = Proxy::start(&scratch, |_| Fault::None);
        let kerf = scratch.kerf(["test", "--fast-namespace-deletion", "--evidence", evidence]);
        let outcome = kerf.with_kubeconfig(&proxy.kubeconfig).run().passes();
        let was_quick = outcome.stdout.lines().next().unwrap().ends_with("ms");
        was_quick.then(|| proxy.seen().len())
    };
    for evidence in ["never", "failure"] {
        let mut requests = None;
        // On a busy machine it may take several runs.
        until("the test is quick", || {
            requests = run(evidence);
            requests.is_some()
        });
        assert_eq!(requests, Some(12), "with --evidence {evidence}");
    }
}
