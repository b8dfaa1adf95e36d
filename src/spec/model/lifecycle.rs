//! The `Lifecycle` document.

use std::collections::BTreeMap;

use crate::source::Diagnostic;
use crate::spec::field::{Form, Text, key, record, text};
use crate::yaml::Node;

record! {
    /// The `spec` of a `Lifecycle`, which tells `transition` about the states of one kind.
    pub struct LifecycleSpec checked by is_whole {
        /// The API group, without a version. Leave it out for the core group.
        group: Option<Text> = text("group"),
        /// The kind, such as `Job`.
        kind: Text = text("kind"),
        /// Start from the lifecycle that the kind already has. The lists and maps here are added to
        /// its own, and `state`, `reason` and `history` replace its own where they are given.
        extend: bool = key("extend"),
        /// Gives the state of an object. Null or empty text is no state. Required without `extend`.
        state: Option<Text> = key("state").form(Form::Expression),
        /// Gives the reason for that state, as text.
        reason: Option<Text> = key("reason").form(Form::Expression),
        /// Where the object keeps its own history, if it does.
        history: Option<HistorySpec> = key("history"),
        /// Every state that there is. Required without `extend`.
        states: Vec<Text> = key("states"),
        /// The states that mean that something went wrong. They need not be final.
        failures: Vec<Text> = key("failures"),
        /// The states that an object does not leave while its `metadata.generation` stays the same.
        finals: Vec<Text> = key("final"),
        /// For a state that is not final, the only states that can still come after it.
        leads_to: BTreeMap<String, Vec<Text>> = key("leadsTo"),
        /// For a state, the one that always comes just before it, even where one write covers both.
        via: BTreeMap<String, Text> = key("via"),
    }

    /// An object's own record of its states.
    pub struct HistorySpec {
        /// Gives a list that only grows, or a map whose keys are numbers.
        entries: Text = key("entries").form(Form::Expression),
        /// Gives the state of one entry.
        state: Text = key("state").form(Form::Expression),
        /// Gives the reason of one entry.
        reason: Option<Text> = key("reason").form(Form::Expression),
    }
}

fn is_whole(spec: LifecycleSpec, node: &Node) -> Result<LifecycleSpec, Diagnostic> {
    if let Some(group) = &spec.group
        && let Some((alone, _)) = group.split_once('/')
    {
        let problem = Diagnostic::error("a group has no version").at(&group.span);
        return Err(problem.help(format!("write `{alone}`")));
    }
    if spec.extend {
        return Ok(spec);
    }
    for field in ["state", "states"] {
        if node.get(field).is_none_or(Node::is_null) {
            return Err(Diagnostic::error(format!("missing field `{field}`"))
                .at(&node.span)
                .help("add it, or write `extend: true` to add to the kind's present lifecycle"));
        }
    }
    Ok(spec)
}
