//! What each operation is. Every `match` here is exhaustive, so a new operation does not compile
//! until it has been described.

use std::time::Duration;

use super::{Action, ActionKind, Documents, Operation};
use crate::yaml::Node;

/// What an operation does to the cluster, and so what a recording can say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It writes or deletes the objects that it names.
    Writes,
    /// It runs a program or sends a request, which may change anything.
    Runs,
    /// It changes nothing, and passes or fails by what it sees.
    Checks,
    /// It changes nothing, and is there for what it prints.
    Prints,
    Pauses,
}

impl Effect {
    pub fn changes_cluster(self) -> bool {
        matches!(self, Self::Writes | Self::Runs)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub effect: Effect,
    /// It looks back to the start of the test, so kerf prepares for it before the first operation.
    pub needs_history: bool,
    /// No other test may run beside one that has it.
    pub is_exclusive: bool,
    /// It may not stand in `catch`, `finally` or `cleanup`.
    pub is_only_for_try: bool,
    /// It may stand under `invariants`.
    pub can_be_invariant: bool,
    /// It may stand in `together`.
    pub can_go_together: bool,
    /// How long it may go on after it is told to stop.
    pub stop_grace: Duration,
}

/// A create gets a moment for its answer, which says what there is to clean up.
const TO_HEAR_THE_ANSWER: Duration = Duration::from_millis(500);
const TO_END_CHILDREN: Duration = Duration::from_secs(3);

impl ActionKind {
    pub fn traits(self) -> Traits {
        use Effect::{Checks, Pauses, Prints, Runs, Writes};
        let plain = |effect| Traits {
            effect,
            needs_history: false,
            is_exclusive: false,
            is_only_for_try: false,
            can_be_invariant: false,
            can_go_together: false,
            stop_grace: Duration::ZERO,
        };
        match self {
            Self::Apply | Self::Create => Traits {
                is_only_for_try: true,
                stop_grace: TO_HEAR_THE_ANSWER,
                ..plain(Writes)
            },
            Self::Patch | Self::Update => Traits {
                is_only_for_try: true,
                ..plain(Writes)
            },
            Self::Delete => Traits {
                can_go_together: true,
                ..plain(Writes)
            },
            Self::Together => Traits {
                is_only_for_try: true,
                stop_grace: TO_END_CHILDREN,
                ..plain(Runs)
            },
            Self::Script | Self::Command => Traits {
                can_go_together: true,
                stop_grace: TO_END_CHILDREN,
                ..plain(Runs)
            },
            Self::Proxy => Traits {
                is_only_for_try: true,
                ..plain(Runs)
            },
            Self::Exec | Self::Http | Self::Stop | Self::Start | Self::Simulate => plain(Runs),
            Self::Operator => Traits {
                is_only_for_try: true,
                ..plain(Runs)
            },
            Self::Assert | Self::Error | Self::Cel => Traits {
                can_go_together: true,
                is_only_for_try: true,
                ..plain(Checks)
            },
            Self::Wait | Self::Logs => plain(Checks),
            Self::Never | Self::Always => Traits {
                needs_history: true,
                can_be_invariant: true,
                ..plain(Checks)
            },
            Self::Transition | Self::Sequence => Traits {
                needs_history: true,
                ..plain(Checks)
            },
            Self::Leftovers => Traits {
                needs_history: true,
                is_exclusive: true,
                ..plain(Checks)
            },
            Self::Describe => Traits {
                stop_grace: TO_END_CHILDREN,
                ..plain(Prints)
            },
            Self::Get | Self::Events | Self::PodLogs => plain(Prints),
            Self::Sleep => plain(Pauses),
        }
    }
}

impl Action {
    pub fn traits(&self) -> Traits {
        self.kind().traits()
    }

    /// The operations that it holds.
    pub fn inner_operations(&self) -> &[Operation] {
        if let Self::Together(together) = self {
            &together.operations
        } else {
            &[]
        }
    }

    /// Its `file` or `resource`, if it takes them.
    pub fn documents(&self) -> Option<&Documents> {
        match self {
            Self::Apply(apply) => Some(&apply.documents),
            Self::Create(write) | Self::Update(write) => Some(&write.documents),
            Self::Patch(patch) => Some(&patch.documents),
            Self::Assert(assert) => Some(&assert.documents),
            Self::Error(absence) => Some(&absence.documents),
            Self::Transition(transition) => Some(&transition.documents),
            Self::Never(hold) | Self::Always(hold) => Some(&hold.documents),
            Self::Delete(_)
            | Self::Script(_)
            | Self::Command(_)
            | Self::Simulate(_)
            | Self::Sleep(_)
            | Self::Wait(_)
            | Self::Get(_)
            | Self::Describe(_)
            | Self::Events(_)
            | Self::PodLogs(_)
            | Self::Proxy(_)
            | Self::Sequence(_)
            | Self::Leftovers(_)
            | Self::Together(_)
            | Self::Cel(_)
            | Self::Logs(_)
            | Self::Exec(_)
            | Self::Operator(_)
            | Self::Stop(_)
            | Self::Start(_)
            | Self::Http(_) => None,
        }
    }

    /// The trees, beside its documents, whose kinds a check on time has to watch.
    pub fn further_watched_trees(&self) -> Vec<&Node> {
        match self {
            Self::Never(hold) | Self::Always(hold) => hold.until.iter().collect(),
            Self::Sequence(sequence) => sequence
                .events
                .iter()
                .map(|event| event.change.tree())
                .collect(),
            Self::Apply(_)
            | Self::Create(_)
            | Self::Patch(_)
            | Self::Update(_)
            | Self::Delete(_)
            | Self::Assert(_)
            | Self::Error(_)
            | Self::Script(_)
            | Self::Command(_)
            | Self::Simulate(_)
            | Self::Sleep(_)
            | Self::Wait(_)
            | Self::Get(_)
            | Self::Describe(_)
            | Self::Events(_)
            | Self::PodLogs(_)
            | Self::Proxy(_)
            | Self::Transition(_)
            | Self::Leftovers(_)
            | Self::Together(_)
            | Self::Cel(_)
            | Self::Logs(_)
            | Self::Exec(_)
            | Self::Operator(_)
            | Self::Stop(_)
            | Self::Start(_)
            | Self::Http(_) => Vec::new(),
        }
    }
}
