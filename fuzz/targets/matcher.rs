//! For any tree and any value, the quick verdict is the one that the explaining walk gives.
#![no_main]

use kerf_fuzz::check::Tree;
use kerf_fuzz::expr::{Bindings, Language};
use kerf_fuzz::source::Source;
use kerf_fuzz::yaml::{self, Dialect};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(documents) = yaml::parse(&Source::new("fuzz.yaml", text), Dialect::Resource) else {
        return;
    };
    let [tree, actual, ..] = &documents[..] else {
        return;
    };
    let Ok(tree) = Tree::compile(tree, Language::JmesPath) else {
        return;
    };
    let (actual, bindings) = (
        actual.to_value(),
        Bindings::default().with("x", actual.to_value()),
    );
    let checked = tree.check(&actual, &bindings);
    checked
        .iter()
        .flat_map(|checked| &checked.mismatches)
        .for_each(|mismatch| drop(mismatch.describe()));
    if !tree.is_volatile() && !text.contains("random") {
        assert_eq!(
            tree.matches(&actual, &bindings).ok(),
            checked.ok().map(|checked| checked.is_match())
        );
    }
});
