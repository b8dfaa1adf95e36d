//! Divides tests among the jobs of a GitHub Actions matrix, each test to exactly one for each
//! combination of the axes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use super::timings::Timings;
use crate::report::{TestKey, quote, quote_path, select};
use crate::source::Diagnostic;

/// GitHub starts no more jobs than this from one matrix.
const MOST_JOBS: usize = 256;
/// GitHub allows a job's outputs 1 MB, counted in UTF-16.
const LONGEST_OUTPUT: usize = 500_000;
const OWN_KEYS: [&str; 5] = ["name", "id", "group", "args", "tests"];

/// The tests of one job.
pub struct Group {
    name: String,
    /// Shell words that make `kerf test` run them.
    words: Vec<String>,
    tests: usize,
}

/// The tests to divide.
pub struct Pool<'a> {
    /// The folders in which they were found.
    pub roots: &'a [String],
    pub tests: &'a [TestKey],
}

impl Pool<'_> {
    /// A group for each folder `depth` levels below a root, and for each folder above those that
    /// has tests itself.
    pub fn by_folder(&self, depth: usize) -> Vec<Group> {
        let mut groups: BTreeMap<PathBuf, Vec<&TestKey>> = BTreeMap::new();
        for test in self.tests {
            let folder = plain(&test.folder);
            let roots = self
                .roots
                .iter()
                .map(|root| plain(root))
                .filter(|root| folder.starts_with(root));
            let levels = roots
                .map(|root| root.components().count())
                .max()
                .unwrap_or(0)
                .saturating_add(depth);
            groups
                .entry(folder.components().take(levels).collect())
                .or_default()
                .push(test);
        }
        let groups = groups.into_iter().map(|(folder, tests)| {
            let name = if folder.as_os_str().is_empty() {
                ".".to_owned()
            } else {
                folder.display().to_string()
            };
            let whole = self
                .tests
                .iter()
                .filter(|test| plain(&test.folder).starts_with(&folder))
                .count()
                == tests.len();
            let words = if whole {
                vec![quote_path(&name)]
            } else {
                select(tests.iter().copied(), self.tests)
            };
            Group {
                name,
                words,
                tests: tests.len(),
            }
        });
        groups.collect()
    }

    /// A group for each value of a label, and one named `unlabelled`. `values` has each test's, in
    /// order.
    pub fn by_label(&self, key: &str, values: &[Option<&str>]) -> Vec<Group> {
        let mut groups: BTreeMap<Option<&str>, Vec<&TestKey>> = BTreeMap::new();
        for (test, value) in self.tests.iter().zip(values) {
            groups.entry(*value).or_default().push(test);
        }
        let groups = groups.into_iter().map(|(value, tests)| {
            let words = match value {
                None => self.roots_with(format!("--selector {}", quote(&format!("!{key}")))),
                Some(value) if fits_a_selector(value) => {
                    self.roots_with(format!("--selector {}", quote(&format!("{key}={value}"))))
                }
                Some(_) => select(tests.iter().copied(), self.tests),
            };
            Group {
                name: value.unwrap_or("unlabelled").to_owned(),
                words,
                tests: tests.len(),
            }
        });
        groups.collect()
    }

    /// The groups of `--shard-index`, from each one's number of tests.
    pub fn by_slice(&self, sizes: &[usize]) -> Vec<Group> {
        let groups =
            sizes
                .iter()
                .enumerate()
                .filter(|(_, size)| **size > 0)
                .map(|(index, size)| Group {
                    name: format!("shard-{index}"),
                    words: self.roots_with(format!(
                        "--shard-count {} --shard-index {index}",
                        sizes.len()
                    )),
                    tests: *size,
                });
        groups.collect()
    }

    /// Each group names its tests, so that no job depends on having the same timings.
    pub fn by_time(&self, timings: &Timings, count: usize) -> Vec<Group> {
        let groups = timings
            .balance(self.tests, count)
            .into_iter()
            .enumerate()
            .map(|(index, shard)| Group {
                name: format!("shard-{index}"),
                tests: self
                    .tests
                    .iter()
                    .filter(|test| shard.tests.contains(test))
                    .count(),
                words: select(shard.tests, self.tests),
            });
        groups.collect()
    }

    fn roots_with(&self, flags: String) -> Vec<String> {
        self.roots
            .iter()
            .map(|root| quote_path(root))
            .chain([flags])
            .collect()
    }
}

