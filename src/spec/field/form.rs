//! Rules for fields whose Rust type accepts more than may be written.

use super::scalar::string;
use super::{Decode, Shape, mismatch, word};
use crate::source::Diagnostic;
use crate::spec::model::{Action, ActionKind, Becomes, Count, CountRange, read_exit_code};
use crate::value::Value;
use crate::yaml::{Node, NodeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Text, of which the empty one counts as absent.
    Text,
    /// Text, of which the empty one is a value like any other.
    AnyText,
    Expression,
    BindingName,
    OutputFormat,
    Object,
    Labels,
    /// A boolean or an expression.
    Condition,
    /// A list of text, or an expression that gives one.
    Texts,
    /// A map of text, or an expression that gives one.
    Headers,
    /// A list of maps, or an expression that gives one.
    Objects,
    Port,
    Count,
    /// What becomes of a simulated Pod, or an expression that gives it.
    Fate,
    ExitCode,
    /// Operations, at least one.
    Try,
    /// The operations of `catch`, `finally` and `cleanup`.
    OutsideTry,
    Invariants,
    /// The operations of `together`.
    Together,
}

/// The fields beside an operation that say what follows its failure.
const ABOUT_FAILURE: [&str; 2] = ["continueOnError", "retry"];

const ONLY_UNDER_TRY: &str = "use it under `try`, or run `kubectl` in a `script` here";
const TOGETHER: &str = "move it out of `together`, which takes checks, programs and deletions";
const INVARIANTS: &str = "an invariant is a `never` or an `always`";

/// Whether a key of an operation may be written in `catch`, `finally` and `cleanup`.
fn allowed_outside_try(key: &str) -> bool {
    match ActionKind::named(key) {
        Some(kind) => !kind.traits().is_only_for_try,
        None => key != "continueOnError",
    }
}

fn in_invariants(key: &str) -> bool {
    match ActionKind::named(key) {
        Some(kind) => kind.traits().can_be_invariant,
        None => !ABOUT_FAILURE.contains(&key),
    }
}

fn allowed_together(key: &str) -> bool {
    match ActionKind::named(key) {
        Some(kind) => kind.traits().can_go_together,
        None => !ABOUT_FAILURE.contains(&key),
    }
}

pub fn is_expression(node: &Node) -> bool {
    node.as_str().is_some_and(crate::check::is_expression)
}

impl Form {
    pub(super) fn shape(self) -> Shape {
        let list = |shape| Shape::List(Box::new(shape));
        let computed = |shape| Shape::Either(vec![shape, Shape::Expression]);
        match self {
            Self::Text | Self::AnyText => Shape::Text,
            Self::Expression => Shape::Expression,
            Self::BindingName => computed(Shape::Pattern {
                regex: r"^\w+$",
                name: "word",
            }),
            Self::OutputFormat => computed(Shape::Words(&["json", "yaml"])),
            Self::Object => Shape::Object,
            Self::Labels => Shape::Map(Box::new(Shape::Text)),
            Self::Condition => computed(Shape::Boolean),
            Self::Texts => computed(list(Shape::Text)),
            Self::Headers => computed(Self::Labels.shape()),
            Self::Objects => computed(list(Shape::Object)),
            Self::Port => Shape::Either(vec![Shape::Integer { minimum: Some(1) }, Shape::Text]),
            Self::Count => Shape::Either(vec![
                usize::shape(),
                CountRange::shape(),
                Shape::Words(&["all"]),
                Shape::Expression,
            ]),
            Self::Fate => computed(Becomes::shape()),
            Self::ExitCode => computed(Shape::Integer { minimum: Some(1) }),
            Self::Try => list(Shape::Operation {
                name: "Operation",
                allows: |_| true,
            }),
            Self::OutsideTry => list(Shape::Operation {
                name: "AftercareOperation",
                allows: allowed_outside_try,
            }),
            Self::Together => list(Shape::Operation {
                name: "TogetherOperation",
                allows: allowed_together,
            }),
            Self::Invariants => list(Shape::Operation {
                name: "Invariant",
                allows: in_invariants,
            }),
        }
    }

