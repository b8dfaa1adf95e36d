//! Groups of flags that subcommands share.

pub mod provision;
