//! Any text, in either language, is refused or evaluates to a value or an error.
#![no_main]

use kerf_fuzz::expr::{Bindings, Expression, JsonPath, Language};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let object =
        kerf_fuzz::yaml::parse_value("{a: [1, 2.5, x, null, {b: [true]}], c: {'0': é, d: 1Gi}}")
            .unwrap();
    let bindings = Bindings::default().with("x", object.clone());
    for language in [Language::JmesPath, Language::Cel] {
        let result = Expression::parse(text, language)
            .and_then(|expression| expression.evaluate(&object, &bindings));
        assert!(
            !result
                .map_or_else(|error| error.to_string(), |value| value.to_string())
                .is_empty()
        );
    }
    if let Ok(path) = JsonPath::parse(text) {
        // Finding must not panic.
        let _ = path.find(&object);
    }
});
