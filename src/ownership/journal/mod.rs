//! What a run has made and not yet removed, kept on disk so that `kerf sweep` can finish for a run
//! that was killed.
//!
//! A run holds a lock on its file for as long as it lives. Lines are written on a blocking thread.

mod abandoned;
mod file;
mod format;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::future::join_all;
use tokio::sync::SetOnce;

use super::removal;
use crate::cluster::{Cluster, Target, one_read_from_now};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::sync::locked;
pub use abandoned::{Abandoned, abandoned};
use file::JournalFile;
use format::Line;
pub use format::{Claim, ClaimId};

pub struct Journal {
    run_id: String,
    state: Mutex<JournalState>,
    /// `None` once it is closed. It is locked before `state`.
    file: Mutex<Option<JournalFile>>,
    first_write_error: SetOnce<io::Error>,
}

#[derive(Default)]
struct JournalState {
    claims: BTreeMap<ClaimId, OpenClaim>,
    last_id: ClaimId,
    unwritten: Vec<Line>,
    scratch: Option<tempfile::TempDir>,
}

#[derive(Clone)]
struct OpenClaim {
    cluster: Arc<Cluster>,
    target: Target,
    uid: Option<String>,
    /// Commands that remove the finalizers which hold the object.
    remedy: Vec<String>,
}

/// What a run could not remove.
pub struct Left {
    pub count: usize,
    pub problem: Diagnostic,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            run_id: format!("kerf-{:08x}", fastrand::u32(..)),
            state: Mutex::default(),
            file: Mutex::new(Some(JournalFile::default())),
            first_write_error: SetOnce::new(),
        }
    }
}

impl Journal {
    /// It names the journal's file, and is the field manager of the run's writes. Under `--watch`
    /// each run has its own.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    pub(super) fn claim(
        self: &Arc<Self>,
        cluster: &Arc<Cluster>,
        target: &Target,
        uid: Option<&str>,
    ) -> ClaimId {
        let access = cluster.access();
        let claim = Claim {
            server: access.server().to_owned(),
            kubeconfigs: access.files.clone(),
            context: access.context.clone(),
            object: target.reference(),
            uid: uid.map(str::to_owned),
        };
        let open = OpenClaim {
            cluster: cluster.clone(),
            target: target.clone(),
            uid: claim.uid.clone(),
            remedy: Vec::new(),
        };
        let mut state = locked(&self.state);
        state.last_id.0 += 1;
        let id = state.last_id;
        state.claims.insert(id, open);
        self.queue(&mut state, Line::Creating { id, claim });
        id
    }

    pub(super) fn confirm(self: &Arc<Self>, id: ClaimId, uid: &str) {
        let mut state = locked(&self.state);
        if let Some(claim) = state.claims.get_mut(&id) {
            let uid = uid.to_owned();
            claim.uid = Some(uid.clone());
            self.queue(&mut state, Line::Created { id, uid });
        }
    }

    /// The object is gone, was never made, or is meant to stay.
    pub(super) fn release(self: &Arc<Self>, id: ClaimId) {
        let mut state = locked(&self.state);
        if state.claims.remove(&id).is_some() {
            self.queue(&mut state, Line::Released { id });
        }
    }

    /// A folder that only the user can open, and that goes with the run.
    pub fn scratch(self: &Arc<Self>) -> io::Result<PathBuf> {
        let mut state = locked(&self.state);
        if let Some(scratch) = &state.scratch {
            return Ok(scratch.path().to_owned());
        }
        let scratch = tempfile::Builder::new()
            .prefix(&format!("{}-", self.run_id))
            .tempdir()?;
        let path = scratch.path().to_owned();
        crate::home::make_private(&path)?;
        state.scratch = Some(scratch);
        self.queue(&mut state, Line::Scratch(path.clone()));
        Ok(path)
    }

    fn queue(self: &Arc<Self>, state: &mut JournalState, line: Line) {
        // If other lines are waiting, a write that will take this one too is on its way.
        if state.unwritten.is_empty() {
            let journal = self.clone();
            tokio::task::spawn_blocking(move || journal.write());
        }
        state.unwritten.push(line);
    }

    /// Waits until every line so far is in the file, or could not be written.
    pub async fn flush(self: &Arc<Self>) {
        let journal = self.clone();
        let _ = tokio::task::spawn_blocking(move || journal.write()).await;
    }

    fn write(&self) {
        if let Some(file) = &mut *locked(&self.file) {
            let lines = std::mem::take(&mut locked(&self.state).unwritten);
            if let Err(error) = file.append(&self.run_id, &lines) {
                let _ = self.first_write_error.set(error);
            }
        }
    }

    /// Waits until a write has failed, and gives the warning for that.
    pub async fn trouble(&self) -> Diagnostic {
        let error = self.first_write_error.wait().await;
        Diagnostic::warning(format!("cannot write this run's journal: {error}"))
            .detail("if the run is killed, `kerf sweep` will not find all that it leaves")
            .help("make room, or set KERF_HOME to a folder that can be written")
    }

    /// Looks once more at what cleanup gave up on, since it may have gone by now.
    pub async fn recheck(self: &Arc<Self>) {
        let claims = locked(&self.state).claims.clone();
        let deadline = one_read_from_now();
        let checks = claims.into_iter().map(|(id, claim)| async move {
            // With no UID, absence proves nothing: the create may still land.
            let Some(uid) = &claim.uid else { return };
            let Ok(found) = claim.cluster.get(&claim.target, deadline).await else {
                return;
            };
            let Some(object) = found.filter(|found| found.uid() == uid) else {
                self.release(id);
                return;
            };
            let remedy = removal::remedy(&claim.cluster, &claim.target, &object).await;
            if let Some(claim) = locked(&self.state).claims.get_mut(&id) {
                claim.remedy = remedy;
            }
        });
        join_all(checks).await;
    }

    /// Ends the run's part, and says what is left in a cluster, if anything is. The file stays only
    /// for that. This blocks.
    pub fn close(&self) -> Option<Left> {
        let mut file = locked(&self.file).take()?;
        let state = std::mem::take(&mut *locked(&self.state));
        if state.claims.is_empty() {
            file.remove();
            return None;
        }
        let mut remedy = Vec::new();
        let mut needs_sweep = false;
        let mut problem = Diagnostic::error("these may be left in the cluster");
        for claim in state.claims.values() {
            let object = claim.target.reference().in_full();
            problem = problem.detail(format!("{object} on {}", claim.cluster.access().server()));
            needs_sweep |= claim.remedy.is_empty();
            for command in &claim.remedy {
                if !remedy.contains(command) {
                    remedy.push(command.clone());
                }
            }
        }
        let mut help = Vec::new();
        if !remedy.is_empty() {
            help.push(removal::advice(&remedy));
        }
        match file.append(&self.run_id, &state.unwritten) {
            Ok(()) => {
                file.keep();
                if needs_sweep {
                    help.push("`kerf sweep` removes what no finalizer holds".to_owned());
                }
            }
            Err(error) => {
                // With its last lines missing, it could name objects that are meant to stay.
                file.remove();
                help.push(format!(
                    "remove them by hand: they could not be noted for `kerf sweep` ({error})"
                ));
            }
        }
        Some(Left {
            count: state.claims.len(),
            problem: problem.help(help.join("\n")),
        })
    }
}
