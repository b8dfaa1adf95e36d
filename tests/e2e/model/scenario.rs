//! All that one seed decides, and the test that says it to kerf.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Verdict;
use super::check::{Change, Check, Pattern};
use super::world::{Action, History, Kind, Object};
use crate::support::{plane, until};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// The version of Widget that checks name, and the one that outlives it.
const OLD_VERSION: &str = "v1alpha1";
const NEW_VERSION: &str = "v1";
/// Marks the line of the check.
const CHECK: &str = "# the check";

pub struct Scenario {
    pub seed: u64,
    pub name: String,
    pub namespace: String,
    pub group: String,
    history: History,
    /// How many actions come before the second step, which is an invariant's window.
    opening: usize,
    check: Check,
    holds: bool,
    /// The cluster that the check uses, which is behind a proxy.
    cluster: &'static str,
    /// The writes may go round the proxy, as a script's or an operator's do.
    writes_directly: bool,
    /// The check's kind comes from an output, so its history has to be replayed.
    is_known_late: bool,
}

fn random_kinds(random: &mut Rng) -> [Kind; 3] {
    match random.u8(..10) {
        0 | 1 => [Kind::Widget; 3],
        2 | 3 => [Kind::Event; 3],
        4..=6 => [Kind::ConfigMap; 3],
        _ => [Kind::ConfigMap, Kind::ConfigMap, Kind::ServiceAccount],
    }
}

/// Gives the history, and how many of its actions come before the window.
fn random_history(random: &mut Rng) -> (History, usize) {
    let mut history = History::new(random_kinds(random));
    let is_custom = history.kinds[0] == Kind::Widget;
    let is_installed_late = is_custom && random.u8(..3) == 0;
    if !is_installed_late {
        let count = random.usize(..4);
        history.write_at_random(random, count);
    }
    let opening = history.actions.len();
    if is_installed_late {
        history.act(Action::InstallKind);
    }
    let count = random.usize(1..8);
    history.write_at_random(random, count);
    let upheaval: &[Action] = match random.u8(..6) {
        _ if !is_custom => &[],
        0 | 1 => &[Action::RetireVersion],
        2 => &[Action::RemoveKind],
        3 => &[Action::RemoveKind, Action::InstallKind],
        _ => &[],
    };
    for action in upheaval {
        history.act(*action);
    }
    if upheaval
        .last()
        .is_some_and(|last| *last != Action::RemoveKind)
    {
        let count = random.usize(1..4);
        history.write_at_random(random, count);
    }
    (history, opening)
}

fn random_check(random: &mut Rng, history: &History) -> Check {
    // The objects that go with their kind go in no known order.
    if history.actions.contains(&Action::RemoveKind) {
        return Check::random_invariant(random, history, false);
    }
    match random.u8(..8) {
        0 | 1 => Check::random_transition(random, history),
        2 | 3 => Check::random_sequence(random, history),
        4 => Check::random_on_the_present(random, history),
        _ => Check::random_invariant(random, history, true),
    }
}

impl Scenario {
    pub fn new(seed: u64, namespace: &str, group: String) -> Self {
        let mut random = Rng::with_seed(seed);
        let (history, opening) = random_history(&mut random);
        // Most random checks fail at a glance, so one is sought that has the wanted verdict.
        let wanted = random.bool();
        let mut tries = 0;
        let (check, holds) = loop {
            tries += 1;
            let check = random_check(&mut random, &history);
            let at_a_glance = check.holds(&history.worlds[..=opening], opening);
            let is_hard = at_a_glance == Some(true) || !matches!(check, Check::Invariant { .. });
            match check.holds(&history.worlds, opening) {
                Some(holds) if (holds == wanted && is_hard) || tries > 50 => break (check, holds),
                _ => {}
            }
        };
        let reads_the_past = matches!(check, Check::Transition { .. } | Check::Sequence(_));
        Self {
            seed,
            name: format!("seed-{seed}"),
            namespace: namespace.to_owned(),
            group,
            history,
            opening,
            check,
            holds,
            cluster: random.choice(["http1", "http2"]).unwrap(),
            writes_directly: random.bool(),
            is_known_late: reads_the_past && random.u8(..3) == 0,
        }
    }

