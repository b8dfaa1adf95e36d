//! The objects that a time-aware check is about.

use crate::check::{Query, Selection, Tree};
use crate::clock::Moment;
use crate::expr::{Bindings, Language};
use crate::object::KubeObject;
use crate::source::{Diagnostic, Span};
use crate::value::Value;
use crate::yaml::Node;

const SHOWN_MISMATCHES: usize = 5;

/// What an operation's trees and expressions are read with.
#[derive(Clone, Debug, Default)]
pub struct EvalEnv {
    pub bindings: Bindings,
    pub language: Language,
    pub template: bool,
    /// When the test began. Messages count their times from it.
    pub began: Moment,
}

/// A tree that names a kind, with the bindings that it reads.
#[derive(Clone, Debug)]
pub struct WatchedTree {
    pub selection: Selection,
    tree: Tree,
    bindings: Bindings,
}

impl WatchedTree {
    pub fn compile(node: &Node, eval_env: &EvalEnv) -> Result<Self, Diagnostic> {
        let Query { selection, tree } = Query::compile(
            node,
            eval_env.template,
            eval_env.language,
            &eval_env.bindings,
        )?;
        let selection = selection.ok_or_else(|| {
            Diagnostic::error("this tree does not say which objects to watch")
                .at(&node.span)
                .help("add `apiVersion` and `kind`")
        })?;
        Ok(Self {
            selection,
            tree,
            bindings: eval_env.bindings.clone(),
        })
    }

    pub fn span(&self) -> &Span {
        self.tree.span()
    }

    pub fn is_volatile(&self) -> bool {
        self.tree.is_volatile()
    }

    /// For an object of the right kind and namespace.
    pub(super) fn matches(&self, object: &Value) -> Result<bool, Diagnostic> {
        if !self.selection.picks(object) {
            return Ok(false);
        }
        self.tree
            .matches(object, &self.bindings)
            .map_err(|error| error.detail(format!("in {}", object.title())))
    }

    /// A line for each way in which the object differs from the tree.
    pub(super) fn differences(&self, object: &Value) -> Vec<String> {
        let mismatches = match self.tree.check(object, &self.bindings) {
            Ok(checked) => checked.mismatches,
            Err(error) => return vec![format!("  {}", error.message)],
        };
        let lines = mismatches.iter().take(SHOWN_MISMATCHES).map(|mismatch| {
            if self.is_secret() {
                mismatch.describe_without_values()
            } else {
                mismatch.describe()
            }
        });
        lines.map(|line| format!("  {line}")).collect()
    }

    pub(super) fn is_secret(&self) -> bool {
        self.selection.is_secret()
    }
}
