//! KUTTL's `TestSuite`, with the flags laid over it, as a `Configuration` document.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::commands::{self, Owner};
use super::convert::on;
use super::documents::{self, TestSuite, kind_of};
use super::steps::{Objects, start_of};
use super::{Options, Reader};
use crate::source::Diagnostic;
use crate::spec::build::{MapBuilder, map, seconds};
use crate::spec::files::missing;
use crate::spec::path::clean;
use crate::spec::{Files, Semantics, Settings, Text};
use crate::value::{Value, value};
use crate::yaml::{self, Dialect, Node};

pub const FILE_NAME: &str = "kuttl-test.yaml";
const REPORT_NAME: &str = "kuttl-report";
const BACKGROUND_LOG: &str = "kuttl-background.log";
const DEFAULT_TIMEOUT: i64 = 30;
const DEFAULT_PARALLEL: usize = 8;

fn documents_of(file: &Path) -> Result<Vec<Node>, Diagnostic> {
    yaml::parse(&yaml::read(file)?, Dialect::Resource)
}

/// The file that was named, or else the one in the current folder.
pub fn test_suite_file(named: Option<&Path>) -> Option<&Path> {
    named.or(Some(Path::new(FILE_NAME)).filter(|file| file.exists()))
}

pub fn holds_test_suite(file: &Path) -> bool {
    documents_of(file).is_ok_and(|all| all.iter().any(|one| kind_of(one) == "TestSuite"))
}

/// The suite in `file`, or with no file the one that holds by default.
pub fn read_test_suite(
    file: Option<&Path>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<TestSuite> {
    let document = match file {
        None => Ok(map(&start_of(Path::new(FILE_NAME))).build()),
        Some(file) => documents_of(file).and_then(|all| {
            let suite = all.into_iter().rfind(|one| kind_of(one) == "TestSuite");
            suite.ok_or_else(|| {
                Diagnostic::error(format!("{} holds no TestSuite", file.display()))
                    .help("name KUTTL's kuttl-test.yaml")
            })
        }),
    };
    let document = document.map_err(|problem| diagnostics.push(problem)).ok()?;
    let mut suite: TestSuite = documents::decode(&document, diagnostics)?;
    let options = options.clone();
    suite.crd_dir = options.crd_dir.or(suite.crd_dir);
    suite.artifacts_dir = options.artifacts_dir.or(suite.artifacts_dir);
    suite.report_format = options.report_format.or(suite.report_format);
    suite.report_granularity = options.report_granularity.or(suite.report_granularity);
    suite.timeout = options.timeout.or(suite.timeout);
    suite.namespace = options.namespace.or(suite.namespace);
    if !options.manifest_dirs.is_empty() {
        suite.manifest_dirs = options.manifest_dirs;
    }
    Some(suite)
}

impl TestSuite {
    pub fn reader(&self, options: &Options, problems: &mut Vec<Diagnostic>) -> Reader {
        let mut ignored_files = Vec::new();
        for written in self.ignore_files.iter().flatten() {
            match glob::Pattern::new(written) {
                Ok(pattern) => ignored_files.push(pattern),
                Err(error) => problems.push(
                    Diagnostic::error(format!("this is not a valid glob: {}", error.msg))
                        .at(&written.span),
                ),
            }
        }
        Reader {
            ignored_files,
            ..Reader::new(options)
        }
    }

    /// Its paths start at the current folder, wherever `file` is.
    pub fn settings(&self, file: Option<&Path>, diagnostics: &mut Vec<Diagnostic>) -> Settings {
        let document = configuration(self, Path::new("."), Use::Run, diagnostics);
        let decoded = crate::spec::configuration::decode(&document, diagnostics);
        let report_format = self.report().unwrap_or_else(|problem| {
            diagnostics.push(problem);
            None
        });
        let report_name = self.report_name.as_deref().unwrap_or(REPORT_NAME);
        Settings {
            semantics: Semantics::Kuttl,
            file: file.map(Path::to_owned),
            // With no format at all, a folder or a name would ask for a report by itself.
            report_format: Some(report_format.unwrap_or_default()),
            report_path: self.artifacts_dir.clone(),
            report_name: Some(report_name.to_owned()),
            tools: std::path::absolute("bin").into_iter().collect(),
            ..decoded.unwrap_or_else(Settings::standard)
        }
    }

    /// A warning for each setting of the cluster that kerf cannot follow.
    pub fn unused_settings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if let Some(context) = &self.kind_context {
            warnings.push(unused_kind_context("`kindContext`").at(&context.span));
        }
        if let Some(first) = self.control_plane_args.first() {
            warnings.push(unused_arguments("`controlPlaneArgs`").at(&first.span));
        }
        if self.kind_node_cache {
            warnings.push(
                Diagnostic::warning("`kindNodeCache` has no effect")
                    .at(&self.span.narrowed_to("kindNodeCache"))
                    .help("--keep-cluster keeps the cluster, with its images, for the next run"),
            );
        }
        warnings
    }

    /// The report's format as `--report-format` spells it, if there is to be a report.
    fn report(&self) -> Result<Option<String>, Diagnostic> {
        let refused = |word: &str, what: &str, allowed: &str| {
            Diagnostic::error(format!("`{word}` is not a report {what}"))
                .help(format!("write {allowed}"))
        };
        let suffix = match self.report_granularity.as_deref() {
            None | Some("step") => "",
            Some("test") => "-TEST",
            Some(other) => return Err(refused(other, "granularity", "`step` or `test`")),
        };
        let written = self.report_format.as_deref().unwrap_or_default();
        match written.to_uppercase().as_str() {
            "" => Ok(None),
            format @ ("JSON" | "XML") => Ok(Some(format!("KUTTL-{format}{suffix}"))),
            _ => Err(refused(written, "format", "JSON or XML")),
        }
    }
}

