//! Tells from the versions in a recording when there is nothing more to wait for.

use std::collections::HashMap;
use std::time::Duration;

use crate::object::{Change, KubeObject};
use crate::spec::Lifecycles;
use crate::value::Value;

/// Everything that has states is in a final one, and only its tidying up is still to come.
const QUIET_WHEN_FINAL: Duration = Duration::from_secs(2);
/// Nothing has states that kerf knows, so a controller may just be slow to begin.
const QUIET_WHEN_UNKNOWN: Duration = Duration::from_secs(5);
/// Something is under way, and may be pulling an image or doing its work.
const QUIET_WHEN_UNFINISHED: Duration = Duration::from_secs(30);

/// The objects that changed during a recording.
#[derive(Default)]
pub struct Activity {
    /// By UID, those whose kind has a lifecycle: the title of each that is not in a final state.
    with_states: HashMap<String, Option<String>>,
}

impl Activity {
    /// Gives whether the version counts as something happening.
    pub fn add(&mut self, change: Change, object: &Value, lifecycles: &Lifecycles) -> bool {
        // Leases are renewed, and Events repeated, for as long as the cluster runs.
        if change == Change::Listed || matches!(object.kind(), "Event" | "Lease") {
            return false;
        }
        if let Some(lifecycle) = lifecycles.find(object.api_version(), object.kind()) {
            let state = lifecycle.state(object).ok().flatten();
            let is_over =
                change == Change::Deleted || state.is_some_and(|it| lifecycle.is_final(&it));
            let unfinished = (!is_over).then(|| object.title());
            self.with_states.insert(object.uid().to_owned(), unfinished);
        }
        true
    }

    pub fn unfinished(&self) -> Vec<&str> {
        let mut titles: Vec<&str> = self
            .with_states
            .values()
            .flatten()
            .map(String::as_str)
            .collect();
        titles.sort_unstable();
        titles
    }

    /// For how long nothing must happen before the recording ends.
    pub fn quiet_needed(&self) -> Duration {
        if self.with_states.is_empty() {
            QUIET_WHEN_UNKNOWN
        } else if self.unfinished().is_empty() {
            QUIET_WHEN_FINAL
        } else {
            QUIET_WHEN_UNFINISHED
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn the_wait_is_long_only_while_something_that_changed_is_unfinished() {
        let lifecycles = Lifecycles::default();
        let pod = |uid: &str, phase: &str| {
            let metadata = value!({"name": uid, "uid": uid});
            value!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": {"phase": phase}})
        };
        let mut activity = Activity::default();
        assert!(!activity.add(Change::Listed, &pod("old", "Running"), &lifecycles));
        assert!(!activity.add(Change::Modified, &value!({"kind": "Lease"}), &lifecycles));
        assert_eq!(activity.quiet_needed(), QUIET_WHEN_UNKNOWN);

        assert!(activity.add(Change::Added, &pod("new", "Pending"), &lifecycles));
        assert_eq!(activity.unfinished(), ["Pod new"]);
        assert_eq!(activity.quiet_needed(), QUIET_WHEN_UNFINISHED);

        activity.add(Change::Modified, &pod("new", "Succeeded"), &lifecycles);
        assert_eq!(activity.quiet_needed(), QUIET_WHEN_FINAL);
    }
}
