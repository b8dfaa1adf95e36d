//! The objects that a check on time is about.

use crate::check::{self, KeyPath, Query, Selection, Tree};
use crate::clock::Moment;
use crate::expr::{Bindings, Language};
use crate::object::KubeObject;
use crate::source::{Diagnostic, Span};
use crate::spec::Semantics;
use crate::value::Value;
use crate::yaml::Node;

const SHOWN_MISMATCHES: usize = 5;

/// What an operation's trees and expressions are read with.
#[derive(Clone, Debug, Default)]
pub struct EvalEnv {
    pub bindings: Bindings,
    pub language: Language,
    pub template: bool,
    pub semantics: Semantics,
    /// When the test began. Messages count their times from it.
    pub began: Moment,
}

impl EvalEnv {
    pub fn query(&self, node: &Node) -> Result<Query, Diagnostic> {
        match self.semantics {
            Semantics::Chainsaw => {
                Query::compile(node, self.template, self.language, &self.bindings)
            }
            Semantics::Kuttl => Query::literal(node),
        }
    }
}

/// A tree that names a kind, with the bindings that it reads.
#[derive(Clone, Debug)]
pub struct WatchedTree {
    pub selection: Selection,
    tree: Tree,
    bindings: Bindings,
    language: Language,
}

impl WatchedTree {
    /// Refuses a tree that would quietly be about other objects or values than those that it names.
    pub fn compile(node: &Node, env: &EvalEnv) -> Result<Self, Diagnostic> {
        let Query { selection, tree } = env.query(node)?;
        let selection = selection.ok_or_else(|| {
            Diagnostic::error("this tree does not say which objects to watch")
                .at(&node.span)
                .help("add `apiVersion` and `kind`")
        })?;
        refuse_empty_identity(node, &selection)?;
        refuse_null_results(tree.written(), env)?;
        Ok(Self {
            selection,
            tree,
            bindings: env.bindings.clone(),
            language: env.language,
        })
    }

    pub fn span(&self) -> &Span {
        self.tree.span()
    }

    /// With the expressions that select its objects replaced by their results.
    pub fn written(&self) -> &Node {
        self.tree.written()
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn is_volatile(&self) -> bool {
        self.tree.is_volatile()
    }

    /// For an object of the right kind and namespace.
    pub(super) fn matches(&self, object: &Value) -> Result<bool, Diagnostic> {
        if !self.selection.picks(object) {
            return Ok(false);
        }
        let verdict = self.tree.matches(object, &self.bindings);
        verdict.map_err(|error| error.detail(format!("in {}", object.title())))
    }

    /// A line for each way in which the object differs from the tree.
    pub(super) fn differences(&self, object: &Value) -> Vec<String> {
        let mismatches = match self.tree.check(object, &self.bindings) {
            Ok(checked) => checked.mismatches,
            Err(error) => return vec![format!("  {}", error.message)],
        };
        let mut lines = Vec::new();
        for mismatch in mismatches.iter().take(SHOWN_MISMATCHES) {
            let line = if self.selection.is_secret() {
                mismatch.describe_without_values()
            } else {
                mismatch.describe()
            };
            lines.push(format!("  {line}"));
        }
        if let Some(hint) = mismatches
            .iter()
            .find_map(|mismatch| mismatch.hint.as_ref())
        {
            lines.push(format!("  {hint}"));
        }
        lines
    }
}

/// To `assert`, as in Chainsaw, an empty name is any name, and an empty namespace is the test's.
fn refuse_empty_identity(tree: &Node, selection: &Selection) -> Result<(), Diagnostic> {
    let fields = [
        ("name", &selection.name),
        ("namespace", &selection.namespace),
    ];
    for (field, selected) in fields {
        let written = tree
            .get("metadata")
            .and_then(|metadata| metadata.get(field));
        // A map is a tree over the text, and selects nothing.
        let Some(written) = written.filter(|written| written.entries().is_empty()) else {
            continue;
        };
        match selected.as_deref() {
            None => {
                return Err(Diagnostic::error(format!("the {field} comes out empty"))
                    .at(&written.span)
                    .help(format!(
                        "check the bindings that it reads, or leave `{field}` out"
                    )));
            }
            Some(text) if text.contains('*') => {
                return Err(Diagnostic::error(format!(
                    "no {field} can be `{text}`, so this would check nothing"
                ))
                .at(&written.span)
                .help(format!(
                    "there are no wildcards here: write one check for each {field}"
                )));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// An expected value that reads a binding and gives null is nearly always a misspelt name.
fn refuse_null_results(tree: &Node, env: &EvalEnv) -> Result<(), Diagnostic> {
    for subtree in tree
        .items()
        .iter()
        .chain(tree.entries().iter().map(|(_, subtree)| subtree))
    {
        refuse_null_results(subtree, env)?;
    }
    let Some(text) = tree.as_str().filter(|text| check::is_expression(text)) else {
        return Ok(());
    };
    // `@` is the object's own value, which is not known yet.
    if !text.contains('$') || text.contains('@') {
        return Ok(());
    }
    match check::render(tree, &Value::Null, env.language, &env.bindings) {
        Ok(Value::Null) => Err(Diagnostic::error("the expected value comes out null")
            .at(&tree.span)
            .help("check the bindings that it reads")),
        _ => Ok(()),
    }
}

/// The server leaves out a field that is null, and an absent field does not match `null`.
pub(super) fn refuse_null_fields(tree: &Node, language: Language) -> Result<(), Diagnostic> {
    for item in tree.items() {
        refuse_null_fields(item, language)?;
    }
    for (key, subtree) in tree.entries() {
        if subtree.is_null() && !KeyPath::of(&key.name, language).is_expression {
            let name = &key.name;
            return Err(Diagnostic::error(format!(
                "no object has `{name}` with the value null, so this could never match"
            ))
            .at(&key.span)
            .help(format!(
                "give it a value, or write `({name}): null` to match an object that lacks it"
            )));
        }
        refuse_null_fields(subtree, language)?;
    }
    Ok(())
}
