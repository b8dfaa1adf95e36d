//! Warnings about which objects a test names: an `error` that was meant as `never`, and one object
//! checked twice.

use crate::source::Diagnostic;
use crate::spec::rules::literal;
use crate::spec::{Action, DeleteTarget, Operation};
use crate::yaml::Node;

/// What a test has had to do with so far.
#[derive(Default)]
pub struct Objects {
    /// Kinds, each with a name where one is written out.
    known: Vec<(String, Option<String>)>,
    /// Something has happened that could remove objects of any kind, or that cannot be read here.
    may_remove_any: bool,
}

fn field<'a>(document: &'a Node, name: &str) -> Option<&'a Node> {
    document.get("metadata")?.get(name)
}

impl Objects {
    /// Takes the next operation of `try`, with its documents if they could be read.
    pub fn take(&mut self, operation: &Operation, documents: Option<&[Node]>) -> Vec<Diagnostic> {
        let removes = |text: &str| {
            ["delete", "uninstall", "scale", ".sh"]
                .iter()
                .any(|word| text.contains(word))
        };
        let mut note = |kind: &Node, name: Option<&Node>| {
            self.known.extend(
                kind.as_str()
                    .map(|kind| (kind.to_owned(), name.and_then(literal).map(str::to_owned))),
            )
        };
        let mut warnings = Vec::new();
        match (&operation.action, documents) {
            (Action::Error(_), documents) => warnings.extend(
                documents
                    .unwrap_or_default()
                    .iter()
                    .filter_map(|tree| self.never_made(tree)),
            ),
            (Action::Delete(delete), _) => {
                if let DeleteTarget::Reference(reference) = &delete.target {
                    note(&reference.object_type.kind, reference.name.as_ref());
                }
                self.may_remove_any = true;
            }
            (Action::Never(_), _) => {}
            (_, Some(documents)) => documents.iter().for_each(|it| {
                it.get("kind")
                    .into_iter()
                    .for_each(|kind| note(kind, field(it, "name")))
            }),
            (Action::Wait(wait), _) => note(&wait.object_type.kind, wait.selection.name.as_ref()),
            (Action::Sequence(sequence), _) => sequence
                .events
                .iter()
                .filter_map(|event| event.change.tree().get("kind"))
                .for_each(|kind| note(kind, None)),
            (Action::Script(script), _) => {
                self.may_remove_any |= script.content.as_deref().is_some_and(removes)
            }
            (Action::Command(command), _) => {
                self.may_remove_any |= command
                    .args
                    .iter()
                    .chain([&command.entrypoint])
                    .any(|word| removes(word))
            }
            (action, None) => self.may_remove_any |= action.documents().is_some(),
        }
        warnings
    }

    fn never_made(&self, tree: &Node) -> Option<Diagnostic> {
        let written = tree.get("kind").filter(|_| !self.may_remove_any)?;
        let name = field(tree, "name").and_then(literal);
        let kind = literal(written)?;
        let may_be_it = |(known, known_name): &(String, Option<String>)| {
            (known == kind || crate::check::is_expression(known))
                && known_name
                    .as_deref()
                    .zip(name)
                    .is_none_or(|(known, name)| known == name)
        };
        (!self.known.iter().any(may_be_it)).then(|| {
            Diagnostic::warning(format!(
                "`error` passes at once on this {kind}, which the test never made or saw"
            ))
            .at(&written.span)
            .help("if it must not appear at all, use `never`: under `invariants`, or with `for`")
        })
    }
}

/// Each document of a file is checked by itself, at a moment of its own.
pub fn repeats(documents: &[Node]) -> Vec<Diagnostic> {
    let identity = |document: &Node| {
        let name = field(document, "name")?.as_str()?.to_owned();
        let parts = [
            document.get("apiVersion"),
            document.get("kind"),
            field(document, "namespace"),
        ];
        Some((
            parts.map(|part| part.and_then(Node::as_str).map(str::to_owned)),
            name,
        ))
    };
    let mut seen = std::collections::HashMap::new();
    let repeats = documents.iter().filter_map(|document| {
        let first = seen.insert(identity(document)?, &document.span)?;
        let name = field(document, "name")?;
        let kind = document.get("kind")?.as_str()?;
        let message = format!("{kind} {} is here for a second time, after line {}", name.as_str()?, first.line());
        let help =
            "the two need not hold at the same moment: merge them, or correct the name if another object is meant";
        Some(Diagnostic::warning(message).at(&name.span).help(help))
    });
    repeats.collect()
}
