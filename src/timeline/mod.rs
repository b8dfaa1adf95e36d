//! Versions of objects over time, the time-aware checks, and diagnosis. No I/O.

pub mod checks;
pub mod diagnosis;
mod object;
mod stream;

pub use object::{KubeObject, ObjectRef};
pub use stream::{Change, Entry, Gap, Scope, Stream, Version};
