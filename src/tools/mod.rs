//! What the subcommands other than `test` do.

mod activity;
pub mod draft;
pub mod files;
pub mod init;
pub mod matrix;
pub mod merge;
pub mod readme;
pub mod record;
pub mod renovate;
mod stored;
pub mod sweep;
pub mod timings;
