//! `kerf explore`: runs each test undisturbed until it knows what varies, then once for each write
//! and each fault that fits it, and reports the runs that ended otherwise.
//!
//! Only `driver`, `examiner` and `leaks` reach a cluster. The rest plans and compares what they saw.

mod baseline;
mod driver;
mod examiner;
mod fields;
mod finding;
mod leaks;
mod names;
mod observation;
mod plan;
mod reproducer;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crate::spec::{FaultAction, Shard};
pub use driver::run;

pub struct Options {
    pub faults: Vec<FaultAction>,
    /// No plan starts after this long.
    pub budget: Option<Duration>,
    pub shard: Option<Shard>,
    /// What follows the file in the command that runs a finding's test, quoted for a shell.
    pub rerun_flags: Vec<String>,
}
