//! `--expect`: whether the reports are all there, each once, and all of this run.

use std::collections::{BTreeMap, BTreeSet};

use super::Part;
use crate::report::{Origin, ShardOrigin};
use crate::source::Diagnostic;

pub fn check(parts: &[Part], expected: usize) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    // Several formats of one run, or copies of one report, stand for one job.
    let mut seen = BTreeSet::new();
    let runs: Vec<&Part> = parts.iter().filter(|part| seen.insert(&part.run)).collect();
    if runs.len() != expected {
        let mut problem = Diagnostic::error(format!(
            "expected {expected} reports, but found {}",
            runs.len()
        ));
        if runs.len() < parts.len() {
            problem = problem.detail("the files that come from one run count as one report");
        }
        problems.push(problem.help(
            "a job that ends before `kerf test` starts leaves no report: see the jobs' logs",
        ));
    }
    problems.extend(check_pipelines(&runs));
    let mut splits: BTreeMap<(&str, usize), Vec<(&Part, &ShardOrigin)>> = BTreeMap::new();
    for part in runs {
        if let Some(shard) = part.origin.as_ref().and_then(|it| it.shard.as_ref()) {
            let split = splits.entry((&shard.suite, shard.count)).or_default();
            split.push((part, shard));
        }
    }
    // A report that is simply missing has been told of already.
    if problems.is_empty() {
        problems.extend(splits.values().filter_map(|split| check_shards(split)));
    }
    problems
}

fn check_pipelines(runs: &[&Part]) -> Option<Diagnostic> {
    let known = runs.iter().filter(|part| part.origin.is_some());
    let pipeline_of = |part: &Part| part.origin.as_ref()?.pipeline.clone();
    let newest = known.clone().max_by_key(|part| part.report.timestamp)?;
    let current = Origin::named_pipeline().or_else(|| pipeline_of(newest));
    let stale: Vec<String> = known
        .filter(|part| pipeline_of(part) != current)
        .map(|part| part.file.display().to_string())
        .collect();
    if stale.is_empty() {
        return None;
    }
    let problem = Diagnostic::error("some reports are from another run of the pipeline");
    Some(
        problem
            .details(stale)
            .help("remove old reports first, or give the jobs and the merge one KERF_RUN_ID"),
    )
}

/// The shards of one suite must have all its tests between them. In a matrix each has several
/// reports, but all have the same number.
fn check_shards(split: &[(&Part, &ShardOrigin)]) -> Option<Diagnostic> {
    let (_, first) = split.first()?;
    let mut by_index: BTreeMap<usize, Vec<&ShardOrigin>> = BTreeMap::new();
    for &(_, shard) in split.iter().filter(|(_, shard)| shard.tests > 0) {
        by_index.entry(shard.index).or_default().push(shard);
    }
    let covered: usize = by_index.values().map(|reports| reports[0].tests).sum();
    let report_counts: BTreeSet<usize> = by_index.values().map(Vec::len).collect();
    let message = if covered != first.suite_tests {
        format!(
            "the shards' reports cover {covered} of {} tests",
            first.suite_tests
        )
    } else if report_counts.len() > 1 {
        "some shards have more reports than others".to_owned()
    } else {
        return None;
    };
    let reports = split.iter().map(|(part, shard)| {
        let ShardOrigin { index, count, .. } = shard;
        format!("{} is of shard {index} among {count}", part.file.display())
    });
    Some(
        Diagnostic::error(message).details(reports).help(
            "a shard's report is missing, is there twice, or is from before the tests changed",
        ),
    )
}
