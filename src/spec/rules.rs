//! The rules that depend on where an operation stands, or on the lifecycles.

use std::path::Path;
use std::sync::Arc;

use super::field::is_expression;
use super::model::{Action, Documents, Operation, Transition};
use super::{Files, Lifecycles, Settings, Test};
use crate::source::Diagnostic;
use crate::yaml::Node;

pub struct Rules<'a> {
    pub lifecycles: &'a Lifecycles,
    pub files: &'a Files,
    pub problems: &'a mut Vec<Diagnostic>,
}

impl Rules<'_> {
    pub fn test(&mut self, test: &Test) {
        for step in &test.spec.steps {
            self.invariants(&step.blocks.invariants);
        }
        self.invariants(&test.spec.invariants);
        let folder = Some(test.folder.as_path());
        for step in &test.spec.steps {
            self.operations(&step.blocks.operations, folder);
            self.operations(&step.blocks.catch, folder);
            self.operations(&step.blocks.finally, folder);
            self.operations(&step.blocks.cleanup, folder);
        }
        self.operations(&test.spec.catch, folder);
    }

    pub fn settings(&mut self, settings: &Settings) {
        self.operations(&settings.setup, Some(&settings.folder));
        self.operations(&settings.teardown, Some(&settings.folder));
        self.operations(&settings.catch, None);
    }

    fn invariants(&mut self, invariants: &[Operation]) {
        for invariant in invariants {
            if let Action::Never(hold) | Action::Always(hold) = &invariant.action
                && hold.duration.is_some()
            {
                let help =
                    "it holds for as long as `try` runs: remove `for`, or move it into `try`";
                self.problems.push(
                    Diagnostic::error("an invariant cannot have `for`")
                        .at(&invariant.span)
                        .help(help),
                );
            }
        }
    }

    /// `folder` is where their paths start, if that is known.
    fn operations(&mut self, operations: &[Operation], folder: Option<&Path>) {
        for operation in operations {
            if let Action::Never(hold) | Action::Always(hold) = &operation.action
                && hold.duration.is_none()
                && hold.until.is_none()
            {
                let message = format!("`{}` needs `for` or `until`", operation.action.name());
                let help =
                    "add one of them, or move it under `invariants` to cover a whole step or test";
                self.problems
                    .push(Diagnostic::error(message).at(&operation.span).help(help));
            }
            if let Action::Transition(transition) = &operation.action
                && transition.state.is_none()
                && let Some(trees) = self.trees(&transition.documents, folder)
            {
                for tree in trees.iter() {
                    self.states(transition, tree);
                }
            }
        }
    }

    /// `None` for a file that cannot be read yet, which a script may write before it is needed.
    fn trees(&self, documents: &Documents, folder: Option<&Path>) -> Option<Arc<[Node]>> {
        match documents {
            Documents::Inline(tree) => Some(Arc::new([tree.clone()])),
            Documents::File(file) => self.files.load(folder?, literal(file)?, &file.span).ok(),
        }
    }

    /// Checks the names of states against the lifecycle of the tree's kind.
    fn states(&mut self, transition: &Transition, tree: &Node) {
        let field = |name| tree.get(name).and_then(literal);
        let Some((api_version, kind)) = field("apiVersion").zip(field("kind")) else {
            return;
        };
        match self.lifecycles.require(api_version, kind) {
            Ok(lifecycle) => {
                let states = [&transition.through]
                    .into_iter()
                    .chain(&transition.never)
                    .flat_map(Node::items);
                let faults = states
                    .filter_map(|state| lifecycle.check_state(literal(state)?, &state.span).err());
                self.problems.extend(faults);
            }
            Err(problem) => self
                .problems
                .push(problem.at(&tree.get("kind").unwrap_or(tree).span)),
        }
    }
}

/// Text that is not an expression.
pub fn literal(node: &Node) -> Option<&str> {
    node.as_str().filter(|_| !is_expression(node))
}