pub fn unused_kind_context(setting: &str) -> Diagnostic {
    Diagnostic::warning(format!("{setting} has no effect: kerf names its own clusters"))
        .help("to use a kind cluster that exists, make it the current context, and pass --start-kind=false")
}

pub fn unused_arguments(setting: &str) -> Diagnostic {
    Diagnostic::warning(format!(
        "{setting} has no effect: kerf gives its control plane its own arguments"
    ))
    .help("to set the API server's flags, use a kind cluster with --kind-config")
}

/// What a configuration is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Run,
    Migration,
}

/// `folder` is where the suite's paths start.
pub fn configuration(
    suite: &TestSuite,
    folder: &Path,
    purpose: Use,
    diagnostics: &mut Vec<Diagnostic>,
) -> Node {
    let timeout = suite
        .timeout
        .filter(|seconds| *seconds > 0)
        .unwrap_or(DEFAULT_TIMEOUT);
    let timeouts = ["apply", "assert", "delete", "error", "exec"]
        .into_iter()
        .fold(map(&suite.span), |all, kind| {
            all.value(kind, seconds(timeout))
        })
        // Kubernetes takes five seconds to remove a namespace, however short the suite's timeout.
        .value("cleanup", seconds(timeout.max(DEFAULT_TIMEOUT)));
    let parallel = suite.parallel.filter(|count| *count > 0);
    let mut setup = Setup {
        suite,
        folder,
        purpose,
        operations: Vec::new(),
    };
    diagnostics.extend(setup.add_all().err());
    let mut spec = map(&suite.span);
    if purpose == Use::Migration {
        spec = with_report(spec, suite, diagnostics);
    }
    spec.node("timeouts", timeouts.build())
        .value("template", false)
        .value("namespace", suite.namespace.as_deref())
        .flag("skipDelete", suite.skip_delete)
        .value("parallel", parallel.unwrap_or(DEFAULT_PARALLEL))
        .list("setup", setup.operations)
        .document("Configuration", "configuration")
}

/// A configuration can ask only for Chainsaw's formats, so this takes the nearest.
fn with_report(
    spec: MapBuilder,
    suite: &TestSuite,
    diagnostics: &mut Vec<Diagnostic>,
) -> MapBuilder {
    diagnostics.extend(suite.report().err());
    let Some(format) = &suite.report_format else {
        return spec;
    };
    let is_by_test = suite.report_granularity.as_deref() == Some("test");
    let format = match format.to_uppercase().as_str() {
        "JSON" => "JSON",
        _ if is_by_test => "JUNIT-TEST",
        _ => "JUNIT-STEP",
    };
    spec.value("reportFormat", format)
        .value("reportPath", suite.artifacts_dir.as_deref())
        .value("reportName", suite.report_name.as_deref())
}

/// What KUTTL does before the tests: it installs definitions and manifests, and runs commands.
struct Setup<'a> {
    suite: &'a TestSuite,
    folder: &'a Path,
    purpose: Use,
    operations: Vec<Node>,
}

