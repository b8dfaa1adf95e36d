//! Two ways to watch a cluster, side by side.
//!
//! A [`Follower`] keeps the present current and may skip versions, which serves `assert`. A [`Feed`] keeps every
//! version or notes a gap, which serves the checks on time and the evidence.

mod history;
mod logs;
mod presence;
mod state;

pub use history::{Cursor, Feed, Order, Start, listed, read_all, scope};
pub use logs::read_logs;
pub use presence::{Lookout, TICK, resolve};
pub use state::{Follower, Update};
