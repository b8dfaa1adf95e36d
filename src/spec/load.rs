//! From files to tests, with their step templates filled in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{Document, only_document};
use super::files::missing;
use super::kuttl::{self, Purpose};
use super::model::{Step, StepTemplateSpec, TestSpec};
use super::path::{clean, folder_name, folder_of};
use super::{Files, Text, builtin, numbered};
use crate::source::{Diagnostic, Severity, Source, Span};
use crate::value::Value;
use crate::yaml::{self, Dialect, Node};

#[derive(Debug)]
pub struct Test {
    pub name: String,
    /// All of `metadata`.
    pub metadata: Value,
    pub labels: BTreeMap<String, String>,
    /// As the user would spell it. The paths in the test start here.
    pub folder: PathBuf,
    pub file: PathBuf,
    /// The place of its name.
    pub span: Span,
    /// A step that uses a template has the template's blocks, and after its own bindings the
    /// template's and `with`'s.
    pub spec: TestSpec,
    /// The document as it was written.
    pub document: Node,
    /// The documents of the step templates that it uses.
    pub templates: Vec<Node>,
    /// `None` unless it was read from KUTTL's files.
    pub kuttl: Option<KuttlOrigin>,
}

/// How a test was read from KUTTL's files, and what came of it.
#[derive(Debug)]
pub struct KuttlOrigin {
    reader: Arc<kuttl::Reader>,
    /// The namespace for which its templates were expanded.
    pub namespace: String,
    /// If there is one, the test has no steps and has to fail.
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl KuttlOrigin {
    /// The errors as one, if there are any.
    pub fn failure(&self) -> Option<Diagnostic> {
        let (first, others) = self.errors.split_first()?;
        let others = others.iter().map(|other| format!("also: {other}"));
        Some(first.clone().details(others))
    }
}

impl Test {
    /// The folder that names it on a command line, which is not `folder` if it has moved that.
    pub fn home(&self) -> PathBuf {
        match self.spec.folder {
            Some(_) => folder_of(&self.file),
            None => self.folder.clone(),
        }
    }

    /// A folder of KUTTL's files. `namespace` is the run's, if all tests share one.
    ///
    /// A folder with errors gives a test too, since in KUTTL it fails without stopping the others.
    pub(super) fn of_kuttl(
        folder: &Path,
        reader: &Arc<kuttl::Reader>,
        namespace: Option<&str>,
    ) -> Self {
        let namespace = namespace.map_or_else(kuttl::random_namespace, str::to_owned);
        let name = folder_name(folder);
        let purpose = Purpose::Run {
            namespace: &namespace,
        };
        let converted = reader.convert(folder, &name, purpose);
        let mut loader = Loader::new(false);
        let test = converted
            .document
            .and_then(|document| loader.test(document, folder))
            .or_else(|| loader.test(kuttl::without_steps(folder, &name), folder))
            .expect("a test with a name and no steps is valid");
        let (errors, warnings) = [converted.diagnostics, loader.problems]
            .concat()
            .into_iter()
            .partition(|diagnostic| diagnostic.severity == Severity::Error);
        Self {
            kuttl: Some(KuttlOrigin {
                reader: reader.clone(),
                namespace,
                errors,
                warnings,
            }),
            ..test
        }
    }

    /// A test of KUTTL's as its files are now, since the suite's commands may have written them.
    /// `None` for any other test.
    pub fn read_again(&self, namespace: Option<&str>) -> Option<Self> {
        let origin = self.kuttl.as_ref()?;
        Some(Self::of_kuttl(&self.folder, &origin.reader, namespace))
    }
}

struct Template {
    spec: StepTemplateSpec,
    document: Node,
}

pub struct Loader {
    dialect: Dialect,
    /// `None` for one whose faults have been reported.
    templates: HashMap<PathBuf, Option<Arc<Template>>>,
    pub problems: Vec<Diagnostic>,
}

impl Loader {
    pub fn new(remarshal: bool) -> Self {
        let dialect = if remarshal {
            Dialect::Remarshal
        } else {
            Dialect::Test
        };
        Self {
            dialect,
            templates: HashMap::new(),
            problems: Vec::new(),
        }
    }

    /// The tests of a file that are sound. Each of the others leaves a problem.
    pub fn file(&mut self, file: &Path) -> Vec<Test> {
        match self.accept(yaml::read(file)) {
            Some(source) => self.parse(&source, &folder_of(file)),
            None => Vec::new(),
        }
    }

