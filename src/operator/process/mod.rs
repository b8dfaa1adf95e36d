//! An operator that runs as a process on this machine, behind a proxy of its own.

mod leases;
mod readiness;

use std::ffi::OsString;
use std::io::Write as _;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use nix::sys::signal::Signal;
use tempfile::TempPath;
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout_at;
use tokio_util::task::AbortOnDropHandle;

use super::attempt::Crash;
use super::proxy::{Proxy, Traffic};
use super::request::Kinds;
use super::states::States;
use super::webhooks::Webhooks;
use super::{Account, AttemptOperators, LAST_LINES, Request, Usage, WebhookPlan, quoted};
use crate::clock::brief;
use crate::cluster::{Cluster, Margins, Relay};
use crate::mask::Masker;
use crate::process::{Exit, Launch, Service};
use crate::scope::{Budget, Limit};
use crate::source::{Diagnostic, Span};
use crate::spec::FaultAction;
use crate::sync::locked;
use crate::timeline::{LogLine, OperatorState};
pub use readiness::Readiness;

/// How long a process that is no longer needed gets to go by itself, and to write its coverage.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct ProcessPlan {
    pub name: String,
    pub launch: Launch,
    pub cluster: Arc<Cluster>,
    pub account: Option<Account>,
    /// For its kubeconfig, if it has no account.
    pub namespace: String,
    pub readiness: Readiness,
    pub webhooks: Option<WebhookPlan>,
    /// A folder that only this user can read, and that goes with the run.
    pub scratch: PathBuf,
    pub masker: Masker,
    pub usage: Arc<Usage>,
    /// Where it is declared.
    pub span: Span,
}

pub struct Process {
    pub name: String,
    pub cluster: Arc<Cluster>,
    pub states: States,
    pub traffic: Arc<Traffic>,
    pub usage: Arc<Usage>,
    pub(super) masker: Masker,
    pub(super) relay: Relay,
    kinds: Kinds,
    program: String,
    service: Service,
    readiness: Readiness,
    /// How long a start after a fault may take.
    patience: Limit,
    webhooks: Option<Webhooks>,
    span: Span,
    views: Mutex<Vec<Weak<AttemptOperators>>>,
    /// A fault is about to kill it.
    is_doomed: AtomicBool,
    /// Held through each start and stop, so that a fault's and the test's cannot interleave.
    control: Arc<tokio::sync::Mutex<Control>>,
    _proxy: AbortOnDropHandle<()>,
    _kubeconfig: TempPath,
}

#[derive(Default)]
struct Control {
    is_retired: bool,
    /// Waits for the running process to exit unasked.
    supervisor: Option<AbortOnDropHandle<()>>,
}

/// While it is held, the operator stays dead. It is started again when this is dropped.
pub(super) struct Outage {
    process: Arc<Process>,
    /// `None` if it was not running in the first place.
    control: Option<OwnedMutexGuard<Control>>,
}

impl Drop for Outage {
    fn drop(&mut self) {
        let Some(mut control) = self.control.take() else {
            return;
        };
        let process = self.process.clone();
        tokio::spawn(async move {
            if let Err(failure) = process.launch(&mut control, process.patience.start()).await {
                process.report(failure);
            }
        });
    }
}

impl Process {
    /// Starts its proxy. Nothing in the cluster changes, and nothing runs, until [`Self::start`].
    pub async fn prepare(plan: ProcessPlan, budget: Budget) -> Result<Arc<Self>, Diagnostic> {
        let cluster = plan.cluster.without_overlay();
        let mut token = None;
        if let Some(account) = &plan.account {
            let granted = account.token(&cluster, budget.deadline).await?;
            plan.masker.learn_text(&granted);
            token = Some(granted);
        }
        let relay = cluster.relay(token).await;
        let relay = relay.map_err(|error| Diagnostic::error(error.to_string()))?;
        let webhooks = match plan.webhooks {
            Some(webhooks) => {
                Some(Webhooks::prepare(webhooks, &cluster, &plan.masker, budget).await?)
            }
            None => None,
        };
        let proxy = Proxy::bind(&plan.masker).await?;
        let namespace = plan
            .account
            .map_or(plan.namespace, |account| account.namespace);
        let kubeconfig = write_kubeconfig(plan.scratch, proxy.kubeconfig(&namespace)).await?;
        let mut launch = plan.launch;
        let reach: [(&str, OsString); 3] = [
            ("KUBECONFIG", kubeconfig.as_os_str().to_owned()),
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1".into()),
            ("KUBERNETES_SERVICE_PORT", proxy.port.to_string().into()),
        ];
        launch
            .env
            .extend(reach.map(|(name, value)| (name.to_owned(), value)));
        Ok(Arc::new_cyclic(|process| Self {
            name: plan.name,
            cluster,
            states: States::default(),
            traffic: Arc::default(),
            usage: plan.usage,
            masker: plan.masker,
            relay,
            kinds: Kinds::default(),
            program: launch.program.clone(),
            service: Service::new(launch),
            readiness: plan.readiness,
            patience: budget.limit,
            webhooks,
            span: plan.span,
            views: Mutex::default(),
            is_doomed: AtomicBool::new(false),
            control: Arc::default(),
            _proxy: AbortOnDropHandle::new(tokio::spawn(proxy.serve(process.clone()))),
            _kubeconfig: kubeconfig,
        }))
    }

