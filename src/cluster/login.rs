//! Keeps a cluster's credentials current. They are obtained again when they expire and after a 401,
//! and new ones get new connections, since a certificate is shown only when one is opened.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use kube::Config;
use tokio::sync::Mutex;
use tokio::time::timeout_at;
use tower::BoxError;

use super::credentials::{self, Credentials};
use super::transport::Transport;
use super::{Access, ApiError, Cluster, Deadline};

/// The latest login, behind a lock that is held while the next one is made.
pub(super) type LatestLogin = Arc<Mutex<Option<Arc<Login>>>>;

pub(super) struct Login {
    pub transport: Arc<Transport>,
    credentials: Credentials,
    expires: Option<Timestamp>,
    is_renewable: bool,
    is_rejected: AtomicBool,
}

impl Login {
    /// Blocks, since it may run a credential plugin.
    fn new(access: &Access, previous: Option<&Self>) -> Result<Self, BoxError> {
        let config = Config::try_from(access.kubeconfig())?;
        let is_renewable = credentials::are_renewable(&config.auth_info);
        let (credentials, expires) = credentials::obtain(&config.auth_info)?;
        let transport = match previous {
            Some(previous) if previous.credentials == credentials => previous.transport.clone(),
            _ => Arc::new(Transport::new(access, config, &credentials)?),
        };
        Ok(Self {
            transport,
            credentials,
            expires,
            is_renewable,
            is_rejected: AtomicBool::new(false),
        })
    }

    fn is_valid(&self) -> bool {
        !self.is_rejected.load(Ordering::Relaxed)
            && self.expires.is_none_or(|expiry| Timestamp::now() < expiry)
    }

    /// Notes a 401, and says whether the next login may have other credentials.
    pub fn reject(&self) -> bool {
        self.is_rejected.store(self.is_renewable, Ordering::Relaxed);
        self.is_renewable
    }
}

impl Cluster {
    pub(super) async fn login(&self, deadline: Deadline) -> Result<Arc<Login>, ApiError> {
        let logging_in = async {
            let mut latest = self.login.clone().lock_owned().await;
            if let Some(login) = latest.as_ref().filter(|login| login.is_valid()) {
                return Ok(login.clone());
            }
            let access = self.access.clone();
            // The thread keeps the lock, so a slow plugin's answer serves the next caller even if
            // this one has given up.
            let thread = tokio::task::spawn_blocking(move || {
                let login = Arc::new(Login::new(&access, latest.as_deref())?);
                *latest = Some(login.clone());
                Ok::<_, BoxError>(login)
            });
            thread.await?
        };
        let late = |_| {
            if self.access.has_plugin() {
                ApiError::NoAnswer(
                    "the kubeconfig's credential plugin did not answer in time".into(),
                )
            } else {
                self.timed_out()
            }
        };
        let outcome = timeout_at(deadline, logging_in).await.map_err(late)?;
        outcome.map_err(|error| {
            let server = self.access.server();
            ApiError::Unusable(format!("cannot use the kubeconfig for {server}: {error}"))
        })
    }
}
