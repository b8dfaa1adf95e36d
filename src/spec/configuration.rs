//! Finds the configuration file, and reads either version of it into [`Settings`].

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};

use super::Settings;
use super::document::{Document, Kind, only_document, require};
use super::model::*;
use super::path::{folder_of, from_here};
use crate::source::Diagnostic;
use crate::yaml::{self, Dialect, Node};

const KERF: &str = ".kerf.yaml";
const CHAINSAW: &str = ".chainsaw.yaml";

/// The configuration file for a run of the tests in `paths`, when none is named.
pub fn find(paths: &[PathBuf], warnings: &mut Vec<Diagnostic>) -> Option<PathBuf> {
    let here = [KERF, CHAINSAW]
        .into_iter()
        .map(PathBuf::from)
        .find(|file| file.exists());
    let nearest: BTreeSet<_> = paths.iter().map(|path| nearest(path)).collect();
    if here.is_none() && nearest.len() == 1 {
        return nearest.into_iter().next().flatten();
    }
    let reason = match &here {
        Some(file) => format!("the current folder has {}", file.display()),
        None => "it does not cover all of the folders given".to_owned(),
    };
    for file in nearest.iter().flatten().map(|file| file.display()) {
        warnings.push(
            Diagnostic::warning(format!("{file} is not read, because {reason}"))
                .help(format!("to use it, pass --config {file}")),
        );
    }
    here
}

/// The `.kerf.yaml` of a folder, or of the nearest one above it that is still below the current
/// folder.
fn nearest(path: &Path) -> Option<PathBuf> {
    let folder = if path.is_file() {
        from_here(&folder_of(path))
    } else {
        from_here(path)
    };
    // Outside the current folder, the folders above may be anybody's, and a configuration can run
    // scripts.
    let is_outside = folder.starts_with(Component::ParentDir);
    folder
        .ancestors()
        .filter(|outer| !is_outside || *outer == folder)
        .filter(|outer| !matches!(outer.to_str(), Some("" | ".")))
        .map(|outer| outer.join(KERF))
        .find(|file| file.exists())
}

pub fn read(file: &Path) -> Result<Settings, Vec<Diagnostic>> {
    let document = yaml::read(file)
        .and_then(|source| yaml::parse(&source, Dialect::Test))
        .and_then(|documents| only_document(documents, "Configuration", file))
        .map_err(|problem| vec![problem])?;
    let mut problems = Vec::new();
    let settings = decode(&document, &mut problems).ok_or(problems)?;
    Ok(Settings {
        file: Some(file.to_owned()),
        folder: folder_of(file),
        ..settings
    })
}

pub fn decode(document: &Node, problems: &mut Vec<Diagnostic>) -> Option<Settings> {
    let [old] = ConfigurationV1::API_VERSION;
    let [new] = ConfigurationV2::API_VERSION;
    let header = require(document, "kind", ConfigurationV2::KIND)
        .and_then(|()| require(document, "apiVersion", &[new, old]));
    if let Err(problem) = header {
        problems.push(problem);
        return None;
    }
    let settings = if document.get("apiVersion")?.as_str() == Some(old) {
        from_v1(Document::read(document, problems)?.spec)
    } else {
        from_v2(Document::read(document, problems)?.spec)
    };
    Some(Settings {
        document: Some(document.clone()),
        ..settings
    })
}

fn from_v1(flat: ConfigurationV1) -> Settings {
    let grouped = ConfigurationV2 {
        cleanup: Some(flat.cleanup),
        deletion: Some(DeletionOptions {
            propagation: flat.propagation,
        }),
        discovery: Some(flat.discovery),
        error: Some(flat.error),
        execution: Some(flat.execution),
        namespace: Some(NamespaceOptions {
            name: flat.namespace,
            template: flat.namespace_template,
            compiler: flat.namespace_template_compiler,
            fast_delete: flat.fast_namespace_deletion,
        }),
        report: Some(ReportOptions {
            format: None,
            path: flat.report_path,
            name: flat.report_name,
        }),
        templating: Some(TemplatingOptions {
            enabled: flat.template,
            compiler: flat.compiler,
        }),
        run: flat.run,
    };
    Settings {
        report_format: flat.report_format.map(|format| format.to_string()),
        ..from_v2(grouped)
    }
}

fn from_v2(spec: ConfigurationV2) -> Settings {
    let RunOptions {
        timeouts,
        clusters,
        setup,
        teardown,
        lifecycles,
        nodes,
        explore,
    } = spec.run;
    let mut settings = Settings {
        clusters,
        setup,
        teardown,
        lifecycles,
        nodes,
        explore,
        ..Settings::standard()
    };
    settings.timeouts.configuration = timeouts;
    settings.propagation = spec
        .deletion
        .and_then(|deletion| deletion.propagation)
        .unwrap_or_default();
    settings.catch = spec.error.map(|error| error.catch).unwrap_or_default();
    if let Some(cleanup) = spec.cleanup {
        settings.skip_delete = cleanup.skip_delete;
        settings.delay_before_cleanup = cleanup.delay_before_cleanup;
    }
    if let Some(discovery) = spec.discovery {
        settings.test_file = discovery.test_file;
        settings.include_test_regex = discovery.include_test_regex;
        settings.exclude_test_regex = discovery.exclude_test_regex;
        settings.full_name = discovery.full_name;
    }
    if let Some(execution) = spec.execution {
        settings.fail_fast = execution.fail_fast;
        settings.parallel = execution.parallel.map(NonZeroUsize::get);
        settings.repeat_count = execution.repeat_count.map_or(1, NonZeroUsize::get);
        settings.force_termination_grace_period = execution.force_termination_grace_period;
        settings.retries = execution.retries.unwrap_or_default();
    }
    if let Some(namespace) = spec.namespace {
        settings.namespace = namespace.name;
        settings.namespace_template = namespace.template;
        settings.namespace_template_compiler = namespace.compiler;
        settings.fast_namespace_deletion = namespace.fast_delete;
    }
    if let Some(report) = spec.report {
        settings.report_format = Some(report.format.unwrap_or(ReportFormat::Json).to_string());
        settings.report_path = report.path;
        settings.report_name = report.name;
    }
    if let Some(templating) = spec.templating {
        settings.template = templating.enabled.unwrap_or(true);
        settings.compiler = templating.compiler.unwrap_or_default();
    }
    settings
}
