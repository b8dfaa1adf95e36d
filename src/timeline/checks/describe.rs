//! Objects and gaps as a failure shows them.

use crate::check::Mismatch;
use crate::clock::Moment;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::timeline::Gap;
use crate::value::Value;
use crate::yaml;

const SHOWN_MISMATCHES: usize = 12;
const SHOWN_LINES: usize = 16;
const SHOWN_METADATA: [&str; 6] = [
    "name",
    "namespace",
    "labels",
    "ownerReferences",
    "finalizers",
    "deletionTimestamp",
];

/// The failure of a tree: `headline`, then each mismatch, placed at the first. A secret's values
/// are left out.
pub fn mismatched(headline: &str, mismatches: &[Mismatch], is_secret: bool) -> Diagnostic {
    let describe = if is_secret {
        Mismatch::describe_without_values
    } else {
        Mismatch::describe
    };
    let Some((first, others)) = mismatches.split_first() else {
        return Diagnostic::error(headline);
    };
    let more = others.len().saturating_sub(SHOWN_MISMATCHES);
    let mut failure = Diagnostic::error(format!("{headline}: {}", describe(first)))
        .at(&first.span)
        .label("does not match")
        .details(
            others
                .iter()
                .take(SHOWN_MISMATCHES)
                .map(|other| format!("line {}: {}", other.span.line(), describe(other))),
        )
        .details(and_more(more));
    failure.is_about_spec = mismatches.iter().all(is_in_spec);
    failure.help = mismatches.iter().find_map(|mismatch| mismatch.hint.clone());
    if is_secret {
        failure.without_source()
    } else {
        failure
    }
}

/// Controllers write an object's status, and they add labels, annotations and finalizers.
fn is_in_spec(mismatch: &Mismatch) -> bool {
    mismatch.path.split(['.', '[']).next() == Some("spec")
        && !mismatch.path.starts_with("spec.nodeName")
}

/// The last line of a list from which this many items were left out.
pub(super) fn and_more(count: usize) -> Option<String> {
    (count > 0).then(|| format!("and {count} more"))
}

pub fn gap_line(gap: &Gap, start: Moment) -> String {
    format!(
        "{}  versions may be missing from here until {}: {}",
        gap.from.offset(start),
        gap.until.offset(start),
        gap.reason
    )
}

/// The object as indented YAML, cut short. Of a Secret it shows no value and no annotation, which
/// may repeat one.
pub(super) fn summarize_object(object: &Value) -> Vec<String> {
    let metadata = &object["metadata"];
    let kept = SHOWN_METADATA
        .iter()
        .filter_map(|key| Some((*key, metadata.get(key)?.clone())));
    let brief = Value::Null.with(&["metadata"], Value::Map(kept.collect()));
    let body = object
        .without(&["apiVersion"])
        .without(&["kind"])
        .without(&["metadata"]);
    let parts = match (object.api_version(), object.kind()) {
        ("v1" | "events.k8s.io/v1", "Event") => return event(object),
        ("v1", "Secret") => {
            let keys = object["data"]
                .entries()
                .map(|(key, _)| (key, Value::from("(not shown)")));
            [
                brief,
                Value::Null.with(&["data"], Value::Map(keys.collect())),
            ]
        }
        _ => [brief, body],
    };
    let text: String = parts
        .iter()
        .filter(|part| part.entries().next().is_some())
        .map(yaml::to_string)
        .collect();
    let mut lines: Vec<String> = text
        .lines()
        .take(SHOWN_LINES)
        .map(|line| format!("  {line}"))
        .collect();
    let more = text.lines().count() - lines.len();
    if more > 0 {
        lines.push(format!("  ({more} more lines)"));
    }
    lines
}

fn event(event: &Value) -> Vec<String> {
    let either = |core: &str, new: &str| event.get(core).unwrap_or(&event[new]);
    let about = either("involvedObject", "regarding");
    let kind = about["kind"].text();
    let name = about["name"].text();
    let reason = event["reason"].text();
    vec![format!(
        "  {reason} on {kind} {name}: {}",
        either("message", "note").text()
    )]
}

/// Such as ` by helm`, or nothing.
pub(super) fn by(manager: Option<&str>) -> String {
    manager
        .map(|manager| format!(" by {manager}"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_secret_shows_its_keys_alone() {
        let secret = value!({
            "apiVersion": "v1", "kind": "Secret", "data": {"password": "aHVudGVyMg=="},
            "metadata": {"name": "login", "annotations": {"copy": "hunter2"}},
        });
        assert_eq!(
            summarize_object(&secret),
            [
                "  metadata:",
                "    name: login",
                "  data:",
                "    password: (not shown)"
            ]
        );
    }
}
