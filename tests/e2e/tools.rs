//! Subcommands whose tests read the exported schemas. The rest are tested in `tests/cases`.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::support::Scratch;

/// The names of the fields of a definition in one of the exported schemas.
fn fields(file: &str, definition: &str) -> BTreeSet<String> {
    let scratch = Scratch::new();
    scratch.offline("export schemas out").passes();
    let schema: Value = serde_json::from_str(&scratch.read(format!("out/{file}"))).unwrap();
    let properties = &schema["definitions"][definition]["properties"];
    properties.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn renovate_keeps_every_setting() {
    let scratch = Scratch::with_files("renovate");
    let original = scratch.read("v1alpha1.yaml");
    let settings: BTreeSet<String> = Regex::new(r"(?m)^  (\w+):")
        .unwrap()
        .captures_iter(&original)
        .map(|found| found[1].to_owned())
        .collect();
    assert_eq!(
        settings,
        fields("configuration-chainsaw-v1alpha1.json", "ConfigurationV1"),
        "both files in tests/e2e/files/renovate need every setting"
    );

    scratch
        .offline("renovate config v1alpha1.yaml --save")
        .passes();
    assert_eq!(scratch.read("v1alpha1.yaml"), scratch.read("v1alpha2.yaml"));
    assert_eq!(scratch.read("v1alpha1.yaml.old"), original);
    scratch
        .offline("lint configuration -f v1alpha1.yaml")
        .passes();
}

#[test]
fn the_schema_of_a_test_has_chainsaws_operations_and_kerfs_additions() {
    let fields = fields("test-chainsaw-v1alpha1.json", "Operation");
    for name in ["apply", "transition", "retry"] {
        assert!(fields.contains(name), "{name} is not in {fields:?}");
    }
}
