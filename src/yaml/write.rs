//! Values to YAML that reads back the same.

use crate::value::Value;

/// One document, which ends with a newline.
pub fn to_string(value: &Value) -> String {
    // The writer's idea of what needs quotes is not quite Kubernetes', so its text is read back.
    for quote_all in [false, true] {
        let options = serde_saphyr::ser_options! {
            quote_all: quote_all,
            compact_list_indent: true,
            folded_wrap_chars: usize::MAX,
        };
        if let Ok(text) = serde_saphyr::to_string_with_options(value, options)
            && super::parse_value(&text).is_ok_and(|read| read == *value)
        {
            return text;
        }
    }
    // JSON is YAML too, and always reads back the same.
    format!("{value}\n")
}
