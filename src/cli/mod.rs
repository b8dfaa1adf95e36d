//! Flags, one file per subcommand, and exit codes. Wires the other modules together.

mod assert;
mod build;
mod cluster;
mod create;
mod execute;
mod exit;
mod explore;
mod export;
mod flags;
mod init;
mod input;
mod kuttl;
mod lint;
mod list;
mod matrix;
mod migrate;
mod output;
mod record;
mod renovate;
mod replay;
mod report;
mod rights;
mod signals;
mod sweep;
mod test;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use exit::{Exit, Problems};

/// Runs declarative Kubernetes end-to-end tests by watching the cluster
#[derive(Parser)]
#[command(
    name = "kerf",
    version,
    args_override_self = true,
    max_term_width = 120
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run tests
    Test(Box<test::Args>),
    /// Find an operator's crash and race bugs, by running its tests with one fault at a time
    Explore(Box<explore::Args>),
    /// Run KUTTL's suites as they are
    #[command(subcommand)]
    Kuttl(Box<kuttl::Args>),
    /// Find mistakes in tests, and checks that cannot fail, with no cluster
    Lint(Box<lint::Args>),
    /// List tests
    List(Box<list::Args>),
    /// Check one file of assertions
    Assert(Box<assert::Args>),
    /// Check an edited test against saved evidence, with no cluster
    Replay(Box<replay::Args>),
    /// Record a namespace, and print a draft test of what happened in it
    Record(Box<record::Args>),
    /// Start, list and take down the clusters that kerf keeps between runs
    #[command(subcommand)]
    Cluster(cluster::Args),
    /// Remove what runs that were killed left behind
    Sweep(Box<sweep::Args>),
    /// Print a matrix of jobs for GitHub Actions
    Matrix(Box<matrix::Args>),
    /// Work on the reports of earlier runs
    #[command(subcommand)]
    Report(report::ReportCommand),
    /// Write a first test, a configuration and a workflow
    Init(init::Args),
    /// Create a test
    #[command(subcommand)]
    Create(create::Args),
    /// Build documentation from tests
    #[command(subcommand)]
    Build(build::Args),
    /// Write out what is built into kerf
    #[command(subcommand)]
    Export(export::Args),
    /// Convert another runner's tests
    #[command(subcommand)]
    Migrate(migrate::Args),
    /// Bring a file up to the newest version of its format
    #[command(subcommand)]
    Renovate(renovate::Args),
    /// Print a script that completes kerf's commands in a shell
    Completion { shell: clap_complete::Shell },
    /// Print the version
    Version,
}

pub fn main() -> ExitCode {
    output::choose_colour(false);
    let exit = match Cli::try_parse() {
        Ok(cli) => dispatch(cli.command).unwrap_or_else(Problems::report),
        Err(error) => {
            // Nothing more can be said if the terminal has gone.
            let _ = error.print();
            if error.use_stderr() {
                Exit::Failure
            } else {
                Exit::Success
            }
        }
    };
    exit.into()
}

fn dispatch(command: Command) -> Result<Exit, Problems> {
    let mut text = Vec::new();
    match command {
        Command::Test(args) => return test::run(&args),
        Command::Explore(args) => return explore::run(&args),
        Command::Kuttl(args) => return kuttl::run(*args),
        Command::Lint(args) => return lint::run(&args),
        Command::List(args) => return list::run(&args),
        Command::Assert(args) => return assert::run(&args),
        Command::Replay(args) => return replay::run(&args),
        Command::Record(args) => return record::run(&args),
        Command::Cluster(args) => return cluster::run(args),
        Command::Sweep(args) => return sweep::run(&args),
        Command::Matrix(args) => return matrix::run(&args),
        Command::Report(args) => return report::run(args),
        Command::Init(args) => return init::run(&args),
        Command::Create(args) => return create::run(args),
        Command::Build(args) => return build::run(args),
        Command::Export(args) => return export::run(args),
        Command::Migrate(args) => return migrate::run(args),
        Command::Renovate(args) => return renovate::run(args),
        Command::Completion { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "kerf", &mut text)
        }
        Command::Version => {
            text.extend(concat!("Version: ", env!("CARGO_PKG_VERSION"), "\n").bytes())
        }
    }
    output::print(&String::from_utf8_lossy(&text));
    Ok(Exit::Success)
}

/// Runs the asynchronous part of a subcommand, without waiting for tasks that it leaves behind.
fn block_on<T>(work: impl Future<Output = Result<T, Problems>>) -> Result<T, Problems> {
    crate::process::raise_file_limit();
    // The work is nearly all waiting, and each further thread costs wake-ups and memory.
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2).min(4));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()
        .map_err(|error| {
            crate::source::Diagnostic::error(format!("cannot start threads: {error}"))
        })?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
