//! What one attempt sees of the operators: which there are, their requests since it began, their
//! crashes, and the faults that it has planned for them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use futures::stream::BoxStream;
use http::Method;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::faults::Faults;
use super::{Operator, Process, Request, serve, wire};
use crate::clock::Moment;
use crate::cluster::{ApiError, Deadline, Overlay, WriteGuard};
use crate::object::Change;
use crate::source::Diagnostic;
use crate::sync::locked;
use crate::timeline::Version;

/// A list of requests waits this long for the writes that are under way.
const UNDER_WAY: Duration = Duration::from_millis(500);

/// Silence cannot be watched.
const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// Whose view it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Test,
    /// That of `setup` and `teardown`, which answers only for the crashes that no test saw.
    Suite,
}

pub struct AttemptOperators {
    role: Role,
    pub faults: Faults,
    operators: Mutex<Vec<Operator>>,
    /// In the order of their answers.
    requests: watch::Sender<Vec<Arc<Request>>>,
    own_writes: Mutex<Vec<Arc<Request>>>,
    crashes: watch::Sender<VecDeque<Arc<Crash>>>,
}

/// An operator exited unasked, or did not come back after a fault.
pub(super) struct Crash {
    failure: Diagnostic,
    is_reported: AtomicBool,
}

impl Crash {
    pub fn new(failure: Diagnostic) -> Self {
        Self {
            failure,
            is_reported: AtomicBool::new(false),
        }
    }
}

impl AttemptOperators {
    pub fn new(role: Role) -> Arc<Self> {
        Arc::new(Self {
            role,
            faults: Faults::default(),
            operators: Mutex::default(),
            requests: watch::Sender::default(),
            own_writes: Mutex::default(),
            crashes: watch::Sender::default(),
        })
    }

    /// From now on the operator's requests and crashes are seen here.
    pub fn add(self: &Arc<Self>, operator: Operator) {
        if let Some(process) = operator.as_process() {
            process.show_to(self);
        }
        locked(&self.operators).push(operator);
    }

    pub fn operators(&self) -> Vec<Operator> {
        locked(&self.operators).clone()
    }

    pub fn processes(&self) -> Vec<Arc<Process>> {
        locked(&self.operators)
            .iter()
            .filter_map(Operator::as_process)
            .cloned()
            .collect()
    }

    pub fn find(&self, name: &str) -> Result<Operator, Diagnostic> {
        let all = locked(&self.operators);
        if let Some(found) = all.iter().find(|operator| operator.name() == name) {
            return Ok(found.clone());
        }
        let names: Vec<&str> = all.iter().map(Operator::name).collect();
        let help = if names.is_empty() {
            "declare it with `operator`, in the configuration's `setup` or in an earlier step"
                .to_owned()
        } else {
            format!("these are declared: {}", names.join(", "))
        };
        Err(
            Diagnostic::error(format!("no operator is declared as `{name}`"))
                .help(help)
                .suggest(name, names),
        )
    }

    /// An error unless kerf sees the requests of the named operator, or with no name, of any.
    pub fn require_requests(&self, name: Option<&str>) -> Result<(), Diagnostic> {
        let candidates = match name {
            Some(name) => vec![self.find(name)?],
            None => self.operators(),
        };
        if candidates
            .iter()
            .any(|operator| operator.as_process().is_some())
        {
            return Ok(());
        }
        Err(match candidates.first() {
            Some(deployed) => Diagnostic::error(format!(
                "this needs the requests of the operator {}, which runs in the cluster and not behind kerf's proxy",
                deployed.name()
            ))
            .help("declare it with `command` in place of `pods`, or skip this with `if`"),
            None => Diagnostic::error("this needs an operator's requests, and no operator is declared")
                .help("declare one with `operator`, in the configuration's `setup` or in an earlier step"),
        })
    }

    pub(super) fn record(&self, request: Arc<Request>) {
        self.requests.send_modify(|requests| requests.push(request));
    }

