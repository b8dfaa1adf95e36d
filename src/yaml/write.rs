//! Values to YAML that reads back the same.

use crate::value::Value;

/// One document, which ends with a newline.
pub fn to_string(value: &Value) -> String {
    // The writer's idea of what needs quotes is not quite Kubernetes', so its text is read back.
    // JSON is YAML too.
    [false, true]
        .into_iter()
        .filter_map(|quote_all| {
            let options = serde_saphyr::ser_options! {
                quote_all: quote_all,
                compact_list_indent: true,
                folded_wrap_chars: usize::MAX,
            };
            serde_saphyr::to_string_with_options(value, options).ok()
        })
        .find(|text| super::parse_value(text).is_ok_and(|read| read == *value))
        .unwrap_or_else(|| format!("{value}\n"))
}
