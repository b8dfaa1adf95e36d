//! kerf runs declarative Kubernetes end-to-end tests by watching the cluster.
//!
//! The product is the `kerf` command, and [`main`] is the library's whole public surface.
//! `docs/architecture.md` in the repository describes the modules.

mod check;
mod cli;
mod clock;
mod cluster;
mod download;
mod event;
mod evidence;
mod explore;
mod expr;
mod home;
mod mask;
mod node;
mod object;
mod operator;
mod ownership;
mod process;
mod provision;
mod replay;
mod report;
mod runner;
mod scope;
mod source;
mod spec;
mod sync;
mod timeline;
mod tools;
mod value;
mod walk;
mod watch;
mod yaml;

/// Runs the `kerf` command with this process's arguments, and gives its exit code.
pub fn main() -> std::process::ExitCode {
    cli::main()
}

/// Property tests take the same cases in every run. `PROPTEST_RNG_SEED` chooses others.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let seed = std::env::var("PROPTEST_RNG_SEED")
        .ok()
        .and_then(|seed| seed.parse().ok())
        .unwrap_or(1);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_global_rejects: 100_000,
        ..Config::default()
    }
}
