//! What the operations of one attempt share: its recording, and all that has to be undone at its
//! end.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tempfile::TempPath;

use super::Run;
use super::recording::Recording;
use crate::clock::Moment;
use crate::cluster::{Cluster, Target};
use crate::event::{EventKind, TestInfo};
use crate::ownership::CreatedObject;
use crate::process::Group;
use crate::source::Diagnostic;
use crate::sync::locked;
use crate::timeline::checks::Marks;

pub(super) struct AttemptState {
    pub run: Arc<Run>,
    pub info: Arc<TestInfo>,
    pub began: Moment,
    pub recording: Recording,
    /// `forceTerminationGracePeriod`.
    pub grace: Option<Duration>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// The namespace that is this attempt's alone, with the name of its cluster.
    pub sole: Option<(String, String)>,
    /// That namespace is to be deleted, and what is in it with it.
    pub sole_goes: bool,
    /// A script has run, and may have made anything.
    pub has_scripted: bool,
    /// The paths of the objects that have been written.
    pub written: HashSet<String>,
    /// What is to be deleted, in the order in which it was made, each with the number of its step.
    pub made: Vec<(usize, CreatedObject)>,
    /// The UIDs of all that the attempt created, whether it is to be deleted or not.
    pub created: HashSet<String>,
    pub marks: Marks,
    /// What scripts left running.
    pub groups: Vec<Group>,
    kubeconfigs: Vec<TempPath>,
}

impl State {
    pub fn is_in_sole(&self, cluster: &Cluster, target: &Target) -> bool {
        self.sole.as_ref().is_some_and(|(on, name)| {
            on == cluster.name() && Some(name) == target.namespace.as_ref()
        })
    }
}

impl AttemptState {
    pub fn new(run: &Arc<Run>, info: Arc<TestInfo>, grace: Option<Duration>) -> Self {
        let began = Moment::now();
        let grace = grace.or(run.suite.settings.force_termination_grace_period);
        Self {
            run: run.clone(),
            info,
            began,
            recording: Recording::new(run, began),
            grace,
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn notice(&self, diagnostic: &Diagnostic) {
        self.run.emit(EventKind::Notice {
            test: Some(self.info.id),
            diagnostic: self.run.masker.diagnostic(diagnostic),
        });
    }

    /// A kubeconfig for one script, which it may edit. It lasts until the attempt ends.
    pub fn kubeconfig(&self, cluster: &Cluster) -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new()
            .prefix("kubeconfig-")
            .tempfile_in(self.run.journal.scratch()?)?;
        file.write_all(cluster.access().to_file_text().as_bytes())?;
        let path = file.path().to_owned();
        self.state().kubeconfigs.push(file.into_temp_path());
        Ok(path)
    }

    /// Ends what scripts left running, and removes their kubeconfigs.
    pub async fn end_scripts(&self) {
        let groups = std::mem::take(&mut self.state().groups);
        futures::future::join_all(groups.into_iter().map(Group::end)).await;
        self.state().kubeconfigs.clear();
    }
}