    pub(in crate::spec) fn faults(self, node: &Node) -> Vec<Diagnostic> {
        let expect = |holds: bool, expected: &str| {
            if holds {
                Vec::new()
            } else {
                vec![mismatch(node, expected)]
            }
        };
        let error =
            |message: &str, help: &str| vec![Diagnostic::error(message).at(&node.span).help(help)];
        let is_list = matches!(node.kind, NodeKind::List(_));
        let is_map = matches!(node.kind, NodeKind::Map(_));
        match self {
            Self::Text | Self::AnyText => expect(node.as_str().is_some(), "text"),
            Self::Object => expect(is_map, "a map"),
            Self::Labels | Self::Headers if is_map => {
                let values = node
                    .entries()
                    .iter()
                    .map(|(_, value)| value)
                    .filter(|value| !value.is_null());
                values.filter_map(|value| string(value).err()).collect()
            }
            Self::Labels => expect(false, "a map"),
            Self::Try if is_list && node.items().is_empty() => {
                error("`try` is empty", "add an operation to it")
            }
            Self::Try => Vec::new(),
            Self::OutsideTry => misplaced(
                node,
                allowed_outside_try,
                "`catch`, `finally` or `cleanup`",
                ONLY_UNDER_TRY,
            ),
            Self::Together => misplaced(node, allowed_together, "`together`", TOGETHER),
            Self::Invariants => misplaced(node, in_invariants, "`invariants`", INVARIANTS),
            _ if is_expression(node) => Vec::new(),
            Self::Condition if node.to_value().as_bool().is_some() => Vec::new(),
            Self::Expression | Self::Condition => match node.as_str() {
                Some(text) => error(
                    "this is not an expression",
                    &format!("put it in parentheses: ({text})"),
                ),
                None => expect(false, "an expression in parentheses"),
            },
            Self::BindingName => match node.as_str() {
                Some(name)
                    if name.is_empty()
                        || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') =>
                {
                    error(
                        &format!("`{name}` cannot be a name"),
                        "use letters, digits and `_` only",
                    )
                }
                name => expect(name.is_some(), "text"),
            },
            Self::OutputFormat => word(node, &["json", "yaml"], &[(), ()])
                .err()
                .into_iter()
                .collect(),
            Self::Texts if is_list => node
                .items()
                .iter()
                .filter_map(|item| string(item).err())
                .collect(),
            Self::Objects if is_list => node
                .items()
                .iter()
                .filter(|item| !is_expression(item))
                .flat_map(|item| Self::Object.faults(item))
                .collect(),
            Self::Texts | Self::Objects => expect(false, "a list"),
            Self::Headers => expect(false, "a map"),
            Self::Fate => Becomes::read(node).err().into_iter().collect(),
            Self::ExitCode => read_exit_code(node).err().into_iter().collect(),
            Self::Port => match node.to_value() {
                Value::Int(1..=65535) | Value::Text(_) => Vec::new(),
                _ => error(
                    "this is not a port",
                    "write a number from 1 to 65535, or the port's name",
                ),
            },
            Self::Count if node.entries().iter().any(|(_, bound)| is_expression(bound)) => {
                let known = node
                    .entries()
                    .iter()
                    .all(|(key, _)| ["min", "max"].contains(&&*key.name));
                expect(known, "only `min` and `max`")
            }
            Self::Count => Count::read(node).err().into_iter().collect(),
        }
    }
}

fn misplaced(block: &Node, allows: fn(&str) -> bool, place: &str, help: &str) -> Vec<Diagnostic> {
    let is_field = |name: &str| Action::NAMES.contains(&name) || ABOUT_FAILURE.contains(&name);
    let entries = block.items().iter().flat_map(Node::entries);
    entries
        .filter(|(key, value)| is_field(&key.name) && !allows(&key.name) && !value.is_null())
        .map(|(key, _)| {
            let help = if &*key.name == "continueOnError" {
                "remove it"
            } else {
                help
            };
            Diagnostic::error(format!("`{}` cannot be used in {place}", key.name))
                .at(&key.span)
                .help(help)
        })
        .collect()
}
