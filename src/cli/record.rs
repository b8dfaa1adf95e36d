//! `kerf record`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::evidence::DirectoryFlag;
use super::flags::kube::KubeFlags;
use super::output;
use super::signals::Signals;
use crate::clock::{Moment, parse_duration};
use crate::cluster::Access;
use crate::event::{Attempt, OperationResult, Outcome, Phase, StepResult, TestInfo};
use crate::evidence::About;
use crate::home;
use crate::mask::MASK;
use crate::ownership::Journal;
use crate::process::{self, Ending, Launch};
use crate::source::Diagnostic;
use crate::spec::Lifecycles;
use crate::tools::draft::draft;
use crate::tools::record::Recorder;
use crate::value::Value;
use crate::yaml;

#[derive(clap::Args)]
#[command(mut_arg("kube_namespace", |flag| flag.short(None)))]
pub struct Args {
    /// The namespace to watch
    #[arg(long, short, value_name = "NAME", default_value = "default")]
    namespace: String,
    /// Only these kinds, as in pods,Job or spark.apache.org/v1/SparkApplication [default: all that
    /// have namespaces]
    #[arg(
        long,
        visible_alias = "kinds",
        value_name = "KINDS",
        value_delimiter = ','
    )]
    kind: Vec<String>,
    /// The name of the recording, and of the draft test
    #[arg(long, default_value = "recording")]
    name: String,
    /// Go on for this long, after the command if there is one [default: until what changed is final
    /// or quiet, or with no command until Ctrl-C]
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    directory: DirectoryFlag,
    /// Record what this does. What it prints goes to standard error
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    kube: KubeFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let access = args.kube.access(None)?;
    super::block_on(async {
        let signals = Signals::listen()?;
        let journal = signals.journal();
        let outcome = record(args, access, &journal, &signals).await;
        // It holds only the folder of the command's kubeconfig.
        journal.close();
        outcome
    })
}

async fn record(
    args: &Args,
    access: Access,
    journal: &Arc<Journal>,
    signals: &Signals,
) -> Result<Exit, Problems> {
    let lifecycles = Lifecycles::default();
    let recorder = Recorder::start(access.clone(), &args.namespace, &args.kind).await?;
    let mut attempt = Attempt {
        started: recorder.began,
        namespace: Some(args.namespace.clone()),
        ..Attempt::default()
    };
    let mut failure = None;
    let mut background = Vec::new();
    if let [program, words @ ..] = &args.command[..] {
        let kubeconfig = write_kubeconfig(&access, &args.namespace, journal)?;
        let launch = Launch {
            program: program.clone(),
            args: words.to_vec(),
            env: vec![
                ("NAMESPACE".to_owned(), args.namespace.as_str().into()),
                ("KUBECONFIG".to_owned(), kubeconfig.into()),
            ],
            dir: ".".into(),
        };
        let started = Moment::now();
        let finished = process::run_in_foreground(&launch, &signals.stop).await;
        background.extend(finished.group);
        failure = failure_of(program, finished.ending)?;
        attempt
            .steps
            .push(step(&args.name, program, started, failure.clone()));
    }
    let waiting = async {
        let recording = format!("recording the namespace {}", args.namespace);
        let tell = |note: String| output::tell(&Diagnostic::note(note + "; Ctrl-C stops"));
        match args.duration {
            Some(duration) => tokio::time::sleep(duration).await,
            None if args.command.is_empty() => {
                tell(recording);
                std::future::pending().await
            }
            None if failure.is_some() => {}
            None => {
                tell(format!("{recording} until what changed is final or quiet"));
                if let Some(note) = recorder.await_rest(&lifecycles).await {
                    output::tell(&note.help("--for DURATION sets how long to go on"));
                }
            }
        }
    };
    signals.stop.run_until_cancelled(waiting).await;
    process::end_all(background).await;

    let masker = recorder.masker.clone();
    let about = About {
        test: TestInfo {
            name: args.name.clone(),
            ..TestInfo::default()
        },
        number: 1,
        attempt,
        ..About::default()
    };
    let evidence = recorder.finish(about).await;
    let command: Vec<&str> = args.command.iter().map(String::as_str).collect();
    output::print(&yaml::to_string(&draft(
        &args.name,
        &args.namespace,
        &masker.command_line(&command, MASK),
        &evidence.streams,
        &lifecycles,
    )));
    let page = args
        .directory
        .store()
        .save(&evidence, &lifecycles)?
        .join("index.html");
    let note = Diagnostic::note(format!("the timeline is {}", page.display()));
    output::tell(&note.details(evidence.about.omissions));
    match failure {
        Some(failure) if signals.received().is_none() => Err(failure.into()),
        _ => Ok(Exit::Success),
    }
}

/// One for the cluster and the namespace that are recorded, whatever the user's current context is.
fn write_kubeconfig(
    access: &Access,
    namespace: &str,
    journal: &Arc<Journal>,
) -> Result<PathBuf, Diagnostic> {
    let kubeconfig = yaml::parse_value(&access.to_file_text())?;
    let contexts = kubeconfig["contexts"].items().iter();
    let contexts: Value = contexts
        .map(|context| context.with(&["context", "namespace"], namespace))
        .collect();
    let text = yaml::to_string(&kubeconfig.with(&["contexts"], contexts));
    let written = journal.scratch().and_then(|folder| {
        let path = folder.join("kubeconfig");
        home::write_private(&path, text)?;
        Ok(path)
    });
    written.map_err(|error| {
        Diagnostic::error(format!(
            "cannot write a kubeconfig for the command: {error}"
        ))
        .help("check TMPDIR")
    })
}

/// Why the command failed, if it did. The `Err` is for one that did not start.
fn failure_of(program: &str, ending: Ending) -> Result<Option<Diagnostic>, Diagnostic> {
    let how = match ending {
        Ending::Exited(0) | Ending::Stopped | Ending::TimedOut => return Ok(None),
        Ending::Exited(code) => format!("exit status {code}"),
        Ending::Signalled(number) => format!("signal {number}"),
        Ending::NotStarted(error) => {
            return Err(Diagnostic::error(format!("cannot run {program}: {error}")));
        }
    };
    Ok(Some(Diagnostic::error(format!(
        "{program} ended with {how}"
    ))))
}

/// The command, which has just ended, as the recording's only step.
fn step(name: &str, program: &str, started: Moment, failure: Option<Diagnostic>) -> StepResult {
    let ended = Moment::now();
    let operation = OperationResult {
        phase: Phase::Try,
        kind: "command".to_owned(),
        title: format!("command {program}"),
        started,
        ended,
        outcome: failure.map_or(Outcome::Passed, Outcome::Failed),
        output: String::new(),
        documents: Vec::new(),
    };
    StepResult {
        name: name.to_owned(),
        started,
        ended,
        skip_reason: None,
        operations: vec![Arc::new(operation)],
    }
}
