//! How a failure tells of an object that matched a tree, and must not have.

use super::describe::summarize_object;
use crate::check::{KeyPath, Subject};
use crate::expr::Language;
use crate::object::KubeObject;
use crate::source::{Culprit, Diagnostic, shorten};
use crate::timeline::REQUESTS_API;
use crate::value::Value;
use crate::yaml::Node;

const SHOWN_FIELDS: usize = 8;
const LONGEST_VALUE: usize = 200;
/// They select the object, which its name already tells.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

pub(super) struct Matched<'a> {
    object: &'a Value,
    /// Such as `status.phase is "Failed"`, in the tree's order.
    fields: Vec<String>,
}

impl<'a> Matched<'a> {
    pub fn new(object: &'a Value, tree: &Node) -> Self {
        let mut fields = Vec::new();
        if (object.api_version(), object.kind()) != ("v1", "Secret") {
            add_fields("", tree, object, &mut fields);
        }
        Self { object, fields }
    }

    /// A failure whose first line stands alone. `claim` is such as `matches, and must not`.
    pub fn failure(&self, claim: &str) -> Diagnostic {
        let object = self.object;
        let mut message = format!("{} {claim}", telling_name(object));
        let gist = if is_event(object) {
            let text = object.get("message").unwrap_or(&object["note"]).text();
            let first = text.lines().next();
            first.map(|line| shorten(line, LONGEST_VALUE).into_owned())
        } else {
            self.fields.first().cloned()
        };
        if let Some(gist) = gist {
            message += &format!(": {gist}");
        }
        let mut failure = Diagnostic::error(message);
        failure.culprit = Some(culprit(object));
        failure
    }

    /// The fields that matched. Where the tree asks only that the object be there, a summary of it.
    pub fn lines(&self) -> Vec<String> {
        if self.fields.is_empty() || is_event(self.object) {
            return summarize_object(self.object);
        }
        let shown = self.fields.iter().take(SHOWN_FIELDS);
        let mut lines: Vec<String> = shown.map(|field| format!("  {field}")).collect();
        if self.fields.len() > SHOWN_FIELDS {
            lines.push(format!(
                "  ({} more fields)",
                self.fields.len() - SHOWN_FIELDS
            ));
        }
        lines
    }
}

pub(super) fn culprit(object: &Value) -> Culprit {
    Culprit {
        uid: object.uid().to_owned(),
        resource_version: object.resource_version().to_owned(),
    }
}

fn is_event(object: &Value) -> bool {
    object.kind() == "Event" && matches!(object.api_version(), "v1" | "events.k8s.io/v1")
}

/// The names of Events and requests are generated, so they are called by what they are about.
fn telling_name(object: &Value) -> String {
    if is_event(object) {
        let about = object.get("involvedObject").unwrap_or(&object["regarding"]);
        let reason = object["reason"].text();
        return format!(
            "Event {reason} on {} {}",
            about["kind"].text(),
            about["name"].text()
        );
    }
    if (object.api_version(), object.kind()) != (REQUESTS_API, "Request") {
        return object.title();
    }
    let target = &object["target"];
    let mut name = format!("Request of {} to", object["operator"].text());
    for word in [
        &object["verb"],
        &target["kind"],
        &target["name"],
        &object["path"],
    ] {
        if let Some(word) = word.as_str() {
            name += &format!(" {word}");
        }
    }
    if let Some(subresource) = target["subresource"].as_str() {
        name += &format!(" ({subresource})");
    }
    name
}

/// Adds a line for each leaf of the tree, which stands at `path` and has matched `actual`.
fn add_fields(path: &str, tree: &Node, actual: &Value, lines: &mut Vec<String>) {
    for (key, subtree) in tree.entries() {
        let path = match path {
            "" => key.name.to_string(),
            _ => format!("{path}.{}", key.name),
        };
        if IDENTITY.contains(&path.as_str()) {
            continue;
        }
        let key = KeyPath::of(&key.name, Language::default());
        let value = key
            .fields
            .iter()
            .fold(actual, |value, field| &value[*field]);
        let is_field = !key.is_expression && key.subject == Subject::Field;
        if is_field && !subtree.entries().is_empty() {
            add_fields(&path, subtree, value, lines);
            continue;
        }
        // Of a list, or of what an expression works out, the tree says best what was found.
        let written = subtree.to_value();
        let (verb, shown) = match written {
            Value::List(_) if is_field && value.items().is_empty() => ("is", value),
            Value::List(_) => ("matches", &written),
            _ if is_field => ("is", value),
            Value::Map(_) => ("matches", &written),
            _ => ("is", &written),
        };
        let shown = shown.to_string();
        lines.push(format!("{path} {verb} {}", shorten(&shown, LONGEST_VALUE)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Source, Span};
    use crate::value::value;

    fn told(object: &Value, tree: &Value) -> String {
        let tree = Node::from_value(tree, &Span::new(&Source::new("tree", ""), 0..0));
        let matched = Matched::new(object, &tree);
        let mut lines = vec![matched.failure("matched").message.clone()];
        lines.extend(matched.lines());
        lines.join("\n")
    }

    #[test]
    fn only_the_fields_of_the_tree_are_shown() {
        let conditions = value!([{"type": "Other"}, {"type": "Ready", "reason": "long"}]);
        let status = value!({"phase": "Failed", "hostIP": "a", "conditions": conditions});
        let pod = value!({"kind": "Pod", "metadata": {"name": "p"}, "status": status});
        let wanted = value!({"phase": "($bad)", "+.conditions": [{"type": "Ready"}]});
        let tree = value!({"kind": "Pod", "metadata": {"name": "p"}, "status": wanted});
        let told = told(&pod, &tree);
        let mut lines: Vec<&str> = told.lines().skip(1).collect();
        lines.sort_unstable();
        assert_eq!(
            lines,
            [
                r#"  status.+.conditions matches [{"type":"Ready"}]"#,
                r#"  status.phase is "Failed""#,
            ]
        );
    }

    #[test]
    fn a_secret_s_values_are_not_shown() {
        let secret =
            value!({"apiVersion": "v1", "kind": "Secret", "data": {"key": "aHVudGVyMg=="}});
        assert!(!told(&secret, &secret).contains("aHVudGVyMg"));
    }

    #[test]
    fn a_request_is_called_by_what_it_asked() {
        let request = value!({
            "apiVersion": REQUESTS_API, "kind": "Request", "operator": "spark", "verb": "update",
            "target": {"kind": "Pod", "name": "p", "subresource": "status"}, "write": true,
        });
        assert!(
            told(&request, &value!({"write": true}))
                .starts_with("Request of spark to update Pod p (status) matched: write is true")
        );
    }
}
