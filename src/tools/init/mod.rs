//! The files with which a project starts: a test, a configuration, their schemas, and a workflow
//! with its action.

use std::path::{Path, PathBuf};

use crate::spec;
use crate::value::Value;

const SCHEMAS: &str = ".schemas";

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

/// `tests` is the folder for the tests, and `source` the git URL from which the workflow builds
/// kerf.
pub fn files(tests: &Path, source: &str) -> Vec<(PathBuf, String)> {
    let quoted = |text: &str| Value::from(text).to_string();
    let workflow = include_str!("workflow.yml")
        .replace("__SOURCE__", &quoted(source))
        .replace("__TESTS__", &quoted(&tests.to_string_lossy()));
    let schemas = spec::schemas()
        .into_iter()
        .map(|(name, text)| (tests.join(SCHEMAS).join(name), text));
    let with_schema = |text: &str, path: String| text.replace("__SCHEMA__", &path);
    let own = [
        (
            tests.join("first/kerf-test.yaml"),
            with_schema(
                include_str!("test.yaml"),
                format!("../{SCHEMAS}/test-chainsaw-v1alpha1.json"),
            ),
        ),
        (
            ".kerf.yaml".into(),
            with_schema(
                include_str!("configuration.yaml"),
                format!(
                    "{}/configuration-chainsaw-v1alpha2.json",
                    tests.join(SCHEMAS).display()
                ),
            ),
        ),
        (".github/workflows/e2e.yml".into(), workflow),
        (
            ".github/actions/kerf/action.yml".into(),
            include_str!("../../../action.yml").to_owned(),
        ),
    ];
    own.into_iter().chain(schemas).collect()
}
