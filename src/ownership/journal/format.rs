//! The lines of a journal. `docs/cleanup.md` describes them, and every later release must read
//! them.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::object::ObjectRef;

pub const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClaimId(pub(super) u64);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Line {
    Run {
        format: u32,
        manager: String,
    },
    Scratch(PathBuf),
    /// Only the first release wrote this. A lock now marks a namespace that is in use.
    Using {
        server: String,
        namespace: String,
    },
    /// Written before the create is sent.
    Creating {
        id: ClaimId,
        claim: Claim,
    },
    Created {
        id: ClaimId,
        uid: String,
    },
    Released {
        id: ClaimId,
    },
}

impl Line {
    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        Ok(bytes)
    }
}

/// An object that a run made, or may have made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub server: String,
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    pub object: ObjectRef,
    /// `None` until the server has answered.
    pub uid: Option<String>,
}

pub fn folder() -> io::Result<PathBuf> {
    let folder = crate::home::state()?.join("runs");
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}
