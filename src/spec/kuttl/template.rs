//! Expands `.gotmpl.yaml` files, which are Go templates over `.Namespace` and `.Vars`.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::parse::{Expr, ListNode, Node, PipeNode};
use gotmpl::{Template, TemplateError};

use super::sprig;
use crate::source::{Diagnostic, Source, Span};
use crate::value::{Value, value};

const NAME: &str = "file";
const FIELDS: [&str; 2] = ["Namespace", "Vars"];
const GO_FUNCTIONS: [&str; 19] = [
    "and", "call", "eq", "ge", "gt", "html", "index", "js", "le", "len", "lt", "ne", "not", "or",
    "print", "printf", "println", "slice", "urlquery",
];

/// The expanded text, under the template's path.
pub fn render(
    source: &Arc<Source>,
    namespace: &str,
    variables: &BTreeMap<String, Value>,
) -> Result<Arc<Source>, Diagnostic> {
    let failure = |error| explain(&error, source);
    let mut template = Template::new(NAME);
    for (name, function) in sprig::FUNCTIONS {
        template = template.func(name, |arguments| function(sprig::Arguments(arguments)));
    }
    let template = template.parse(&source.text).map_err(failure)?;
    let names = NameCheck { source };
    for name in template.templates().into_iter().chain([NAME]) {
        if let Some(body) = template.lookup(name) {
            names.list(body, name == NAME)?;
        }
    }
    let variables = variables
        .iter()
        .map(|(name, value)| (name.as_str(), value.clone()));
    let variables = Value::Map(variables.collect());
    let data = value!({"Namespace": namespace, "Vars": variables});
    let text = template
        .execute_to_string(&sprig::from_json(&data))
        .map_err(failure)?;
    Ok(Source::new(&source.path, text))
}

fn explain(error: &TemplateError, source: &Arc<Source>) -> Diagnostic {
    match error {
        TemplateError::Parse { line, message, .. } | TemplateError::Lex { line, message, .. } => {
            let earlier = source.text.split_inclusive('\n');
            let start: usize = earlier.take(line.saturating_sub(1)).map(str::len).sum();
            Diagnostic::error(format!("this is not a valid template: {message}"))
                .at(&Span::new(source, start..source.text.len()))
        }
        _ => Diagnostic::error(format!("cannot expand the template: {error}"))
            .at(&Span::new(source, 0..0))
            .help("check the values of --template-var"),
    }
}

/// Finds functions and fields that do not exist, also in branches that are not taken.
struct NameCheck<'a> {
    source: &'a Arc<Source>,
}

impl NameCheck<'_> {
    /// `is_at_top` says whether `.` is the whole data.
    fn list(&self, list: &ListNode, is_at_top: bool) -> Result<(), Diagnostic> {
        for node in &list.nodes {
            match node {
                Node::List(inner) => self.list(inner, is_at_top)?,
                Node::Action(action) => self.pipe(&action.pipe, is_at_top)?,
                Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                    self.pipe(&branch.pipe, is_at_top)?;
                    self.list(&branch.body, is_at_top && matches!(node, Node::If(_)))?;
                    if let Some(otherwise) = &branch.else_body {
                        self.list(otherwise, is_at_top)?;
                    }
                }
                Node::Template(call) => {
                    if let Some(pipe) = &call.pipe {
                        self.pipe(pipe, is_at_top)?;
                    }
                }
                Node::Define(definition) => self.list(&definition.body, false)?,
                Node::Text(_) | Node::Break(_) | Node::Continue(_) => {}
            }
        }
        Ok(())
    }

    fn pipe(&self, pipe: &PipeNode, is_at_top: bool) -> Result<(), Diagnostic> {
        let arguments = pipe.commands.iter().flat_map(|command| &command.args);
        for argument in arguments {
            self.expression(argument, is_at_top)?;
        }
        Ok(())
    }

    fn expression(&self, expression: &Expr, is_at_top: bool) -> Result<(), Diagnostic> {
        let place = |name: &str| {
            let start = expression.pos().offset;
            Span::new(self.source, start..self.source.text.len()).narrowed_to(name)
        };
        let functions = || {
            let of_sprig = sprig::FUNCTIONS.iter().map(|(name, _)| *name);
            of_sprig.chain(GO_FUNCTIONS)
        };
        match expression {
            Expr::Identifier(_, name) if !functions().any(|known| known == name.as_str()) => Err(
                Diagnostic::error(format!("kerf has no template function `{name}`"))
                    .at(&place(name))
                    .help("kerf has Go's functions, and those of Sprig's that docs/kuttl.md lists")
                    .suggest(name, functions()),
            ),
            Expr::Field(_, path) if is_at_top => match path.first() {
                Some(name) if !FIELDS.contains(&name.as_str()) => {
                    Err(Diagnostic::error(format!("a template has no `.{name}`"))
                        .at(&place(name))
                        .help("it has `.Namespace` and `.Vars`"))
                }
                _ => Ok(()),
            },
            Expr::Pipe(_, pipe) => self.pipe(pipe, is_at_top),
            Expr::Chain(_, inner, _) => self.expression(inner, is_at_top),
            _ => Ok(()),
        }
    }
}