    pub(super) fn show_to(&self, view: &Arc<AttemptOperators>) {
        let mut views = locked(&self.views);
        views.retain(|view| view.strong_count() > 0);
        views.push(Arc::downgrade(view));
    }

    pub(super) fn views(&self) -> Vec<Arc<AttemptOperators>> {
        locked(&self.views)
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }

    pub(super) async fn complete(&self, request: &mut Request) {
        self.kinds.complete(&self.cluster, request).await;
    }

    pub fn log(&self) -> Vec<LogLine> {
        let lines = self.service.log().since(0).into_iter();
        lines
            .map(|line| LogLine {
                at: line.at,
                text: line.text.to_string(),
            })
            .collect()
    }

    pub(super) async fn start(self: &Arc<Self>, budget: Budget) -> Result<(), Diagnostic> {
        let mut control = self.control.lock().await;
        self.launch(&mut control, budget).await
    }

    pub(super) async fn stop(&self, signal: Signal, budget: Budget) -> Result<(), Diagnostic> {
        let _control = self.control.lock().await;
        if !self.service.is_running() {
            return Ok(());
        }
        let from = self.service.log().end();
        self.service.signal(signal);
        let has_gone = timeout_at(budget.deadline, self.service.exited())
            .await
            .is_ok();
        self.kill("by the test").await;
        if has_gone || signal == Signal::SIGKILL {
            return Ok(());
        }
        let waited = brief(budget.limit.duration);
        let message = format!("was still running {waited} after {signal}, and was killed");
        Err(self.failure(&message, from).detail(budget.limit.explain()))
    }

    pub(super) async fn retire(&self, limit: Limit) -> Result<(), Diagnostic> {
        let mut control = self.control.lock().await;
        control.is_retired = true;
        control.supervisor = None;
        self.service.stop(FAREWELL).await;
        self.free_leases().await;
        match &self.webhooks {
            Some(webhooks) => webhooks.restore(limit.deadline().allowing_one_read()).await,
            None => Ok(()),
        }
    }

    /// Whether a fault is still at work on it, or it has yet to come back from one.
    pub fn is_disturbed(&self) -> bool {
        self.is_doomed() || self.control.try_lock().is_err() || self.traffic.is_disturbed()
    }

    /// It forgets all that it knew. The next attempt starts it again.
    pub async fn discard(&self) {
        let _control = self.control.lock().await;
        if self.service.is_running() {
            self.kill("between two runs").await;
        }
    }

    /// Waits for a restart that a fault has begun.
    pub async fn restarted(&self) {
        drop(self.control.lock().await);
    }

    pub(super) fn doom(&self) {
        self.is_doomed.store(true, Ordering::SeqCst);
    }

    pub(super) fn is_doomed(&self) -> bool {
        self.is_doomed.load(Ordering::SeqCst)
    }

    pub(super) async fn until_dead(&self) {
        self.service.exited().await;
    }

    /// Ends once it is dead. It starts again in the background.
    pub(super) async fn kill_and_restart(self: &Arc<Self>, fault: FaultAction) {
        // A start that still waits for the process to be ready holds the lock. It tries again by
        // itself once it hears of the death, and that lifts the doom.
        if self.is_doomed() && self.states.current() == Some(OperatorState::Starting) {
            self.service.kill().await;
        }
        let control = self.control.clone().lock_owned().await;
        if self.is_doomed() {
            drop(self.take_down(control, fault).await);
        }
    }

    pub(super) async fn outage(self: &Arc<Self>, fault: FaultAction) -> Outage {
        let control = self.control.clone().lock_owned().await;
        self.take_down(control, fault).await
    }

