//! The operations that are about several things at once.

use super::{Action, Common, ObjectType, Operation};
use crate::expr::{Expression, Language};
use crate::source::Diagnostic;
use crate::spec::field::{Form, Text, inline, key, only, record, text};
use crate::yaml::Node;

const SHARED: &[&str] = &["timeout", "bindings", "cluster", "clusters", "template"];

record! {
    /// The fields of `together`.
    pub struct Together checked by is_of_one_sort {
        /// Checks that must hold at the same time, or deletions that may wait for each other. They
        /// share one timeout.
        operations: Vec<Operation> = key("operations").form(Form::Together).required(),
        common: Common = only(SHARED),
    }

    /// The fields of `cel`.
    pub struct Cel checked by reads_only_its_objects {
        /// The objects that the expressions read. Each must exist.
        objects: Vec<NamedObject> = key("objects"),
        /// Expressions, without parentheses, that must all be true.
        all: Vec<Text> = key("all"),
        /// Expressions of which at least one must be true.
        any: Vec<Text> = key("any"),
        common: Common = only(SHARED),
    }

    /// An object, and the variable by which expressions read it.
    pub struct NamedObject {
        /// The name of the variable.
        variable: String = text("as"),
        object_type: ObjectType = inline(),
        /// Where it is, if not in the test's namespace.
        namespace: Option<Node> = text("namespace"),
        /// The object's name.
        name: Node = text("name"),
    }
}

impl Together {
    pub fn deletes(&self) -> bool {
        self.operations.iter().any(is_deletion)
    }
}

fn is_deletion(operation: &Operation) -> bool {
    matches!(operation.action, Action::Delete(_))
}

fn is_of_one_sort(together: Together, node: &Node) -> Result<Together, Diagnostic> {
    if together.operations.is_empty() {
        return Err(Diagnostic::error("`operations` is empty")
            .at(node.key_span("operations"))
            .help("add an operation to it"));
    }
    for operation in &together.operations {
        let common = operation.action.common();
        let (message, help) = if together.deletes() && !is_deletion(operation) {
            (
                "checks and deletions cannot be in one `together`",
                "give each sort its own",
            )
        } else if common.timeout.is_some() {
            (
                "an operation in `together` has no `timeout` of its own",
                "put it beside `operations`",
            )
        } else if !common.outputs.is_empty() {
            (
                "an operation in `together` cannot have `outputs`",
                "move it out of `together`",
            )
        } else {
            continue;
        };
        return Err(Diagnostic::error(message).at(&operation.span).help(help));
    }
    Ok(together)
}

fn reads_only_its_objects(cel: Cel, _: &Node) -> Result<Cel, Diagnostic> {
    if cel.objects.is_empty() && cel.all.is_empty() && cel.any.is_empty() {
        return Err(Diagnostic::error("`cel` has nothing to check").help("add `all` or `any`"));
    }
    let declared = || cel.objects.iter().map(|object| object.variable.as_str());
    for written in cel.all.iter().chain(&cel.any) {
        let expression = Expression::parse(written, Language::Cel)
            .map_err(|error| error.diagnostic("invalid expression", &written.span))?;
        let mut variables = expression.variables().iter();
        if let Some(unknown) = variables.find(|name| !declared().any(|known| known == *name)) {
            return Err(
                Diagnostic::error(format!("no object is called `{unknown}`"))
                    .at(&written.span.narrowed_to(unknown))
                    .help("add it to the objects that the expressions read")
                    .suggest(unknown, declared()),
            );
        }
    }
    Ok(cel)
}
