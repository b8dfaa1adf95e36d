//! `kerf record`.

use std::sync::Arc;

use super::exit::{Exit, Problems};
use super::flags::evidence::DirectoryFlag;
use super::flags::kube::KubeFlags;
use super::output;
use super::signals::Signals;
use crate::clock::Moment;
use crate::event::{Attempt, OperationResult, Outcome, Phase, StepResult, TestInfo};
use crate::evidence::About;
use crate::process::{self, Ending, Launch};
use crate::source::Diagnostic;
use crate::spec::Lifecycles;
use crate::tools::draft::draft;
use crate::tools::record::Recorder;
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
    #[command(flatten)]
    directory: DirectoryFlag,
    /// Record while this runs [default: until Ctrl-C]. What it prints goes to standard error
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    kube: KubeFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let access = args.kube.access(None)?;
    super::block_on(async {
        let signals = Signals::listen()?;
        let recorder = Recorder::start(access, &args.namespace, &args.kind).await?;
        let mut attempt = Attempt {
            started: recorder.began,
            namespace: Some(args.namespace.clone()),
            ..Attempt::default()
        };
        let mut failure = None;
        if let [program, words @ ..] = &args.command[..] {
            let started = Moment::now();
            failure = execute(program, words, &args.namespace, &signals).await?;
            let ended = Moment::now();
            let outcome = failure.clone().map_or(Outcome::Passed, Outcome::Failed);
            let kind = "command".to_owned();
            let title = format!("command {program}");
            let operation = Arc::new(OperationResult {
                phase: Phase::Try,
                kind,
                title,
                started,
                ended,
                outcome,
                output: String::new(),
            });
            attempt.steps.push(StepResult {
                name: args.name.clone(),
                started,
                ended,
                skip_reason: None,
                operations: vec![operation],
            });
        } else {
            output::tell(&Diagnostic::note(format!(
                "recording the namespace {}; Ctrl-C stops",
                args.namespace
            )));
            signals.stop.cancelled().await;
        }
        let test = TestInfo {
            name: args.name.clone(),
            ..TestInfo::default()
        };
        let evidence = recorder
            .finish(About {
                test,
                number: 1,
                attempt,
                ..About::default()
            })
            .await;
        let lifecycles = Lifecycles::default();
        output::print(&yaml::to_string(&draft(
            &args.name,
            &args.namespace,
            &args.command,
            &evidence.streams,
            &lifecycles,
        )));
        let folder = args.directory.store().save(&evidence, &lifecycles)?;
        output::tell(
            &Diagnostic::note(format!(
                "the timeline is {}",
                folder.join("index.html").display()
            ))
            .details(evidence.about.omissions),
        );
        failure
            .filter(|_| signals.received().is_none())
            .map_or(Ok(Exit::Success), |failure| Err(failure.into()))
    })
}

/// In the foreground, so that it can use the terminal. Gives why it failed, if it did.
async fn execute(
    program: &str,
    words: &[String],
    namespace: &str,
    signals: &Signals,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let launch = Launch {
        program: program.to_owned(),
        args: words.to_vec(),
        env: vec![("NAMESPACE".to_owned(), namespace.into())],
        dir: ".".into(),
    };
    let finished = process::run_in_foreground(&launch, &signals.stop).await;
    process::end_all(finished.group.into_iter().collect()).await;
    let how = match finished.ending {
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
