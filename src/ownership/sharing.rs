//! Lets the runs on one machine share a named namespace. Whichever leaves last deletes it, if one
//! of them made it.
//!
//! Each user holds a shared lock on a file for the namespace, and whoever deletes it holds an
//! exclusive one. The file says what the last user is to do. A lock on the folder keeps each look
//! at these locks together with the step that follows from it.

use std::fs::{File, TryLockError};
use std::io::{self, Seek};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::cluster::{Backoff, Deadline};
use crate::home;

#[derive(Clone)]
pub struct NamespaceLock(Arc<LockFile>);

struct LockFile {
    path: PathBuf,
    file: File,
}

/// What the last user is to do. An empty file means that no live run made the namespace.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Duty {
    Delete { uid: String },
    Keep,
}

pub enum Departure {
    /// Another run still uses the namespace, and has taken on its deletion.
    HandedOver,
    /// Some run was asked to leave it in place.
    Kept,
    Last {
        /// No run can start to use the namespace until this is dropped.
        turn: SoleUse,
        /// The namespace's UID, if one of the runs made it.
        made: Option<String>,
    },
}

pub struct SoleUse(Arc<LockFile>);

impl Drop for SoleUse {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0.path);
    }
}

impl NamespaceLock {
    /// Waits while another run asks for the namespace's deletion.
    pub async fn join(server: &str, namespace: &str, deadline: Deadline) -> io::Result<Self> {
        let name = file_name(server, namespace);
        let mut backoff = Backoff::default();
        loop {
            let name = name.clone();
            if let Some(file) = in_turn(move |folder| LockFile::join(folder.join(name))).await? {
                return Ok(Self(Arc::new(file)));
            }
            if !backoff.pause(deadline).await {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }

    /// `None` if a live run uses the namespace.
    pub async fn take_unused(server: &str, namespace: &str) -> io::Result<Option<SoleUse>> {
        let name = file_name(server, namespace);
        in_turn(move |folder| {
            let file = LockFile::open(folder.join(name))?;
            let is_unused = was_granted(file.file.try_lock())?;
            Ok(is_unused.then(|| SoleUse(Arc::new(file))))
        })
        .await
    }

    /// The namespace's UID, if one of the runs that use it made it.
    pub async fn made(&self) -> Option<String> {
        let file = self.0.clone();
        match in_turn(move |_| file.duty()).await {
            Ok(Some(Duty::Delete { uid })) => Some(uid),
            _ => None,
        }
    }

    pub async fn note_made(&self, uid: &str) {
        let uid = uid.to_owned();
        // If this fails, the maker tries again as it leaves.
        let _ = self.set(Duty::Delete { uid }).await;
    }

    pub async fn note_kept(&self) {
        // If this fails, the other runs do as they would have done alone.
        let _ = self.set(Duty::Keep).await;
    }

    async fn set(&self, duty: Duty) -> io::Result<()> {
        let file = self.0.clone();
        in_turn(move |_| file.set_duty(&duty)).await
    }

    /// `made` is the namespace's UID, if this run has the duty to delete it.
    pub async fn leave(self, made: Option<String>) -> io::Result<Departure> {
        let file = self.0;
        in_turn(move |_| {
            file.file.unlock()?;
            let turn = was_granted(file.file.try_lock())?.then(|| SoleUse(file.clone()));
            let noted = match file.duty()? {
                Some(Duty::Keep) => return Ok(Departure::Kept),
                Some(Duty::Delete { uid }) => Some(uid),
                None => None,
            };
            if let Some(turn) = turn {
                let made = made.or(noted);
                return Ok(Departure::Last { turn, made });
            }
            if let Some(uid) = made {
                file.set_duty(&Duty::Delete { uid })?;
            }
            Ok(Departure::HandedOver)
        })
        .await
    }
}

impl LockFile {
    fn open(path: PathBuf) -> io::Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)?;
        Ok(Self { path, file })
    }

    /// `None` while another run has the namespace to itself.
    fn join(path: PathBuf) -> io::Result<Option<Self>> {
        let lock = Self::open(path)?;
        if was_granted(lock.file.try_lock())? {
            // Anything that it says is from runs that died, and is for `kerf sweep` to finish.
            lock.file.set_len(0)?;
            lock.file.unlock()?;
        }
        let is_joined = was_granted(lock.file.try_lock_shared())?;
        // The last user removes the file, perhaps after it was opened here.
        let is_current = lock.file.metadata()?.nlink() > 0;
        Ok((is_joined && is_current).then_some(lock))
    }

    fn duty(&self) -> io::Result<Option<Duty>> {
        (&self.file).rewind()?;
        Ok(serde_json::from_str(&io::read_to_string(&self.file)?).ok())
    }

    fn set_duty(&self, duty: &Duty) -> io::Result<()> {
        self.file.set_len(0)?;
        self.file.write_all_at(&serde_json::to_vec(duty)?, 0)
    }
}

fn file_name(server: &str, namespace: &str) -> String {
    home::stable_name(format!("{server} {namespace}").as_bytes())
}

fn was_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Does the work on a blocking thread, with the folder locked.
async fn in_turn<T: Send + 'static>(
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let locked_work = move || {
        let folder = home::state()?.join("namespaces");
        std::fs::create_dir_all(&folder)?;
        let turn = File::open(&folder)?;
        turn.lock()?;
        work(&folder)
    };
    tokio::task::spawn_blocking(locked_work).await?
}
