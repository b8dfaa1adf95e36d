//! Keeps a [`Presence`] current: a fresh read of what it selects, then a watch, until a deadline.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::check::Selection;
use crate::cluster::{ApiError, Cluster, Deadline, Margins, Target};
use crate::timeline::checks::Presence;
use crate::value::Value;
use crate::watch::{View, ViewChange};

/// How often a tree that reads the clock or the cluster is evaluated again.
pub const TICK: Duration = Duration::from_millis(200);

pub struct PresenceWatch {
    /// `None` for a tree that is about no object.
    source: Option<(Arc<Cluster>, Selection)>,
    namespace: String,
    deadline: Deadline,
    /// Until when a kind that is not served is waited for.
    kind_deadline: Deadline,
    following: Option<(Target, View)>,
    /// When a volatile tree was last evaluated on every object.
    last_tick: Instant,
}

/// The objects that a selection is about. `namespace` is the test's.
pub async fn resolve(
    cluster: &Cluster,
    selection: &Selection,
    namespace: &str,
    kind_deadline: Deadline,
    deadline: Deadline,
) -> Result<Target, ApiError> {
    let resource = cluster
        .await_resource(
            &selection.api_version,
            &selection.kind,
            kind_deadline,
            deadline,
        )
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
        Self {
            source,
            namespace,
            deadline,
            kind_deadline: deadline,
            following: None,
            last_tick: Instant::now(),
        }
    }

    /// Makes a kind that is not served an error at once.
    pub fn impatient(self) -> Self {
        Self {
            kind_deadline: Instant::now(),
            ..self
        }
    }

    pub fn patient(self) -> Self {
        Self {
            kind_deadline: self.deadline,
            ..self
        }
    }

    /// Known once the kind has been found.
    pub fn watched(&self) -> Option<(&Arc<Cluster>, &Target)> {
        Some((&self.source.as_ref()?.0, &self.following.as_ref()?.0))
    }

    /// Lets `pod` stand for `Pod`. To be called before [`Self::open`].
    pub async fn accept_lower_case_kind(&mut self) {
        if let Some((cluster, selection)) = &mut self.source {
            let deadline = self.deadline.allowing_one_read();
            selection.kind = cluster
                .proper_kind(&selection.api_version, selection.kind.clone(), deadline)
                .await;
        }
    }

    /// Finds the kind, if there is one to find.
    pub async fn open(&mut self) -> Result<(), ApiError> {
        if let (Some((cluster, selection)), None) = (&self.source, &self.following) {
            let deadline = self.deadline.allowing_one_read();
            let target = resolve(
                cluster,
                selection,
                &self.namespace,
                self.kind_deadline.min(self.deadline.before_last_lookup()),
                deadline,
            )
            .await?;
            self.following = Some((target.clone(), View::new(cluster, target, self.deadline)));
        }
        Ok(())
    }

    /// Waits for the next change, and gives it to each presence. `false` once nothing more can
    /// come. It loses nothing if it is cancelled.
    pub async fn advance(&mut self, presences: &mut [&mut Presence]) -> Result<bool, ApiError> {
        self.open().await?;
        let has_read = presences.iter().all(|presence| presence.has_read());
        let ticks = has_read
            && self.last_tick < self.deadline
            && presences.iter().any(|it| it.tree().is_volatile());
        let tick = sleep_until((self.last_tick + TICK).min(self.deadline));
        match &mut self.following {
            // A tree that is about no object is checked against null.
            None if !has_read => {
                for presence in presences {
                    presence.replace(vec![Value::Null]);
                }
                return Ok(true);
            }
            None if !ticks => return Ok(false),
            None => tick.await,
            Some((_, view)) => tokio::select! {
                changes = view.next() => {
                    let Some(changes) = changes? else {
                        return Ok(false);
                    };
                    for presence in presences {
                        apply(presence, view, &changes);
                    }
                    return Ok(true);
                }
                () = tick, if ticks => {}
            },
        }
        for presence in presences {
            presence.reconsider();
        }
        self.last_tick = Instant::now();
        Ok(true)
    }
}

fn apply(presence: &mut Presence, view: &View, changes: &[ViewChange]) {
    // A read that changed nothing may be the last, and a volatile tree may have changed its mind.
    if !presence.has_read() || (changes.is_empty() && presence.tree().is_volatile()) {
        presence.replace(view.objects().cloned().collect());
        return;
    }
    for change in changes {
        match change {
            ViewChange::Present(object) => presence.update(object.clone()),
            ViewChange::Deleted(object) | ViewChange::Unselected(object) => presence.remove(object),
        }
    }
}
