//! What can be found wrong with tests without a cluster: errors, and checks that cannot fail.
//! `docs/lint.md` lists them.

mod objects;
mod parts;
mod portable;
mod shell;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::load::Loader;
use super::rules::{Rules, literal};
use super::suite::once_each;
use super::{
    Action, Binding, DeleteTarget, Documents, Files, Level, Lifecycles, Operation, Search,
    Settings, Suite, Test, configuration,
};
use crate::check::{self, Role, Tree};
use crate::expr::Language;
use crate::source::{Diagnostic, Severity, Source, Span};
use crate::yaml::{self, Dialect, Node};
use objects::Objects;

#[derive(Default)]
pub struct Findings {
    pub tests: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// Whether to report what Chainsaw would not understand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Kerf,
    ChainsawToo,
}

pub fn suite(search: &Search, overlay: impl FnOnce(&mut Settings), audience: Audience) -> Findings {
    let (suite, mut diagnostics) = Suite::load_what_is_sound(search, overlay);
    diagnostics.extend(suite.warnings.iter().cloned());
    let mut linter = Linter::new(&suite.files, &suite.settings, audience);
    linter.settings(&suite.settings);
    suite
        .tests()
        .for_each(|test| linter.test(test, &suite.settings));
    Findings {
        tests: suite.tests().count(),
        diagnostics: once_each([diagnostics, linter.found].concat()),
    }
}

/// One file of tests, whose paths start at `folder`.
pub fn tests(source: &Arc<Source>, folder: &Path, remarshal: bool, audience: Audience) -> Findings {
    let mut loader = Loader::new(remarshal);
    let files = Files::default();
    let settings = Settings::standard();
    let tests = loader.parse(source, folder);
    let mut rules = Rules {
        lifecycles: &Lifecycles::default(),
        files: &files,
        problems: &mut loader.problems,
    };
    tests.iter().for_each(|test| rules.test(test));
    let mut linter = Linter::new(&files, &settings, audience);
    tests.iter().for_each(|test| linter.test(test, &settings));
    Findings {
        tests: tests.len(),
        diagnostics: once_each([loader.problems, linter.found].concat()),
    }
}

pub fn configuration(source: &Arc<Source>, folder: &Path, audience: Audience) -> Findings {
    let mut diagnostics = Vec::new();
    let document = yaml::parse(source, Dialect::Test)
        .and_then(|all| super::document::only_document(all, "Configuration", &source.path));
    let document = document.map_err(|problem| diagnostics.push(problem)).ok();
    if let Some(settings) =
        document.and_then(|document| configuration::decode(&document, &mut diagnostics))
    {
        let settings = Settings {
            folder: folder.to_owned(),
            ..settings
        };
        let files = Files::default();
        let lifecycles = Lifecycles::load(folder, &settings.lifecycles, &mut diagnostics);
        Rules {
            lifecycles: &lifecycles,
            files: &files,
            problems: &mut diagnostics,
        }
        .settings(&settings);
        let mut linter = Linter::new(&files, &settings, audience);
        linter.settings(&settings);
        diagnostics.extend(linter.found);
    }
    Findings {
        tests: 0,
        diagnostics,
    }
}

struct Linter<'a> {
    files: &'a Files,
    audience: Audience,
    /// Those of the run.
    reading: Reading,
    /// The names that the test in hand binds anywhere.
    names: BTreeSet<String>,
    found: Vec<Diagnostic>,
}

/// How the expressions at some level are read.
#[derive(Clone, Copy)]
struct Reading {
    language: Language,
    template: bool,
}

static EMBEDDED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(^|[^$\w=])\(\$([A-Za-z_]\w*)[\w.]*\)").ok());

impl<'a> Linter<'a> {
    fn new(files: &'a Files, settings: &Settings, audience: Audience) -> Self {
        let reading = Reading {
            language: settings.compiler,
            template: settings.template,
        };
        Self {
            files,
            audience,
            reading,
            names: BTreeSet::new(),
            found: Vec::new(),
        }
    }

    fn settings(&mut self, settings: &Settings) {
        let language = settings
            .namespace_template_compiler
            .unwrap_or(settings.compiler);
        settings
            .namespace_template
            .iter()
            .for_each(|template| self.node(template, Role::Template, language));
        for operation in settings.setup.iter().chain(&settings.teardown) {
            self.operation(operation, self.reading, Some(&settings.folder));
        }
        settings
            .catch
            .iter()
            .for_each(|operation| drop(self.operation(operation, self.reading, None)));
        self.portable(settings.document.iter());
    }