    pub fn right_verdict(&self) -> Verdict {
        if self.holds {
            Verdict::Passed
        } else {
            Verdict::Failed
        }
    }

    pub fn retires_its_version(&self) -> bool {
        self.history.actions.contains(&Action::RetireVersion)
    }

    pub fn check_line(&self) -> usize {
        let yaml = self.yaml();
        1 + yaml.lines().position(|line| line.ends_with(CHECK)).unwrap()
    }

    /// Installs the custom kind, unless the test is to do that.
    pub fn prepare_cluster(&self) {
        let is_installed_late = self.history.actions.first() == Some(&Action::InstallKind);
        if self.history.kinds[0] != Kind::Widget || is_installed_late {
            return;
        }
        let api = &plane().api;
        api.create(DEFINITIONS, &self.definition(true));
        let discovery = format!("/apis/{}/{OLD_VERSION}", self.group);
        until("Widget is served", || api.get(&discovery).is_some());
    }

    /// Removes whatever is left, and names what kerf should have removed.
    pub fn clear_cluster(&self) -> Vec<String> {
        let api = &plane().api;
        let mut left = Vec::new();
        for kind in [self.history.kinds[0], self.history.kinds[2]] {
            let root = match kind {
                Kind::Widget => format!("/apis/{}/{NEW_VERSION}", self.group),
                _ => "/api/v1".to_owned(),
            };
            let plural = format!("{kind:?}s").to_lowercase();
            let collection = format!("{root}/namespaces/{}/{plural}", self.namespace);
            for object in api.list(&format!("{collection}?labelSelector=model")) {
                let path = format!(
                    "{collection}/{}",
                    object["metadata"]["name"].as_str().unwrap()
                );
                api.delete(&path);
                left.push(path);
            }
        }
        let definition = format!("{DEFINITIONS}/widgets.{}", self.group);
        if self.history.actions.first() == Some(&Action::InstallKind)
            && !api.is_deleted(&definition)
        {
            left.push(definition.clone());
        }
        api.delete(&definition);
        left
    }

    /// A test with each operation on one line, in JSON.
    pub fn yaml(&self) -> String {
        let head = json!({"name": self.name});
        let timeouts = json!({"apply": "1m", "assert": "1m", "delete": "1m", "cleanup": "1m"});
        let mut lines = vec![
            "apiVersion: chainsaw.kyverno.io/v1alpha1".to_owned(),
            "kind: Test".to_owned(),
            format!("metadata: {head}"),
            "spec:".to_owned(),
            format!("  namespace: {}", self.namespace),
            format!("  cluster: {}", self.cluster),
            format!("  timeouts: {timeouts}"),
            "  steps:".to_owned(),
        ];
        let (before, within) = self.history.actions.split_at(self.opening);
        let mut is_retired = false;
        for actions in [before, within].into_iter().filter(|it| !it.is_empty()) {
            lines.push("  - try:".to_owned());
            for action in actions {
                is_retired |= *action == Action::RetireVersion;
                for operation in self.operations(*action, is_retired) {
                    lines.push(format!("    - {operation}"));
                }
            }
        }
        if matches!(self.check, Check::Invariant { .. }) {
            lines.push("    invariants:".to_owned());
        } else if self.is_known_late {
            let outputs = json!([{"name": "core", "value": "v1"}, {"name": "old", "value": self.api_version(Kind::Widget, OLD_VERSION)}]);
            lines.push(format!(
                "    - {}",
                json!({"command": {"entrypoint": "true", "timeout": "1m", "outputs": outputs}})
            ));
        }
        lines.push(format!("    - {} {CHECK}", self.written_check()));
        lines.join("\n") + "\n"
    }

