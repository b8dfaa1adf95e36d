//! The docs say what is so: their examples run, their links lead somewhere, and the reference is
//! the current one.

use std::path::PathBuf;

use regex::Regex;

use crate::support::{Scratch, in_repository};

fn pages() -> Vec<(PathBuf, String)> {
    let files = walkdir::WalkDir::new(in_repository("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .chain([in_repository("README.md")]);
    files
        .filter(|file| file.extension().is_some_and(|it| it == "md"))
        .map(|file| (file.clone(), std::fs::read_to_string(file).unwrap()))
        .collect()
}

/// A block after `<!-- example: FORM -->` is a test's `spec`, a list of `operations`, or a
/// `configuration`'s `spec`.
fn examples(needs_nodes: bool) -> (Scratch, usize) {
    let scratch = Scratch::new();
    let mut count = 0;
    let example =
        Regex::new(r"(?s)<!-- example: (\w+)( on nodes)? -->\n```yaml\n(.*?)```").unwrap();
    for (path, text) in pages() {
        for found in example
            .captures_iter(&text)
            .filter(|found| found.get(2).is_some() == needs_nodes)
        {
            let name = format!("{}-{count}", path.file_stem().unwrap().display()).to_lowercase();
            count += usize::from(&found[1] != "configuration");
            match &found[1] {
                "spec" => scratch.spec(&name, &found[3]),
                "operations" => scratch.test(&name, &found[3]),
                _ => scratch.configuration(&found[3]),
            };
        }
    }
    (scratch, count)
}

/// On a control plane of their own, since one of them looks for leftovers.
#[test]
fn the_examples_pass() {
    let (scratch, count) = examples(false);
    let own = crate::support::Plane::start().unwrap();
    let kerf =
        scratch.kerf("test --fast-namespace-deletion --parallel 4 --timeout-scale 4".split(' '));
    assert!(count >= 8);
    kerf.with_kubeconfig(&own.kubeconfig)
        .run()
        .passes()
        .says(&format!("{count} passed in"));
}

#[test]
#[ignore = "needs nodes"]
fn kind_the_examples_with_pods_pass() {
    let (scratch, count) = examples(true);
    scratch
        .run("--timeout-scale 4")
        .passes()
        .says(&format!("{count} passed in"));
}

#[test]
fn every_addition_is_in_an_example() {
    let reference = std::fs::read_to_string(in_repository("docs/reference.md")).unwrap();
    let all = pages();
    let example = Regex::new(r"(?s)<!-- example: [^>]*-->\n```yaml\n.*?```").unwrap();
    let examples: String = all
        .iter()
        .flat_map(|(_, text)| example.find_iter(text))
        .map(|found| found.as_str())
        .collect();
    let added: Vec<_> = Regex::new(r"`(\w+)`\** †")
        .unwrap()
        .captures_iter(&reference)
        .map(|found| format!("{}:", &found[1]))
        .collect();
    let missing: Vec<_> = added
        .iter()
        .filter(|key| !examples.contains(*key))
        .collect();
    assert!(added.len() > 20 && missing.is_empty(), "{missing:?}");
}

#[test]
fn the_reference_is_current() {
    let written = std::fs::read_to_string(in_repository("docs/reference.md")).unwrap();
    assert!(
        Scratch::new().offline("export reference").passes().stdout == written,
        "run: cargo run -- export reference > docs/reference.md"
    );
}

#[test]
fn every_link_and_every_page_that_the_source_names_exists() {
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for (path, text) in pages() {
        link.captures_iter(&text).for_each(|found| {
            assert!(
                path.with_file_name(&found[1]).exists(),
                "{}: {}",
                path.display(),
                &found[1]
            )
        });
    }
    let named = Regex::new(r"`(docs/[\w/-]+\.md)`").unwrap();
    for file in walkdir::WalkDir::new(in_repository("src"))
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let text = std::fs::read_to_string(file.path()).unwrap();
        named.captures_iter(&text).for_each(|found| {
            assert!(
                in_repository(&found[1]).exists(),
                "{}: {}",
                file.path().display(),
                &found[1]
            )
        });
    }
}
