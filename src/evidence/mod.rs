//! The stored form of a recording. `docs/evidence-format.md` describes the files.

mod format;
mod page;
mod store;
#[cfg(test)]
pub mod tests;
mod trim;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::event::{Attempt, TestInfo};
use crate::mask::Masker;
use crate::timeline::diagnosis::{Log, Subject};
use crate::timeline::{Entry, Stream, StreamScope};
use crate::value::Value;
pub use format::load;
pub use store::Store;
pub use trim::{entry_size, trim};

/// Which attempts leave evidence, and where.
#[derive(Clone, Debug)]
pub struct Policy {
    pub when: When,
    pub store: Store,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    Failure,
    /// Nothing is collected either, so a failure has no likely cause.
    Never,
}

/// All that is kept of one attempt at a test. Its secrets have been masked.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub about: About,
    pub streams: Vec<Stream>,
    pub logs: Vec<Log>,
}

impl Evidence {
    /// Masks all but the attempt, which is masked for the reports.
    pub fn mask(&mut self, masker: &Masker) {
        let text = |text: &mut String| *text = masker.text(text).into_owned();
        for entry in self
            .streams
            .iter_mut()
            .flat_map(|stream| &mut stream.entries)
        {
            match entry {
                Entry::Version(version) => version.object = masker.object(&version.object),
                Entry::Gap(gap) => text(&mut gap.reason),
            }
        }
        self.logs
            .iter_mut()
            .map(|log| &mut log.text)
            .chain(&mut self.about.omissions)
            .for_each(text);
        let Inputs { values, outputs } = &mut self.about.inputs;
        *values = crate::mask::without_credentials(values);
        for value in outputs
            .iter_mut()
            .flat_map(|outputs| outputs.values.values_mut())
            .chain([values])
        {
            *value = masker.object(value);
        }
    }
}

/// The part of the evidence that is small enough to read in one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub test: TestInfo,
    /// Which attempt this is, counted from 1.
    pub number: usize,
    pub attempt: Attempt,
    /// The streams say nothing of what happened after this.
    pub until: Moment,
    pub subjects: Vec<Subject>,
    /// The streams that hold only some of their scope's objects.
    pub narrowed: Vec<Narrowed>,
    /// What could not be collected, and why.
    pub omissions: Vec<String>,
    pub inputs: Inputs,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Narrowed {
    pub scope: StreamScope,
    /// The objects for which the stream is whole.
    pub names: BTreeSet<String>,
}

/// What the test's expressions could read and its files do not say, for a replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// `$values`.
    pub values: Value,
    pub outputs: Vec<Outputs>,
}

/// The outputs of one operation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outputs {
    /// An index into the attempt's steps.
    pub step: usize,
    /// An index into that step's operations.
    pub operation: usize,
    pub values: BTreeMap<String, Value>,
}
