//! Tests of the checks: against naive references on random histories, and rule by rule.

mod properties;
mod rules;
mod truth;

use std::time::Duration;

use super::EvalEnv;
use crate::clock::Moment;
use crate::source::Source;
use crate::spec::{self, Action};
use crate::value::{Value, value};
use crate::yaml::{self, Dialect, Node};

/// The test begins at second 0.
fn at(second: usize) -> Moment {
    Moment::default() + Duration::from_secs(second as u64)
}

pub(super) fn node(text: &str) -> Node {
    let mut documents = yaml::parse(&Source::new("test.yaml", text), Dialect::Test).unwrap();
    documents.remove(0)
}

/// A ConfigMap, or a tree for one.
fn tree(name: Option<&str>, state: Option<&str>) -> Value {
    let mut tree = value!({"apiVersion": "v1", "kind": "ConfigMap"});
    if let Some(name) = name {
        tree = tree.with(&["metadata", "name"], name);
    }
    if let Some(state) = state {
        tree = tree.with(&["data", "state"], state);
    }
    tree
}

fn action(written: &Value) -> Action {
    spec::decode_operation(&node(&written.to_string())).action
}

fn env() -> EvalEnv {
    EvalEnv {
        template: true,
        ..EvalEnv::default()
    }
}
