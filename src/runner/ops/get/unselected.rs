//! What is there when a label selector matches nothing, so that a wrong label can be seen.

use crate::cluster::{Cluster, Target, one_read_from_now};
use crate::object::KubeObject;
use crate::value::Value;

const SHOWN_OBJECTS: usize = 10;

/// The labels of the objects that `target` would select without its label selector, the most
/// similar first. This only explains, so it gives nothing if they cannot be read at once.
pub async fn describe(cluster: &Cluster, target: &Target) -> Vec<String> {
    let Some(selector) = &target.labels else {
        return Vec::new();
    };
    let all = Target {
        labels: None,
        ..target.clone()
    };
    let mut objects = cluster
        .read(&all, one_read_from_now())
        .await
        .unwrap_or_default();
    if objects.is_empty() {
        return Vec::new();
    }
    objects.sort_by_cached_key(|object| distance(selector, object));
    let mut lines = vec![format!(
        "No {} has the labels {selector}. These are there:",
        target.resource.kind
    )];
    for object in objects.iter().take(SHOWN_OBJECTS) {
        let labels = labels(object);
        let labels = if labels.is_empty() {
            "no labels".to_owned()
        } else {
            labels.join(",")
        };
        lines.push(format!("  {}: {labels}", object.name()));
    }
    if objects.len() > SHOWN_OBJECTS {
        lines.push(format!("  and {} more", objects.len() - SHOWN_OBJECTS));
    }
    lines
}

fn labels(object: &Value) -> Vec<String> {
    let labels = object["metadata"]["labels"].entries();
    labels
        .map(|(key, value)| format!("{key}={}", value.text()))
        .collect()
}

/// For each term of the selector, the edits that the nearest label is away from it.
fn distance(selector: &str, object: &Value) -> usize {
    let labels = labels(object);
    let nearest = |term: &str| {
        // A key's prefix, such as `example.com/`, is the part most often forgotten.
        let spellings = labels
            .iter()
            .flat_map(|label| [label.as_str(), label.rsplit('/').next().unwrap_or(label)]);
        spellings
            .map(|label| strsim::levenshtein(term, label))
            .min()
            .unwrap_or(term.len())
    };
    selector.split(',').map(nearest).sum()
}
