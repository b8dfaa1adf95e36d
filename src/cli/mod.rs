//! Flags, one file per subcommand, and exit codes. Wires the other modules together.

mod cluster;
mod exit;
mod flags;
mod output;
mod report;
mod signals;
mod test;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use exit::{Exit, Problems};

/// Runs declarative Kubernetes end-to-end tests by watching the cluster
#[derive(Parser)]
#[command(name = "kerf", version, args_override_self = true, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run tests
    Test(Box<test::Args>),
    /// Work on the reports of earlier runs
    #[command(subcommand)]
    Report(report::ReportCommand),
    /// Start, list and take down the clusters that kerf keeps between runs
    #[command(subcommand)]
    Cluster(cluster::Args),
    /// Print the version
    Version,
}

pub fn main() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(cli) => dispatch(cli.command).unwrap_or_else(Problems::report),
        Err(error) => {
            // Nothing more can be said if the terminal has gone.
            let _ = error.print();
            if error.use_stderr() { Exit::Failure } else { Exit::Success }
        }
    };
    exit.into()
}

fn dispatch(command: Command) -> Result<Exit, Problems> {
    match command {
        Command::Test(args) => test::run(&args),
        Command::Report(args) => report::run(args),
        Command::Cluster(args) => cluster::run(args),
        Command::Version => {
            output::print(&format!("Version: {}\n", env!("CARGO_PKG_VERSION")));
            Ok(Exit::Success)
        }
    }
}

/// Runs the asynchronous part of a subcommand, without waiting for tasks that it leaves behind.
fn block_on<T>(work: impl Future<Output = Result<T, Problems>>) -> Result<T, Problems> {
    // The work is nearly all waiting, and each further thread costs wake-ups and memory.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2).min(4));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()
        .map_err(|error| crate::source::Diagnostic::error(format!("cannot start threads: {error}")))?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