impl Setup<'_> {
    fn add_all(&mut self) -> Result<(), Diagnostic> {
        if let Some(path) = &self.suite.crd_dir {
            self.add_definitions(path)?;
        }
        for path in &self.suite.manifest_dirs {
            self.add_manifests(path)?;
        }
        let artifacts = Path::new(self.suite.artifacts_dir.as_deref().unwrap_or("."));
        let log = clean(&artifacts.join(BACKGROUND_LOG));
        let is_run = self.purpose == Use::Run;
        let background_log = log.to_str().filter(|_| is_run);
        if is_run && self.suite.commands.iter().any(|command| command.background) {
            let args: Vec<Value> = vec![
                "-c".into(),
                r#"mkdir -p "$$1" && : >"$$2""#.into(),
                "sh".into(),
                artifacts.display().to_string().into(),
                log.display().to_string().into(),
            ];
            let start_log = map(&self.suite.span)
                .value("entrypoint", "sh")
                .value("args", args);
            self.operations.push(start_log.operation("command"));
        }
        for command in &self.suite.commands {
            let operation = commands::command(command, Owner::Suite { background_log })?;
            self.operations.push(operation);
        }
        Ok(())
    }

    fn add_url(&mut self, url: &str) {
        let file = Objects::File(Text {
            value: url.to_owned(),
            span: self.suite.span.clone(),
        });
        self.operations.push(on(&file, "apply"));
    }

    /// Objects of other kinds among them are left out, as in KUTTL.
    fn add_definitions(&mut self, path: &str) -> Result<(), Diagnostic> {
        if Files::is_url(path) {
            self.add_url(path);
            return Ok(());
        }
        let is_definition = |object: &Node| kind_of(object) == "CustomResourceDefinition";
        let mut waits = Vec::new();
        for file in self.manifest_files(path)? {
            let mut objects = documents_of(&file)?;
            let is_whole_file = objects.iter().all(is_definition);
            objects.retain(is_definition);
            waits.extend(objects.iter().map(await_established));
            self.apply(&file, objects, is_whole_file);
        }
        self.operations.extend(waits);
        Ok(())
    }

    fn add_manifests(&mut self, path: &str) -> Result<(), Diagnostic> {
        if Files::is_url(path) {
            self.add_url(path);
            return Ok(());
        }
        for file in self.manifest_files(path)? {
            let mut objects = documents_of(&file)?;
            // `setup` works in the suite's namespace if it has one, and KUTTL always in `default`.
            let needs_namespace = self.suite.namespace.is_some();
            if needs_namespace {
                objects = objects.iter().map(in_default_namespace).collect();
            }
            self.apply(&file, objects, !needs_namespace);
        }
        Ok(())
    }

    /// A migrated configuration names the file, if it holds exactly these objects.
    fn apply(&mut self, file: &Path, objects: Vec<Node>, is_whole_file: bool) {
        let from_folder = file.strip_prefix(self.folder).unwrap_or(file);
        if self.purpose == Use::Migration && is_whole_file && !objects.is_empty() {
            let file = Objects::File(Text {
                value: from_folder.display().to_string(),
                span: start_of(file),
            });
            self.operations.push(on(&file, "apply"));
            return;
        }
        for object in objects {
            self.operations.push(on(&Objects::Inline(object), "apply"));
        }
    }

    /// The YAML and JSON files in and below a path.
    fn manifest_files(&self, path: &str) -> Result<Vec<PathBuf>, Diagnostic> {
        let root = self.folder.join(path);
        if !root.exists() {
            return Err(missing(&clean(&root)).help("a suite's paths start at the current folder"));
        }
        let mut files = Vec::new();
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry.map_err(|error| Diagnostic::error(error.to_string()))?;
            let extension = entry.path().extension().and_then(|text| text.to_str());
            if !entry.file_type().is_dir() && matches!(extension, Some("yaml" | "yml" | "json")) {
                files.push(entry.into_path());
            }
        }
        Ok(files)
    }
}

fn await_established(definition: &Node) -> Node {
    let name = definition.to_value()["metadata"]["name"].clone();
    let condition = value!({"name": "Established"});
    map(&definition.span)
        .value("apiVersion", "apiextensions.k8s.io/v1")
        .value("kind", "CustomResourceDefinition")
        .value("name", name)
        .value("for", value!({"condition": condition}))
        .operation("wait")
}

fn in_default_namespace(object: &Node) -> Node {
    let value = object.to_value();
    if !value["metadata"]["namespace"].text().is_empty() {
        return object.clone();
    }
    Node::from_value(
        &value.with(&["metadata", "namespace"], "default"),
        &object.span,
    )
}
