//! What the front end reads, as documents that can be saved.

use std::path::{Path, PathBuf};

use super::{Options, Purpose, Reader, has_error, read_test_suite, suite};
use crate::source::Diagnostic;
use crate::spec::configuration::decode;
use crate::spec::load::Loader;
use crate::spec::path::{folder_of, test_name};
use crate::value::Value;

pub struct Migrated {
    pub document: Value,
    /// One for each thing that is not carried over.
    pub warnings: Vec<Diagnostic>,
    /// KUTTL's files that the document has no need of.
    pub unneeded: Vec<PathBuf>,
}

pub fn migrate_test(folder: &Path) -> Result<Migrated, Vec<Diagnostic>> {
    let converted = Reader::default().convert(folder, &test_name(folder), Purpose::Migration);
    let Some(document) = converted.document else {
        return Err(converted.diagnostics);
    };
    let mut loader = Loader::new(false);
    let test = loader.test(document, folder).ok_or(loader.problems)?;
    Ok(Migrated {
        document: test.document.to_value(),
        warnings: converted.diagnostics,
        unneeded: converted.absorbed,
    })
}

/// The suite's paths are taken to start at the folder of its file.
pub fn migrate_suite(file: &Path) -> Result<Migrated, Vec<Diagnostic>> {
    let mut diagnostics = Vec::new();
    let Some(written) = read_test_suite(Some(file), &Options::default(), &mut diagnostics) else {
        return Err(diagnostics);
    };
    let document = suite::configuration(
        &written,
        &folder_of(file),
        suite::Use::Migration,
        &mut diagnostics,
    );
    if decode(&document, &mut diagnostics).is_none() || has_error(&diagnostics) {
        return Err(diagnostics);
    }
    let starts_kind =
        written.start_kind || written.kind_config.is_some() || !written.kind_containers.is_empty();
    let left_out = [
        (
            !written.test_dirs.is_empty(),
            "testDirs",
            "name the folders after `kerf test`",
        ),
        (
            written.start_control_plane,
            "startControlPlane",
            "pass --on local",
        ),
        (
            starts_kind,
            "startKIND",
            "pass --on kind, with --kind-config and --kind-load",
        ),
        (
            written.skip_cluster_delete,
            "skipClusterDelete",
            "pass --keep-cluster",
        ),
        (
            written.ignore_files.is_some(),
            "ignoreFiles",
            "take the files that it names out of the converted tests",
        ),
    ];
    for (is_set, name, help) in left_out {
        if is_set {
            let message = format!("`{name}` has no equal in a configuration");
            let place = written.span.narrowed_to(name);
            diagnostics.push(Diagnostic::warning(message).at(&place).help(help));
        }
    }
    diagnostics.extend(written.unused_settings());
    Ok(Migrated {
        document: document.to_value(),
        warnings: diagnostics,
        unneeded: vec![file.to_owned()],
    })
}
