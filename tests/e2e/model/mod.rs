//! A model test against the real API server. Each seed gives a test with a random history of
//! writes and a random check, and random faults between kerf and the server. The right verdict
//! follows from the writes alone.
//!
//! kerf must give that verdict, or be undecided where something was done to blind it. It must leave
//! nothing behind, and its replay must agree with it or be undecided.
//!
//! `KERF_MODEL_SEEDS=0..2000` chooses the seeds, and `KERF_MODEL_WITH=transition` keeps those whose
//! test has this text.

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
const PARALLEL: usize = 20;
/// A server that is too busy to answer within a second is a fault too, though none was injected. So
/// a seed that is undecided for no known reason runs again, in less company.
const LESS_PARALLEL: [usize; 2] = [4, 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Failed,
    Undecided,
}

#[derive(Default)]
struct Findings {
    problems: usize,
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
    let text = std::env::var("KERF_MODEL_WITH").unwrap_or_default();
    let has_text = |seed: &u64| {
        Scenario::new(*seed, "", String::new())
            .yaml()
            .contains(&text)
    };
    let seeds: Vec<u64> = seeds().filter(has_text).collect();
    assert!(!seeds.is_empty(), "no seed's test has {text:?}");
    let namespaces: Vec<Namespace> = (0..seeds.len().min(BATCH))
        .map(|_| plane().api.namespace())
        .collect();
    let mut findings = Findings::default();
    for batch in seeds.chunks(BATCH) {
        let mut again = Batch::prepare(batch, &namespaces).run(PARALLEL, &mut findings);
        for parallel in LESS_PARALLEL {
            if !again.is_empty() {
                again = Batch::prepare(&again, &namespaces).run(parallel, &mut findings);
            }
        }
        let problems = findings.problems;
        println!("up to seed {}: {problems} problems", batch[batch.len() - 1]);
    }
    for (what, count) in &findings.tally {
        println!("{count:6}  {what}");
    }
    assert_eq!(findings.problems, 0);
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

    /// Gives the seeds that are to run again.
    fn run(&self, parallel: usize, findings: &mut Findings) -> Vec<u64> {
        let rule = || {
            let saboteur = self.saboteur.clone();
            move |seen: &_| saboteur.decide(seen)
        };
        let http1 = Proxy::start(&self.scratch, rule());
        let http2 = Proxy::start_http2(&self.scratch, rule());
        let mut kerf = self
            .scratch
            .kerf(["test", "--quiet", "--parallel", &parallel.to_string()]);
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
        let mut again = Vec::new();
        for scenario in &self.scenarios {
            let failures = failures(&results[&scenario.name]);
            let is_unexplained =
                verdict(&failures) == Verdict::Undecided && !self.may_be_undecided(scenario);
            let mut problems = Vec::new();
            if is_unexplained && parallel > 1 {
                findings.count("undecided with no fault, and run again".to_owned());
                again.push(scenario.seed);
            } else {
                problems = self.judge(scenario, &failures, findings);
            }
            for leftover in scenario.clear_cluster() {
                problems.push(format!("{leftover} was left behind"));
            }
            if !problems.is_empty() {
                println!("{}", self.account(scenario, &problems, &failures));
                findings.problems += 1;
            }
        }
        again
    }

    fn has_faults(&self, scenario: &Scenario) -> bool {
        !self.saboteur.injected(scenario).is_empty()
    }

    fn may_be_undecided(&self, scenario: &Scenario) -> bool {
        self.has_faults(scenario) || scenario.retires_its_version()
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
        let live = verdict(failures);
        let right = scenario.right_verdict();
        let is_excused = match live {
            Verdict::Passed => false,
            // A check on the present has no words for a retired version but an error.
            Verdict::Failed => scenario.retires_its_version(),
            Verdict::Undecided => self.may_be_undecided(scenario),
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
        let faults = match (self.has_faults(scenario), scenario.retires_its_version()) {
            (_, true) => "version retired",
            (true, false) => "faults",
            (false, false) => "no faults",
        };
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

fn verdict(failures: &[&Value]) -> Verdict {
    match failures.first() {
        None => Verdict::Passed,
        Some(failure) if failure["verdict"] == "undecided" => Verdict::Undecided,
        Some(_) => Verdict::Failed,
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
