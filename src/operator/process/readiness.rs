//! When a process that has been started counts as ready.

use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::sleep;

use super::Process;
use crate::clock::brief;
use crate::scope::Limit;
use crate::source::Diagnostic;

/// Neither a port nor a URL can be watched.
const PROBE_INTERVAL: Duration = Duration::from_millis(25);
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// How an operator shows that it is ready.
pub enum Readiness {
    Watch,
    Logs(String),
    Http(String),
}

impl Process {
    /// `from` is the number of the first line that this start printed.
    pub(super) async fn ready(&self, from: u64) {
        match &self.readiness {
            Readiness::Watch => self.traffic.first_watch().await,
            Readiness::Logs(text) => {
                let log = self.service.log();
                log.wait_for(from, |line| line.text.contains(text)).await;
            }
            Readiness::Http(url) => {
                while !probe(url.clone()).await {
                    sleep(PROBE_INTERVAL).await;
                }
            }
        }
        if let Some(webhooks) = &self.webhooks {
            while !is_listening(webhooks.port()).await {
                sleep(PROBE_INTERVAL).await;
            }
        }
    }

    pub(super) fn unready(&self, from: u64, limit: Limit) -> Diagnostic {
        let mut awaited = match &self.readiness {
            Readiness::Watch => "to open a watch".to_owned(),
            Readiness::Logs(text) => format!("to print `{text}`"),
            Readiness::Http(url) => format!("to answer at {url}"),
        };
        if let Some(webhooks) = &self.webhooks {
            awaited += &format!(", and to listen on port {}", webhooks.port());
        }
        let waited = brief(limit.duration);
        self.failure(
            &format!("was not ready after {waited}: kerf waited for it {awaited}"),
            from,
        )
        .detail(limit.explain())
    }

    /// Another program's answer would be taken for this operator's.
    pub(super) async fn refuse_ports_in_use(&self) -> Result<(), Diagnostic> {
        let taken = match (&self.webhooks, &self.readiness) {
            (Some(webhooks), _) if is_listening(webhooks.port()).await => {
                format!("port {}, for its webhooks, is in use", webhooks.port())
            }
            (_, Readiness::Http(url)) if probe(url.clone()).await => {
                format!("its port is in use, as {url} answers already")
            }
            _ => return Ok(()),
        };
        Err(
            Diagnostic::error(format!("cannot start the operator {}: {taken}", self.name))
                .at(&self.span)
                .help("end the program that has the port, or give the operator another"),
        )
    }
}

async fn is_listening(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).await.is_ok()
}

/// Whether a GET succeeds.
async fn probe(url: String) -> bool {
    let asking = tokio::task::spawn_blocking(move || {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .timeout_global(Some(PROBE_TIMEOUT));
        config.build().new_agent().get(url).call().is_ok()
    });
    asking.await.unwrap_or_default()
}
