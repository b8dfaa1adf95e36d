//! Tries a request until it is answered or its deadline comes.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::transport::{Connection, Transport};
use super::{ApiError, Cluster, Deadline, Request};

/// The pauses between attempts: growing, and scattered so that tests do not come back all at once.
pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(20))
    }
}

impl Backoff {
    const LONGEST: Duration = Duration::from_millis(600);

    fn next(&mut self) -> Duration {
        let pause = self.0.mul_f64(0.75 + fastrand::f64() / 2.0);
        self.0 = (self.0 * 2).min(Self::LONGEST);
        pause
    }

    /// Pauses, and says whether there is time for another attempt.
    pub async fn pause(&mut self, deadline: Deadline) -> bool {
        sleep_until(deadline.min(Instant::now() + self.next())).await;
        Instant::now() < deadline
    }
}

/// What it would cost to send a request again while the server may still be working on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    /// It is a read.
    Free,
    /// It cannot take effect twice, though a webhook would see it twice.
    Harmless,
    /// It is repeated only after it has failed.
    Unsafe,
}

impl Repetition {
    /// After how long an attempt is suspected of hanging, where the request has this long in all.
    fn suspect_after(self, available: Duration) -> Duration {
        let shortest = Duration::from_millis(400);
        match self {
            Self::Harmless => (available / 2).max(shortest),
            Self::Free | Self::Unsafe => (available / 3).clamp(shortest, Duration::from_secs(5)),
        }
    }
}

impl Cluster {
    /// An attempt that is slow may be hung or just slow. So it is kept, and where a repeat does no
    /// harm, another starts beside it.
    pub(super) async fn persist<T, Attempt: Future<Output = Result<T, ApiError>>>(
        &self,
        request: &Request,
        deadline: Deadline,
        attempt: impl Fn(Arc<Transport>, Connection) -> Attempt,
    ) -> Result<T, ApiError> {
        // This has an error of its own for a plugin that takes too long.
        self.login(deadline).await?;
        let mut last_error = None;
        let trying = async {
            let _slot = self.in_flight.acquire().await;
            let available = deadline.saturating_duration_since(Instant::now());
            let mut suspect_after = request.repetition.suspect_after(available);
            let mut attempts = FuturesUnordered::new();
            let mut backoff = Backoff::default();
            let mut may_renew = true;
            loop {
                let login = self.login(deadline).await?;
                let connection = login.transport.connection();
                let next = attempt(login.transport.clone(), connection.clone());
                attempts.push(Box::pin(self.limited(next, &login.transport, &connection)));
                let mut outcome = timeout(suspect_after, attempts.next()).await.ok().flatten();
                if outcome.is_none() {
                    login.transport.retire_if_silent(&connection);
                    if request.repetition == Repetition::Unsafe {
                        outcome = attempts.next().await;
                    }
                }
                match outcome {
                    Some(Err(error)) if error.is_transient() => {
                        // A server that asks for a pause has not begun on the request.
                        if error.code() != Some(429) {
                            request.put_in_doubt();
                        }
                        let pause = backoff.next().max(error.retry_after().unwrap_or_default());
                        last_error = Some(error);
                        sleep(pause).await;
                    }
                    Some(Err(error)) if error.is_unauthorized() && may_renew && login.reject() => {
                        may_renew = false;
                    }
                    Some(outcome) => return outcome,
                    None => {
                        request.put_in_doubt();
                        if attempts.len() > 1 {
                            suspect_after *= 2;
                        }
                    }
                }
            }
        };
        let outcome = timeout_at(deadline, trying).await;
        outcome.unwrap_or_else(|_| {
            request.put_in_doubt();
            Err(last_error.unwrap_or_else(|| self.timed_out()))
        })
    }

    /// Gives up on an attempt after `--kube-request-timeout`.
    fn limited<T, Attempt: Future<Output = Result<T, ApiError>>>(
        &self,
        attempt: Attempt,
        transport: &Arc<Transport>,
        connection: &Connection,
    ) -> impl Future<Output = Result<T, ApiError>> + use<'_, T, Attempt> {
        let transport = transport.clone();
        // A strong reference would count as one more stream.
        let connection = Arc::downgrade(connection);
        async move {
            let Some(limit) = self.access.request_timeout else {
                return attempt.await;
            };
            timeout(limit, attempt).await.unwrap_or_else(|_| {
                if let Some(connection) = connection.upgrade() {
                    transport.retire_if_silent(&connection);
                }
                Err(self.timed_out())
            })
        }
    }
}
