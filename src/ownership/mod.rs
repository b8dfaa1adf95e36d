//! What a run made, the journal that keeps that on disk, and its removal.

mod created;
mod inventory;
pub mod journal;
mod kubectl;
mod removal;
mod sharing;

pub use created::{Cleaner, CreatedObject, Deletion};
pub use inventory::{Fixture, Inventory, Owned, Ticket};
pub use journal::Journal;
pub use removal::{Stuck, await_gone};
pub use sharing::{Departure, NamespaceLock};
