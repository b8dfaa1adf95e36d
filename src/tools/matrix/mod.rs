//! Divides tests among the jobs of a GitHub Actions matrix, each test to exactly one for each
//! combination of the axes.

mod exclusion;
mod groups;

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::Serialize;

use crate::source::Diagnostic;
pub use exclusion::Exclusion;
use groups::Labels;
pub use groups::{Group, Member, Pool};

/// GitHub starts no more jobs than this from one matrix.
const MOST_JOBS: usize = 256;
/// GitHub allows a job's outputs 1 MB, counted in UTF-16.
const LONGEST_OUTPUT: usize = 500_000;
/// Exclusions may bring a larger cross within GitHub's limit, but not one of any size.
const LARGEST_CROSS: usize = 100_000;
const OWN_KEYS: [&str; 6] = ["name", "id", "group", "args", "tests", "labels"];

/// Another dimension of the matrix, such as `kubernetes=1.34,1.35`.
#[derive(Clone, Debug)]
pub struct Axis {
    name: String,
    values: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadAxis {
    #[error("write a name and its values, as in kubernetes=1.34,1.35")]
    Form,
    #[error("every job has a `{0}` already: give the axis another name")]
    Taken(String),
}

impl FromStr for Axis {
    type Err = BadAxis;

    fn from_str(text: &str) -> Result<Self, BadAxis> {
        let (name, values) = text.split_once('=').ok_or(BadAxis::Form)?;
        let values: Vec<_> = values
            .split(',')
            .map(|value| value.trim().to_owned())
            .collect();
        let in_a_name =
            |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        if name.is_empty() || !name.chars().all(in_a_name) || values.iter().any(String::is_empty) {
            return Err(BadAxis::Form);
        }
        // GitHub's expressions ignore the case of a key.
        if OWN_KEYS.iter().any(|key| key.eq_ignore_ascii_case(name)) {
            return Err(BadAxis::Taken(name.to_owned()));
        }
        Ok(Self {
            name: name.to_owned(),
            values,
        })
    }
}

#[derive(Clone, Serialize)]
struct Job<'a> {
    name: String,
    /// Unique, and fit for the name of a file or an artifact.
    id: String,
    group: &'a str,
    args: String,
    tests: usize,
    labels: &'a Labels,
    #[serde(flatten)]
    axes: BTreeMap<&'a str, &'a str>,
}

pub struct Matrix {
    /// On one line.
    pub json: String,
    pub warnings: Vec<Diagnostic>,
}

/// `flags` are shell words that every job needs to find the same tests.
pub fn render(
    groups: &[Group],
    axes: &[Axis],
    exclusions: &[Exclusion],
    flags: &[String],
) -> Result<Matrix, Diagnostic> {
    check(groups, axes)?;
    let mut jobs = cross(groups, axes, flags);
    for exclusion in exclusions {
        exclusion.check(&jobs)?;
    }
    jobs.retain(|job| !exclusions.iter().any(|exclusion| exclusion.covers(job)));
    if jobs.is_empty() {
        return Err(Diagnostic::error(
            "--exclude leaves no job, and GitHub refuses an empty matrix",
        ));
    }
    if jobs.len() > MOST_JOBS {
        return Err(too_many(jobs.len()));
    }
    let mut warnings = Vec::new();
    for Group { name, .. } in groups {
        if !jobs.iter().any(|job| job.group == name) {
            warnings.push(Diagnostic::warning(format!(
                "--exclude leaves no job for the tests of {name}"
            )));
        }
    }
    let mut taken = BTreeSet::new();
    for job in &mut jobs {
        let slug = slug(&job.name);
        job.id = slug.clone();
        let mut number = 1;
        while !taken.insert(job.id.clone()) {
            number += 1;
            job.id = format!("{slug}-{number}");
        }
    }
    let json = serde_json::to_string(&BTreeMap::from([("include", jobs)]))
        .map_err(|error| Diagnostic::error(format!("cannot write the matrix: {error}")))?;
    if json.len() > LONGEST_OUTPUT {
        let message = format!(
            "the matrix has {} bytes, too many for a job's output",
            json.len()
        );
        return Err(Diagnostic::error(message).help(
            "divide by folder or by label, or give each job --shard-index and --timings itself",
        ));
    }
    // A job's log would take `##[` for the start of a workflow command.
    let json = json.replace("##[", "##\\u005b");
    Ok(Matrix { json, warnings })
}

