//! Walks a configuration and its tests, and hands each part to the checks that apply to it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::objects::{self, SeenObjects};
use super::shell::{self, Position};
use super::{Audience, expressions, parts, portable};
use crate::check::{self, Role};
use crate::expr::Language;
use crate::source::{Diagnostic, Severity};
use crate::spec::rules::literal;
use crate::spec::{
    Action, Binding, DeleteTarget, Documents, Effect, Files, Level, Operation, Semantics, Settings,
    Step, Test, TestSpec, builtin,
};
use crate::yaml::Node;

/// The bindings that every test has, and that users try to put inside text.
const BUILT_IN_NAMES: [&str; 3] = ["namespace", "nodes", "values"];

pub struct Linter<'a> {
    files: &'a Files,
    settings: &'a Settings,
    audience: Audience,
    /// The names that the test in hand binds anywhere.
    bound_names: BTreeSet<String>,
    found: Vec<Diagnostic>,
}

/// What an operation inherits that decides how it is read.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    language: Language,
    template: bool,
    semantics: Semantics,
    /// Where paths start, if that is known.
    folder: Option<&'a Path>,
}

impl<'a> Linter<'a> {
    pub fn new(files: &'a Files, settings: &'a Settings, audience: Audience) -> Self {
        Self {
            files,
            settings,
            audience,
            bound_names: BTreeSet::new(),
            found: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.found
    }

    fn of_run<'p>(&self, folder: Option<&'p Path>) -> Inherited<'p> {
        Inherited {
            language: self.settings.compiler,
            template: self.settings.template,
            semantics: Semantics::default(),
            folder,
        }
    }

    pub fn configuration(&mut self) {
        let settings = self.settings;
        if let Some(template) = &settings.namespace_template {
            let language = settings.namespace_template_compiler;
            self.node(
                template,
                Role::Template,
                language.unwrap_or(settings.compiler),
            );
        }
        for operation in settings.setup.iter().chain(&settings.teardown) {
            self.operation(operation, self.of_run(Some(&settings.folder)));
        }
        // Its paths start at the folder of whichever test has failed.
        for operation in &settings.catch {
            self.operation(operation, self.of_run(None));
        }
        if let Some(document) = &settings.document {
            self.portability(document);
        }
    }

    pub fn test(&mut self, test: &Test) {
        let spec = &test.spec;
        self.bound_names = bound_names(spec);
        let inherited = self.level(&spec.level, self.of_run(Some(&test.folder)));
        for scenario in &spec.scenarios {
            self.bindings(&scenario.bindings, inherited.language);
        }
        if let Some(template) = &spec.namespace_template {
            let language = spec
                .namespace_template_compiler
                .or(self.settings.namespace_template_compiler)
                .unwrap_or(inherited.language);
            self.node(template, Role::Template, language);
        }
        self.found.extend(own_fail_fast(test));
        for operation in spec.invariants.iter().chain(&spec.catch) {
            self.operation(operation, inherited);
        }
        let mut seen = SeenObjects::default();
        for step in &spec.steps {
            self.step(step, inherited, &mut seen);
        }
        self.found.extend(needless_sleeps(spec));
        match &test.kuttl {
            Some(origin) => self.found.extend_from_slice(&origin.warnings),
            None => {
                for document in [&test.document].into_iter().chain(&test.templates) {
                    self.portability(document);
                }
            }
        }
    }

    fn step(&mut self, step: &Step, outer: Inherited<'_>, seen: &mut SeenObjects) {
        let inherited = self.level(&step.level, outer);
        let blocks = &step.blocks;
        for operation in &blocks.operations {
            let documents = self.operation(operation, inherited);
            self.found
                .extend(seen.take(operation, documents.as_deref()));
            self.hidden_failures(operation, Position::Try);
        }
        for operation in blocks.invariants.iter().chain(&blocks.catch) {
            self.operation(operation, inherited);
        }
        for operation in blocks.finally.iter().chain(&blocks.cleanup) {
            self.operation(operation, inherited);
            self.hidden_failures(operation, Position::Finally);
        }
    }

    fn hidden_failures(&mut self, operation: &Operation, position: Position) {
        if let Action::Script(script) = &operation.action {
            self.found.extend(shell::hidden_failure(script, position));
        }
        for inner in operation.action.inner_operations() {
            self.hidden_failures(inner, position);
        }
    }

    fn portability(&mut self, document: &Node) {
        if self.audience == Audience::ChainsawToo {
            self.found.extend(portable::additions(document));
        }
    }

    fn level<'p>(&mut self, level: &Level, outer: Inherited<'p>) -> Inherited<'p> {
        let language = level.compiler.unwrap_or(outer.language);
        self.bindings(&level.bindings, language);
        if let Some(condition) = &level.condition {
            self.node(condition, Role::Template, language);
        }
        Inherited {
            language,
            template: level.template.unwrap_or(outer.template),
            semantics: level.semantics.unwrap_or(outer.semantics),
            folder: outer.folder,
        }
    }

    fn bindings<'b>(&mut self, all: impl IntoIterator<Item = &'b Binding>, outer: Language) {
        for binding in all {
            let language = binding.compiler.unwrap_or(outer);
            self.node(&binding.name, Role::Template, language);
            self.node(&binding.value, Role::Template, language);
        }
    }

    /// Gives its documents, where it has any and they can be read.
    fn operation(&mut self, operation: &Operation, outer: Inherited<'_>) -> Option<Arc<[Node]>> {
        let action = &operation.action;
        let inherited = Inherited {
            language: operation.compiler.unwrap_or(outer.language),
            template: action.common().template.unwrap_or(outer.template),
            ..outer
        };
        let language = inherited.language;
        let parts = parts::of(action);
        self.bindings(parts.bindings, language);
        if let Some(condition) = &operation.condition {
            self.node(condition, Role::Template, language);
        }
        for (node, role) in parts.nodes {
            self.node(node, role, language);
        }
        if inherited.semantics == Semantics::Chainsaw {
            for text in parts.shell_texts {
                self.found
                    .extend(expressions::in_shell_text(text, &self.bound_names));
            }
        }
        if let Action::Script(script) = action {
            self.found
                .extend(shell::written_for_bash(script, inherited.semantics));
        }
        for inner in action.inner_operations() {
            self.operation(inner, inherited);
        }
        let documents = self.documents(action, inherited);
        if let Action::Delete(delete) = action {
            let documents = documents.as_deref().unwrap_or_default();
            self.found
                .extend(objects::cluster_wide_deletions(delete, documents));
        }
        let documents = documents?;
        self.check_documents(action, &documents, inherited);
        Some(documents)
    }

    fn documents(&mut self, action: &Action, inherited: Inherited<'_>) -> Option<Arc<[Node]>> {
        if let Action::Delete(delete) = action
            && let DeleteTarget::File(file) = &delete.target
        {
            return self.file(file, inherited);
        }
        match action.documents()? {
            Documents::Inline(document) => Some(Files::unlist(document).into()),
            Documents::File(file) => self.file(file, inherited),
        }
    }

    fn check_documents(&mut self, action: &Action, documents: &[Node], inherited: Inherited<'_>) {
        let is_presence_check = matches!(action, Action::Assert(_) | Action::Error(_));
        if is_presence_check && inherited.semantics == Semantics::Kuttl {
            return;
        }
        let are_trees = action.traits().effect != Effect::Writes;
        for document in documents {
            if are_trees {
                self.node(document, Role::Tree, inherited.language);
                self.found.extend(objects::about_no_object(document));
            } else if inherited.template {
                self.node(document, Role::Template, inherited.language);
            }
        }
        if is_presence_check {
            self.found.extend(objects::repeats(documents));
        }
    }

    fn file(&mut self, file: &Node, inherited: Inherited<'_>) -> Option<Arc<[Node]>> {
        self.node(file, Role::Template, inherited.language);
        let path = literal(file).filter(|path| !Files::is_url(path))?;
        let folder = inherited.folder?;
        let problem = match Files::read(folder, path) {
            Ok(_) => match self.files.load(folder, path, &file.span) {
                Ok(documents) => return Some(documents),
                Err(problem) => problem,
            },
            Err(mut problem) => {
                // A script may write a file that is missing now, unless it is a built-in one.
                if !path.starts_with(builtin::PREFIX) && problem.excerpt.is_none() {
                    problem.severity = Severity::Warning;
                }
                problem.or_at(&file.span)
            }
        };
        self.found.push(problem);
        None
    }

    fn node(&mut self, node: &Node, role: Role, language: Language) {
        self.found.extend(expressions::in_node(
            node,
            role,
            language,
            &self.bound_names,
        ));
        if role == Role::Tree && self.audience == Audience::ChainsawToo {
            for span in check::additions(node) {
                self.found
                    .push(portable::warning("a key that starts with `+.`", &span));
            }
        }
    }
}

