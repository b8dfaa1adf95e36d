//! The one owner of signals. The first asks for a tidy stop, and the second exits at once.

use std::io;
use std::process::Stdio;
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exit::Exit;
use super::output;
use crate::ownership::Journal;
use crate::source::Diagnostic;
use crate::sync::locked;

/// A signal that comes this soon after the first is the same request. GNU `timeout` signals kerf and
/// then its group, and a wrapper may pass on the Ctrl-C that reached them both.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Signals {
    pub stop: CancellationToken,
    first: Arc<OnceLock<Received>>,
    journal: Arc<Mutex<Arc<Journal>>>,
}

struct Received {
    number: i32,
    at: Instant,
}

impl Signals {
    /// Listens on a thread of its own, so that a busy test delays no signal.
    pub fn listen() -> Result<Self, Diagnostic> {
        let signals = Self::default();
        let owner = signals.clone();
        let (sender, outcome) = mpsc::channel();
        let listening = move || {
            let on_ready = || {
                let _ = sender.send(Ok(()));
            };
            if let Err(error) = owner.serve(on_ready) {
                let _ = sender.send(Err(error));
            }
        };
        std::thread::Builder::new()
            .name("signals".to_owned())
            .spawn(listening)
            .and_then(|_| outcome.recv().map_err(io::Error::other)?)
            .map_err(|error| Diagnostic::error(format!("cannot handle signals: {error}")))?;
        Ok(signals)
    }

    fn serve(self, on_ready: impl FnOnce()) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let _inside = runtime.enter();
        let interrupt = signal(SignalKind::interrupt())?;
        let terminate = signal(SignalKind::terminate())?;
        on_ready();
        runtime.spawn(self.clone().await_hangup());
        runtime.block_on(self.await_stops(interrupt, terminate));
        Ok(())
    }

    async fn await_stops(&self, mut interrupt: Signal, mut terminate: Signal) {
        loop {
            let kind = tokio::select! {
                _ = interrupt.recv() => SignalKind::interrupt(),
                _ = terminate.recv() => SignalKind::terminate(),
            };
            if self.ask_to_stop(kind).elapsed() > ECHO {
                self.exit_at_once(kind);
            }
        }
    }

    /// A terminal that closes can send several, so a hangup never counts as the second signal.
    async fn await_hangup(self) {
        if ignores_hangup().await {
            return;
        }
        if let Ok(mut hangup) = signal(SignalKind::hangup()) {
            hangup.recv().await;
            self.ask_to_stop(SignalKind::hangup());
        }
    }

    /// Gives the time of the first signal.
    fn ask_to_stop(&self, kind: SignalKind) -> Instant {
        let first = self.first.get_or_init(|| Received {
            number: kind.as_raw_value(),
            at: Instant::now(),
        });
        self.stop.cancel();
        first.at
    }

    fn exit_at_once(&self, kind: SignalKind) {
        crate::process::kill_all();
        match locked(&self.journal).close() {
            Some(left) => output::tell(&left.problem),
            None => output::tell(&Diagnostic::note(
                "exiting at once; nothing that kerf made is left in a cluster that lasts",
            )),
        }
        std::process::exit(Exit::Signal(kind.as_raw_value()).code().into());
    }

    pub fn received(&self) -> Option<i32> {
        self.first.get().map(|first| first.number)
    }

    /// The journal for a new run. A second signal says what is in it.
    pub fn journal(&self) -> Arc<Journal> {
        let journal = Arc::new(Journal::default());
        *locked(&self.journal) = journal.clone();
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
