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
    let actual = actual.to_value();
    let bindings = Bindings::default().with("x", actual.clone());
    let checked = tree.check(&actual, &bindings);
    if let Ok(checked) = &checked {
        for mismatch in &checked.mismatches {
            // Describing must not panic.
            let _ = mismatch.describe();
        }
    }
    if !tree.is_volatile() && !text.contains("random") {
        assert_eq!(
            tree.matches(&actual, &bindings).ok(),
            checked.ok().map(|checked| checked.is_match())
        );
    }
});
