//! kerf runs declarative Kubernetes end-to-end tests by watching the cluster.
//!
//! The product is the `kerf` command, and [`main`] is the library's whole public surface.
//! `docs/architecture.md` in the repository describes the modules.

mod check;
mod cli;
mod clock;
mod cluster;
mod event;
mod evidence;
mod expr;
mod home;
mod process;
mod provision;
mod report;
mod runner;
mod source;
mod spec;
mod timeline;
mod tools;
mod value;
mod yaml;

/// Runs the `kerf` command with this process's arguments, and gives its exit code.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
