//! Groups of flags that subcommands share.

pub mod evidence;
pub mod kube;
pub mod kuttl;
pub mod provision;
pub mod report;
pub mod rerun;
pub mod selection;
pub mod settings;
