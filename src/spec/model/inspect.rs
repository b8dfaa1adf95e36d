//! The operations that stand for a `kubectl` command.

use super::{Common, ObjectType, Selection};
use crate::spec::field::{
    Decode, Entries, Field, Form, Record, Shape, inline, key, only, record, text,
};
use crate::yaml::Node;

const READING: &[&str] = &["timeout", "cluster", "clusters"];

record! {
    /// The fields of `wait`.
    pub struct Wait {
        object_type: ObjectType = inline(),
        selection: Selection = inline(),
        /// What to wait for.
        goal: WaitFor = key("for"),
        /// Print the objects in this format afterwards.
        format: Option<Node> = key("format").form(Form::OutputFormat),
        common: Common = only(READING),
    }

    /// Exactly one thing to wait for.
    pub struct WaitFor {
        what: WaitGoal = inline(),
    }

    /// An entry of `status.conditions`.
    pub struct WaitCondition {
        /// Its type, such as `Ready`.
        name: Node = text("name"),
        /// Its status. The default is `True`.
        value: Option<Node> = key("value").form(Form::AnyText),
    }

    /// A field of the object.
    pub struct WaitPath {
        /// A path in kubectl's JSONPath, such as `{.status.phase}`.
        path: Node = text("path"),
        /// Its value. Without one, the field need only exist.
        value: Option<Node> = key("value").form(Form::AnyText),
    }

    /// The fields of `get`.
    pub struct Get {
        object_type: ObjectType = inline(),
        selection: Selection = inline(),
        /// The format, if not a table.
        format: Option<Node> = key("format").form(Form::OutputFormat),
        common: Common = only(READING),
    }

    /// The fields of `describe`.
    pub struct Describe {
        object_type: ObjectType = inline(),
        selection: Selection = inline(),
        /// Whether to print the objects' Events too.
        show_events: Option<bool> = key("showEvents"),
        common: Common = only(READING),
    }

    /// The fields of `events`.
    pub struct Events {
        selection: Selection = inline(),
        /// The format, if not a table.
        format: Option<Node> = key("format").form(Form::OutputFormat),
        common: Common = only(READING),
    }

    /// The fields of `podLogs`. Its `name` may also be a workload, such as `deployment/web`.
    pub struct PodLogs {
        selection: Selection = inline(),
        /// The container. The default is all of them.
        container: Option<Node> = text("container"),
        /// How many of the last lines to print. The default is 10 with a selector, and all with a
        /// name.
        tail: Option<i64> = key("tail"),
        common: Common = only(READING),
    }

    /// The fields of `proxy`. Outputs read the answer as `$stdout`.
    pub struct Proxy {
        object_type: ObjectType = inline(),
        /// Where it is, if not in the test's namespace.
        namespace: Option<Node> = text("namespace"),
        /// The name of the pod or service.
        name: Option<Node> = text("name"),
        /// The port's number or name, as text.
        port: Option<Node> = text("port"),
        /// The path to ask for.
        path: Option<Node> = text("path"),
        common: Common = only(&["timeout", "cluster", "clusters", "outputs"]),
    }
}

#[derive(Clone, Debug)]
pub enum WaitGoal {
    Deletion,
    Creation,
    Condition(WaitCondition),
    JsonPath(WaitPath),
}

impl Record for WaitGoal {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        match entries.one_of(&["deletion", "creation", "condition", "jsonPath"])? {
            ("condition", node) => entries.decode(node).map(Self::Condition),
            ("jsonPath", node) => entries.decode(node).map(Self::JsonPath),
            (key, node) => {
                entries.in_form(node, Form::Object)?;
                Some(if key == "deletion" {
                    Self::Deletion
                } else {
                    Self::Creation
                })
            }
        }
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice(
                "deletion",
                Shape::Object,
                "Write `{}` to wait until the objects are gone.",
            ),
            Field::choice(
                "creation",
                Shape::Object,
                "Write `{}` to wait until the object exists.",
            ),
            Field::choice("condition", WaitCondition::shape(), "Wait for a condition."),
            Field::choice("jsonPath", WaitPath::shape(), "Wait for a field."),
        ]
    }
}
