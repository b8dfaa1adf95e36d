use proptest::prelude::*;

use super::*;
use crate::seeded;
use crate::value::{arbitrary, value};

fn read_as(bytes: impl Into<Vec<u8>>, dialect: Dialect) -> Result<Value, Diagnostic> {
    let documents = parse(&decode("file.yaml", bytes)?, dialect)?;
    Ok(documents.iter().map(Node::to_value).collect())
}

/// The line and the column at which the text is refused.
fn refused_at(bytes: impl Into<Vec<u8>>) -> (usize, usize) {
    let problem = read_as(bytes, Dialect::Test).unwrap_err();
    let place = problem.excerpt.as_ref().unwrap();
    assert_eq!(place.path, "file.yaml");
    (place.line, place.column)
}

#[test]
fn scalars_are_read_as_kubernetes_reads_them() {
    let text = "[0644, 0x1f, 1_000, 1e3, yes, Off, 'yes', ~, 2030-01-02, 12:30, 1.0.0, !!str 1]";
    let expected = value!([[
        420,
        31,
        1000,
        1000,
        true,
        false,
        "yes",
        null,
        "2030-01-02",
        "12:30",
        "1.0.0",
        "1"
    ]]);
    assert_eq!(read_as(text, Dialect::Test), Ok(expected.clone()));
    assert_eq!(read_as(text, Dialect::Resource), Ok(expected));
    assert_eq!(
        read_as("[yes, 2030-01-02]", Dialect::Remarshal),
        Ok(value!([["yes", "2030-01-02T00:00:00Z"]]))
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let expected = Ok(value!([{"a": "x\ny\n"}, {"b": 1}, {"c": 2}]));
    let text = "\u{feff}---\r\n---\r\n# note\r\n---\r\na: |\r\n  x\r\n  y\r\n...\r\n{\"b\": 1}\r\n--- {c: 2}\r\n---\r\n";
    assert_eq!(read_as(text, Dialect::Test), expected);
    assert_eq!(
        read_as(
            text.encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
            Dialect::Test
        ),
        expected
    );
    assert_eq!(refused_at(b"a: 1\nb: caf\xe9".as_slice()), (2, 7));
}

#[test]
fn a_repeated_key_depends_on_the_dialect() {
    let merged = "- &base {a: 1, b: 1}\n- {a: 2, <<: *base}";
    assert_eq!(
        read_as(merged, Dialect::Resource).unwrap()[0][1],
        value!({"a": 1, "b": 1})
    );
    assert_eq!(
        read_as(merged, Dialect::Remarshal).unwrap()[0][1],
        value!({"a": 2, "b": 1})
    );
    assert!(read_as(merged, Dialect::Test).is_err());
    assert_eq!(refused_at("a: 1\na: 2"), (2, 1));
    assert_eq!(
        read_as("a: 1\na: 2", Dialect::Resource),
        Ok(value!([{"a": 2}]))
    );
}

#[test]
fn bombs_are_refused_and_large_bundles_are_read() {
    let bomb: String = (1..40)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    for text in [
        format!("a0: &a0 x\n{bomb}"),
        "[".repeat(100_000),
        "- ".repeat(100_000),
        "&a [*a]".to_owned(),
    ] {
        assert!(
            read_as(text.as_str(), Dialect::Resource).is_err(),
            "{text:.20}"
        );
    }
    let document = format!(
        "---\n{}",
        (0..1_000)
            .map(|key| format!("key{key}: {}\n", "x".repeat(200)))
            .collect::<String>()
    );
    assert_eq!(
        read_as(document.repeat(100), Dialect::Resource)
            .unwrap()
            .items()
            .len(),
        100
    );
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn what_is_written_as_yaml_or_json_is_read_back(value in arbitrary()) {
        prop_assert_eq!(parse_value(&to_string(&value)), Ok(value.clone()));
        prop_assert_eq!(parse_value(&value.to_string()), Ok(value));
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_place(text in "(\\n|  |- |: |a|1|é|[\\[\\]{},&*!|>'\"#%?\\t\\r]|<<|---){0,24}") {
        if let Err(problem) = read_as(text, Dialect::Test) {
            prop_assert!(problem.to_string().contains("file.yaml:"), "{}", problem);
        }
    }
}
