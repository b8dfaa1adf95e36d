//! Two ways to watch a cluster, side by side.
//!
//! A [`View`] keeps the present current and may skip versions, which serves `assert`. A
//! [`HistoryWatch`] keeps every version or notes a gap, which serves the checks on time and the
//! evidence.

mod census;
mod history;
mod logs;
mod presence;
mod state;
mod view;

pub use census::{CensusError, census};
pub use history::{Cursor, HistoryPlan, HistoryWatch, Start, listed, read_all, stream_scope};
pub use logs::{LogKeeper, add_kept_logs, read_dated_logs, read_logs};
pub use presence::{PresenceWatch, TICK, resolve};
pub use view::{View, ViewChange};
