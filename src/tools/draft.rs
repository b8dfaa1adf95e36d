//! A first draft of a test, from the transitions in a recording.

use crate::object::{Change, KubeObject};
use crate::source::{Source, Span};
use crate::spec::Lifecycles;
use crate::timeline::Stream;
use crate::timeline::checks::{EvalEnv, StateHistory, StateSource};
use crate::timeline::diagnosis::{Life, Lives};
use crate::value::{Value, value};
use crate::yaml::Node;

const MOST_CHECKS: usize = 40;
/// Where kinds with no lifecycle commonly keep their state.
const STATE_FIELDS: [&str; 2] = ["phase", "state"];

/// `command` is what ran during the recording, if anything did.
pub fn draft(
    name: &str,
    namespace: &str,
    command: &[String],
    streams: &[Stream],
    lifecycles: &Lifecycles,
) -> Value {
    let mut operations = Vec::new();
    if let [program, args @ ..] = command {
        // The arguments are already expanded, and must not be expanded again.
        let args: Vec<_> = args.iter().map(|arg| arg.replace('$', "$$")).collect();
        operations
            .push(value!({"command": {"entrypoint": program, "args": args, "timeout": "10m"}}));
    }
    operations.extend(checks(&Lives::of(streams), lifecycles));
    let mut steps = Vec::new();
    if !operations.is_empty() {
        steps.push(value!({"name": name, "try": operations}));
    }
    value!({
        "apiVersion": "chainsaw.kyverno.io/v1alpha1",
        "kind": "Test",
        "metadata": {"name": name},
        "spec": {"namespace": namespace, "timeouts": {"assert": "5m"}, "steps": steps},
    })
}

/// A check for each object that changed, in the order of their first changes.
fn checks(lives: &Lives<'_>, lifecycles: &Lifecycles) -> Vec<Value> {
    let mut changed: Vec<&Life<'_>> = lives
        .iter()
        .filter(|life| !life.is_event() && first_change(life).is_some())
        .collect();
    changed.sort_by_key(|life| first_change(life).and_then(KubeObject::revision));
    let mut checks = Vec::new();
    for life in &changed {
        // Of objects that had one name in turn, a transition sees only the newest.
        let is_replaced = changed.iter().any(|other| {
            other.last().title() == life.last().title()
                && other.last().revision() > life.last().revision()
        });
        let of_states = if is_replaced {
            None
        } else {
            transition(life, lifecycles)
        };
        if let Some(check) = of_states.or_else(|| existence(life))
            && !checks.contains(&check)
        {
            checks.push(check);
        }
    }
    checks.truncate(MOST_CHECKS);
    checks
}

fn first_change<'a>(life: &'a Life<'_>) -> Option<&'a Value> {
    let mut versions = life.versions.iter();
    Some(
        &versions
            .find(|version| version.change != Change::Listed)?
            .object,
    )
}

/// A name that Kubernetes made up will differ next time, and so will labels that hold a hash or a
/// UID.
fn identity(life: &Life<'_>) -> Value {
    let object = life.last();
    let is_made_up = |key: &str| {
        ["hash", "uid", "revision"]
            .iter()
            .any(|word| key.contains(word))
    };
    let labels = || object["metadata"]["labels"].entries();
    let metadata = if object["metadata"].get("generateName").is_some()
        || labels().any(|(key, _)| key == "pod-template-hash")
    {
        let lasting = labels()
            .filter(|(key, _)| !is_made_up(key))
            .map(|(key, value)| (key, value.clone()));
        value!({"labels": Value::Map(lasting.collect())})
    } else {
        value!({"name": object.name()})
    };
    value!({"apiVersion": object.api_version(), "kind": object.kind(), "metadata": metadata})
}

fn transition(life: &Life<'_>, lifecycles: &Lifecycles) -> Option<Value> {
    let object = life.last();
    let field = STATE_FIELDS
        .iter()
        .find(|field| object["status"][**field].as_str().is_some());
    let (reader, state) = match lifecycles.find(object.api_version(), object.kind()) {
        Some(lifecycle) => (StateSource::Lifecycle(lifecycle.clone()), None),
        None => {
            let state = Value::from(format!("(status.{})", field?));
            let node = Node::from_value(&state, &Span::new(&Source::new("", ""), 0..0));
            (
                StateSource::Expression(node, EvalEnv::default()),
                Some(state),
            )
        }
    };
    let mut history = StateHistory::default();
    for version in &life.versions {
        history.add(version, &reader);
    }
    let through: Vec<&str> = history
        .visits
        .iter()
        .map(|step| step.state.as_str())
        .collect();
    if through.is_empty() {
        return None;
    }
    let mut check = value!({"resource": identity(life), "through": through});
    if let Some(state) = state {
        check = check.with(&["state"], state);
    }
    Some(value!({"transition": check}))
}

/// For an object with no state that nothing owns: that it came, and that it went.
fn existence(life: &Life<'_>) -> Option<Value> {
    if life.last().owner_uids().next().is_some() {
        return None;
    }
    let mut events = Vec::new();
    if life.versions.first()?.change == Change::Added {
        events.push(value!({"appears": identity(life)}));
    }
    if life.is_gone() {
        events.push(value!({"disappears": identity(life)}));
    }
    if events.is_empty() {
        return None;
    }
    Some(value!({"sequence": {"events": events}}))
}