    fn operations(&self, action: Action, is_retired: bool) -> Vec<Value> {
        let version = if is_retired { NEW_VERSION } else { OLD_VERSION };
        let cluster = if self.writes_directly {
            "direct"
        } else {
            self.cluster
        };
        let apply = |resource: Value| json!({"apply": {"cluster": cluster, "resource": resource}});
        let delete = |object: Value| {
            let reference = json!({
                "apiVersion": object["apiVersion"],
                "kind": object["kind"],
                "name": object["metadata"]["name"],
            });
            json!({"delete": {"cluster": cluster, "ref": reference}})
        };
        match action {
            Action::Apply(object) => vec![apply(self.manifest(object, version))],
            Action::Delete(object) => vec![delete(self.manifest(object, version))],
            Action::InstallKind => vec![apply(self.definition(true))],
            Action::RemoveKind => vec![delete(self.definition(true))],
            // The server ends the old version's watches a second after it has retired it.
            Action::RetireVersion => vec![
                apply(self.definition(false)),
                json!({"sleep": {"duration": "1500ms"}}),
            ],
        }
    }

    fn definition(&self, serves_old_version: bool) -> Value {
        let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let version = |name: &str, served: bool| {
            let storage = name == NEW_VERSION;
            json!({"name": name, "served": served, "storage": storage, "schema": {"openAPIV3Schema": anything}})
        };
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("widgets.{}", self.group)},
            "spec": {
                "group": self.group,
                "scope": "Namespaced",
                "names": {"kind": "Widget", "plural": "widgets"},
                "versions": [version(OLD_VERSION, serves_old_version), version(NEW_VERSION, true)],
            },
        })
    }

    fn api_version(&self, kind: Kind, version: &str) -> String {
        match kind {
            Kind::Widget => format!("{}/{version}", self.group),
            _ => "v1".to_owned(),
        }
    }

    fn manifest(&self, object: Object, version: &str) -> Value {
        let mut manifest = json!({
            "apiVersion": self.api_version(object.kind, version),
            "kind": format!("{:?}", object.kind),
            "metadata": {
                "name": object.name,
                "labels": {"model": self.name, "chosen": object.is_chosen.to_string()},
                "annotations": {"state": object.state},
            },
        });
        if object.kind == Kind::Event {
            manifest["involvedObject"] = json!({"kind": "Pod", "namespace": self.namespace});
        }
        manifest
    }

    fn tree(&self, pattern: Pattern) -> Value {
        let api_version = match (self.is_known_late, pattern.kind) {
            (true, Kind::Widget) => "($old)".to_owned(),
            (true, _) => "($core)".to_owned(),
            (false, kind) => self.api_version(kind, OLD_VERSION),
        };
        let mut metadata = json!({"labels": {"model": self.name}});
        if let Some(name) = pattern.name {
            metadata["name"] = json!(name);
        }
        if let Some(state) = pattern.state {
            metadata["annotations"] = json!({"state": state});
        }
        if pattern.is_chosen {
            metadata["labels"]["chosen"] = json!("true");
        }
        json!({"apiVersion": api_version, "kind": format!("{:?}", pattern.kind), "metadata": metadata})
    }

    fn written_check(&self) -> Value {
        // A check that is to fail does so at its timeout.
        let timeout = if self.holds { "10s" } else { "1s" };
        match &self.check {
            Check::Invariant {
                is_always,
                pattern,
                until,
            } => {
                let mut fields = json!({"timeout": "15s", "resource": self.tree(*pattern)});
                if let Some(until) = until {
                    fields["until"] = self.tree(*until);
                }
                let operation = if *is_always { "always" } else { "never" };
                json!({operation: fields})
            }
            Check::Transition { pattern, through } => json!({"transition": {
                "timeout": timeout,
                "resource": self.tree(*pattern),
                "state": "(metadata.annotations.state)",
                "through": through,
            }}),
            Check::Sequence(changes) => {
                let events = changes.map(|change| match change {
                    Change::Appears(pattern) => json!({"appears": self.tree(pattern)}),
                    Change::Disappears(pattern) => json!({"disappears": self.tree(pattern)}),
                });
                json!({"sequence": {"timeout": timeout, "events": events}})
            }
            Check::Assert(pattern) => {
                json!({"assert": {"timeout": timeout, "resource": self.tree(*pattern)}})
            }
            Check::Error(pattern) => {
                json!({"error": {"timeout": timeout, "resource": self.tree(*pattern)}})
            }
        }
    }
}
