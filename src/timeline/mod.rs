//! Versions of objects over time, the time-aware checks, and diagnosis. No I/O.

pub mod checks;
pub mod diagnosis;
mod operator;
mod stream;

pub use operator::*;
pub use stream::{Entry, Gap, Stream, StreamScope, Version};

/// The API version of an operator's requests, which kerf serves itself.
pub const REQUESTS_API: &str = "kerf/v1alpha1";
