//! The checks that see every version of an object.

use std::time::Duration;

use super::{Common, Documents};
use crate::source::{Diagnostic, Span};
use crate::spec::field::{Entries, Field, Form, Here, Record, Shape, inline, key, only, record};
use crate::yaml::Node;

const WATCHING: &[&str] = &[
    "timeout",
    "bindings",
    "cluster",
    "clusters",
    "template",
    "description",
];

record! {
    /// The fields of `transition`.
    pub struct Transition checked by has_states {
        documents: Documents = inline(),
        /// The states that the object must go through, in this order.
        through: Node = key("through").form(Form::Texts),
        /// States that it must not be in on the way.
        never: Option<Node> = key("never").form(Form::Texts),
        /// Allow no other state before or between.
        exactly: bool = key("exactly"),
        /// Gives the state of an object. It may be left out where the kind has a lifecycle.
        state: Option<Node> = key("state").form(Form::Expression),
        common: Common = only(WATCHING),
    }

    /// The fields of `never` and `always`. An operation needs `for` or `until`, and an invariant
    /// takes no `for`.
    pub struct Hold checked by one_end {
        documents: Documents = inline(),
        /// How long it must hold.
        duration: Option<Duration> = key("for"),
        /// A tree. It must hold until something matches this.
        until: Option<Node> = key("until").form(Form::Object),
        common: Common = only(WATCHING),
    }

    /// The fields of `sequence`.
    pub struct Sequence checked by has_events {
        /// What must happen, in this order.
        events: Vec<SequenceEvent> = key("events").required(),
        common: Common = only(WATCHING),
    }

    /// One thing that happens in a `sequence`.
    pub struct SequenceEvent checked by has_a_forward_limit {
        change: Change = inline(),
        span: Span = Here,
        /// The longest time since the event before it.
        within: Option<Duration> = key("within"),
    }

    /// The fields of `leftovers`.
    pub struct Leftovers checked by allows_trees {
        /// Trees. An object that matches one of them may stay.
        allow: Vec<Node> = key("allow"),
        /// API groups whose kinds are not looked at, such as that of an APIService which is down.
        ignore_groups: Vec<String> = key("ignoreGroups"),
        common: Common = only(WATCHING),
    }
}

/// Each holds a tree.
#[derive(Clone, Debug)]
pub enum Change {
    Appears(Node),
    Disappears(Node),
}

impl Change {
    pub fn tree(&self) -> &Node {
        let (Self::Appears(tree) | Self::Disappears(tree)) = self;
        tree
    }
}

impl Record for Change {
    fn take(entries: &mut Entries<'_>) -> Option<Self> {
        let (key, tree) = entries.one_of(&["appears", "disappears"])?;
        let tree = entries.in_form(tree, Form::Object)?;
        Some(if key == "appears" {
            Self::Appears(tree)
        } else {
            Self::Disappears(tree)
        })
    }

    fn fields() -> Vec<Field> {
        vec![
            Field::choice(
                "appears",
                Shape::Object,
                "A tree that an object starts to match.",
            ),
            Field::choice(
                "disappears",
                Shape::Object,
                "A tree that an object stops matching, if only by deletion.",
            ),
        ]
    }
}

fn has_states(transition: Transition, _: &Node) -> Result<Transition, Diagnostic> {
    let through = &transition.through;
    if through.as_str().is_none() && through.items().is_empty() {
        return Err(Diagnostic::error("`through` is empty")
            .at(&through.span)
            .help("name at least one state"));
    }
    Ok(transition)
}

fn one_end(hold: Hold, node: &Node) -> Result<Hold, Diagnostic> {
    if hold.duration.is_some() && hold.until.is_some() {
        return Err(node
            .conflict("for", "until")
            .help("to limit the wait for `until`, use `timeout`"));
    }
    not_negative(node, "for").map(|()| hold)
}

fn has_a_forward_limit(event: SequenceEvent, node: &Node) -> Result<SequenceEvent, Diagnostic> {
    not_negative(node, "within").map(|()| event)
}

/// Elsewhere a negative duration counts as zero, as in Chainsaw. Here that would change what is
/// checked.
fn not_negative(node: &Node, key: &str) -> Result<(), Diagnostic> {
    match node
        .get(key)
        .filter(|written| written.as_str().is_some_and(|text| text.starts_with('-')))
    {
        Some(written) => Err(Diagnostic::error(format!("`{key}` cannot be negative"))
            .at(&written.span)
            .help("it counts forwards, so leave out the minus sign")),
        None => Ok(()),
    }
}

fn has_events(sequence: Sequence, node: &Node) -> Result<Sequence, Diagnostic> {
    match sequence.events.first() {
        None => Err(Diagnostic::error("`events` is empty")
            .at(node.key_span("events"))
            .help("add an event")),
        Some(first) if first.within.is_some() => {
            Err(Diagnostic::error("the first event cannot have `within`")
                .at(&first.span)
                .help(
                    "`within` counts from the event before; to limit the whole wait, use `timeout`",
                ))
        }
        Some(_) => Ok(sequence),
    }
}

fn allows_trees(leftovers: Leftovers, _: &Node) -> Result<Leftovers, Diagnostic> {
    for tree in &leftovers.allow {
        if let Some(fault) = Form::Object.faults(tree).pop() {
            return Err(fault);
        }
    }
    Ok(leftovers)
}
