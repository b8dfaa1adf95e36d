//! `kerf kuttl test`: `kerf test` with KUTTL's files, flags and defaults.

use std::path::PathBuf;

use clap::Arg;

use super::exit::{Exit, Problems};
use super::flags::provision::{On, Wish};
use super::flags::settings::Switch;
use super::{output, test};
use crate::source::Diagnostic;
use crate::spec::kuttl::{self, Options, TestSuite};
use crate::spec::{Format, Search, kuttl_folders};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Run a suite as `kubectl kuttl test` does
    Test(TestArgs),
}

#[derive(clap::Args)]
#[command(
    mut_arg("paths", |arg| arg.help("Folders that each hold a folder for each test [default: testDirs]")),
    mut_arg("config", |arg| arg.help("The file with the TestSuite [default: kuttl-test.yaml]")),
    mut_arg("report_name", |arg| arg.help("The report's file name, without its extension [default: kuttl-report]")),
    mut_arg("kube_namespace", without_short_name),
    mut_arg("namespace", |arg| arg.short('n')),
    mut_arg("verbose", without_short_name),
    mut_arg("kube_as", |arg| arg.visible_alias("as"))
)]
pub struct TestArgs {
    #[command(flatten)]
    kuttl: KuttlFlags,
    #[command(flatten)]
    test: test::Args,
}

/// For a letter that means something else to KUTTL.
fn without_short_name(arg: Arg) -> Arg {
    arg.short(None)
}

#[derive(clap::Args)]
#[command(next_help_heading = "KUTTL's flags")]
struct KuttlFlags {
    /// Only the tests whose folders' names match this regular expression
    #[arg(long, value_name = "PATTERN")]
    test: Option<String>,
    /// The time limit for each step's checks, and for each command [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<i64>,
    /// Install the CustomResourceDefinitions in this folder before the tests
    #[arg(long, value_name = "FOLDER")]
    crd_dir: Option<String>,
    /// Apply the manifests in these folders before the tests
    #[arg(long, value_name = "FOLDERS", value_delimiter = ',')]
    manifest_dir: Vec<String>,
    /// Write a report: JSON or XML
    #[arg(long, value_name = "FORMAT")]
    report: Option<String>,
    /// What a case of the report stands for: step or test [default: step]
    #[arg(long, value_name = "WHAT")]
    report_granularity: Option<String>,
    /// The folder for the report, and for the output of background commands [default: .]
    #[arg(long, value_name = "FOLDER")]
    artifacts_dir: Option<String>,
    /// The same as --on kind
    #[arg(long, switch = ())]
    start_kind: Option<bool>,
    /// The same as --on local
    #[arg(long, switch = ())]
    start_control_plane: Option<bool>,
    /// The same as --keep-cluster
    #[arg(long, switch = ())]
    skip_cluster_delete: Option<bool>,
    /// 1 or more is the same as --verbose
    #[arg(short = 'v', long = "v", value_name = "LEVEL")]
    verbosity: Option<u8>,
    /// Has no effect: kerf names its own clusters
    #[arg(long, value_name = "NAME")]
    kind_context: Option<String>,
    /// Has no effect: kerf gives its control plane its own arguments
    #[arg(long, value_name = "FILE")]
    control_plane_config: Option<PathBuf>,
    /// Has no effect: the control plane writes its logs to its own folder
    #[arg(long, switch = ())]
    attach_control_plane_output: Option<bool>,
    /// Has no effect: Events are shown only where they explain a failure
    #[arg(long, value_name = "KINDS")]
    suppress_log: Vec<String>,
}

pub fn run(Args::Test(TestArgs { kuttl, mut test }): Args) -> Result<Exit, Problems> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    test.selection.suite_format = Format::Kuttl;
    test.selection.kuttl_options = Options {
        crd_dir: given(&kuttl.crd_dir),
        manifest_dirs: kuttl.manifest_dir.clone(),
        artifacts_dir: given(&kuttl.artifacts_dir),
        report_format: kuttl.report.clone(),
        report_granularity: given(&kuttl.report_granularity),
        timeout: kuttl.timeout,
        namespace: given(&test.settings.namespace),
        test: given(&kuttl.test),
        ..Options::default()
    };
    if kuttl.verbosity.is_some_and(|level| level > 0) {
        test.report.be_verbose();
    }

    // The cluster is chosen before the tests are loaded, and that load reports the warnings.
    let search = test.selection.search()?;
    let file = kuttl::test_suite_file(search.configuration.as_deref());
    let mut diagnostics = Vec::new();
    let suite = kuttl::read_test_suite(file, &search.kuttl, &mut diagnostics).ok_or(diagnostics)?;
    let skips_delete = test.settings.skip_delete.unwrap_or(suite.skip_delete);
    if let Some(wish) = kuttl.wished_cluster(&suite, skips_delete, &test)? {
        for warning in kuttl.unused_flags().iter().chain(&suite.unused_settings()) {
            output::tell(warning);
        }
        test.provision.adopt(wish);
    }

    let before = kuttl_folders(&search, &suite)?;
    let exit = test::run(&test)?;
    check_for_new_tests(&search, &suite, &before)?;
    Ok(exit)
}

impl KuttlFlags {
    /// The cluster that the suite and KUTTL's flags ask for, unless it is the current one.
    fn wished_cluster(
        &self,
        suite: &TestSuite,
        skips_delete: bool,
        test: &test::Args,
    ) -> Result<Option<Wish>, Diagnostic> {
        let is_kind_implied = suite.start_kind || test.provision.has_kind_config();
        let starts_kind = self.start_kind.unwrap_or(is_kind_implied);
        let starts_local = self
            .start_control_plane
            .unwrap_or(suite.start_control_plane);
        let on = match (starts_kind, starts_local) {
            (true, true) => {
                return Err(Diagnostic::error(
                    "a kind cluster and a control plane are both asked for",
                )
                .help("add --start-kind=false or --start-control-plane=false"));
            }
            (true, false) => On::Kind,
            (false, true) => On::Local,
            (false, false) => return Ok(None),
        };
        let keeps_cluster = self
            .skip_cluster_delete
            .unwrap_or(suite.skip_cluster_delete);
        Ok(Some(Wish {
            on,
            kind_config: suite.kind_config.as_ref().map(PathBuf::from),
            kind_load: suite.kind_containers.clone(),
            keep: keeps_cluster || skips_delete,
        }))
    }

    fn unused_flags(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if self.kind_context.is_some() {
            warnings.push(kuttl::unused_kind_context("--kind-context"));
        }
        if self.control_plane_config.is_some() {
            warnings.push(kuttl::unused_arguments("--control-plane-config"));
        }
        warnings
    }
}

/// KUTTL looks for tests after the suite's commands, and kerf before them. A test that a command
/// wrote has not run, so the run must not pass.
fn check_for_new_tests(
    search: &Search,
    suite: &TestSuite,
    before: &[PathBuf],
) -> Result<(), Diagnostic> {
    if suite.commands.is_empty() {
        return Ok(());
    }
    let after = kuttl_folders(search, suite).unwrap_or_default();
    let is_new = |folder: &&PathBuf| !before.contains(folder) && kuttl::has_steps(folder);
    match after.iter().find(is_new) {
        None => Ok(()),
        Some(folder) => Err(Diagnostic::error(format!(
            "{} appeared during the run, and was not run",
            folder.display()
        ))
        .help("make the folders of tests before kerf starts")),
    }
}
