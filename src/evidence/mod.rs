//! The stored form of a recording. `docs/evidence-format.md` describes the files.

mod fingerprints;
mod format;
mod page;
mod store;
#[cfg(test)]
pub mod tests;
mod trim;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::clock::Moment;
use crate::event::{Attempt, TestInfo};
use crate::mask::Masker;
use crate::source::Diagnostic;
use crate::spec::Lifecycles;
use crate::timeline::diagnosis::{Log, Subject};
use crate::timeline::{Difference, Entry, OperatorRecord, Stream, StreamScope};
use crate::value::Value;
pub use fingerprints::{Fingerprints, fingerprint};
pub use format::load;
pub use store::{REPRODUCER, Store};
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
        let mask_text = |text: &mut String| *text = masker.text(text).into_owned();
        for stream in &mut self.streams {
            for entry in &mut stream.entries {
                match entry {
                    Entry::Version(version) => version.object = masker.object(&version.object),
                    Entry::Gap(gap) => mask_text(&mut gap.reason),
                }
            }
        }
        for log in &mut self.logs {
            mask_text(&mut log.text);
        }
        for omission in &mut self.about.omissions {
            mask_text(omission);
        }
        for operator in &mut self.about.operators {
            mask_operator(operator, masker);
        }
        let Inputs {
            values,
            outputs,
            setup_outputs,
            ..
        } = &mut self.about.inputs;
        *values = crate::mask::without_credentials(values);
        for value in outputs
            .iter_mut()
            .flat_map(|outputs| outputs.values.values_mut())
            .chain([values, setup_outputs])
        {
            *value = masker.object(value);
        }
    }
}

fn mask_operator(operator: &mut OperatorRecord, masker: &Masker) {
    let lines = operator.log.iter_mut().map(|line| &mut line.text);
    let details = operator.states.iter_mut().map(|change| &mut change.detail);
    for text in lines.chain(details) {
        *text = masker.text(text).into_owned();
    }
    let mut objects: Vec<&mut Value> = operator.earlier_refusals.iter_mut().collect();
    if let Some(pods) = &mut operator.pods {
        objects.extend(pods.found.iter_mut().flatten());
        objects.extend(&mut pods.replica_sets);
    }
    for object in objects {
        *object = masker.object(object);
    }
}

/// Adds to saved evidence how its attempt differed from those with no fault, and makes its page
/// anew, under the headline `finding`. Both must have been masked.
pub fn add_differences(
    folder: &Path,
    finding: &str,
    differences: Vec<Difference>,
    lifecycles: &Lifecycles,
) -> Result<(), Diagnostic> {
    let mut evidence = load(folder)?;
    evidence.about.differences = differences;
    if let Some(failure) = evidence.about.attempt.failures.first_mut() {
        failure.diagnostic.message = finding.to_owned();
    }
    let write = || -> io::Result<()> {
        format::write(folder, &evidence)?;
        fs::write(
            folder.join("index.html"),
            page::render(&evidence, lifecycles)?,
        )
    };
    write().map_err(|error| {
        Diagnostic::warning(format!("cannot add to {}: {error}", folder.display()))
    })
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
    /// The operators that the test declared, or the run's `setup`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<OperatorRecord>,
    /// How an attempt of `kerf explore` ended otherwise than the undisturbed ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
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
    /// The outputs of `setup` that the test could read, by name.
    #[serde(
        default,
        rename = "setupOutputs",
        skip_serializing_if = "Value::is_null"
    )]
    pub setup_outputs: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprints: Option<Fingerprints>,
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
