//! Digests of a test as it was written, by which a replay tells what has been edited since the run.

use std::path::Path;

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::check;
use crate::event::Phase;
use crate::spec::{Documents, Files, Operation, Test};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Of the test's whole file, and of the files of its invariants.
    test: String,
    steps: Vec<StepFingerprints>,
}

/// One for each operation, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct StepFingerprints {
    #[serde(rename = "try")]
    operations: Vec<String>,
    finally: Vec<String>,
    cleanup: Vec<String>,
}

impl Fingerprints {
    pub fn of(test: &Test, files: &Files) -> Self {
        let of_block = |block: &[Operation]| -> Vec<String> {
            block
                .iter()
                .map(|operation| fingerprint(operation, &test.folder, files))
                .collect()
        };
        let mut whole = vec![test.span.source().text.to_string()];
        whole.extend(of_block(&test.spec.invariants));
        let mut steps = Vec::new();
        for step in &test.spec.steps {
            whole.extend(of_block(&step.blocks.invariants));
            steps.push(StepFingerprints {
                operations: of_block(&step.blocks.operations),
                finally: of_block(&step.blocks.finally),
                cleanup: of_block(&step.blocks.cleanup),
            });
        }
        Self {
            test: short_digest(&whole.join("\n")),
            steps,
        }
    }

    /// `index` is the operation's place in its block, counted from 0.
    pub fn get(&self, step: usize, phase: Phase, index: usize) -> Option<&str> {
        let step = self.steps.get(step)?;
        let block = match phase {
            Phase::Try => &step.operations,
            Phase::Finally => &step.finally,
            Phase::Cleanup => &step.cleanup,
            Phase::Start | Phase::Catch => return None,
        };
        block.get(index).map(String::as_str)
    }
}

/// Of an operation and the documents of its file. Its layout, description and timeout do not count.
pub fn fingerprint(operation: &Operation, folder: &Path, files: &Files) -> String {
    let name = operation.action.name();
    let written = operation.written.to_value().without(&["description"]);
    let mut text = written
        .without(&[name, "description"])
        .without(&[name, "timeout"])
        .to_string();
    if let Some(Documents::File(file)) = operation.action.documents()
        && let Some(path) = file
            .as_str()
            .filter(|path| !check::is_expression(path) && !Files::is_url(path))
        && let Ok(documents) = files.load(folder, path, &file.span)
    {
        for document in documents.iter() {
            text += &document.to_value().to_string();
        }
    }
    for inner in operation.action.inner_operations() {
        text += &fingerprint(inner, folder, files);
    }
    short_digest(&text)
}

fn short_digest(text: &str) -> String {
    let hash = digest(&SHA256, text.as_bytes());
    hash.as_ref()[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
