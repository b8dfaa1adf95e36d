//! The checks, as machines that are fed objects and give verdicts. A run feeds them watches, and a replay a recording.

mod history;
mod hold;
mod leftovers;
mod order;
mod portrait;
mod presence;
mod rest;
mod sequence;
mod target;
#[cfg(test)]
mod tests;
mod transition;

pub use history::{History, StateReader};
pub use hold::{Hold, Mode, Side};
pub use leftovers::Leftovers;
pub use order::Ledger;
pub use portrait::{gap_line, mismatched, undecided};
pub use presence::{Goal, Presence};
pub use rest::Rest;
pub use sequence::Sequence;
pub use target::{Setting, Target};
pub use transition::{Marks, Transition};
