//! Reads a test's folder, and sorts what its files hold into steps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::documents::{self, TestAssert, TestFile, TestStep, is_own, kind_of};
use super::layout::{Entry, FileName, Role, entries};
use super::{Purpose, Reader, template, words};
use crate::source::{Diagnostic, Source, Span};
use crate::spec::files::missing;
use crate::spec::path::clean;
use crate::spec::{Files, Text};
use crate::yaml::{self, Dialect, Node};

/// Objects to apply, or trees to check.
pub enum Objects {
    Inline(Node),
    /// A URL, or a path from the test's folder.
    File(Text),
}

pub struct Step {
    pub number: u64,
    /// The start of its first file.
    pub span: Span,
    pub title: Option<String>,
    pub test_step: Option<TestStep>,
    pub test_assert: Option<TestAssert>,
    pub apply: Vec<Objects>,
    pub asserts: Vec<Objects>,
    pub errors: Vec<Objects>,
    /// Its files that the converted document does not name.
    pub absorbed: Vec<PathBuf>,
}

impl Step {
    fn new(number: u64, first: &Path) -> Self {
        Self {
            number,
            span: start_of(first),
            title: None,
            test_step: None,
            test_assert: None,
            apply: Vec::new(),
            asserts: Vec::new(),
            errors: Vec::new(),
            absorbed: Vec::new(),
        }
    }

    fn objects(&mut self, role: Role) -> &mut Vec<Objects> {
        match role {
            Role::Apply => &mut self.apply,
            Role::Assert => &mut self.asserts,
            Role::Errors => &mut self.errors,
        }
    }
}

pub fn start_of(path: &Path) -> Span {
    Span::new(&Source::new(path, ""), 0..0)
}

/// The steps in the order of their numbers.
pub fn read(
    reader: &Reader,
    folder: &Path,
    purpose: Purpose<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Step> {
    let mut reading = FolderReading {
        reader,
        folder,
        purpose,
        diagnostics,
    };
    let mut steps = BTreeMap::new();
    for entry in reading.accept(entries(folder)).unwrap_or_default() {
        if reader
            .ignored_files
            .iter()
            .any(|pattern| pattern.matches(&entry.name))
        {
            continue;
        }
        let name = FileName::parse(&entry.name);
        let Some((number, name)) = name.and_then(|name| Some((name.number?, name))) else {
            reading.warn_of_near_miss(&entry);
            continue;
        };
        let step = steps
            .entry(number)
            .or_insert_with(|| Step::new(number, &entry.path));
        if entry.is_folder {
            step.title.get_or_insert_with(|| name.title.to_owned());
            reading.step_folder(step, &entry.path);
        } else {
            reading.step_file(step, &entry.path, &name);
        }
    }
    let mut steps: Vec<Step> = steps.into_values().collect();
    for step in &mut steps {
        reading.listed_files(step);
    }
    steps
}

struct FolderReading<'a> {
    reader: &'a Reader,
    folder: &'a Path,
    purpose: Purpose<'a>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl FolderReading<'_> {
    fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result
            .map_err(|problem| self.diagnostics.push(problem))
            .ok()
    }

    fn warn_of_near_miss(&mut self, entry: &Entry) {
        let name = entry.name.to_lowercase();
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        if is_yaml && name.starts_with(|first: char| first.is_ascii_digit()) {
            let message = format!("{} is no step, as in KUTTL", entry.path.display());
            self.diagnostics.push(
                Diagnostic::warning(message)
                    .help("if it should be one, name it NUMBER-NAME.yaml, with no other dot"),
            );
        }
    }

    fn step_folder(&mut self, step: &mut Step, folder: &Path) {
        for entry in self.accept(entries(folder)).unwrap_or_default() {
            match FileName::parse(&entry.name) {
                Some(name) => self.step_file(step, &entry.path, &name),
                None => self.diagnostics.push(
                    Diagnostic::error(format!(
                        "{} cannot be in a step's folder",
                        entry.path.display()
                    ))
                    .help("name it NAME.yaml, with no other dot, or move it"),
                ),
            }
        }
    }

    fn step_file(&mut self, step: &mut Step, path: &Path, name: &FileName<'_>) {
        let documents = self.documents(path, name.is_template);
        let Some(documents) = self.accept(documents) else {
            return;
        };
        if !self.is_selected(&documents) {
            return;
        }
        if name.role == Role::Apply {
            step.title.get_or_insert_with(|| name.title.to_owned());
        }
        let mut objects = Vec::new();
        for document in &documents {
            match (kind_of(document), name.role) {
                ("TestFile", _) if is_own(document) => {}
                ("TestStep", Role::Apply) if is_own(document) => self.test_step(step, document),
                ("TestAssert", Role::Assert) if is_own(document) => {
                    self.test_assert(step, document);
                }
                _ => objects.push(document.clone()),
            }
        }
        let is_whole_file = objects.len() == documents.len();
        let reference = self.reference_to(path).filter(|_| is_whole_file);
        if reference.is_none() {
            step.absorbed.push(path.to_owned());
        }
        self.add(step, name.role, objects, reference);
    }

    fn documents(&self, path: &Path, is_template: bool) -> Result<Vec<Node>, Diagnostic> {
        let mut source = yaml::read(path)?;
        if is_template {
            let Purpose::Run { namespace } = self.purpose else {
                return Err(cannot_migrate("a template", &Span::new(&source, 0..0)));
            };
            source = template::render(&source, namespace, &self.reader.variables)?;
        }
        yaml::parse(&source, Dialect::Resource)
    }

    /// Whether the file's `TestFile`, if it has one, lets it take part in this run.
    fn is_selected(&mut self, documents: &[Node]) -> bool {
        let mut test_files = documents
            .iter()
            .filter(|document| is_own(document) && kind_of(document) == "TestFile");
        let Some(document) = test_files.next() else {
            return true;
        };
        if let Some(second) = test_files.next() {
            self.diagnostics.push(
                Diagnostic::error("a file can hold only one TestFile")
                    .at(&second.span)
                    .help("merge the two"),
            );
        }
        if matches!(self.purpose, Purpose::Migration) {
            self.diagnostics
                .push(cannot_migrate("a TestFile", &document.span));
        }
        let Some(test_file) = documents::decode::<TestFile>(document, self.diagnostics) else {
            return false;
        };
        let Some(selector) = test_file.selector else {
            self.diagnostics.push(
                Diagnostic::warning(
                    "a TestFile with no `testRunSelector` keeps its file out of every run, as in KUTTL",
                )
                .at(&test_file.span)
                .help("add `testRunSelector: {}` to have it in every run"),
            );
            return false;
        };
        selector.matches(&self.reader.run_labels)
    }

    fn test_step(&mut self, step: &mut Step, document: &Node) {
        if let Some(first) = &step.test_step {
            self.diagnostics.push(
                Diagnostic::error("a step can have only one TestStep")
                    .at(&document.span)
                    .detail(format!("the first is at {:?}", first.span))
                    .help("merge the two, or give this file a number of its own"),
            );
            return;
        }
        step.test_step = documents::decode(document, self.diagnostics);
    }

    fn test_assert(&mut self, step: &mut Step, document: &Node) {
        if let Some(earlier) = &step.test_assert {
            self.diagnostics.push(
                Diagnostic::warning(
                    "this TestAssert has no effect, as in KUTTL: a later one of its step replaces it",
                )
                .at(&earlier.span)
                .detail(format!("the later one is at {:?}", document.span))
                .help("merge the two"),
            );
        }
        step.test_assert = documents::decode(document, self.diagnostics);
    }

    /// The files that the step's `TestStep` lists come after its own.
    fn listed_files(&mut self, step: &mut Step) {
        let Some(test_step) = step.test_step.clone() else {
            return;
        };
        for (role, paths) in [
            (Role::Apply, test_step.apply),
            (Role::Assert, test_step.assert),
            (Role::Errors, test_step.error),
        ] {
            for Text { value, span } in paths {
                let value = words::expand_environment(&value);
                if Files::is_url(&value) {
                    step.objects(role).push(Objects::File(Text { value, span }));
                    continue;
                }
                let files = yaml_files(&clean(&self.folder.join(value)));
                let files = self.accept(files.map_err(|problem| problem.or_at(&span)));
                for file in files.unwrap_or_default() {
                    let documents = self.documents(&file, false);
                    if let Some(documents) = self.accept(documents) {
                        let reference = self.reference_to(&file);
                        self.add(step, role, documents, reference);
                    }
                }
            }
        }
    }

    /// How a migrated test names this file. `None` if the objects are to be written out.
    fn reference_to(&self, path: &Path) -> Option<Text> {
        if !matches!(self.purpose, Purpose::Migration) {
            return None;
        }
        let from_folder = match clean(self.folder) {
            here if here == Path::new(".") => path,
            folder => path.strip_prefix(folder).ok()?,
        };
        Some(Text {
            value: from_folder.to_str()?.to_owned(),
            span: start_of(path),
        })
    }

    fn add(&mut self, step: &mut Step, role: Role, objects: Vec<Node>, file: Option<Text>) {
        for object in &objects {
            self.accept(check_object(object));
        }
        let all = step.objects(role);
        match file {
            Some(file) if !objects.is_empty() => all.push(Objects::File(file)),
            _ => all.extend(objects.into_iter().map(Objects::Inline)),
        }
    }
}