fn bound_names(spec: &TestSpec) -> BTreeSet<String> {
    let mut bindings: Vec<&Binding> = spec.level.bindings.iter().collect();
    for scenario in &spec.scenarios {
        bindings.extend(&scenario.bindings);
    }
    for step in &spec.steps {
        bindings.extend(&step.level.bindings);
    }
    for operation in spec.operations() {
        let common = operation.action.common();
        bindings.extend(&common.bindings);
        bindings.extend(common.outputs.iter().map(|output| &output.binding));
    }
    let names = bindings.iter().filter_map(|binding| binding.name.as_str());
    names.chain(BUILT_IN_NAMES).map(str::to_owned).collect()
}

fn own_fail_fast(test: &Test) -> Option<Diagnostic> {
    test.spec.fail_fast?;
    Some(
        Diagnostic::warning("a test's own `failFast` has no effect, as in Chainsaw")
            .at(test.document.get("spec")?.key_span("failFast"))
            .help("remove it, and pass --fail-fast or set `failFast` in the configuration"),
    )
}

fn needless_sleeps(spec: &TestSpec) -> Vec<Diagnostic> {
    let operations: Vec<&Operation> = spec
        .steps
        .iter()
        .flat_map(|step| &step.blocks.operations)
        .collect();
    let mut warnings = Vec::new();
    for pair in operations.windows(2) {
        if let (Action::Sleep(_), Action::Assert(_)) = (&pair[0].action, &pair[1].action) {
            warnings.push(
                Diagnostic::warning("this `sleep` comes before an `assert`, which waits by itself")
                    .at(&pair[0].span)
                    .help(
                        "remove it and raise the `timeout`; to check that something lasts, use \
                         `always` with `for`",
                    ),
            );
        }
    }
    warnings
}
