//! The docs say what is so: their examples run, their links lead somewhere, and the reference is
//! the current one.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{Plane, Scratch, in_repository};

fn files_under(folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(in_repository(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_under("docs");
    pages.retain(|file| file.extension().is_some_and(|it| it == "md"));
    pages.push(in_repository("README.md"));
    pages
}

/// A block of YAML after `<!-- example: FORM -->` or `<!-- example: FORM on nodes -->`.
struct Example {
    page: String,
    /// A test's `spec`, a list of `operations`, or a `configuration`'s `spec`.
    form: String,
    needs_nodes: bool,
    yaml: String,
}

fn examples() -> Vec<Example> {
    let block = Regex::new(r"(?s)<!-- example: (\w+)( on nodes)? -->\n```yaml\n(.*?)```").unwrap();
    let mut examples = Vec::new();
    for page in pages() {
        for found in block.captures_iter(&read_to_string(&page).unwrap()) {
            examples.push(Example {
                page: page.file_stem().unwrap().to_string_lossy().to_lowercase(),
                form: found[1].to_owned(),
                needs_nodes: found.get(2).is_some(),
                yaml: found[3].to_owned(),
            });
        }
    }
    examples
}

/// Writes the examples that need nodes, or those that do not. Gives the number of tests.
fn write_examples(scratch: &Scratch, with_nodes: bool) -> usize {
    let mut tests = 0;
    for example in examples() {
        if example.needs_nodes != with_nodes {
            continue;
        }
        if example.form == "configuration" {
            scratch.configuration(&example.yaml);
            continue;
        }
        let name = format!("{}-{tests}", example.page);
        match example.form.as_str() {
            "spec" => scratch.spec(&name, &example.yaml),
            "operations" => scratch.test(&name, &example.yaml),
            form => panic!("{} has an example of the unknown form {form}", example.page),
        };
        tests += 1;
    }
    tests
}

/// On a control plane of their own, since one of them looks for leftovers.
#[test]
fn the_examples_pass() {
    let scratch = Scratch::new();
    let tests = write_examples(&scratch, false);
    assert!(tests >= 8);
    let own = Plane::start().unwrap();
    scratch
        .kerf("test --fast-namespace-deletion --parallel 4 --timeout-scale 4".split(' '))
        .with_kubeconfig(&own.kubeconfig)
        .run()
        .passes()
        .says(&format!("{tests} passed in"));
}

#[test]
#[ignore = "needs nodes"]
fn kind_the_examples_with_pods_pass() {
    let scratch = Scratch::new();
    let tests = write_examples(&scratch, true);
    scratch
        .run("--timeout-scale 4")
        .passes()
        .says(&format!("{tests} passed in"));
}

#[test]
fn every_addition_is_in_an_example() {
    let block = Regex::new(r"(?s)<!-- example: [^>]*-->\n```yaml\n.*?```").unwrap();
    let mut shown = String::new();
    for page in pages() {
        let text = read_to_string(page).unwrap();
        shown.extend(block.find_iter(&text).map(|found| found.as_str()));
    }

    // The reference marks each field that Chainsaw lacks with a dagger.
    let reference = read_to_string(in_repository("docs/reference.md")).unwrap();
    let added: Vec<String> = Regex::new(r"`(\w+)`\** †")
        .unwrap()
        .captures_iter(&reference)
        .map(|found| format!("{}:", &found[1]))
        .collect();
    assert!(added.len() > 20);
    let missing: Vec<&String> = added.iter().filter(|key| !shown.contains(*key)).collect();
    assert!(missing.is_empty(), "no example has {missing:?}");
}

#[test]
fn the_reference_is_current() {
    let written = read_to_string(in_repository("docs/reference.md")).unwrap();
    let current = Scratch::new().offline("export reference").passes().stdout;
    assert!(
        written == current,
        "run: cargo run -- export reference > docs/reference.md"
    );
}

#[track_caller]
fn assert_exists(target: &Path, named_in: &Path) {
    assert!(
        target.exists(),
        "{} names {}",
        named_in.display(),
        target.display()
    );
}

#[test]
fn every_link_leads_to_a_file() {
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for page in pages() {
        for found in link.captures_iter(&read_to_string(&page).unwrap()) {
            assert_exists(&page.with_file_name(&found[1]), &page);
        }
    }
}

#[test]
fn every_page_that_the_source_names_exists() {
    let page = Regex::new(r"`(docs/[\w/-]+\.md)`").unwrap();
    for file in files_under("src") {
        for found in page.captures_iter(&read_to_string(&file).unwrap()) {
            assert_exists(&in_repository(&found[1]), &file);
        }
    }
}