    fn test(&mut self, test: &Test, settings: &Settings) {
        let spec = &test.spec;
        let levels = || {
            [&spec.level]
                .into_iter()
                .chain(spec.steps.iter().map(|step| &step.level))
        };
        let of_operations = spec.operations().map(|operation| operation.action.common());
        let of_operations = of_operations.flat_map(|common| {
            common
                .bindings
                .iter()
                .chain(common.outputs.iter().map(|output| &output.binding))
        });
        let of_scenarios = || {
            spec.scenarios
                .iter()
                .flat_map(|scenario| &scenario.bindings)
        };
        let bound = levels()
            .flat_map(|level| &level.bindings)
            .chain(of_operations)
            .chain(of_scenarios());
        self.names = bound
            .filter_map(|binding| binding.name.as_str())
            .chain(["namespace", "nodes", "values"])
            .map(str::to_owned)
            .collect();

        let reading = self.level(&spec.level, self.reading);
        of_scenarios().for_each(|binding| self.binding(binding, reading.language));
        let language = spec
            .namespace_template_compiler
            .or(settings.namespace_template_compiler)
            .unwrap_or(reading.language);
        spec.namespace_template
            .iter()
            .for_each(|template| self.node(template, Role::Template, language));
        if let Some(written) = test
            .document
            .get("spec")
            .filter(|_| spec.fail_fast.is_some())
        {
            let warning =
                Diagnostic::warning("a test's own `failFast` has no effect, as in Chainsaw")
                    .at(written.key_span("failFast"));
            self.found
                .push(warning.help(
                    "remove it, and pass --fail-fast or set `failFast` in the configuration",
                ));
        }
        spec.invariants
            .iter()
            .chain(&spec.catch)
            .for_each(|operation| drop(self.operation(operation, reading, Some(&test.folder))));
        let mut objects = Objects::default();
        let mut previous = None::<&Operation>;
        for step in &spec.steps {
            let reading = self.level(&step.level, reading);
            let blocks = &step.blocks;
            for operation in &blocks.operations {
                let documents = self.operation(operation, reading, Some(&test.folder));
                self.found
                    .extend(objects.take(operation, documents.as_deref()));
                if let Action::Script(script) = &operation.action {
                    self.found.extend(shell::hidden_failure(script));
                }
                if let (
                    Some(
                        sleep @ Operation {
                            action: Action::Sleep(_),
                            ..
                        },
                    ),
                    Action::Assert(_),
                ) = (previous.replace(operation), &operation.action)
                {
                    let warning = Diagnostic::warning(
                        "this `sleep` comes before an `assert`, which waits by itself",
                    )
                    .at(&sleep.span);
                    self.found.push(warning.help(
                        "remove it and raise the `timeout`; to check that something lasts, use `always` with `for`",
                    ));
                }
            }
            let others = [
                &blocks.invariants,
                &blocks.catch,
                &blocks.finally,
                &blocks.cleanup,
            ]
            .into_iter()
            .flatten();
            others
                .for_each(|operation| drop(self.operation(operation, reading, Some(&test.folder))));
        }
        self.portable([&test.document].into_iter().chain(&test.templates));
    }

