//! `kerf test`: loads the suite, gets a cluster, runs the tests and reports on them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::evidence::EvidenceFlags;
use super::flags::kube::KubeFlags;
use super::flags::provision::ProvisionFlags;
use super::flags::report::{ReportFlags, Run};
use super::flags::selection::SelectionFlags;
use super::flags::settings::{SettingsFlags, Switch};
use super::signals::Signals;
use super::{output, watch};
use crate::clock::{Moment, parse_duration};
use crate::event::{Event, EventKind};
use crate::provision::{self, Provided, Request};
use crate::report::Reporters;
use crate::runner::{self, Options};
use crate::scope::DefaultCluster;
use crate::source::Diagnostic;
use crate::spec::Suite;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub(super) selection: SelectionFlags,
    #[command(flatten)]
    running: RunFlags,
    #[command(flatten)]
    provision: ProvisionFlags,
    #[command(flatten)]
    pub(super) settings: SettingsFlags,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    evidence: EvidenceFlags,
    #[command(flatten)]
    kube: KubeFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
struct RunFlags {
    /// Run with no cluster, and with no namespace
    #[arg(long, switch = ())]
    no_cluster: Option<bool>,
    /// Stay, and run the tests again whose files change, on the same cluster
    #[arg(long, switch = ())]
    watch: Option<bool>,
    /// Wait this long before each operation, for suites that lean on Chainsaw's 50ms
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pace: Option<Duration>,
    /// Multiply every timeout by this, for slow machines
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = factor)]
    timeout_scale: f64,
    /// Give up an assert once its object has rested in a final state for 5s
    #[arg(long, switch = ())]
    fail_early: Option<bool>,
    /// Fail the run if a test passed only on a retry
    #[arg(long, switch = ())]
    fail_on_flaky: Option<bool>,
    /// Fail a test whose `requires` is not met, in place of skipping it
    #[arg(long, switch = ())]
    strict: Option<bool>,
    /// Leave the resources of failed tests in the cluster, and say how to look at them and remove
    /// them
    #[arg(long, switch = ())]
    keep_failed: Option<bool>,
    /// At a failure, wait for Enter before anything is cleaned up. Tests run one at a time
    #[arg(long, switch = ())]
    pause_on_failure: Option<bool>,
    /// Write the smallest ClusterRole that covers what each operator asked, and print the rights
    /// that it did not use
    #[arg(long, value_name = "FILE")]
    rights: Option<PathBuf>,
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|factor: &f64| factor.is_finite() && *factor > 0.0)
        .ok_or("write a number above 0, such as 2 or 1.5")
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    args.report.set_colour();
    let request = args.provision.request()?;
    if args.running.no_cluster == Some(true) && !matches!(request, Request::Current) {
        return Err(
            Diagnostic::error("--no-cluster and --on exclude each other")
                .help("leave one of them out")
                .into(),
        );
    }
    let suite = args.load()?;
    args.kube.warning().iter().for_each(output::tell);
    super::block_on(async {
        let signals = Signals::listen()?;
        let mut reporters = args.reporters(&suite)?;
        let watched = (args.running.watch == Some(true))
            .then(|| watch::Files::watch(args, &suite))
            .transpose()?;
        let request = if suite.cases.is_empty() && watched.is_none() {
            Request::Current
        } else {
            request.with_configured(suite.settings.nodes)
        };
        let provided = match provision::provide(&request, &signals.stop).await {
            Ok(provided) => provided,
            Err(problem) => return Ok(give_up(reporters, &problem, &signals)),
        };
        provided.notes.iter().for_each(output::tell);
        let mut exit = match args.options(&suite, &provided) {
            Ok(options) => {
                let has_passed = execute(args, suite, options, &mut reporters, &signals).await;
                let exit = finish(reporters, has_passed, &signals);
                match watched {
                    Some(files) => files
                        .rerun(args, &provided, &signals)
                        .await
                        .unwrap_or_else(Problems::report),
                    None => exit,
                }
            }
            Err(problem) => give_up(reporters, &problem, &signals),
        };
        if let Err(problem) = provided.release().await {
            output::tell(&problem);
            exit = if exit == Exit::Success {
                Exit::Failure
            } else {
                exit
            };
        }
        Ok(exit)
    })
}

/// One more run on a cluster that is there.
pub(super) async fn run_again(
    args: &Args,
    suite: Suite,
    provided: &Provided,
    signals: &Signals,
) -> Result<Exit, Diagnostic> {
    let mut reporters = args.reporters(&suite)?;
    let options = args.options(&suite, provided)?;
    let has_passed = execute(args, suite, options, &mut reporters, signals).await;
    Ok(finish(reporters, has_passed, signals))
}

