//! The checks, as machines that are fed objects and give verdicts. A run feeds them watches, and a
//! replay a recording.

mod describe;
mod final_state;
mod hints;
mod leftovers;
mod matched;
mod order;
mod presence;
mod schema;
mod sequence;
mod states;
mod target;
#[cfg(test)]
mod tests;
mod transition;
mod wait;
mod window;

pub use describe::{gap_line, mismatched};
pub use final_state::FinalStateTimer;
pub use leftovers::Leftovers;
pub use order::RevisionDomain;
pub use presence::{Assertion, Goal, Presence};
pub use schema::KindSchema;
pub use sequence::Sequence;
pub use states::{StateHistory, StateSource};
pub use target::{EvalEnv, WatchedTree};
pub use transition::{Marks, Tracker, Transition};
pub use wait::WaitCheck;
pub use window::{Side, WindowCheck, WindowMode};