    fn portable<'n>(&mut self, documents: impl Iterator<Item = &'n Node>) {
        self.found.extend(
            documents
                .filter(|_| self.audience == Audience::ChainsawToo)
                .flat_map(portable::additions),
        );
    }

    fn level(&mut self, level: &Level, outer: Reading) -> Reading {
        let reading = Reading {
            language: level.compiler.unwrap_or(outer.language),
            template: level.template.unwrap_or(outer.template),
        };
        level
            .bindings
            .iter()
            .for_each(|binding| self.binding(binding, reading.language));
        level
            .condition
            .iter()
            .for_each(|condition| self.node(condition, Role::Template, reading.language));
        reading
    }

    fn binding(&mut self, binding: &Binding, language: Language) {
        [&binding.name, &binding.value]
            .into_iter()
            .for_each(|node| self.node(node, Role::Template, binding.compiler.unwrap_or(language)));
    }

    /// Gives its documents, where it has any and they can be read.
    fn operation(
        &mut self,
        operation: &Operation,
        outer: Reading,
        folder: Option<&Path>,
    ) -> Option<Arc<[Node]>> {
        let common = operation.action.common();
        let language = operation.compiler.unwrap_or(outer.language);
        parts::bindings(&operation.action).for_each(|binding| self.binding(binding, language));
        operation
            .condition
            .iter()
            .for_each(|condition| self.node(condition, Role::Template, language));
        parts::nodes(&operation.action)
            .into_iter()
            .for_each(|(node, role)| self.node(node, role, language));
        for text in parts::shell_texts(&operation.action) {
            let help = "expressions are not evaluated here: pass it under `env`, and write $NAME";
            self.embedded(&text.value, &text.span, help, |linter, name| {
                linter.names.contains(name)
            });
        }
        let documents: Arc<[Node]> = match (operation.action.documents(), &operation.action) {
            (Some(Documents::Inline(document)), _) => Files::unlist(document).into(),
            (Some(Documents::File(file)), _) => self.file(file, folder, language)?,
            (None, Action::Delete(delete)) => match &delete.target {
                DeleteTarget::File(file) => self.file(file, folder, language)?,
                DeleteTarget::Reference(_) => return None,
            },
            (None, _) => return None,
        };
        let is_tree = operation.action.traits().effect != crate::spec::Effect::Writes;
        for document in documents
            .iter()
            .filter(|_| is_tree || common.template.unwrap_or(outer.template))
        {
            self.node(
                document,
                if is_tree { Role::Tree } else { Role::Template },
                language,
            );
        }
        if matches!(operation.action, Action::Assert(_) | Action::Error(_)) {
            self.found.extend(objects::repeats(&documents));
        }
        Some(documents)
    }

    fn file(
        &mut self,
        file: &Node,
        folder: Option<&Path>,
        language: Language,
    ) -> Option<Arc<[Node]>> {
        self.node(file, Role::Template, language);
        let path = literal(file).filter(|path| !Files::is_url(path))?;
        let folder = folder?;
        let sources = Files::read(folder, path).map_err(|mut problem| {
            // A script may write it before it is needed.
            if !path.starts_with(super::builtin::PREFIX) && problem.excerpt.is_none() {
                problem.severity = Severity::Warning;
            }
            self.found.push(problem.or_at(&file.span));
        });
        let documents = sources
            .ok()?
            .iter()
            .map(|source| self.files.objects(source))
            .collect::<Result<Vec<_>, _>>();
        documents
            .map(|all| all.concat().into())
            .map_err(|problem| self.found.push(problem.or_at(&file.span)))
            .ok()
    }

    fn node(&mut self, node: &Node, role: Role, language: Language) {
        let before = self.found.len();
        for written in check::expressions(node, role) {
            match written.parse(language) {
                Err(problem) => self.found.push(problem),
                Ok(expression) => {
                    self.found
                        .extend(expression.quoted_comparisons().into_iter().map(|word| {
                            Diagnostic::warning(format!(
                        "\"{word}\" in double quotes names a field, so this compares with null"
                    ))
                    .at(written.span)
                    .help(format!("for text, write '{word}'"))
                        }))
                }
            }
        }
        if role == Role::Tree {
            let is_sound = self.found[before..]
                .iter()
                .all(|found| found.severity != Severity::Error);
            self.found
                .extend(Tree::compile(node, language).err().filter(|_| is_sound));
            let any_order = check::additions(node)
                .into_iter()
                .filter(|_| self.audience == Audience::ChainsawToo);
            self.found.extend(
                any_order.map(|span| portable::warning("a key that starts with `+.`", &span)),
            );
        }
        for (text, span) in check::plain_texts(node) {
            self.found.extend(cut_at_a_comma(text, span));
            // Text of several lines is often a program, with variables of its own.
            let help = "only a whole value is an expression: write (join('', ['before-', $name, '-after']))";
            self.embedded(text, span, help, |linter, name| {
                !text.contains('\n') || linter.names.contains(name)
            });
        }
    }

    fn embedded(
        &mut self,
        text: &str,
        span: &Span,
        help: &str,
        is_meant: impl Fn(&Self, &str) -> bool,
    ) {
        let Some(pattern) = EMBEDDED.as_ref().filter(|_| text.contains("($")) else {
            return;
        };
        if let Some(found) = pattern
            .captures_iter(text)
            .find(|found| is_meant(self, &found[2]))
        {
            let written = &found[0][found[1].len()..];
            let warning = Diagnostic::warning(format!(
                "`{written}` is inside a longer string, so it stays as it is written"
            ));
            self.found
                .push(warning.at(&span.narrowed_to(written)).help(help));
        }
    }
}

/// YAML reads `{a: (f(b, c))}` as the text `(f(b` and a second key, so a tree with it matches
/// nothing.
fn cut_at_a_comma(text: &str, span: &Span) -> Option<Diagnostic> {
    let is_unquoted = span.text() == text;
    let is_cut = text.starts_with('(')
        && span.source().text[span.range().end..]
            .trim_start()
            .starts_with(',');
    (is_unquoted && is_cut).then(|| {
        Diagnostic::warning("YAML ends this value at the comma, so it is text and no expression")
            .at(span)
            .help("between brackets or braces, put the whole expression in double quotes")
    })
}
