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
    let lives = Lives::of(streams);
    let has_changed = |life: &&Life<'_>| {
        !life.is_event()
            && life
                .versions
                .iter()
                .any(|version| version.change != Change::Listed)
    };
    let mut changed: Vec<&Life<'_>> = lives.iter().filter(has_changed).collect();
    changed.sort_by_key(|life| {
        life.versions
            .iter()
            .find(|it| it.change != Change::Listed)
            .and_then(|it| it.object.revision())
    });
    let mut operations: Vec<Value> = Vec::new();
    for life in &changed {
        // Of objects that had one name in turn, a transition sees only the newest.
        let is_replaced = |other: &&Life<'_>| {
            other.last().title() == life.last().title()
                && other.last().revision() > life.last().revision()
        };
        let check = transition(life, lifecycles)
            .filter(|_| !changed.iter().any(is_replaced))
            .or_else(|| existence(life));
        operations.extend(check.filter(|check| !operations.contains(check)));
    }
    operations.truncate(MOST_CHECKS);
    if let [program, args @ ..] = command {
        let args: Vec<_> = args.iter().map(|arg| arg.replace('$', "$$")).collect();
        operations.insert(
            0,
            value!({"command": {"entrypoint": program, "args": args, "timeout": "10m"}}),
        );
    }
    let steps =
        Vec::from_iter((!operations.is_empty()).then(|| value!({"name": name, "try": operations})));
    value!({
        "apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test", "metadata": {"name": name},
        "spec": {"namespace": namespace, "timeouts": {"assert": "5m"}, "steps": steps},
    })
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
    life.versions
        .iter()
        .for_each(|version| history.add(version, &reader));
    let through: Vec<&str> = history
        .visits
        .iter()
        .map(|step| step.state.as_str())
        .collect();
    let check = value!({"transition": {"resource": identity(life), "through": through}});
    (!through.is_empty()).then(|| {
        state.into_iter().fold(check, |check, state| {
            check.with(&["transition", "state"], state)
        })
    })
}

/// For an object with no state that nothing owns: that it came, and that it went.
fn existence(life: &Life<'_>) -> Option<Value> {
    let came = (life.versions.first()?.change == Change::Added)
        .then(|| value!({"appears": identity(life)}));
    let events: Vec<Value> = came
        .into_iter()
        .chain(
            life.is_gone()
                .then(|| value!({"disappears": identity(life)})),
        )
        .collect();
    (!events.is_empty() && life.last().owner_uids().next().is_none())
        .then(|| value!({"sequence": {"events": events}}))
}