    async fn take_down(
        self: &Arc<Self>,
        control: OwnedMutexGuard<Control>,
        fault: FaultAction,
    ) -> Outage {
        let was_running = self.states.current() == Some(OperatorState::Running);
        if was_running {
            self.kill(&format!("by the fault `{fault}`")).await;
        }
        Outage {
            process: self.clone(),
            control: was_running.then_some(control),
        }
    }

    async fn kill(&self, by: &str) {
        self.service.kill().await;
        self.states.enter(OperatorState::Stopped, by);
        self.free_leases().await;
    }

    async fn launch(
        self: &Arc<Self>,
        control: &mut Control,
        budget: Budget,
    ) -> Result<(), Diagnostic> {
        if control.is_retired || (self.service.is_running() && !self.states.is_down()) {
            return Ok(());
        }
        control.supervisor = None;
        self.service.kill().await;
        self.refuse_ports_in_use().await?;
        if let Some(webhooks) = &self.webhooks {
            webhooks.install(budget.deadline).await?;
        }
        loop {
            self.free_leases().await;
            let from = self.service.log().end();
            self.is_doomed.store(false, Ordering::SeqCst);
            self.traffic.forget_watches();
            self.service.start().map_err(|error| {
                let message = format!("cannot start {} as the operator {}", self.program, self.name);
                Diagnostic::error(format!("{message}: {error}"))
                    .at(&self.span)
                    .help("`command` starts with a program on the PATH, or with a path from `workDir`")
            })?;
            self.states.enter(OperatorState::Starting, "");
            let exit = tokio::select! {
                biased;
                exit = self.service.exited() => exit,
                ready = timeout_at(budget.deadline, self.ready(from)) => {
                    if ready.is_err() {
                        let failure = self.unready(from, budget.limit);
                        self.kill("as it never became ready").await;
                        return Err(failure);
                    }
                    if !self.is_doomed() {
                        self.states.enter(OperatorState::Running, "");
                        let supervising = tokio::spawn(supervise(Arc::downgrade(self), from));
                        control.supervisor = Some(AbortOnDropHandle::new(supervising));
                        return Ok(());
                    }
                    self.service.kill().await;
                    self.service.exited().await
                }
            };
            if !exit.was_asked {
                return Err(self.note_exit(exit, " before it was ready", from));
            }
            self.states.enter(OperatorState::Stopped, "by a fault");
        }
    }

    fn note_exit(&self, exit: Exit, when: &str, from: u64) -> Diagnostic {
        let how = match (
            exit.status.code(),
            exit.status.signal().map(Signal::try_from),
        ) {
            (Some(code), _) => format!("exited with status {code}"),
            (None, Some(Ok(signal))) => format!("was ended by {signal}"),
            (None, _) => "was ended by a signal".to_owned(),
        };
        self.states.enter(OperatorState::Exited, how.clone());
        self.failure(&format!("{how}{when}"), from)
    }

    /// With the rights that it was refused, and its last lines from the number `from` on.
    fn failure(&self, what: &str, from: u64) -> Diagnostic {
        let mut lines = self.service.log().tail(LAST_LINES);
        lines.retain(|line| line.number >= from);
        let heading = if lines.is_empty() {
            "it printed nothing"
        } else {
            "its last lines:"
        };
        let refusals = self.usage.refusals();
        Diagnostic::error(format!("the operator {} {what}", self.name))
            .at(&self.span)
            .details(
                refusals
                    .iter()
                    .take(3)
                    .map(|request| format!("RBAC refused its {request}")),
            )
            .detail(heading)
            .details(
                lines
                    .iter()
                    .map(|line| quoted(&self.masker.text(&line.text))),
            )
    }

    fn report(&self, failure: Diagnostic) {
        let crash = Arc::new(Crash::new(failure));
        for view in self.views() {
            view.note_crash(crash.clone());
        }
    }
}

async fn supervise(process: Weak<Process>, from: u64) {
    let Some(process) = process.upgrade() else {
        return;
    };
    let exit = process.service.exited().await;
    if !exit.was_asked {
        process.report(process.note_exit(exit, "", from));
    }
}

async fn write_kubeconfig(folder: PathBuf, text: String) -> Result<TempPath, Diagnostic> {
    let writing = tokio::task::spawn_blocking(move || {
        // Only its owner can read a temporary file.
        let mut file = tempfile::Builder::new()
            .prefix("operator-")
            .tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        Ok(file.into_temp_path())
    });
    let written: std::io::Result<TempPath> =
        writing.await.unwrap_or_else(|error| Err(error.into()));
    written.map_err(|error| {
        Diagnostic::error(format!(
            "cannot write a kubeconfig for the operator: {error}"
        ))
        .help("check TMPDIR")
    })
}
