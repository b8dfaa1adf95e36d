//! Which run wrote a JUnit report, so that a merge can tell a copy or an old report from the one
//! that it expects.
//!
//! It is a comment at the end of the report, which other readers pass over.

use std::io;

use serde::{Deserialize, Serialize};

use crate::home::stable_name;

const OPENING: &str = "<!-- kerf ";
const CLOSING: &str = " -->";
/// The first of these that is set names the pipeline. It is the same in all of its jobs, and in a
/// job that is run again.
const PIPELINE_VARIABLES: [&str; 3] = ["KERF_RUN_ID", "GITHUB_RUN_ID", "CI_PIPELINE_ID"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// It is different for each `kerf test`.
    pub run: String,
    /// A digest of the pipeline's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardOrigin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShardOrigin {
    pub index: usize,
    pub count: usize,
    /// How many tests are in this shard.
    pub tests: usize,
    /// How many are in all of the shards.
    pub suite_tests: usize,
    /// A digest of the tests that were divided.
    pub suite: String,
}

impl Origin {
    pub fn of_this_run(shard: Option<ShardOrigin>) -> Self {
        Self {
            run: format!("{:016x}", fastrand::u64(..)),
            pipeline: PIPELINE_VARIABLES.into_iter().find_map(pipeline_in),
            shard,
        }
    }

    /// The pipeline that the user has named. CI's own variables will not do here, since a later
    /// pipeline may merge an earlier one's reports.
    pub fn named_pipeline() -> Option<String> {
        pipeline_in(PIPELINE_VARIABLES[0])
    }

    pub(super) fn to_comment(&self) -> io::Result<String> {
        Ok(format!(
            "{OPENING}{}{CLOSING}",
            serde_json::to_string(self)?
        ))
    }

    /// `None` for a report of another program, or of the first release.
    pub fn of_report(text: &str) -> Option<Self> {
        let (_, comment) = text.trim_end().rsplit_once(OPENING)?;
        serde_json::from_str(comment.strip_suffix(CLOSING)?).ok()
    }
}

fn pipeline_in(variable: &str) -> Option<String> {
    let name = std::env::var_os(variable).filter(|name| !name.is_empty())?;
    Some(stable_name(name.as_encoded_bytes()))
}
