//! Who wrote a version of an object, going by its `managedFields`.
//!
//! The server dates each manager's entry in whole seconds, and many writes share a second. So the
//! time alone cannot say who wrote last, but the version before can.

use crate::value::Value;

/// The field manager that made `object` from `before`, the version just before it.
///
/// It is `None` where that cannot be known. A write that only removes fields, a deletion and a
/// Pod's binding leave no trace of their author.
pub fn writer<'a>(object: &'a Value, before: Option<&Value>) -> Option<&'a str> {
    let Some(before) = before else {
        return newest_manager(entries(object).iter());
    };
    let mut renewed = entries(object)
        .iter()
        .filter(|entry| is_renewed(entry, before))
        .peekable();
    if renewed.peek().is_some() {
        return newest_manager(renewed);
    }
    // A manager that writes the same fields twice in a second leaves its entry as it was. But
    // whoever changes a field owns it afterwards.
    let owners = entries(object)
        .iter()
        .filter(|entry| owns_a_change(&entry["fieldsV1"], object, before));
    only_manager(owners)
}

fn entries(object: &Value) -> &[Value] {
    object["metadata"]["managedFields"].items()
}

/// Whether the entry is new, has a new time or has gained a field. Only its manager can cause that.
fn is_renewed(entry: &Value, before: &Value) -> bool {
    let identity = ["manager", "operation", "subresource", "apiVersion"];
    let earlier = entries(before)
        .iter()
        .find(|earlier| identity.iter().all(|key| earlier[*key] == entry[*key]));
    earlier.is_none_or(|earlier| {
        let fields = &earlier["fieldsV1"];
        earlier["time"] != entry["time"] || fields.merged(&entry["fieldsV1"]) != *fields
    })
}

fn newest_manager<'a>(entries: impl Iterator<Item = &'a Value> + Clone) -> Option<&'a str> {
    let newest = entries.clone().map(|entry| entry["time"].text()).max()?;
    only_manager(entries.filter(|entry| entry["time"].text() == newest))
}

/// The manager of these entries, if they all have the same one.
fn only_manager<'a>(mut entries: impl Iterator<Item = &'a Value>) -> Option<&'a str> {
    let manager = entries.next()?["manager"].as_str()?;
    entries
        .all(|entry| entry["manager"].text() == manager)
        .then_some(manager)
}

/// Whether a field of this set has another value than before.
fn owns_a_change(fields: &Value, now: &Value, before: &Value) -> bool {
    if now == before {
        return false;
    }
    if fields.entries().next().is_none() {
        // To own a map is not to own what others have put into it.
        return now.as_map().is_none() && !now.is_null();
    }
    fields.entries().any(
        |(step, inner)| match (member(now, step), member(before, step)) {
            (Some(now), Some(before)) => owns_a_change(inner, now, before),
            (Some(_), None) => true,
            (None, _) => false,
        },
    )
}

/// Follows one step of a field set: `f:` names a field, `k:` the keys of a list's item, and `v:`
/// an item's whole value.
fn member<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    let (form, name) = step.split_once(':')?;
    if form == "f" {
        return value.get(name);
    }
    let wanted: Value = serde_json::from_str(name).ok()?;
    value.items().iter().find(|item| match form {
        "k" => wanted.entries().all(|(key, value)| item[key] == *value),
        _ => **item == wanted,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    /// Three managers have written it within one second.
    fn deployment() -> Value {
        let entry = |manager: &str, fields: Value| value!({"manager": manager, "time": "2026-01-01T00:00:00Z", "fieldsV1": fields});
        let image = value!({"f:containers": {"k:{\"name\":\"a\"}": {"f:image": {}}}});
        let managers = [
            entry(
                "kerf",
                value!({"f:spec": {"f:replicas": {}, "f:selector": {}}}),
            ),
            entry("controller", value!({"f:status": {"f:replicas": {}}})),
            entry("kubectl-set", value!({"f:spec": image})),
        ];
        value!({
            "metadata": {"managedFields": managers},
            "spec": {"replicas": 40, "selector": {"a": "b"}, "containers": [{"name": "a", "image": "1"}]},
            "status": {"replicas": 0},
        })
    }

    #[test]
    fn within_one_second_the_owner_of_the_changed_field_wrote_it() {
        let before = deployment();
        let changes = [
            (value!({"spec": {"replicas": 10}}), "kerf"),
            (value!({"status": {"replicas": 3}}), "controller"),
            (
                value!({"spec": {"containers": [{"name": "a", "image": "2"}]}}),
                "kubectl-set",
            ),
        ];
        for (change, manager) in changes {
            assert_eq!(
                writer(&before.merged(&change), Some(&before)),
                Some(manager)
            );
        }
    }

    #[test]
    fn a_manager_whose_entry_is_new_wrote_it() {
        let after = deployment();
        let earlier: Value = entries(&after)[1..].iter().cloned().collect();
        let before = after.with(&["metadata", "managedFields"], earlier);
        assert_eq!(writer(&after, Some(&before)), Some("kerf"));
    }

    #[test]
    fn nobody_is_named_where_the_writer_left_no_trace() {
        let before = deployment();
        let deleted = before.with(&["metadata", "deletionTimestamp"], "2026-01-01T00:00:00Z");
        assert_eq!(writer(&deleted, Some(&before)), None);
        let trimmed = before.without(&["spec", "selector", "a"]);
        assert_eq!(writer(&trimmed, Some(&before)), None);
    }

    #[test]
    fn with_no_earlier_version_a_tie_names_nobody() {
        assert_eq!(writer(&deployment(), None), None);
        let alone: Value = entries(&deployment())[..1].iter().cloned().collect();
        let created = deployment().with(&["metadata", "managedFields"], alone);
        assert_eq!(writer(&created, None), Some("kerf"));
    }
}
