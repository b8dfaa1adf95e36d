//! The updates of a [`StateWatch`], folded into the objects as they are now.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::state::{StateWatch, Update};
use crate::cluster::{ApiError, Cluster, Deadline, Target};
use crate::object::KubeObject;
use crate::value::Value;

/// The namespace and the name.
type Key = (String, String);

pub enum ViewChange {
    /// It is new to the view, or has changed.
    Present(Value),
    Deleted(Value),
    /// The selector no longer finds it. The server tells of a deletion and of a changed label in the
    /// same way, so it may still exist: [`View::drop_selector`] finds out.
    Unselected(Value),
}

pub struct View {
    cluster: Arc<Cluster>,
    target: Target,
    deadline: Deadline,
    watch: StateWatch,
    objects: BTreeMap<Key, Value>,
    unselected: BTreeMap<Key, Value>,
}

fn key(object: &Value) -> Key {
    (
        object.namespace().unwrap_or_default().to_owned(),
        object.name().to_owned(),
    )
}

impl View {
    pub fn new(cluster: &Arc<Cluster>, target: Target, deadline: Deadline) -> Self {
        Self {
            cluster: cluster.clone(),
            watch: StateWatch::new(cluster, target.clone(), deadline),
            target,
            deadline,
            objects: BTreeMap::new(),
            unselected: BTreeMap::new(),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.objects.values()
    }

    /// Waits for the next read or event, and gives what that changed, which may be nothing. `None`
    /// once the deadline has passed. It loses nothing if it is cancelled.
    pub async fn next(&mut self) -> Result<Option<Vec<ViewChange>>, ApiError> {
        let changes = match self.watch.next().await? {
            None => return Ok(None),
            Some(Update::Snapshot(objects)) => self.replace(objects),
            Some(Update::Changed(object)) => {
                self.objects.insert(key(&object), object.clone());
                vec![ViewChange::Present(object)]
            }
            Some(Update::Gone(object)) => {
                self.objects.remove(&key(&object));
                vec![self.lose(object)]
            }
        };
        Ok(Some(changes))
    }

    /// Goes on with every object of the kind. The next changes say of each one that was unselected
    /// whether it is present or deleted.
    pub fn drop_selector(&mut self) {
        self.target.labels = None;
        self.target.fields = None;
        self.watch = StateWatch::new(&self.cluster, self.target.clone(), self.deadline);
        self.objects.append(&mut self.unselected);
    }

    fn replace(&mut self, objects: Vec<Value>) -> Vec<ViewChange> {
        let mut before = std::mem::take(&mut self.objects);
        let mut changes = Vec::new();
        for object in objects {
            let known = before.remove(&key(&object));
            self.objects.insert(key(&object), object.clone());
            if known.is_none_or(|known| known != object) {
                changes.push(ViewChange::Present(object));
            }
        }
        changes.extend(before.into_values().map(|object| self.lose(object)));
        changes
    }

    fn lose(&mut self, object: Value) -> ViewChange {
        if self.target.labels.is_none() && self.target.fields.is_none() {
            return ViewChange::Deleted(object);
        }
        self.unselected.insert(key(&object), object.clone());
        ViewChange::Unselected(object)
    }
}
