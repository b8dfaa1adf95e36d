//! How a loaded test appears in the stream.

use super::{TestId, TestInfo};
use crate::spec::Case;

impl TestInfo {
    /// `round` is `None` without repeats.
    pub fn of(case: &Case, id: TestId, round: Option<usize>) -> Self {
        let test = &case.test;
        Self {
            id,
            name: test.name.clone(),
            scenario: case.scenario_name(),
            round,
            folder: test.home().display().to_string(),
            file: test.file.display().to_string(),
            line: test.span.line(),
            labels: test.labels.clone(),
            concurrent: case.is_concurrent(),
            plan: None,
        }
    }
}
