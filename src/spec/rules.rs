//! The rules that depend on where an operation stands, or on the lifecycles.

use std::path::Path;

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
        let blocks = || test.spec.steps.iter().map(|step| &step.blocks);
        for invariant in blocks()
            .flat_map(|blocks| &blocks.invariants)
            .chain(&test.spec.invariants)
        {
            if let Action::Never(hold) | Action::Always(hold) = &invariant.action
                && hold.duration.is_some()
            {
                let error = Diagnostic::error("an invariant cannot have `for`").at(&invariant.span);
                self.problems.push(error.help(
                    "it holds for as long as `try` runs: remove `for`, or move it into `try`",
                ));
            }
        }
        let run = blocks().flat_map(|blocks| {
            [
                &blocks.operations,
                &blocks.catch,
                &blocks.finally,
                &blocks.cleanup,
            ]
        });
        run.flatten()
            .chain(&test.spec.catch)
            .for_each(|operation| self.operation(operation, Some(&test.folder)));
    }

    pub fn settings(&mut self, settings: &Settings) {
        for operation in settings.setup.iter().chain(&settings.teardown) {
            self.operation(operation, Some(&settings.folder));
        }
        settings
            .catch
            .iter()
            .for_each(|operation| self.operation(operation, None));
    }

    /// `folder` is where its paths start, if that is known.
    fn operation(&mut self, operation: &Operation, folder: Option<&Path>) {
        match &operation.action {
            Action::Never(hold) | Action::Always(hold)
                if hold.duration.is_none() && hold.until.is_none() =>
            {
                let error = Diagnostic::error(format!(
                    "`{}` needs `for` or `until`",
                    operation.action.name()
                ));
                let help =
                    "add one of them, or move it under `invariants` to cover a whole step or test";
                self.problems.push(error.at(&operation.span).help(help));
            }
            Action::Transition(transition) if transition.state.is_none() => {
                match (&transition.documents, folder) {
                    (Documents::Inline(tree), _) => self.states(transition, tree),
                    (Documents::File(file), Some(folder)) => {
                        // A file that cannot be read yet may be written by a script before it is
                        // needed.
                        let trees = literal(file)
                            .and_then(|path| self.files.load(folder, path, &file.span).ok());
                        trees
                            .iter()
                            .flat_map(|trees| trees.iter())
                            .for_each(|tree| self.states(transition, tree));
                    }
                    (Documents::File(_), None) => {}
                }
            }
            _ => {}
        }
    }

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
