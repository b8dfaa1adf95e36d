//! Random faults for the requests of each seed. They pass, so every write is made in the end.

use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;

use super::scenario::Scenario;
use crate::support::{Fault, Seen};

const MOST_FAULTS: usize = 5;

pub struct Saboteur(Vec<Victim>);

struct Victim {
    seed: u64,
    /// A request is this seed's if its path has one of them.
    marks: [String; 2],
    state: Mutex<VictimState>,
}

struct VictimState {
    random: Rng,
    /// The share of requests that get a fault.
    rate: f64,
    injected: Vec<String>,
}

impl Saboteur {
    pub fn new(scenarios: &[Scenario]) -> Self {
        let victim = |scenario: &Scenario| {
            let mut random = Rng::with_seed(!scenario.seed);
            let rate = random.choice([0.0, 0.1, 0.25]).unwrap();
            Victim {
                seed: scenario.seed,
                marks: [format!("{}/", scenario.namespace), scenario.group.clone()],
                state: Mutex::new(VictimState {
                    random,
                    rate,
                    injected: Vec::new(),
                }),
            }
        };
        Self(scenarios.iter().map(victim).collect())
    }

    pub fn injected(&self, scenario: &Scenario) -> Vec<String> {
        let victim = self.0.iter().find(|victim| victim.seed == scenario.seed);
        victim.unwrap().state.lock().unwrap().injected.clone()
    }

    pub fn decide(&self, seen: &Seen) -> Fault {
        let is_its = |victim: &&Victim| victim.marks.iter().any(|mark| seen.path.contains(mark));
        let Some(victim) = self.0.iter().find(is_its) else {
            return Fault::None;
        };
        let mut state = victim.state.lock().unwrap();
        // There are few watches, and it is their faults that matter most.
        let weight = if seen.is_watch() { 3.0 } else { 1.0 };
        if state.injected.len() >= MOST_FAULTS || state.random.f64() >= state.rate * weight {
            return Fault::None;
        }
        let (name, fault) = if seen.is_watch() {
            of_a_watch(&mut state.random)
        } else if seen.method == "GET" {
            of_a_read(&mut state.random)
        } else {
            of_a_write(&mut state.random)
        };
        let request = format!("{name} for {} {}", seen.method, seen.path);
        state.injected.push(request);
        fault
    }
}

fn of_a_watch(random: &mut Rng) -> (&'static str, Fault) {
    let a_while = Duration::from_millis(random.u64(..300));
    match random.u8(..10) {
        0 => ("a cut", Fault::Cut),
        1 | 2 => ("a later cut", Fault::CutAfter(a_while)),
        3..=5 => ("silence", Fault::Silence),
        6 => ("a 410", Fault::Expire),
        7 => ("a 410 from the cache", Fault::ExpireUpToNow),
        _ => of_a_read(random),
    }
}

fn of_a_read(random: &mut Rng) -> (&'static str, Fault) {
    let a_while = Duration::from_millis(random.u64(..500));
    match random.u8(..6) {
        0 | 1 => ("a gateway's 404", Fault::Page(404)),
        2 => ("a delay", Fault::Delay(a_while)),
        3 => ("a garbled reply", Fault::Garble("{\"items\": [")),
        _ => of_a_write(random),
    }
}

fn of_a_write(random: &mut Rng) -> (&'static str, Fault) {
    match random.u8(..4) {
        0 => ("a 503", Fault::Status(503)),
        1 => ("a reset", Fault::Reset),
        _ => ("a lost reply", Fault::LoseReply),
    }
}
