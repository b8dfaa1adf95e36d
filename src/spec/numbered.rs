//! The test that a folder of `NN-*.yaml` files stands for in Chainsaw. KUTTL reads such a folder by
//! other rules, which are in `kuttl`.

use std::path::Path;

use super::build::map;
use super::path::{clean, test_name};
use crate::source::{Diagnostic, Source, Span};
use crate::yaml::Node;

/// A file such as `01-assert.yaml`. The order of the fields is the order in which the files run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct StepFile<'a> {
    /// Chainsaw compares these as text.
    number: &'a str,
    /// `apply`, `assert` or `error`, which run in that order.
    operation: &'static str,
    name: &'a str,
}

impl<'a> StepFile<'a> {
    pub fn named(name: &'a str) -> Option<Self> {
        let stem = name
            .strip_suffix(".yaml")
            .or_else(|| name.strip_suffix(".yml"))?;
        let (number, title) = stem.split_once('-')?;
        if number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let operation = match title {
            "assert" => "assert",
            "errors" => "error",
            _ => "apply",
        };
        Some(Self {
            number,
            operation,
            name,
        })
    }

    /// Whether it is applied although KUTTL, or a reader, would take it for a check.
    fn seems_a_check(&self) -> bool {
        let word = self.name.split(['-', '.']).nth(1).unwrap_or_default();
        self.operation == "apply" && matches!(word.to_lowercase().as_str(), "assert" | "errors")
    }
}

fn in_order(files: &[String]) -> Vec<StepFile<'_>> {
    let mut files: Vec<_> = files
        .iter()
        .filter_map(|name| StepFile::named(name))
        .collect();
    files.sort();
    files
}

/// A `Test` document in which each operation is placed at the start of its file.
pub fn document(folder: &Path, files: &[String]) -> Option<Node> {
    let place = |name: &str| Span::new(&Source::new(clean(&folder.join(name)), ""), 0..0);
    let operation = |file: &StepFile<'_>| {
        map(&place(file.name))
            .value("file", file.name)
            .operation(file.operation)
    };
    let step = |files: &[StepFile<'_>]| {
        map(&place(files[0].name))
            .value("name", format!("step-{}", files[0].number))
            .list("try", files.iter().map(operation).collect())
            .build()
    };
    let ordered = in_order(files);
    let steps = ordered.chunk_by(|a, b| a.number == b.number).map(step);
    Some(
        map(&place(files.first()?))
            .list("steps", steps.collect())
            .document("Test", &test_name(folder)),
    )
}

/// Where these rules do something else than the names suggest.
pub fn surprises(folder: &Path, files: &[String]) -> Vec<Diagnostic> {
    let files = in_order(files);
    let path = |file: &StepFile<'_>| clean(&folder.join(file.name)).display().to_string();
    let or_kuttl = "or run the folder by KUTTL's rules with `kerf kuttl test`";
    let mut warnings = Vec::new();
    for file in files.iter().filter(|file| file.seems_a_check()) {
        let message = format!("{} is applied, and not checked, as in Chainsaw", path(file));
        warnings.push(Diagnostic::warning(message).help(format!(
            "name a check exactly NUMBER-assert.yaml or NUMBER-errors.yaml, {or_kuttl}"
        )));
    }
    let value = |file: &StepFile<'_>| file.number.parse::<u128>().ok();
    if let Some(pair) = files
        .windows(2)
        .find(|pair| value(&pair[0]) > value(&pair[1]))
    {
        let message = format!(
            "{} runs before {}, since the numbers are compared as text, as in Chainsaw",
            path(&pair[0]),
            pair[1].name
        );
        warnings.push(
            Diagnostic::warning(message)
                .help(format!("give the numbers the same length, {or_kuttl}")),
        );
    }
    warnings
}
