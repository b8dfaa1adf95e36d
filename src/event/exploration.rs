//! What `kerf explore` adds to the stream.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::TestInfo;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanInfo {
    /// The fault and its write.
    pub title: String,
    /// Whether it is the first plan with its symptom.
    pub is_finding: bool,
    /// The command that runs a finding's test.
    pub rerun: Option<String>,
}

impl TestInfo {
    pub fn under_plan(self, title: String) -> Self {
        let plan = PlanInfo {
            title,
            ..PlanInfo::default()
        };
        Self {
            plan: Some(plan),
            ..self
        }
    }

    /// Whether it is a plan that has nothing to report beyond its verdict.
    pub fn is_told_in_a_line(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| !plan.is_finding)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exploration {
    pub plans: usize,
    /// Without the known ones.
    pub findings: usize,
    pub known: usize,
    pub not_run: usize,
}

impl fmt::Display for Exploration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            plans,
            findings,
            not_run,
            ..
        } = self;
        write!(
            formatter,
            "{plans} plans, {findings} findings, {not_run} not run"
        )
    }
}
