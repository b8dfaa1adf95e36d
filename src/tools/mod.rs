//! What the subcommands other than `test` do.

pub mod matrix;
pub mod merge;
mod stored;
pub mod timings;
