//! Keeps a [`Presence`] current: a fresh read of what it selects, then a watch, until a deadline.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::check::Selection;
use crate::cluster::{ApiError, Cluster, Deadline, Margins, Target};
use crate::timeline::checks::Presence;
use crate::value::Value;
use crate::watch::{StateWatch, Update};

/// How often a tree that reads the clock or the cluster is evaluated again.
pub const TICK: Duration = Duration::from_millis(200);

pub struct PresenceWatch {
    /// `None` for a tree that is about no object.
    source: Option<(Arc<Cluster>, Selection)>,
    namespace: String,
    deadline: Deadline,
    /// Until when a kind that is not served is waited for.
    patience: Deadline,
    following: Option<(Target, StateWatch)>,
    /// When a volatile tree was last evaluated on every object.
    ticked: Instant,
}

/// The objects that a selection is about. `namespace` is the test's.
pub async fn resolve(
    cluster: &Cluster,
    selection: &Selection,
    namespace: &str,
    patience: Deadline,
    deadline: Deadline,
) -> Result<Target, ApiError> {
    let resource = cluster
        .await_resource(&selection.api_version, &selection.kind, patience, deadline)
        .await?;
    let all = Target::all(
        resource,
        Some(selection.namespace.as_deref().unwrap_or(namespace)),
    );
    Ok(Target {
        name: selection.name.clone(),
        labels: selection.label_selector(),
        ..all
    })
}

impl PresenceWatch {
    pub fn new(
        source: Option<(Arc<Cluster>, Selection)>,
        namespace: &str,
        deadline: Deadline,
    ) -> Self {
        let namespace = namespace.to_owned();
        let ticked = Instant::now();
        Self {
            source,
            namespace,
            deadline,
            patience: deadline,
            following: None,
            ticked,
        }
    }

    /// Makes a kind that is not served an error at once.
    pub fn impatient(self) -> Self {
        Self {
            patience: Instant::now(),
            ..self
        }
    }

    pub fn patient(self) -> Self {
        Self {
            patience: self.deadline,
            ..self
        }
    }

    /// Known once the kind has been found.
    pub fn watched(&self) -> Option<(&Arc<Cluster>, &Target)> {
        Some((&self.source.as_ref()?.0, &self.following.as_ref()?.0))
    }

    /// Finds the kind, if there is one to find.
    pub async fn open(&mut self) -> Result<(), ApiError> {
        if let (Some((cluster, selection)), None) = (&self.source, &self.following) {
            let deadline = self.deadline.allowing_one_read();
            let target = resolve(
                cluster,
                selection,
                &self.namespace,
                self.patience.min(self.deadline.before_last_lookup()),
                deadline,
            )
            .await?;
            self.following = Some((
                target.clone(),
                StateWatch::new(cluster, target, self.deadline),
            ));
        }
        Ok(())
    }

    /// Waits for the next change, and gives it to each presence. `false` once nothing more can
    /// come. It loses nothing if it is cancelled.
    pub async fn advance(&mut self, presences: &mut [&mut Presence]) -> Result<bool, ApiError> {
        self.open().await?;
        let has_read = presences.iter().all(|presence| presence.has_read());
        let ticks = has_read
            && self.ticked < self.deadline
            && presences.iter().any(|it| it.tree().is_volatile());
        let tick = tokio::time::sleep_until((self.ticked + TICK).min(self.deadline));
        let update = match &mut self.following {
            None if !has_read => Some(Update::Snapshot(vec![Value::Null])),
            None if !ticks => return Ok(false),
            None => {
                tick.await;
                None
            }
            Some((_, state_watch)) => tokio::select! {
                update = state_watch.next() => match update? {
                    None => return Ok(false),
                    update => update,
                },
                () = tick, if ticks => None,
            },
        };
        for presence in presences {
            match &update {
                Some(Update::Snapshot(objects)) => presence.replace(objects.clone()),
                Some(Update::Changed(object)) => presence.update(object.clone()),
                Some(Update::Gone(object)) => presence.remove(object),
                None => presence.reconsider(),
            }
        }
        if update.is_none() {
            self.ticked = Instant::now();
        }
        Ok(true)
    }
}
