//! Reads the server's JSON, which may be nested deeper than `serde_json` goes in one call.

use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::value::{Map, Value};

/// With the 128 levels of one call, this is enough for the deepest manifest that kerf loads, even
/// where it is repeated under `managedFields` in an item of a list.
const FURTHER_LEVELS: usize = 100;

pub(super) fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    parse_within(bytes, FURTHER_LEVELS)
}

/// Raw values have no limit on depth, so the top level can be taken apart and each part read alone.
fn parse_within(bytes: &[u8], levels: usize) -> serde_json::Result<Value> {
    let error = match serde_json::from_slice(bytes) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let part = |raw: &RawValue| parse_within(raw.get().as_bytes(), levels - 1);
    match bytes.trim_ascii_start().first() {
        Some(b'{') if levels > 0 => {
            let fields: HashMap<String, &RawValue> = serde_json::from_slice(bytes)?;
            let fields = fields.into_iter().map(|(key, raw)| Ok((key, part(raw)?)));
            fields.collect::<serde_json::Result<Map>>().map(Value::from)
        }
        Some(b'[') if levels > 0 => {
            let items: Vec<&RawValue> = serde_json::from_slice(bytes)?;
            items.into_iter().map(part).collect()
        }
        _ => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize) -> String {
        format!(
            "{}1{}",
            r#"{"a":["#.repeat(depth / 2),
            "]}".repeat(depth / 2)
        )
    }

    #[test]
    fn the_deepest_manifest_is_read_whole() {
        let text = nested(210);
        assert_eq!(parse(text.as_bytes()).unwrap().to_string(), text);
    }

    #[test]
    fn what_is_deeper_still_or_cut_short_is_an_error() {
        assert!(parse(nested(10_000).as_bytes()).is_err());
        assert!(parse(br#"{"a": [1, 2"#).is_err());
    }
}