fn plain(folder: &str) -> PathBuf {
    Path::new(folder)
        .components()
        .filter(|part| *part != std::path::Component::CurDir)
        .collect()
}

fn fits_a_selector(value: &str) -> bool {
    let edge = |character: char| character.is_ascii_alphanumeric();
    let inner = value
        .chars()
        .all(|character| edge(character) || "-_.".contains(character));
    inner && value.len() < 64 && value.starts_with(edge) && value.ends_with(edge)
}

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
    #[serde(flatten)]
    axes: BTreeMap<&'a str, &'a str>,
}

/// JSON on one line. `flags` are shell words that every job needs to find the same tests.
pub fn render(groups: &[Group], axes: &[Axis], flags: &[String]) -> Result<String, Diagnostic> {
    check(groups, axes)?;
    let mut jobs: Vec<_> = (groups.iter())
        .map(|Group { name, words, tests }| {
            let args = [words.as_slice(), flags].concat().join(" ");
            Job {
                name: name.clone(),
                id: String::new(),
                group: name,
                args,
                tests: *tests,
                axes: BTreeMap::new(),
            }
        })
        .collect();
    for axis in axes {
        let crossed = jobs
            .iter()
            .flat_map(|job| axis.values.iter().map(move |value| (job.clone(), value)));
        jobs = crossed
            .map(|(mut job, value)| {
                // An image's digest would drown the rest of the name.
                job.name = format!(
                    "{}, {}",
                    job.name,
                    value.split("@sha256:").next().unwrap_or(value)
                );
                job.axes.insert(&axis.name, value);
                job
            })
            .collect();
    }
    let mut taken = BTreeSet::new();
    for job in &mut jobs {
        let slug = slug(&job.name);
        let mut ids = std::iter::once(slug.clone())
            .chain((2..).map(|number: usize| format!("{slug}-{number}")));
        job.id = ids.find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
    let json = serde_json::to_string(&BTreeMap::from([("include", jobs)]));
    let json =
        json.map_err(|error| Diagnostic::error(format!("cannot write the matrix: {error}")))?;
    if json.len() > LONGEST_OUTPUT {
        return Err(Diagnostic::error(format!(
            "the matrix has {} bytes, too many for a job's output",
            json.len()
        ))
        .help(
            "divide by folder or by label, or give each job --shard-index and --timings itself",
        ));
    }
    // A job's log would take `##[` for the start of a workflow command.
    Ok(json.replace("##[", "##\\u005b"))
}

fn check(groups: &[Group], axes: &[Axis]) -> Result<(), Diagnostic> {
    let mut names = BTreeSet::new();
    if let Some(axis) = axes
        .iter()
        .find(|axis| !names.insert(axis.name.to_ascii_lowercase()))
    {
        return Err(
            Diagnostic::error(format!("the axis `{}` is given twice", axis.name))
                .help("separate its values by commas"),
        );
    }
    match axes.iter().fold(groups.len(), |jobs, axis| {
        jobs.saturating_mul(axis.values.len())
    }) {
        0 => Err(
            Diagnostic::error("there are no tests, and GitHub refuses an empty matrix")
                .help("`kerf list` shows what the folders and filters select"),
        ),
        1..=MOST_JOBS => Ok(()),
        jobs => Err(Diagnostic::error(format!(
            "the matrix has {jobs} jobs, and GitHub allows {MOST_JOBS}"
        ))
        .help("use --shards with a smaller number, or fewer axes")),
    }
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

    fn by_folder(root: &str, folders: &[&str], depth: usize) -> Vec<Group> {
        let tests: Vec<_> = folders
            .iter()
            .map(|folder| TestKey::new(*folder, folder.replace('/', "-")))
            .collect();
        Pool {
            roots: &[root.to_owned()],
            tests: &tests,
        }
        .by_folder(depth)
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
        )
        .unwrap();
        let matrix: serde_json::Value = serde_json::from_str(&matrix).unwrap();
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
        assert!(render(&groups, &wide(128), &[]).is_ok());
        assert!(
            render(&groups, &wide(129), &[])
                .unwrap_err()
                .message
                .contains("258 jobs")
        );
        assert!(render(&[], &[], &[]).is_err());
        for bad in ["k", "=1", "k=", "k=1,,2", "Args=1", "a b=1"] {
            assert!(bad.parse::<Axis>().is_err(), "{bad}");
        }
    }
}
