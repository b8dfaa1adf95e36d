//! Finds the recorded versions that a check is about, and places them against its stretch of time.
//!
//! A version that was replayed late is dated only by a range. Where that range straddles an end of
//! the stretch, the version may be inside or outside.

use std::collections::BTreeMap;
use std::time::Duration;

use super::masked::{reads_mask, refuse_masked_bindings};
use super::{Replay, unrecorded};
use crate::check::Selection;
use crate::clock::{Moment, brief};
use crate::object::{Change, KubeObject};
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::timeline::{Entry, Stream};
use crate::value::Value;
use crate::yaml::Node;

/// A version that a watch gave at once was written no longer ago than this.
pub const LAG: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: Moment,
    pub until: Moment,
}

impl Stretch {
    pub fn length(self) -> Duration {
        self.until.since(self.from)
    }

    pub fn at_most(self, length: Duration) -> Self {
        Self {
            until: self.until.min(self.from + length),
            ..self
        }
    }

    /// Whether it had surely happened by the end. A gap counts from its start.
    pub fn surely_reaches(self, entry: &Entry) -> bool {
        entry
            .version()
            .map_or(earliest(entry), |version| version.at)
            <= self.until
    }

    pub fn may_reach(self, entry: &Entry) -> bool {
        self.surely_reaches(entry) || earliest(entry) < self.until
    }

    /// Says so if a check that failed was judged on less than its timeout.
    pub fn qualify(self, failure: Diagnostic, timeout: Duration) -> Diagnostic {
        if self.length() >= timeout {
            return failure;
        }
        failure.detail(format!(
            "the recording shows {} of its timeout of {}",
            brief(self.length()),
            brief(timeout)
        ))
    }
}

/// The first moment at which it can have happened.
pub fn earliest(entry: &Entry) -> Moment {
    match entry {
        Entry::Version(version) => version.earliest.unwrap_or(version.at - LAG),
        Entry::Gap(gap) => gap.from,
    }
}

/// The objects that exist after these entries.
pub fn objects_after(entries: &[&Entry]) -> Vec<Value> {
    let mut objects = BTreeMap::new();
    for version in entries.iter().filter_map(|entry| entry.version()) {
        if version.change == Change::Deleted {
            objects.remove(version.object.uid());
        } else {
            objects.insert(version.object.uid(), &version.object);
        }
    }
    objects.into_values().cloned().collect()
}

impl<'a> Replay<'a> {
    /// The stream that is whole for these objects. `wait` may spell a kind in lower case.
    pub(super) fn stream(
        &self,
        selection: &Selection,
        scope: &Scope,
    ) -> Result<&'a Stream, Diagnostic> {
        let evidence = self.evidence;
        let namespace = selection.namespace.as_deref().unwrap_or(&scope.namespace);
        let is_whole = |stream: &&Stream| {
            let covered = &stream.scope;
            let narrowed = evidence
                .about
                .narrowed
                .iter()
                .find(|narrowed| narrowed.scope == *covered);
            covered.cluster == scope.cluster_name()
                && covered.api_version == selection.api_version
                && (covered.kind == selection.kind || covered.kind.to_lowercase() == selection.kind)
                && covered
                    .namespace
                    .as_deref()
                    .is_none_or(|recorded| recorded == namespace)
                && narrowed.is_none_or(|narrowed| {
                    selection
                        .name
                        .as_ref()
                        .is_some_and(|name| narrowed.names.contains(name))
                })
        };
        evidence
            .streams
            .iter()
            .find(is_whole)
            .ok_or_else(|| unrecorded(selection))
    }

    /// The gaps, and the versions that have the selection's name if it has one.
    pub(super) fn entries(
        &self,
        selection: &Selection,
        scope: &Scope,
    ) -> Result<Vec<&'a Entry>, Diagnostic> {
        let is_about = |entry: &&Entry| match (entry.version(), &selection.name) {
            (Some(version), Some(name)) => version.object.name() == name,
            _ => true,
        };
        Ok(self
            .stream(selection, scope)?
            .entries
            .iter()
            .filter(is_about)
            .collect())
    }

    /// Like [`Self::entries`], unless the tree reads what was masked in one that it may see.
    pub(super) fn entries_for(
        &self,
        selection: &Selection,
        tree: &Node,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<Vec<&'a Entry>, Diagnostic> {
        refuse_masked_bindings(tree, scope)?;
        let is_kept_of_a_secret = |key: &str| {
            matches!(
                key,
                "apiVersion" | "kind" | "metadata" | "type" | "immutable"
            )
        };
        if selection.is_secret()
            && !tree
                .entries()
                .iter()
                .all(|(key, _)| is_kept_of_a_secret(&key.name))
        {
            return Err(unrecorded("the values of a Secret")
                .at(&tree.span)
                .without_source());
        }
        let entries = self.entries(selection, scope)?;
        let visible = entries.iter().take_while(|entry| stretch.may_reach(entry));
        for version in visible.filter_map(|entry| entry.version()) {
            if reads_mask(tree, &version.object, scope.language) {
                return Err(
                    unrecorded(format!("the masked text of {}", version.object.title()))
                        .at(&tree.span)
                        .without_source(),
                );
            }
        }
        Ok(entries)
    }
}
