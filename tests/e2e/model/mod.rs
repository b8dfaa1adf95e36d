//! A model test against the real API server. Each seed gives a test with a random history of
//! writes and a random check, and random faults between kerf and the server. The right verdict
//! follows from the writes alone.
//!
//! kerf must give that verdict, or be undecided where something was done to blind it. It must leave
//! nothing behind, and its replay must agree with it or be undecided.
//!
//! `KERF_MODEL_SEEDS=0..2000` chooses the seeds.

mod check;
mod faults;
mod scenario;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::support::{Namespace, Proxy, Scratch, plane, unique};
use faults::Saboteur;
use scenario::Scenario;

const QUICK_SEEDS: Range<u64> = 0..24;
/// So many seeds share one run of kerf. Each has a namespace, which the next batch uses again.
const BATCH: usize = 100;
const PARALLEL: &str = "24";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Failed,
    Undecided,
}

#[derive(Default)]
struct Findings {
    problems: Vec<String>,
    /// How often each thing happened, to show what the seeds covered.
    tally: BTreeMap<String, usize>,
}

impl Findings {
    fn count(&mut self, what: String) {
        *self.tally.entry(what).or_default() += 1;
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("KERF_MODEL_SEEDS") else {
        return QUICK_SEEDS;
    };
    let (first, end) = range.split_once("..").expect("write seeds as 0..2000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn kerf_gives_the_right_verdict_on_random_histories_or_says_that_it_cannot() {
    let seeds: Vec<u64> = seeds().collect();
    let namespaces: Vec<Namespace> = (0..seeds.len().min(BATCH))
        .map(|_| plane().api.namespace())
        .collect();
    let mut findings = Findings::default();
    for batch in seeds.chunks(BATCH) {
        Batch::prepare(batch, &namespaces).run(&mut findings);
        let problems = findings.problems.len();
        println!("up to seed {}: {problems} problems", batch[batch.len() - 1]);
    }
    for (what, count) in &findings.tally {
        println!("{count:6}  {what}");
    }
    let problems = findings.problems.join("\n\n");
    assert!(problems.is_empty(), "{problems}");
}

struct Batch {
    scratch: Scratch,
    scenarios: Vec<Scenario>,
    saboteur: Arc<Saboteur>,
}

impl Batch {
    fn prepare(seeds: &[u64], namespaces: &[Namespace]) -> Self {
        let scratch = Scratch::new();
        let mut scenarios = Vec::new();
        for (seed, namespace) in seeds.iter().zip(namespaces) {
            let group = format!("{}.example.com", unique("model"));
            let scenario = Scenario::new(*seed, &namespace.name, group);
            scenario.prepare_cluster();
            scratch.bytes(format!("{}/kerf-test.yaml", scenario.name), scenario.yaml());
            scenarios.push(scenario);
        }
        Self {
            saboteur: Arc::new(Saboteur::new(&scenarios)),
            scratch,
            scenarios,
        }
    }

    fn run(&self, findings: &mut Findings) {
        let rule = || {
            let saboteur = self.saboteur.clone();
            move |seen: &_| saboteur.decide(seen)
        };
        let http1 = Proxy::start(&self.scratch, rule());
        let http2 = Proxy::start_http2(&self.scratch, rule());
        let mut kerf = self
            .scratch
            .kerf(["test", "--quiet", "--parallel", PARALLEL]);
        for (name, kubeconfig) in [
            ("http1", &http1.kubeconfig),
            ("http2", &http2.kubeconfig),
            ("direct", &plane().kubeconfig),
        ] {
            kerf = kerf.args(["--cluster", &format!("{name}={}", kubeconfig.display())]);
        }
        kerf.args(["--events", "events.jsonl", "--evidence", "always"])
            .on_cluster()
            .patience(Duration::from_secs(900))
            .run()
            .lacks("panicked at");
        let results = self.results();
        for scenario in &self.scenarios {
            let failures = failures(&results[&scenario.name]);
            let mut problems = self.judge(scenario, &failures, findings);
            for leftover in scenario.clear_cluster() {
                problems.push(format!("{leftover} was left behind"));
            }
            if !problems.is_empty() {
                let account = self.account(scenario, &problems, &failures);
                findings.problems.push(account);
            }
        }
    }

    /// Each test's result, by its name.
    fn results(&self) -> BTreeMap<String, Value> {
        let mut results = BTreeMap::new();
        for line in self.scratch.read("events.jsonl").lines() {
            let mut event: Value = serde_json::from_str(line).unwrap();
            if event["event"] == "testFinished" {
                let name = event["result"]["test"]["name"].as_str().unwrap().to_owned();
                results.insert(name, event["result"].take());
            }
        }
        results
    }

    fn judge(
        &self,
        scenario: &Scenario,
        failures: &[&Value],
        findings: &mut Findings,
    ) -> Vec<String> {
        let mut problems = Vec::new();
        let live = match failures.first() {
            None => Verdict::Passed,
            Some(failure) if failure["verdict"] == "undecided" => Verdict::Undecided,
            Some(_) => Verdict::Failed,
        };
        let right = scenario.right_verdict();
        let has_faults = !self.saboteur.injected(scenario).is_empty();
        let is_excused = match live {
            Verdict::Passed => false,
            // A check on the present has no words for a retired version but an error.
            Verdict::Failed => scenario.retires_its_version(),
            Verdict::Undecided => has_faults || scenario.retires_its_version(),
        };
        if live != right && !is_excused {
            problems.push(format!("kerf says {live:?}, and the truth is {right:?}"));
        }
        let is_the_checks = |failure: &&Value| failure["excerpt"]["line"] == scenario.check_line();
        if !failures.iter().all(is_the_checks) {
            problems.push("something other than the check failed".to_owned());
        }
        let (replayed, said) = self.replay(scenario);
        // A run that was blinded for a while may still have recorded enough to show a failure.
        let knows_better = live == Verdict::Undecided && right == Verdict::Failed;
        if replayed != live
            && replayed != Verdict::Undecided
            && !(knows_better && replayed == right)
        {
            problems.push(format!("the run says {live:?}, and its replay:\n{said}"));
        }
        let faults = if has_faults { "faults" } else { "no faults" };
        findings.count(format!(
            "{faults}: truth {right:?}, run {live:?}, replay {replayed:?}"
        ));
        problems
    }

    fn replay(&self, scenario: &Scenario) -> (Verdict, String) {
        let evidence = format!("kerf-evidence/{}", scenario.name);
        let outcome = self.scratch.kerf(["replay", &evidence]).run();
        let said = outcome.output();
        let verdict = if outcome.status.success() {
            Verdict::Passed
        } else if said.contains("undecided") {
            Verdict::Undecided
        } else {
            Verdict::Failed
        };
        (verdict, said)
    }

    fn account(&self, scenario: &Scenario, problems: &[String], failures: &[&Value]) -> String {
        let mut lines = vec![format!("=== {}: {}", scenario.name, problems.join("; "))];
        for failure in failures {
            lines.push(format!(
                "failure: {} {}",
                failure["message"], failure["details"]
            ));
        }
        for fault in self.saboteur.injected(scenario) {
            lines.push(format!("fault: {fault}"));
        }
        lines.push(scenario.yaml());
        lines.join("\n")
    }
}

/// Every failure in a test's result, in the order in which they are written.
fn failures(result: &Value) -> Vec<&Value> {
    match result {
        Value::Object(_) if result["severity"] == "error" => vec![result],
        Value::Object(fields) => fields.values().flat_map(failures).collect(),
        Value::Array(items) => items.iter().flat_map(failures).collect(),
        _ => Vec::new(),
    }
}
