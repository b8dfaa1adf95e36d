//! `--exclude`: combinations of groups and axes that get no job.

use std::path::Path;
use std::str::FromStr;

use super::Job;
use crate::source::Diagnostic;

/// Such as `mode=dynamic,group=python|helm`. It leaves out the jobs that meet all of its terms.
#[derive(Clone, Debug)]
pub struct Exclusion {
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
struct Term {
    /// An axis, `group`, or a label.
    key: String,
    values: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("write names and their values, as in mode=dynamic,group=python")]
pub struct BadExclusion;

impl FromStr for Exclusion {
    type Err = BadExclusion;

    fn from_str(text: &str) -> Result<Self, BadExclusion> {
        let mut terms = Vec::new();
        for term in text.split(',') {
            let (key, values) = term.split_once('=').ok_or(BadExclusion)?;
            terms.push(Term {
                key: key.trim().to_owned(),
                values: values.split('|').map(|it| it.trim().to_owned()).collect(),
            });
        }
        Ok(Self { terms })
    }
}

/// The ways to write what the job has under this key. A folder may be given by its last part.
fn spellings<'a>(job: &Job<'a>, key: &str) -> Vec<&'a str> {
    if let Some(value) = job.axes.get(key) {
        vec![*value]
    } else if key == "group" {
        let last = Path::new(job.group).file_name().and_then(|it| it.to_str());
        vec![job.group, last.unwrap_or(job.group)]
    } else {
        Vec::from_iter(job.labels.get(key).map(String::as_str))
    }
}

impl Exclusion {
    pub(super) fn covers(&self, job: &Job<'_>) -> bool {
        self.terms.iter().all(|term| {
            let own = spellings(job, &term.key);
            term.values
                .iter()
                .any(|value| own.contains(&value.as_str()))
        })
    }

    /// Whether it picks among the groups, and not only among the axes.
    pub fn names_groups(&self, axes: &[super::Axis]) -> bool {
        let is_an_axis = |term: &Term| axes.iter().any(|axis| axis.name == term.key);
        !self.terms.iter().all(is_an_axis)
    }

    /// A misspelt term would leave out nothing, in silence.
    pub(super) fn check(&self, jobs: &[Job<'_>]) -> Result<(), Diagnostic> {
        for Term { key, values } in &self.terms {
            let mut known: Vec<&str> = jobs.iter().flat_map(|job| spellings(job, key)).collect();
            known.sort_unstable();
            known.dedup();
            if known.is_empty() {
                return Err(Diagnostic::error(format!(
                    "--exclude names `{key}`, which no job has"
                ))
                .help("name an axis, `group`, or a label that all the tests of a job share"));
            }
            if let Some(value) = values.iter().find(|it| !known.contains(&it.as_str())) {
                return Err(Diagnostic::error(format!(
                    "--exclude names {key}={value}, which no job has"
                ))
                .help(format!("the jobs have: {}", known.join(", ")))
                .suggest(value, known));
            }
        }
        Ok(())
    }
}
