//! One version of an object as the edits that make it from the version before.

use crate::value::Value;

/// Each edit is a list: the path of a field, and then its new value unless the field went.
pub fn between(old: &Value, new: &Value) -> Vec<Value> {
    let mut edits = Vec::new();
    compare(Some(old), Some(new), &mut Vec::new(), &mut edits);
    edits
}

fn compare(
    old: Option<&Value>,
    new: Option<&Value>,
    path: &mut Vec<Value>,
    edits: &mut Vec<Value>,
) {
    if old == new {
        return;
    }
    let mut descend = |key: Value, old: Option<&Value>, new: Option<&Value>| {
        path.push(key);
        compare(old, new, path, edits);
        path.pop();
    };
    match (old, new) {
        (Some(Value::Map(old)), Some(Value::Map(new))) => {
            for (key, value) in new.iter() {
                descend(key.into(), old.get(key), Some(value));
            }
            for (key, value) in old.iter().filter(|(key, _)| new.get(key).is_none()) {
                descend(key.into(), Some(value), None);
            }
        }
        (Some(Value::List(old)), Some(Value::List(new))) if grew_in_place(old, new) => {
            for (index, item) in new.iter().enumerate() {
                descend(index.into(), old.get(index), Some(item));
            }
        }
        _ => edits.push(
            [Value::from(path.clone())]
                .into_iter()
                .chain(new.cloned())
                .collect(),
        ),
    }
}

/// Whether each old element still stands at its index. Conditions and containers that moved read
/// better as a whole.
fn grew_in_place(old: &[Value], new: &[Value]) -> bool {
    old.len() <= new.len()
        && old
            .iter()
            .zip(new)
            .all(|(a, b)| a["type"] == b["type"] && a["name"] == b["name"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn only_what_changed_is_an_edit() {
        let old =
            value!({"a": {"same": 1, "gone": 2, "nulled": 3}, "grown": [1], "shrunk": [1, 2]});
        let new = value!({"a": {"same": 1, "nulled": null}, "grown": [1, 2], "shrunk": [1]});
        let expected = value!([
            [["a", "nulled"], null],
            [["a", "gone"]],
            [["grown", 1], 2],
            [["shrunk"], [1]]
        ]);
        assert_eq!(Value::from(between(&old, &new)), expected);
        assert_eq!(
            Value::from(between(&Value::Null, &old)),
            value!([[[], old]])
        );
    }
}
