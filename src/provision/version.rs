//! A version of Kubernetes as `--kubernetes` names it.

use std::fmt;
use std::str::FromStr;

use semver::Version;

/// The oldest for which the flags of a local control plane are right.
const OLDEST_MINOR: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kubernetes {
    pub minor: u64,
    /// `None` if any will do.
    pub patch: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum VersionError {
    #[error("write a version such as 1.36 or 1.36.2")]
    Malformed,
    #[error("kerf makes clusters of Kubernetes 1.{OLDEST_MINOR} and later")]
    TooOld,
}

impl Kubernetes {
    pub fn allows(self, version: &Version) -> bool {
        version.minor == self.minor && self.patch.is_none_or(|patch| patch == version.patch)
    }
}

impl FromStr for Kubernetes {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let parts = text.strip_prefix('v').unwrap_or(text).split('.');
        let numbers: Result<Vec<u64>, _> = parts.map(str::parse).collect();
        let (minor, patch) = match numbers.as_deref() {
            Ok(&[1, minor]) => (minor, None),
            Ok(&[1, minor, patch]) => (minor, Some(patch)),
            _ => return Err(VersionError::Malformed),
        };
        if minor < OLDEST_MINOR {
            return Err(VersionError::TooOld);
        }
        Ok(Self { minor, patch })
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.patch {
            Some(patch) => write!(formatter, "1.{}.{patch}", self.minor),
            None => write!(formatter, "1.{}", self.minor),
        }
    }
}