/// A job for each group and each combination of the axes. They have no ids yet.
fn cross<'a>(groups: &'a [Group], axes: &'a [Axis], flags: &[String]) -> Vec<Job<'a>> {
    let of_group = |group: &'a Group| Job {
        name: group.name.clone(),
        id: String::new(),
        group: &group.name,
        args: [group.words.as_slice(), flags].concat().join(" "),
        tests: group.tests,
        labels: &group.labels,
        axes: BTreeMap::new(),
    };
    let mut jobs: Vec<Job<'a>> = groups.iter().map(of_group).collect();
    for axis in axes {
        let mut crossed = Vec::new();
        for job in &jobs {
            for value in &axis.values {
                let mut job = job.clone();
                // An image's digest would drown the rest of the name.
                let shown = value.split("@sha256:").next().unwrap_or(value);
                job.name = format!("{}, {shown}", job.name);
                job.axes.insert(&axis.name, value);
                crossed.push(job);
            }
        }
        jobs = crossed;
    }
    jobs
}

fn check(groups: &[Group], axes: &[Axis]) -> Result<(), Diagnostic> {
    let mut names = BTreeSet::new();
    let mut jobs = groups.len();
    for axis in axes {
        if !names.insert(axis.name.to_ascii_lowercase()) {
            let problem = Diagnostic::error(format!("the axis `{}` is given twice", axis.name));
            return Err(problem.help("separate its values by commas"));
        }
        jobs = jobs.saturating_mul(axis.values.len());
    }
    match jobs {
        0 => Err(
            Diagnostic::error("there are no tests, and GitHub refuses an empty matrix")
                .help("`kerf list` shows what the folders and filters select"),
        ),
        1..=LARGEST_CROSS => Ok(()),
        _ => Err(too_many(jobs)),
    }
}

fn too_many(jobs: usize) -> Diagnostic {
    Diagnostic::error(format!(
        "the matrix has {jobs} jobs, and GitHub allows {MOST_JOBS}"
    ))
    .help("use --shards with a smaller number, fewer axes, or --exclude")
}

fn slug(name: &str) -> String {
    let words =
        name.split(|character: char| !character.is_ascii_alphanumeric() && character != '.');
    let words: Vec<_> = words
        .map(|word| word.trim_matches('.'))
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        "tests".to_owned()
    } else {
        words
            .join("-")
            .to_ascii_lowercase()
            .chars()
            .take(120)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TestKey;

    fn by_folder(root: &str, folders: &[&str], depth: usize) -> Vec<Group> {
        let member = |folder: &&str| Member {
            key: TestKey::new(*folder, folder.replace('/', "-")),
            labels: Labels::new(),
        };
        Pool::new(vec![root.to_owned()], folders.iter().map(member).collect()).by_folder(depth)
    }

    fn args(groups: &[Group]) -> Vec<String> {
        groups.iter().map(|group| group.words.join(" ")).collect()
    }

    #[test]
    fn a_folder_s_own_tests_do_not_bring_those_below_it() {
        let folders = ["s", "s/a/x", "s/a/y", "s/b c"];
        assert_eq!(
            args(&by_folder("./s/", &folders, 1)),
            ["s --only s", "s/a", "'s/b c'"]
        );
        assert_eq!(
            args(&by_folder("s", &folders, 2)),
            ["s --only s", "s/a/x", "s/a/y", "'s/b c'"]
        );
        assert_eq!(args(&by_folder(".", &folders, 1)), ["s"]);
    }

    #[test]
    fn ids_are_unique_and_github_s_limits_are_kept() {
        let groups = by_folder(".", &["a-b", "a_b"], 1);
        let matrix = render(
            &groups,
            &["image=node:v1.34@sha256:0f".parse().unwrap()],
            &[],
            &[],
        )
        .unwrap();
        let matrix: serde_json::Value = serde_json::from_str(&matrix.json).unwrap();
        assert_eq!(
            [&matrix["include"][0]["id"], &matrix["include"][1]["id"]],
            ["a-b-node-v1.34", "a-b-node-v1.34-2"]
        );

        let wide = |count| {
            [Axis {
                name: "n".to_owned(),
                values: vec!["x".to_owned(); count],
            }]
        };
        assert!(render(&groups, &wide(128), &[], &[]).is_ok());
        assert!(
            render(&groups, &wide(129), &[], &[])
                .err()
                .unwrap()
                .message
                .contains("258 jobs")
        );
        assert!(render(&[], &[], &[], &[]).is_err());
        for bad in ["k", "=1", "k=", "k=1,,2", "Args=1", "a b=1"] {
            assert!(bad.parse::<Axis>().is_err(), "{bad}");
        }
    }
}
