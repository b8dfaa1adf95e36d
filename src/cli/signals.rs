//! The one owner of signals. The first asks for a tidy stop, and the second exits at once.

use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exit::Exit;
use super::output;
use crate::ownership::Journal;
use crate::source::Diagnostic;

#[derive(Clone, Default)]
pub struct Signals {
    pub stop: CancellationToken,
    first: Arc<OnceLock<i32>>,
    journal: Arc<Mutex<Arc<Journal>>>,
}

impl Signals {
    pub fn listen() -> Result<Self, Diagnostic> {
        let listen = |kind| {
            signal(kind)
                .map_err(|error| Diagnostic::error(format!("cannot handle signals: {error}")))
        };
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let signals = Self::default();
        let owner = signals.clone();
        tokio::spawn(async move {
            loop {
                let kind = tokio::select! {
                    _ = interrupt.recv() => SignalKind::interrupt(),
                    _ = terminate.recv() => SignalKind::terminate(),
                };
                owner.receive(kind.as_raw_value());
            }
        });
        tokio::spawn(signals.clone().await_hangup());
        Ok(signals)
    }

    /// A terminal that closes can send several, so a hangup never counts as the second signal.
    async fn await_hangup(self) {
        if ignores_hangup().await {
            return;
        }
        if let Ok(mut hangup) = signal(SignalKind::hangup()) {
            hangup.recv().await;
            let _ = self.first.set(SignalKind::hangup().as_raw_value());
            self.stop.cancel();
        }
    }

    fn receive(&self, number: i32) {
        if self.first.set(number).is_ok() {
            return self.stop.cancel();
        }
        crate::process::kill_all();
        let left = self
            .journal
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .close();
        output::tell(&left.unwrap_or_else(|| {
            Diagnostic::note(
                "exiting at once; nothing that kerf made is left in a cluster that lasts",
            )
        }));
        std::process::exit(Exit::Signal(number).code().into());
    }

    pub fn received(&self) -> Option<i32> {
        self.first.get().copied()
    }

    /// The journal for a new run. A second signal says what is in it.
    pub fn journal(&self) -> Arc<Journal> {
        let journal = Arc::new(Journal::default());
        *self.journal.lock().unwrap_or_else(PoisonError::into_inner) = journal.clone();
        journal
    }
}

/// Whether kerf runs under `nohup`. Asking the system takes unsafe code, but a child inherits the
/// answer.
async fn ignores_hangup() -> bool {
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell
        .args(["-c", "kill -s HUP $$"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    shell.status().await.is_ok_and(|status| status.success())
}