    /// The test that a folder's `NN-*.yaml` files stand for.
    pub fn numbered(&mut self, folder: &Path, files: &[String]) -> Option<Test> {
        self.test(numbered::document(folder, files)?, folder)
    }

    pub fn parse(&mut self, source: &Arc<Source>, folder: &Path) -> Vec<Test> {
        let Some(documents) = self.accept(yaml::parse(source, self.dialect)) else {
            return Vec::new();
        };
        if documents.is_empty() {
            self.problems.push(
                Diagnostic::error("the file holds no test")
                    .at(&Span::new(source, 0..0))
                    .help("write one in it, or remove the file"),
            );
        }
        documents
            .into_iter()
            .filter_map(|document| self.test(document, folder))
            .collect()
    }

    fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    pub(super) fn test(&mut self, document: Node, folder: &Path) -> Option<Test> {
        let Document { metadata, mut spec } =
            Document::<TestSpec>::read(&document, &mut self.problems)?;
        let folder = &self.accept(start_of_paths(&spec, folder))?;
        let mut templates = Vec::new();
        let mut is_sound = true;
        for step in &mut spec.steps {
            let Some(uses) = &step.uses else { continue };
            match self.template(folder, &uses.template) {
                Some(template) => {
                    fill(step, &template.spec);
                    templates.push(template.document.clone());
                }
                None => is_sound = false,
            }
        }
        let named = metadata.and_then(|metadata| Some((metadata.name?, metadata.labels)));
        let Some((name, labels)) = named else {
            self.problems.push(
                Diagnostic::error("the test has no name")
                    .at(document.key_span("metadata"))
                    .help("add one, as in `metadata: {name: my-test}`"),
            );
            return None;
        };
        if !is_sound {
            return None;
        }
        Some(Test {
            name: name.value,
            metadata: document.get("metadata")?.to_value(),
            labels,
            folder: folder.to_owned(),
            file: document.span.source().path.clone(),
            span: name.span,
            spec,
            document,
            templates,
            kuttl: None,
        })
    }

    fn template(&mut self, folder: &Path, name: &Text) -> Option<Arc<Template>> {
        let is_built_in = name.starts_with(builtin::PREFIX);
        // In Chainsaw even a path with a leading slash starts at the test's folder.
        let path = if is_built_in {
            PathBuf::from(&name.value)
        } else {
            clean(&folder.join(name.trim_start_matches('/')))
        };
        if let Some(known) = self.templates.get(&path) {
            return known.clone();
        }
        let source = if is_built_in {
            Files::read(folder, name).map(|mut sources| sources.swap_remove(0))
        } else if path.exists() {
            yaml::read(&path)
        } else {
            Err(missing(&path))
        };
        // A file that cannot be read is not remembered, so that each use of it is pointed at.
        let source = self.accept(source.map_err(|problem| problem.or_at(&name.span)))?;
        let template = self.parse_template(&source, &path, &name.span);
        self.templates.insert(path, template.clone());
        template
    }

    fn parse_template(
        &mut self,
        source: &Arc<Source>,
        path: &Path,
        used_at: &Span,
    ) -> Option<Arc<Template>> {
        let document = yaml::parse(source, self.dialect)
            .and_then(|documents| only_document(documents, "StepTemplate", path))
            .map_err(|problem| problem.or_at(used_at));
        let document = self.accept(document)?;
        let spec = Document::read(&document, &mut self.problems)?.spec;
        Some(Arc::new(Template { spec, document }))
    }
}

fn start_of_paths(spec: &TestSpec, own_folder: &Path) -> Result<PathBuf, Diagnostic> {
    let Some(named) = &spec.folder else {
        return Ok(own_folder.to_owned());
    };
    let folder = clean(&own_folder.join(&named.value));
    if folder.is_dir() {
        return Ok(folder);
    }
    Err(
        Diagnostic::error(format!("there is no folder {}", folder.display()))
            .at(&named.span)
            .help("name the one that has the test's files"),
    )
}

/// Gives a step the blocks and the bindings of the template that it uses.
fn fill(step: &mut Step, template: &StepTemplateSpec) {
    step.level.bindings.extend_from_slice(&template.bindings);
    if let Some(with) = step.uses.as_ref().and_then(|uses| uses.with.as_ref()) {
        step.level.bindings.extend_from_slice(&with.bindings);
    }
    let own = std::mem::replace(&mut step.blocks, template.blocks.clone());
    step.blocks.invariants.extend(own.invariants);
}
