//! From files to tests, with their step templates filled in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discovery::Found;
use super::document::{Document, sole};
use super::files::missing;
use super::model::{Step, StepTemplateSpec, TestSpec};
use super::path::clean;
use super::{Files, Text, builtin, numbered};
use crate::source::{Diagnostic, Source, Span};
use crate::value::{Map, Value};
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
}

struct Template {
    spec: StepTemplateSpec,
    document: Node,
}

pub struct Loader {
    dialect: Dialect,
    /// `None` for one whose faults have been told.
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

    /// The tests that are sound. Each of the others leaves a problem.
    pub fn load(&mut self, found: &Found) -> Vec<Test> {
        match found {
            Found::File(file) => {
                let source = self.accept(yaml::read(file));
                source
                    .map(|source| self.parse(&source, &found.folder()))
                    .unwrap_or_default()
            }
            Found::Numbered(folder, files) => numbered::document(folder, files)
                .and_then(|document| self.test(document, folder))
                .into_iter()
                .collect(),
        }
    }

    pub fn parse(&mut self, source: &Arc<Source>, folder: &Path) -> Vec<Test> {
        let Some(documents) = self.accept(yaml::parse(source, self.dialect)) else {
            return Vec::new();
        };
        if documents.is_empty() {
            let error = Diagnostic::error("the file holds no test").at(&Span::new(source, 0..0));
            self.problems
                .push(error.help("write one in it, or remove the file"));
        }
        documents
            .into_iter()
            .filter_map(|document| self.test(document, folder))
            .collect()
    }

    fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    fn test(&mut self, document: Node, folder: &Path) -> Option<Test> {
        let Document { metadata, mut spec } =
            Document::<TestSpec>::read(&document, &mut self.problems)?;
        let folder = &self.accept(start_of_paths(&spec, folder))?;
        let mut templates = Vec::new();
        let mut sound = true;
        for step in &mut spec.steps {
            let Some(uses) = &step.uses else { continue };
            match self.template(folder, &uses.template) {
                Some(template) => {
                    fill(step, &template.spec);
                    templates.push(template.document.clone());
                }
                None => sound = false,
            }
        }
        let (name, labels) = metadata
            .map(|metadata| (metadata.name, metadata.labels))
            .unwrap_or_default();
        let name = self.accept(name.ok_or_else(|| {
            Diagnostic::error("the test has no name")
                .at(document.key_span("metadata"))
                .help("add one, as in `metadata: {name: my-test}`")
        }))?;
        sound.then(|| Test {
            name: name.value,
            metadata: document
                .get("metadata")
                .map_or_else(|| Map::default().into(), Node::to_value),
            labels,
            folder: folder.to_owned(),
            file: document.span.source().path.clone(),
            span: name.span,
            spec,
            document,
            templates,
        })
    }

    fn template(&mut self, folder: &Path, name: &Text) -> Option<Arc<Template>> {
        let built_in = name.starts_with(builtin::PREFIX);
        // In Chainsaw even a path with a leading slash starts at the test's folder.
        let path = if built_in {
            name.value.as_str().into()
        } else {
            clean(&folder.join(name.trim_start_matches('/')))
        };
        if let Some(known) = self.templates.get(&path) {
            return known.clone();
        }
        let source = match () {
            () if built_in => Files::read(folder, name).map(|mut sources| sources.swap_remove(0)),
            () if path.exists() => yaml::read(&path),
            () => Err(missing(&path)),
        };
        let source = self.accept(source.map_err(|problem| problem.or_at(&name.span)))?;
        let document = yaml::parse(&source, self.dialect)
            .and_then(|documents| sole(documents, "StepTemplate", &path));
        let template = self
            .accept(document.map_err(|problem| problem.or_at(&name.span)))
            .and_then(|document| {
                let spec = Document::read(&document, &mut self.problems)?.spec;
                Some(Arc::new(Template { spec, document }))
            });
        self.templates.insert(path, template.clone());
        template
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

impl Test {
    /// The folder that names it on a command line, which is not `folder` if it has moved that.
    pub fn home(&self) -> PathBuf {
        match self.spec.folder {
            Some(_) => super::path::folder_of(&self.file),
            None => self.folder.clone(),
        }
    }
}

fn fill(step: &mut Step, template: &StepTemplateSpec) {
    let passed = step
        .uses
        .iter()
        .flat_map(|uses| &uses.with)
        .flat_map(|with| &with.bindings);
    step.level
        .bindings
        .extend(template.bindings.iter().chain(passed).cloned());
    let own = std::mem::replace(&mut step.blocks, template.blocks.clone());
    step.blocks.invariants.extend(own.invariants);
}
