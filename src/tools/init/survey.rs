//! What a repository has already: tests, a configuration, and namespaces that its tests share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::source::Diagnostic;
use crate::spec::{Case, Documents, Effect, Search, Suite};
use crate::yaml::Node;

const USUAL_FOLDER: &str = "tests/e2e";
const TEST_FILE_STEMS: [&str; 2] = ["chainsaw-test", "kerf-test"];
const CONFIGURATIONS: [&str; 2] = [".kerf.yaml", ".chainsaw.yaml"];
/// These hold other projects' files.
const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "target", "vendor"];

/// Its paths start at the top of the repository.
pub struct Survey {
    pub folder: PathBuf,
    pub has_tests: bool,
    pub configuration: Option<PathBuf>,
    /// Set if the tests cannot run at once, and nothing keeps them from it yet.
    pub shared: Option<SharedNamespace>,
    /// Why the tests that are there do not load.
    pub problems: Vec<Diagnostic>,
}

pub struct SharedNamespace {
    pub name: String,
    pub tests: usize,
}

impl Survey {
    /// With no `folder`, the tests are looked for in the whole repository.
    pub fn of(root: &Path, folder: Option<&Path>) -> Self {
        let folder = match folder {
            Some(folder) => folder.to_owned(),
            None if folder_of_tests(root, Path::new(USUAL_FOLDER)).is_some() => USUAL_FOLDER.into(),
            None => folder_of_tests(root, Path::new("")).unwrap_or_else(|| USUAL_FOLDER.into()),
        };
        let places = [Path::new(""), &folder];
        let configuration = places
            .iter()
            .flat_map(|place| CONFIGURATIONS.map(|name| place.join(name)))
            .find(|file| root.join(file).exists());
        let search = Search {
            paths: vec![root.join(&folder)],
            configuration: configuration.as_ref().map(|file| root.join(file)),
            ..Search::default()
        };
        let mut survey = Self {
            has_tests: folder_of_tests(root, &folder).is_some(),
            folder,
            configuration,
            shared: None,
            problems: Vec::new(),
        };
        match Suite::load(&search, |_| {}) {
            // Tests may also be in numbered files, or in files that the configuration names.
            Ok(suite) => {
                survey.has_tests = true;
                survey.shared = shared_namespace(&suite);
            }
            Err(problems) if survey.has_tests => survey.problems = problems,
            Err(_) => {}
        }
        survey
    }
}

/// The deepest folder that holds all the test files under `within`, if there are any.
fn folder_of_tests(root: &Path, within: &Path) -> Option<PathBuf> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || FOREIGN_FOLDERS.contains(&&*name))
    };
    let mut common: Option<PathBuf> = None;
    let entries = WalkDir::new(root.join(within)).into_iter();
    for entry in entries.filter_entry(is_own).flatten() {
        let stem = entry.path().file_stem().unwrap_or_default();
        if entry.file_type().is_dir() || !TEST_FILE_STEMS.iter().any(|known| stem == *known) {
            continue;
        }
        // A test has a folder of its own, and new tests will go beside that.
        let test_folder = entry.path().strip_prefix(root).ok()?.parent()?;
        let suite_folder = test_folder.parent().unwrap_or(test_folder);
        let common = common.get_or_insert_with(|| suite_folder.to_owned());
        while !suite_folder.starts_with(&common) {
            common.pop();
        }
    }
    let common = common?;
    Some(if common.as_os_str().is_empty() {
        ".".into()
    } else {
        common
    })
}

/// A namespace that two tests write to, which nothing keeps from running at the same time.
fn shared_namespace(suite: &Suite) -> Option<SharedNamespace> {
    if suite.settings.parallel == Some(1) {
        return None;
    }
    let mut users: BTreeMap<String, Vec<&Case>> = BTreeMap::new();
    let cases = suite.cases.iter();
    for case in cases.filter(|case| case.is_concurrent() && !case.test.spec.skip) {
        for name in fixed_namespaces(suite, case) {
            users.entry(name).or_default().push(case);
        }
    }
    let share_a_lock = |cases: &[&Case]| {
        let mut locks = cases[0].test.spec.locks.iter();
        locks.any(|lock| cases.iter().all(|case| case.test.spec.locks.contains(lock)))
    };
    let (name, cases) = users
        .into_iter()
        .filter(|(_, cases)| cases.len() > 1 && !share_a_lock(cases))
        .max_by_key(|(_, cases)| cases.len())?;
    Some(SharedNamespace {
        name,
        tests: cases.len(),
    })
}

/// The test's own namespace if it has a fixed name, and those that its manifests name.
fn fixed_namespaces(suite: &Suite, case: &Case) -> BTreeSet<String> {
    let test = &case.test;
    let own = test
        .spec
        .namespace
        .as_ref()
        .or(suite.settings.namespace.as_ref());
    let mut names: BTreeSet<String> = own.into_iter().cloned().collect();
    for operation in test.spec.operations() {
        let action = &operation.action;
        let Some(documents) = action
            .documents()
            .filter(|_| action.traits().effect == Effect::Writes)
        else {
            continue;
        };
        let node = documents.node();
        match documents {
            Documents::Inline(_) => names.extend(namespace_of(node)),
            // A file whose name is computed, or that a script writes, cannot be read yet.
            Documents::File(_) => {
                let file = node.as_str().unwrap_or_default();
                if let Ok(objects) = suite.files.load(&test.folder, file, &node.span) {
                    names.extend(objects.iter().filter_map(namespace_of));
                }
            }
        }
    }
    names
}

fn namespace_of(object: &Node) -> Option<String> {
    let name = object.get("metadata")?.get("namespace")?.as_str()?;
    (!name.is_empty() && !name.starts_with('(')).then(|| name.to_owned())
}
