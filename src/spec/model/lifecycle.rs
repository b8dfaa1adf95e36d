//! The `Lifecycle` document.

use std::collections::BTreeMap;

use crate::spec::field::{Form, Text, key, record, text};

record! {
    /// The `spec` of a `Lifecycle`, which tells `transition` about the states of one kind.
    pub struct LifecycleSpec {
        /// The API group, without a version. Leave it out for the core group.
        group: Option<Text> = text("group"),
        /// The kind, such as `Job`.
        kind: Text = text("kind"),
        /// Gives the state of an object. Null or empty text is no state.
        state: Text = key("state").form(Form::Expression),
        /// Gives the reason for that state, as text.
        reason: Option<Text> = key("reason").form(Form::Expression),
        /// Where the object keeps its own history, if it does.
        history: Option<HistorySpec> = key("history"),
        /// Every state that there is.
        states: Vec<Text> = key("states").required(),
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
