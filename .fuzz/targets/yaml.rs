//! Any bytes are read or refused with a message, and what is read can be written and read again.
#![no_main]

use kerf_fuzz::yaml::{self, Dialect};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for dialect in [Dialect::Test, Dialect::Remarshal, Dialect::Resource] {
        match yaml::decode("fuzz.yaml", bytes).and_then(|source| yaml::parse(&source, dialect)) {
            Err(problem) => assert!(!problem.render(false).is_empty()),
            Ok(documents) => {
                for value in documents
                    .iter()
                    .map(yaml::Node::to_value)
                    .filter(|value| value.weight() < 10_000)
                {
                    assert_eq!(yaml::parse_value(&yaml::to_string(&value)), Ok(value));
                }
            }
        }
    }
});