    /// In every namespace.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.requests.borrow().clone()
    }

    /// What the test itself has written through kerf.
    pub fn own_writes(&self) -> Vec<Arc<Request>> {
        locked(&self.own_writes).clone()
    }

    /// The requests as objects: those that a test in this namespace sees, or else all.
    pub fn versions(&self, namespace: Option<&str>) -> Vec<Version> {
        let requests = self.requests.borrow();
        let seen = requests
            .iter()
            .enumerate()
            .filter(|(_, request)| namespace.is_none_or(|name| request.is_seen_from(name)));
        seen.map(|(index, request)| Version {
            at: request.ended,
            earliest: None,
            change: Change::Added,
            object: serve::object(index, request, namespace),
        })
        .collect()
    }

    /// A write's effect can be seen before its answer has passed the proxy. Waiting for that answer
    /// keeps it out of a window that opens next, and inside one that closes.
    pub async fn writes_recorded(&self) {
        let processes = self.processes();
        let all = join_all(
            processes
                .iter()
                .map(|process| process.traffic.writes_recorded()),
        );
        let _ = tokio::time::timeout(UNDER_WAY, all).await;
    }

    /// Waits until `silence` has passed, from `since` on, with no write that `counts` and no fault
    /// at work. At the deadline it gives up, and says whether the writes at least have ended.
    pub async fn settle(
        &self,
        mut since: Instant,
        silence: Duration,
        deadline: Deadline,
        counts: impl Fn(&Request) -> bool,
    ) -> bool {
        loop {
            self.writes_recorded().await;
            if self
                .processes()
                .iter()
                .any(|process| process.is_disturbed())
            {
                since = Instant::now();
            }
            let is_write = |request: &&Arc<Request>| request.is_write() && counts(request);
            let last_write = self
                .requests
                .borrow()
                .iter()
                .rfind(is_write)
                .map(|write| write.ended);
            let is_silent = last_write.is_none_or(|ended| Moment::now().since(ended) >= silence);
            if (is_silent && since.elapsed() >= silence) || Instant::now() >= deadline {
                return is_silent;
            }
            sleep(LOOK_AGAIN).await;
        }
    }

    /// Waits until every fault has fired, or until the deadline.
    pub async fn faults_fired(&self, deadline: Deadline) {
        while !self.faults.have_all_fired() && Instant::now() < deadline {
            sleep(LOOK_AGAIN).await;
        }
    }

    /// A failure for each fault that has not fired.
    pub fn unfired_faults(&self) -> Vec<Diagnostic> {
        self.faults
            .never_fired(&[self.requests(), self.own_writes()].concat())
    }

    /// Ends what the faults have begun, and lets none strike from now on.
    pub async fn disarm_faults(&self) {
        if self.faults.disarm() {
            for process in self.processes() {
                process.traffic.release_holds();
                process.restarted().await;
            }
        }
    }

    pub(super) fn note_crash(&self, crash: Arc<Crash>) {
        self.crashes.send_modify(|crashes| crashes.push_back(crash));
    }

    /// The next crash that this attempt has to report.
    pub fn take_crash(&self) -> Option<Diagnostic> {
        loop {
            let mut next = None;
            self.crashes.send_if_modified(|crashes| {
                next = crashes.pop_front();
                false
            });
            let crash = next?;
            let was_reported = crash.is_reported.swap(true, Ordering::SeqCst);
            if self.role == Role::Test || !was_reported {
                return Some(crash.failure.clone());
            }
        }
    }

    /// Ends at the next crash. It loses nothing if it is cancelled.
    pub async fn crashed(&self) -> Diagnostic {
        let mut changes = self.crashes.subscribe();
        loop {
            if let Some(failure) = self.take_crash() {
                return failure;
            }
            // This fails only once the sender is gone, and `self` holds it.
            let _ = changes.changed().await;
        }
    }

    /// Notes a write of the test's, and kills the operator for it if a `down` says so.
    async fn meet_own_write(
        &self,
        method: &Method,
        path: &str,
        body: &Bytes,
    ) -> Option<WriteGuard> {
        let process = self.processes().into_iter().next()?;
        let mut request = Request::read(method, path, &wire::outline(body));
        process.complete(&mut request).await;
        request.ended = request.sent;
        let strike = self.faults.strike(&request);
        request.fault = strike.as_ref().map(|strike| strike.action);
        locked(&self.own_writes).push(Arc::new(request));
        let strike = strike?;
        let Ok(Operator::Process(victim)) = self.find(&strike.operator) else {
            strike.misfire(format!(
                "the operator {} had not been started yet",
                strike.operator
            ));
            return None;
        };
        Some(Box::new(victim.outage(strike.action).await))
    }
}

impl Overlay for AttemptOperators {
    fn answer<'a>(
        &'a self,
        path: &'a str,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Bytes>, ApiError>> {
        async move {
            self.writes_recorded().await;
            serve::answer(path, self.requests.subscribe())
        }
        .boxed()
    }

    fn before_write<'a>(
        &'a self,
        method: &'a Method,
        path: &'a str,
        body: &'a Bytes,
    ) -> BoxFuture<'a, Option<WriteGuard>> {
        self.meet_own_write(method, path, body).boxed()
    }
}