/// The file itself, or the `.yaml` files directly in a folder.
fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.exists() {
        return Err(missing(path));
    }
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = entries(path)?
        .into_iter()
        .filter(|entry| !entry.is_folder && entry.name.ends_with(".yaml"));
    Ok(files.map(|entry| entry.path).collect())
}

fn check_object(object: &Node) -> Result<(), Diagnostic> {
    for field in ["kind", "apiVersion"] {
        let value = object.get(field).and_then(Node::as_str);
        if value.is_none_or(str::is_empty) {
            let keys = object.entries().iter().map(|(key, _)| &*key.name);
            let mut error = Diagnostic::error(format!("this document has no `{field}`"))
                .at(&object.span)
                .help("add it, as text");
            if let Some(slip) = crate::source::closest(field, keys).filter(|key| *key != field) {
                error = error.help(format!("write `{field}` in place of `{slip}`"));
            }
            return Err(error);
        }
    }
    let (message, help) = match kind_of(object) {
        "TestStep" | "TestAssert" if !is_own(object) => (
            "this is not KUTTL's `apiVersion`",
            "write `apiVersion: kuttl.dev/v1beta1`",
        ),
        "TestStep" => (
            "a TestStep cannot be in this file",
            "move it to a numbered file whose name starts with neither `assert` nor `errors`",
        ),
        "TestAssert" => (
            "a TestAssert cannot be in this file",
            "move it to the step's NUMBER-assert.yaml",
        ),
        "List" => (
            "KUTTL does not take a List",
            "write its items as documents, with `---` between them",
        ),
        _ if is_own(object) => ("this document cannot be in this file", "move it"),
        _ => return Ok(()),
    };
    Err(Diagnostic::error(message)
        .at(object.key_span("kind"))
        .help(help))
}

fn cannot_migrate(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::error(format!("{what} cannot be migrated"))
        .at(span)
        .help("run this test as it is with `kerf kuttl test`, or rewrite it by hand with `$values`")
}
