//! Versions of objects over time, the time-aware checks, and diagnosis. No I/O.

pub mod checks;
pub mod diagnosis;
mod operator;
mod stream;

pub use operator::*;
pub use stream::{Entry, Gap, Stream, StreamScope, Version};
