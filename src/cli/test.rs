//! `kerf test`: loads the suite, gets a cluster, runs the tests and reports on them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::exit::{Exit, Problems};
use super::explore::ExploreFlags;
use super::flags::evidence::EvidenceFlags;
use super::flags::kube::KubeFlags;
use super::flags::provision::ProvisionFlags;
use super::flags::report::{ReportFlags, Run};
use super::flags::selection::{Selected, SelectionFlags, keys, shard_of_plans};
use super::flags::settings::{SettingsFlags, Switch};
use super::signals::Signals;
use super::{execute, output, watch};
use crate::clock::parse_duration;
use crate::explore;
use crate::mask::Masker;
use crate::provision::{self, Provided, Request};
use crate::report::outstanding::every_test_in;
use crate::report::{Destination, Reporters, ShardOrigin, TestKey};
use crate::runner::Options;
use crate::scope::DefaultCluster;
use crate::source::Diagnostic;
use crate::spec::{Settings, Suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub(super) selection: SelectionFlags,
    #[command(flatten)]
    running: RunFlags,
    #[command(flatten)]
    pub(super) provision: ProvisionFlags,
    #[command(flatten)]
    pub(super) settings: SettingsFlags,
    #[command(flatten)]
    pub(super) report: ReportFlags,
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
    run_as(args, None)
}

/// With `exploring`, as `kerf explore`.
pub(super) fn run_as(args: &Args, exploring: Option<&ExploreFlags>) -> Result<Exit, Problems> {
    args.report.set_colour();
    let Selected { suite, shard } = match exploring {
        Some(_) => args.load_to_explore()?,
        None => args.load()?,
    };
    let masker = Masker::default();
    let exploring = exploring.map(|flags| flags.options(&args.selection, &suite, &masker));
    let mut reporters = args.reporters(&suite, shard, &masker)?;
    let request = match args.request() {
        Ok(request) => request,
        Err(problem) => return Ok(give_up(reporters, &problem, &Signals::default())),
    };
    if let Some(warning) = args.kube.warning() {
        output::tell(&warning);
    }
    super::block_on(async {
        let signals = Signals::listen()?;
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
        output::tell_all(&provided.notes);
        let mut exit = match args.options(&suite, &provided, masker) {
            Ok(options) => {
                args.execute(suite, options, exploring, &mut reporters, &signals)
                    .await;
                let exit = finish(reporters, &signals);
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
            if exit == Exit::Success {
                exit = Exit::Failure;
            }
        }
        Ok(exit)
    })
}

/// One more run on a cluster that is there.
pub(super) async fn run_again(
    args: &Args,
    Selected { suite, shard }: Selected,
    provided: &Provided,
    signals: &Signals,
) -> Result<Exit, Diagnostic> {
    let masker = Masker::default();
    let mut reporters = args.reporters(&suite, shard, &masker)?;
    let options = args.options(&suite, provided, masker)?;
    args.execute(suite, options, None, &mut reporters, signals)
        .await;
    Ok(finish(reporters, signals))
}

fn await_enter() {
    // With no terminal there is nobody to wait for.
    let _ = std::io::stdin().read_line(&mut String::new());
}

fn give_up(mut reporters: Reporters, problem: &Diagnostic, signals: &Signals) -> Exit {
    output::tell(problem);
    reporters.broken(problem);
    finish(reporters, signals)
}

fn finish(reporters: Reporters, signals: &Signals) -> Exit {
    let has_passed = reporters.has_passed();
    let lost = reporters.finish();
    output::tell_all(&lost);
    match signals.received() {
        Some(signal) => Exit::Signal(signal),
        None if has_passed && lost.is_empty() => Exit::Success,
        None => Exit::Failure,
    }
}

impl Args {
    async fn execute(
        &self,
        suite: Suite,
        options: Options,
        exploring: Option<explore::Options>,
        reporters: &mut Reporters,
        signals: &Signals,
    ) {
        let rights = self.running.rights.as_deref();
        execute::execute(suite, options, exploring, rights, reporters, signals).await;
    }

    fn request(&self) -> Result<Request, Diagnostic> {
        let request = self.provision.request()?;
        if self.running.no_cluster == Some(true) && !matches!(request, Request::Current) {
            let problem = Diagnostic::error("--no-cluster and --on exclude each other");
            return Err(problem.help("leave one of them out"));
        }
        Ok(request)
    }

    /// Each of these is about one run of a test, and an exploration makes hundreds.
    pub(super) fn flag_that_cannot_explore(&self) -> Option<&'static str> {
        if self.running.watch == Some(true) {
            Some("--watch")
        } else {
            (self.running.keep_failed == Some(true)).then_some("--keep-failed")
        }
    }

    pub(super) fn load(&self) -> Result<Selected, Problems> {
        self.load_selection(&self.selection)
    }

    fn load_to_explore(&self) -> Result<Selected, Problems> {
        let unsharded = super::explore::unsharded(&self.selection)?;
        let suite = self.load_selection(&unsharded)?.suite;
        let shard = self.selection.shard()?;
        let shard = shard.map(|shard| shard_of_plans(&suite, shard));
        Ok(Selected { suite, shard })
    }

    fn load_selection(&self, selection: &SelectionFlags) -> Result<Selected, Problems> {
        let mut files = self.report.files(&Settings::standard());
        let observe = |settings: &Settings| files = self.report.files(settings);
        match selection.select(&self.settings, observe) {
            Ok(selected) => {
                output::tell_all(&selected.suite.warnings);
                Ok(selected)
            }
            Err(problems) => {
                self.supersede_last_run(files.unwrap_or_default(), &problems);
                Err(problems.into())
            }
        }
    }

    /// After the tests have failed to load, neither the last run's reports nor its list for
    /// `--rerun-failed` may pass for this one's.
    fn supersede_last_run(&self, mut files: Vec<Destination>, problems: &[Diagnostic]) {
        files.retain(Destination::exists);
        let roots = self.selection.roots();
        let tests = roots.iter().map(|root| every_test_in(root)).collect();
        let run = self.describe_run(tests, None, &Masker::default());
        let mut reporters = self.report.reporters(files, run);
        for problem in problems {
            reporters.broken(problem);
        }
        output::tell_all(&reporters.finish());
    }

    fn reporters(
        &self,
        suite: &Suite,
        shard: Option<ShardOrigin>,
        masker: &Masker,
    ) -> Result<Reporters, Diagnostic> {
        let files = self.report.files(&suite.settings)?;
        let run = self.describe_run(keys(suite), shard, masker);
        Ok(self.report.reporters(files, run))
    }

    fn describe_run(
        &self,
        tests: Vec<TestKey>,
        shard: Option<ShardOrigin>,
        masker: &Masker,
    ) -> Run {
        Run {
            tests,
            roots: self.selection.roots(),
            shard,
            masker: masker.clone(),
            fail_on_flaky: self.running.fail_on_flaky == Some(true),
            pauses: self.running.pause_on_failure == Some(true),
        }
    }

    fn options(
        &self,
        suite: &Suite,
        provided: &Provided,
        masker: Masker,
    ) -> Result<Options, Diagnostic> {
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
            tools: [&suite.settings.tools[..], &provided.tools].concat(),
            env: provided.env.clone(),
            evidence: self.evidence.policy(),
            masker,
            shows_output: self.report.shows_output(&suite.settings),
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
