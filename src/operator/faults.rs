//! Decides which request a fault strikes, and remembers whether it has struck.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Request;
use crate::check::Tree;
use crate::clock::Moment;
use crate::expr::Bindings;
use crate::source::{Diagnostic, Span};
use crate::spec::FaultAction;
use crate::sync::locked;
use crate::timeline::InjectedFault;

const SHOWN_WRITES: usize = 8;

/// An entry of `faults`, with its expressions' bindings.
pub struct PlannedFault {
    pub operator: String,
    pub action: FaultAction,
    pub at: Tree,
    pub bindings: Bindings,
    /// Counted from 1.
    pub occurrence: usize,
    /// For `lag` and `miss`.
    pub length: Duration,
    /// The test's. Writes in other namespaces count only if `at` names one.
    pub namespace: String,
    pub span: Span,
}

#[derive(Default)]
pub struct Faults(Mutex<Vec<Arc<Armed>>>);

struct Armed {
    plan: PlannedFault,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    matched: usize,
    /// The writes that matched, and that named no `resourceVersion` to conflict with.
    unpinned: usize,
    fired: Option<InjectedFault>,
    /// Why it may not have fired where it should have.
    trouble: Option<String>,
}

/// A fault that is to be carried out now.
pub struct Strike {
    pub operator: String,
    pub action: FaultAction,
    pub length: Duration,
    armed: Arc<Armed>,
}

impl Strike {
    /// It could not be carried out, so it counts as never fired.
    pub fn misfire(&self, why: String) {
        let mut progress = locked(&self.armed.progress);
        progress.fired = None;
        progress.trouble = Some(why);
    }
}

impl PlannedFault {
    fn names(&self, field: &str) -> bool {
        let target = self.at.written().get("target");
        target.is_some_and(|target| target.get(field).is_some())
    }

    /// Whether the request is of the sort that it can strike, whatever `at` says of it.
    fn can_strike(&self, request: &Request) -> bool {
        let is_its_sender = match &request.operator {
            None => self.action == FaultAction::Down,
            Some(operator) => self.action != FaultAction::Down && *operator == self.operator,
        };
        // `{verb: create}` is not meant for the first Event that comes along.
        let is_meant = request.is_write() || self.names("kind") || self.names("resource");
        is_its_sender
            && request.is_mutating()
            && !request.is_dry_run
            && is_meant
            && (request.is_seen_from(&self.namespace) || self.names("namespace"))
    }
}

impl Armed {
    /// Counts the request if it matches, and says whether the fault's turn has come.
    fn is_due(&self, request: &Request) -> bool {
        let plan = &self.plan;
        if !plan.can_strike(request) {
            return false;
        }
        let matches = plan.at.matches(&request.to_value(), &plan.bindings);
        let mut progress = locked(&self.progress);
        match matches {
            Ok(true) if plan.action == FaultAction::Conflict && request.precondition.is_none() => {
                progress.unpinned += 1;
                false
            }
            Ok(true) => {
                progress.matched += 1;
                progress.matched == plan.occurrence
            }
            Ok(false) => false,
            Err(error) => {
                progress.trouble = Some(format!("`at` could not be evaluated: {}", error.message));
                false
            }
        }
    }

    fn never_fired(&self, requests: &[Arc<Request>]) -> Option<Diagnostic> {
        let plan = &self.plan;
        let progress = locked(&self.progress);
        if progress.fired.is_some() {
            return None;
        }
        let writer = match plan.action {
            FaultAction::Down => "the test",
            _ => plan.operator.as_str(),
        };
        let why = match (&progress.trouble, progress.matched) {
            (Some(trouble), _) => trouble.clone(),
            (None, 0) if progress.unpinned > 0 => {
                "the writes that matched named no resourceVersion, so they cannot conflict"
                    .to_owned()
            }
            (None, 0) => format!("no write of {writer} matched `at`"),
            (None, count) => format!(
                "it waited for occurrence {}, and `at` matched only {count} of the writes of {writer}",
                plan.occurrence
            ),
        };
        let mut made: Vec<String> = Vec::new();
        for request in requests.iter().filter(|request| plan.can_strike(request)) {
            let line = format!("{writer} made this write: {request}");
            if made.len() < SHOWN_WRITES && !made.contains(&line) {
                made.push(line);
            }
        }
        let failure = Diagnostic::error(format!("the fault `{}` never fired: {why}", plan.action));
        Some(failure.at(&plan.span).label("never fired").details(made))
    }
}

impl Faults {
    pub fn arm(&self, plan: PlannedFault) {
        locked(&self.0).push(Arc::new(Armed {
            plan,
            progress: Mutex::default(),
        }));
    }

    /// Says whether there were any.
    pub(super) fn disarm(&self) -> bool {
        let all = locked(&self.0);
        for armed in all.iter() {
            let mut progress = locked(&armed.progress);
            progress.matched = progress.matched.max(armed.plan.occurrence);
        }
        !all.is_empty()
    }

    /// The fault that strikes this request, which has not been sent yet.
    pub(super) fn strike(&self, request: &Request) -> Option<Strike> {
        let all = locked(&self.0);
        // Every fault counts the request, also after one has been found to be due.
        let due: Vec<_> = all.iter().filter(|armed| armed.is_due(request)).collect();
        let (armed, others) = due.split_first()?;
        for other in others {
            locked(&other.progress).trouble =
                Some("another fault struck the same write".to_owned());
        }
        let plan = &armed.plan;
        let at = Moment::now();
        locked(&armed.progress).fired = Some(InjectedFault {
            at,
            until: plan.action.holds_watches().then(|| at + plan.length),
            action: plan.action.to_string(),
            target: request.to_string(),
        });
        Some(Strike {
            operator: plan.operator.clone(),
            action: plan.action,
            length: plan.length,
            armed: Arc::clone(armed),
        })
    }

    pub fn have_all_fired(&self) -> bool {
        locked(&self.0)
            .iter()
            .all(|armed| locked(&armed.progress).fired.is_some())
    }

    /// Those that have struck this operator.
    pub fn fired(&self, operator: &str) -> Vec<InjectedFault> {
        let all = locked(&self.0);
        let own = all.iter().filter(|armed| armed.plan.operator == operator);
        own.filter_map(|armed| locked(&armed.progress).fired.clone())
            .collect()
    }

    /// A failure for each that has not fired. `requests` are all that they could have struck.
    pub(super) fn never_fired(&self, requests: &[Arc<Request>]) -> Vec<Diagnostic> {
        let all = locked(&self.0);
        all.iter()
            .filter_map(|armed| armed.never_fired(requests))
            .collect()
    }
}
