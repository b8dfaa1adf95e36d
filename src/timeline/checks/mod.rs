//! The checks, as machines that are fed objects and give verdicts. A run feeds them watches, and a
//! replay a recording.

mod describe;
mod final_state;
mod hold;
mod leftovers;
mod order;
mod presence;
mod sequence;
mod states;
mod target;
#[cfg(test)]
mod tests;
mod transition;

pub use describe::{gap_line, mismatched};
pub use final_state::FinalStateTimer;
pub use hold::{Side, WindowCheck, WindowMode};
pub use leftovers::Leftovers;
pub use order::RevisionDomain;
pub use presence::{Goal, Presence};
pub use sequence::Sequence;
pub use states::{StateHistory, StateSource};
pub use target::{EvalEnv, WatchedTree};
pub use transition::{Marks, Transition};