async fn execute(
    args: &Args,
    suite: Suite,
    options: Options,
    reporters: &mut Reporters,
    signals: &Signals,
) -> bool {
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let journal = signals.journal();
    let usages = options.usages.clone();
    let running = tokio::spawn(runner::run(
        suite,
        options,
        journal.clone(),
        sender,
        signals.stop.clone(),
    ));
    let mut running = std::pin::pin!(running);
    let mut is_told = false;
    let summary = loop {
        tokio::select! {
            biased;
            () = signals.stop.cancelled(), if !is_told => {
                is_told = true;
                let signal = signals.received().unwrap_or_default();
                reporters.handle(&Event { at: Moment::now(), kind: EventKind::Interrupted { signal } });
            }
            Some(event) = events.recv() => reporters.handle(&event),
            summary = &mut running => break summary,
        }
    };
    while let Ok(event) = events.try_recv() {
        reporters.handle(&event);
    }
    journal.close().iter().for_each(output::tell);
    let Ok(mut summary) = summary else {
        output::tell(&Diagnostic::error("a bug in kerf stopped the run"));
        return false;
    };
    summary.signal = signals.received();
    let mut has_passed =
        summary.failed == 0 && !(summary.flaky > 0 && args.running.fail_on_flaky == Some(true));
    if let Some(path) = &args.running.rights
        && let Err(problem) = super::rights::write(path, &usages)
    {
        output::tell(&problem);
        has_passed = false;
    }
    reporters.handle(&Event {
        at: Moment::now(),
        kind: EventKind::RunFinished { summary },
    });
    has_passed
}

fn await_enter() {
    // With no terminal there is nobody to wait for.
    let _ = std::io::stdin().read_line(&mut String::new());
}

fn give_up(mut reporters: Reporters, problem: &Diagnostic, signals: &Signals) -> Exit {
    output::tell(problem);
    reporters.broken(problem);
    finish(reporters, false, signals)
}

fn finish(reporters: Reporters, has_passed: bool, signals: &Signals) -> Exit {
    let lost = reporters.finish();
    lost.iter().for_each(output::tell);
    signals.received().map_or(
        if has_passed && lost.is_empty() {
            Exit::Success
        } else {
            Exit::Failure
        },
        Exit::Signal,
    )
}

impl Args {
    pub(super) fn load(&self) -> Result<Suite, Problems> {
        let suite = self.selection.load(&self.settings)?;
        suite.warnings.iter().for_each(output::tell);
        Ok(suite)
    }

    fn reporters(&self, suite: &Suite) -> Result<Reporters, Diagnostic> {
        let fail_on_flaky = self.running.fail_on_flaky == Some(true);
        let pauses = self.running.pause_on_failure == Some(true);
        self.report.reporters(
            &suite.settings,
            Run {
                tests: super::flags::selection::keys(suite),
                fail_on_flaky,
                pauses,
            },
        )
    }

    fn options(&self, suite: &Suite, provided: &Provided) -> Result<Options, Diagnostic> {
        let flags = &self.running;
        let is_needed = suite.cases.iter().map(|case| &case.test.spec).any(|spec| {
            !spec.skip
                && spec
                    .level
                    .cluster
                    .as_ref()
                    .is_none_or(|name| name.is_empty())
        });
        let access = (flags.no_cluster != Some(true))
            .then(|| self.kube.access(provided.kubeconfig.as_deref()));
        let cluster = match access {
            None => DefaultCluster::None,
            Some(Err(problem)) if is_needed => return Err(problem),
            Some(Err(problem)) => DefaultCluster::Missing(problem),
            Some(Ok(access)) if provided.is_disposable() => {
                DefaultCluster::Disposable(Box::new(access))
            }
            Some(Ok(access)) => DefaultCluster::Lasting(Box::new(access)),
        };
        if flags.keep_failed == Some(true) && provided.is_disposable() && flags.watch != Some(true)
        {
            let warning = Diagnostic::warning(
                "what --keep-failed keeps goes with the cluster at the end of the run",
            );
            output::tell(&warning.help("add --keep-cluster"));
        }
        Ok(Options {
            cluster,
            tools: provided.tools.clone(),
            env: provided.env.clone(),
            evidence: self.evidence.policy(),
            pace: flags.pace.unwrap_or_default(),
            timeout_scale: flags.timeout_scale,
            keep_failed: flags.keep_failed == Some(true),
            fail_early: flags.fail_early == Some(true),
            strict: flags.strict == Some(true),
            pause_on_failure: (flags.pause_on_failure == Some(true)).then_some(await_enter),
            usages: Arc::default(),
            reads_grants: flags.rights.is_some(),
        })
    }
}
