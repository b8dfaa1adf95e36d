//! The rules of `leftovers`.

use std::collections::HashSet;

use super::*;

#[test]
fn leftovers_excuses_only_what_kubernetes_keeps_and_what_goes_with_the_test_s_own() {
    let object = |api_version: &str, kind: &str, namespace: Option<&str>, name: &str| {
        let metadata =
            value!({"name": name, "namespace": namespace, "uid": format!("{kind}/{name}")});
        value!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
    };
    let owned = |object: Value| {
        object.with(
            &["metadata", "ownerReferences"],
            value!([{"uid": "Service/web"}]),
        )
    };
    let points_at_web = |object: Value| {
        object.with(
            &["spec", "parentRef"],
            value!({"namespace": "test", "name": "web"}),
        )
    };
    let excused = [
        object("v1", "Service", Some("test"), "web"),
        object("v1", "Endpoints", Some("test"), "web"),
        points_at_web(object(
            "networking.k8s.io/v1",
            "IPAddress",
            None,
            "10.0.0.1",
        )),
        owned(object("v1", "Pod", Some("test"), "child")),
        object("v1", "Namespace", None, "test"),
        object("v1", "ServiceAccount", Some("test"), "default"),
        object("v1", "Secret", Some("test"), "allowed"),
    ];
    let left = [
        object("v1", "Endpoints", Some("test"), "other"),
        points_at_web(object("example.com/v1", "IPAddress", None, "own")),
        owned(object(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            None,
            "child",
        )),
        object("v1", "Namespace", None, "other"),
        object("v1", "ServiceAccount", Some("test"), "other"),
        object("apiregistration.k8s.io/v1", "APIService", None, "own"),
        object("v1", "ConfigMap", Some("test"), "allowed"),
    ];
    let allowed = value!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "allowed"}});
    let failing = value!({"(length(absent))": 1});
    let Action::Leftovers(written) = action(&value!({"leftovers": {"allow": [allowed, failing]}}))
    else {
        panic!()
    };
    let check = Leftovers::compile(&written, &env(), vec!["test".into()]).unwrap();
    let created = HashSet::from(["Service/web".to_owned()]);
    assert_eq!(
        check.among(excused.iter().chain(&left), &created),
        Vec::from_iter(&left)
    );
}
