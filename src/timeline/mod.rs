//! Versions of objects over time, the time-aware checks, and diagnosis. No I/O.

pub mod checks;
pub mod diagnosis;
mod stream;

pub use stream::{Entry, Gap, Stream, StreamScope, Version};
