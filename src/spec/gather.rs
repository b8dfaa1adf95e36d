//! Reads the settings and every test that a search covers, in Chainsaw's format or in KUTTL's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discovery::{self, Discovered, Found};
use super::load::Loader;
use super::path::{folder_name, folder_of};
use super::rules::Rules;
use super::{
    Files, Format, Lifecycles, Search, Settings, Suite, Test, configuration, kuttl, numbered,
};
use crate::source::{Diagnostic, Severity};

pub struct Gathered {
    pub settings: Settings,
    pub lifecycles: Lifecycles,
    pub files: Files,
    /// Those that are sound, before any is left out by a selector or a pattern.
    pub tests: Vec<Test>,
    pub problems: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Gathered {
    fn new() -> Self {
        Self {
            settings: Settings::standard(),
            lifecycles: Lifecycles::default(),
            files: Files::default(),
            tests: Vec::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn report(&mut self, diagnostics: Vec<Diagnostic>) {
        for diagnostic in diagnostics {
            match diagnostic.severity {
                Severity::Error => self.problems.push(diagnostic),
                Severity::Warning | Severity::Note => self.warnings.push(diagnostic),
            }
        }
    }
}

/// `overlay` lays the flags over the configuration.
pub fn gather(search: &Search, overlay: impl FnOnce(&mut Settings)) -> Gathered {
    let is_kuttl_suite = match search.format {
        Format::Chainsaw => false,
        Format::Kuttl => true,
        Format::Either => names_a_test_suite(search),
    };
    if is_kuttl_suite {
        kuttl_suite(search, overlay)
    } else {
        chainsaw_suite(search, overlay)
    }
}

fn names_a_test_suite(search: &Search) -> bool {
    if let Some(file) = &search.configuration {
        return kuttl::holds_test_suite(file);
    }
    let has_test_files = || {
        let here = discovery::discover(&[PathBuf::from(".")], None);
        here.found.iter().any(|one| matches!(one, Found::File(_)))
    };
    search.paths.is_empty() && Path::new(kuttl::FILE_NAME).exists() && !has_test_files()
}

fn chainsaw_suite(search: &Search, overlay: impl FnOnce(&mut Settings)) -> Gathered {
    let here = [PathBuf::from(".")];
    let paths = match &search.paths[..] {
        [] => &here,
        named => named,
    };
    let mut all = Gathered::new();
    let file = search
        .configuration
        .clone()
        .or_else(|| configuration::find(paths, &mut all.warnings));
    match file.as_deref().map(configuration::read) {
        Some(Ok(settings)) => all.settings = settings,
        Some(Err(problems)) => all.problems.extend(problems),
        None => {}
    }
    overlay(&mut all.settings);
    let settings = &all.settings;
    all.lifecycles = Lifecycles::load(&settings.folder, &settings.lifecycles, &mut all.problems);
    let is_configured = all.problems.is_empty();

    let Discovered {
        mut found,
        problems: mut dependent,
        warnings,
    } = discovery::discover(paths, settings.test_file.as_deref());
    all.warnings.extend(warnings);
    if search.format == Format::Either {
        discovery::recognize_kuttl(&mut found, paths);
    }
    let reader = Arc::new(kuttl::Reader::new(&search.kuttl));
    let mut loader = Loader::new(search.remarshal);
    for one in &found {
        match one {
            Found::File(file) => all.tests.extend(loader.file(file)),
            Found::Numbered(folder, files) => {
                all.tests.extend(loader.numbered(folder, files));
                all.warnings.extend(numbered::surprises(folder, files));
            }
            Found::Kuttl(folder) => all.tests.push(Test::of_kuttl(folder, &reader, None)),
        }
    }
    all.problems.extend(loader.problems);

    let mut rules = Rules {
        lifecycles: &all.lifecycles,
        files: &all.files,
        problems: &mut dependent,
    };
    rules.settings(settings);
    for test in &all.tests {
        rules.test(test);
    }
    // These depend on the configuration's test file name and lifecycles, and would mislead if that
    // could not be read.
    if is_configured {
        all.problems.extend(dependent);
    }
    all
}

fn kuttl_suite(search: &Search, overlay: impl FnOnce(&mut Settings)) -> Gathered {
    let mut all = Gathered::new();
    let mut diagnostics = Vec::new();
    let file = kuttl::test_suite_file(search.configuration.as_deref());
    let Some(suite) = kuttl::read_test_suite(file, &search.kuttl, &mut diagnostics) else {
        all.report(diagnostics);
        return all;
    };
    all.settings = suite.settings(file, &mut diagnostics);
    overlay(&mut all.settings);
    let reader = Arc::new(suite.reader(&search.kuttl, &mut diagnostics));
    match kuttl_folders(search, &suite) {
        Ok(folders) => {
            let namespace = all.settings.namespace.as_deref();
            let test = |folder: &PathBuf| Test::of_kuttl(folder, &reader, namespace);
            all.tests = folders.iter().map(test).collect();
        }
        Err(problem) => diagnostics.push(problem),
    }
    all.report(diagnostics);
    all
}

/// The folders of the tests that `kubectl kuttl test` would run. There is at least one.
pub fn kuttl_folders(
    search: &Search,
    suite: &kuttl::TestSuite,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let roots: Vec<PathBuf> = match &search.paths[..] {
        [] => suite.test_dirs.iter().map(PathBuf::from).collect(),
        named => named.to_vec(),
    };
    if roots.is_empty() {
        return Err(Diagnostic::error("no folder of tests is named")
            .help("name one after the command, or under `testDirs` in kuttl-test.yaml"));
    }
    let mut folders = Vec::new();
    for root in &roots {
        if !root.exists() {
            return Err(discovery::absent(root).help("name a folder that holds KUTTL's tests"));
        }
        for folder in kuttl::test_folders(root)? {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    if folders.is_empty() {
        let places: Vec<_> = roots.iter().map(|root| root.to_string_lossy()).collect();
        return Err(
            Diagnostic::error(format!("no tests found in {}", places.join(", ")))
                .help("each of KUTTL's tests is a folder of files such as 00-install.yaml"),
        );
    }
    let Some(pattern) = &search.kuttl.test else {
        return Ok(folders);
    };
    let regex = crate::expr::regex(pattern)
        .map_err(|error| Diagnostic::error(format!("--test is not a valid pattern: {error}")))?;
    let names: Vec<String> = folders.iter().map(|folder| folder_name(folder)).collect();
    folders.retain(|folder| regex.is_match(&folder_name(folder)));
    if folders.is_empty() {
        return Err(Diagnostic::error(format!("no test matches `{pattern}`"))
            .help("`kerf list` shows the tests that there are")
            .suggest(pattern, names.iter().map(String::as_str)));
    }
    Ok(folders)
}

/// Says what there is to say of KUTTL's files among the tests that were chosen.
pub fn report_on_kuttl(suite: &mut Suite, format: Format, problems: &mut Vec<Diagnostic>) {
    let origins = || suite.tests().filter_map(|test| test.kuttl.as_ref());
    let errors: Vec<Diagnostic> = origins().flat_map(|origin| origin.errors.clone()).collect();
    match format {
        Format::Chainsaw => problems.extend(suite.tests().find_map(misplaced_document)),
        Format::Either => problems.extend(errors),
        Format::Kuttl => {
            let ignored: usize = origins().map(|origin| origin.warnings.len()).sum();
            // Each test is read again when it starts, and fails then if it still has an error. Only
            // a command can have mended it.
            if !suite.settings.has_commands() {
                suite.warnings.extend(errors);
            }
            if ignored > 0 {
                let message = format!("parts of these tests have no effect: {ignored} in all");
                suite
                    .warnings
                    .push(Diagnostic::note(message).help("`kerf lint` shows them"));
            }
        }
    }
}

/// The error for a numbered folder that is one of KUTTL's tests.
fn misplaced_document(test: &Test) -> Option<Diagnostic> {
    numbered::StepFile::named(test.file.file_name()?.to_str()?)?;
    let document = kuttl::own_document_in(&test.folder)?;
    Some(kuttl::misplaced(&document, Some(&folder_of(&test.folder))))
}
