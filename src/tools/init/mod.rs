//! The files with which a project starts: a test, a configuration, their schemas, and a workflow
//! with its action.

mod survey;

use std::path::{Path, PathBuf};

use crate::report::quote_path;
use crate::spec;
use crate::value::Value;
pub use survey::Survey;

const SCHEMAS: &str = ".schemas";
const ACTION: &str = ".github/actions/kerf";

/// A test for `kerf create test`. Its descriptions are left out unless `described`.
pub fn sample(name: &str, described: bool) -> String {
    let lines = include_str!("sample.yaml")
        .lines()
        .filter(|line| described || !line.trim_start().starts_with("description:"));
    let is_plain = crate::yaml::parse_value(name).is_ok_and(|read| read.as_str() == Some(name));
    let name = if is_plain {
        name.to_owned()
    } else {
        Value::from(name).to_string()
    };
    lines
        .map(|line| line.replace("__NAME__", &name) + "\n")
        .collect()
}

/// Where the workflow gets kerf.
pub enum Supply<'a> {
    /// It is built from this git URL.
    Source(&'a str),
    /// This version's binary is fetched from the releases of the repository at this URL.
    Release(&'a str),
    Unknown,
}

/// The words after `kerf test` that run the repository's tests.
pub fn test_words(survey: &Survey) -> String {
    let mut words = vec![quote_path(&survey.folder.to_string_lossy())];
    if let Some(file) = &survey.configuration {
        // Only one at the top is sure to be found.
        if file.components().count() > 1 {
            words.push(format!("--config {}", quote_path(&file.to_string_lossy())));
        }
        if survey.shared.is_some() {
            words.push("--parallel 1".to_owned());
        }
    }
    words.join(" ")
}

/// The workflow's usual name may be taken by one that does not use kerf.
pub fn workflow_path(root: &Path) -> PathBuf {
    let usual = Path::new(".github/workflows/e2e.yml");
    match std::fs::read_to_string(root.join(usual)) {
        Ok(text) if !text.contains(ACTION) => usual.with_file_name("kerf.yml"),
        _ => usual.to_owned(),
    }
}

/// A repository that has tests gets no sample, and no setting that its tests do not need.
pub fn files(root: &Path, survey: &Survey, supply: &Supply<'_>) -> Vec<(PathBuf, String)> {
    let schemas = survey.folder.join(SCHEMAS);
    let mut files = Vec::new();
    if !survey.has_tests {
        let schema = format!("../{SCHEMAS}/test-chainsaw-v1alpha1.json");
        let test = include_str!("test.yaml").replace("__SCHEMA__", &schema);
        files.push((survey.folder.join("first/kerf-test.yaml"), test));
    }
    let configuration = if !survey.has_tests {
        Some(include_str!("configuration.yaml"))
    } else if survey.shared.is_some() {
        Some(include_str!("serial.yaml"))
    } else {
        None
    };
    // A new configuration would hide the one that is there.
    if let Some(text) = configuration.filter(|_| survey.configuration.is_none()) {
        let schema = schemas.join("configuration-chainsaw-v1alpha2.json");
        let text = text.replace("__SCHEMA__", &schema.to_string_lossy());
        files.push((".kerf.yaml".into(), text));
    }
    files.push((workflow_path(root), workflow(survey, supply)));
    let action = include_str!("../../../action.yml").to_owned();
    files.push((Path::new(ACTION).join("action.yml"), action));
    for (name, text) in spec::schemas() {
        files.push((schemas.join(name), text));
    }
    files
}

fn workflow(survey: &Survey, supply: &Supply<'_>) -> String {
    let mut source = "";
    let mut repository = "";
    let mut version = "";
    match *supply {
        Supply::Source(url) => source = url,
        Supply::Release(url) => {
            repository = url;
            version = env!("CARGO_PKG_VERSION");
        }
        Supply::Unknown => {}
    }
    let quoted = |text: &str| Value::from(text).to_string();
    include_str!("workflow.yml")
        .replace("__SOURCE__", &quoted(source))
        .replace("__REPOSITORY__", &quoted(repository))
        .replace("__VERSION__", &quoted(version))
        .replace("__TESTS__", &quoted(&test_words(survey)))
}
