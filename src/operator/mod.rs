//! The operator under test: its process or its Pods, the proxy between it and the API server, the
//! requests that pass through that proxy, and the faults that are injected there.
//!
//! It knows nothing of steps or of operations. Each attempt meets its operators through [`AttemptOperators`].

mod attempt;
mod certificates;
mod deployed;
mod faults;
mod process;
mod proxy;
mod request;
mod rights;
mod serve;
mod states;
mod webhooks;
mod wire;

use std::sync::Arc;

use nix::sys::signal::Signal;

use crate::cluster::Margins;
use crate::scope::{Budget, Limit};
use crate::source::{Diagnostic, shorten};
pub use attempt::{AttemptOperators, Role};
pub use deployed::Deployed;
pub use faults::PlannedFault;
pub use process::{Process, ProcessPlan, Readiness};
#[cfg(test)]
pub use request::Answer;
pub use request::{Request, RequestTarget};
pub use rights::{Account, Usage, Usages};
use states::States;
pub use webhooks::WebhookPlan;

/// A failure quotes this much of an operator's log. The evidence has all of it.
const LAST_LINES: usize = 15;
const LONGEST_LINE: usize = 300;

fn quoted(line: &str) -> String {
    format!("  {}", shorten(line, LONGEST_LINE))
}

#[derive(Clone)]
pub enum Operator {
    Process(Arc<Process>),
    Deployed(Arc<Deployed>),
}

impl Operator {
    pub fn name(&self) -> &str {
        match self {
            Self::Process(process) => &process.name,
            Self::Deployed(deployed) => &deployed.name,
        }
    }

    pub fn as_process(&self) -> Option<&Arc<Process>> {
        match self {
            Self::Process(process) => Some(process),
            Self::Deployed(_) => None,
        }
    }

    /// Starts it unless it is running, and waits until it is ready.
    pub async fn start(&self, budget: Budget) -> Result<(), Diagnostic> {
        match self {
            Self::Process(process) => process.start(budget).await,
            Self::Deployed(deployed) => deployed.start(budget).await,
        }
    }

    /// Waits until it has gone.
    pub async fn stop(&self, signal: Signal, budget: Budget) -> Result<(), Diagnostic> {
        match self {
            Self::Process(process) => process.stop(signal, budget).await,
            Self::Deployed(deployed) => deployed.stop(budget).await,
        }
    }

    pub fn states(&self) -> &States {
        match self {
            Self::Process(process) => &process.states,
            Self::Deployed(deployed) => &deployed.states,
        }
    }

    /// Undoes all that declaring it did: a process is ended, and a Deployment is left running.
    pub async fn retire(&self, limit: Limit) -> Result<(), Diagnostic> {
        match self {
            Self::Process(process) => process.retire(limit).await,
            Self::Deployed(deployed) => {
                deployed
                    .scale_back(limit.deadline().allowing_one_read())
                    .await
            }
        }
    }
}
