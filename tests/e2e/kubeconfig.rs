//! The ways to reach a cluster and to log in, and several clusters in one test.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::support::{Namespace, Scratch, map, plane};

/// The shared control plane's entry in its kubeconfig.
fn cluster() -> Value {
    serde_json::to_value(kube::config::Kubeconfig::read_from(&plane().kubeconfig).unwrap()).unwrap()
        ["clusters"][0]["cluster"]
        .take()
}

/// A namespace with the token of an account that may do anything inside it, and a test that uses it
/// both ways.
fn tenant(scratch: &Scratch) -> (Namespace, String) {
    let api = &plane().api;
    let namespace = plane().api.namespace();
    api.create(
        &namespace.path("serviceaccounts"),
        &json!({"metadata": {"name": "tenant"}}),
    );
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"});
    let binding = json!({"metadata": {"name": "tenant"}, "roleRef": role, "subjects": [{"kind": "ServiceAccount", "name": "tenant"}]});
    api.create(
        &format!(
            "/apis/rbac.authorization.k8s.io/v1/namespaces/{}/rolebindings",
            namespace.name
        ),
        &binding,
    );
    let token = api.create(
        &namespace.path("serviceaccounts/tenant/token"),
        &json!({"spec": {}}),
    )["status"]["token"]
        .as_str()
        .unwrap()
        .to_owned();
    scratch.test(
        "a",
        format!(
            "- apply: {{resource: {}}}\n- script: {{content: 'kubectl auth whoami | grep -o :tenant >> $LOG'}}",
            map("a", "")
        ),
    );
    (namespace, token)
}

#[test]
fn tokens_plugins_oidc_and_flags_log_in_for_operations_and_scripts_alike() {
    let scratch = Scratch::new();
    let (namespace, token) = tenant(&scratch);
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
    scratch
        .program("plugin", format!("echo '{credential}'"))
        .file("token", &token);
    let plugin = json!({"apiVersion": credential["apiVersion"], "command": "./work/plugin", "interactiveMode": "Never"});
    let oidc = json!({"name": "oidc", "config": {"id-token": token, "client-id": "kerf", "idp-issuer-url": "https://127.0.0.1:1"}});
    let run = |kubeconfig: &std::ffi::OsStr, flags: &[&str]| {
        scratch
            .kerf(["test", "--namespace", &namespace.name])
            .args(flags)
            .with_kubeconfig(kubeconfig)
            .run()
            .passes();
        assert_eq!(scratch.logged(), ":tenant");
    };
    for user in [
        json!({"token": token}),
        json!({"tokenFile": "work/token"}),
        json!({"exec": plugin}),
        json!({"auth-provider": oidc}),
    ] {
        run(scratch.kubeconfig(&cluster(), &user).as_os_str(), &[]);
    }
    run(
        plane().kubeconfig.as_os_str(),
        &[
            "--kube-as",
            &format!("system:serviceaccount:{}:tenant", namespace.name),
        ],
    );
    run(
        "/nowhere".as_ref(),
        &[
            "--kube-server",
            cluster()["server"].as_str().unwrap(),
            "--kube-insecure-skip-tls-verify",
            "--kube-token",
            &token,
        ],
    );
    scratch.file("first", "current-context: it");
    let files = [
        scratch.path("first"),
        scratch.path("absent"),
        scratch.kubeconfig(&cluster(), &json!({"token": token})),
        plane().kubeconfig.clone(),
    ];
    run(&std::env::join_paths(files).unwrap(), &[]);
    scratch
        .run("--kube-context absent")
        .fails()
        .says("has no context `absent`");
}

#[test]
fn a_proxy_in_the_kubeconfig_carries_the_requests() {
    let scratch = Scratch::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (namespace, token) = tenant(&scratch);
    let mut through = cluster();
    let server = cluster()["server"]
        .as_str()
        .unwrap()
        .replace("https://", "");
    // Only the proxy knows where this name leads.
    through["server"] = json!("https://api.invalid");
    through["tls-server-name"] = json!("kubernetes.default");
    through["proxy-url"] = json!(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let upstream = TcpStream::connect(&server).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (mut from, mut to) in [
                (client.try_clone().unwrap(), upstream.try_clone().unwrap()),
                (upstream, client),
            ] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    scratch
        .kerf(["test", "--namespace", &namespace.name])
        .with_kubeconfig(scratch.kubeconfig(&through, &json!({"token": token})))
        .run()
        .passes();
}

#[test]
fn the_nearest_level_chooses_the_cluster_and_an_unknown_name_is_an_error() {
    let scratch = Scratch::new();
    let (namespace, token) = tenant(&scratch);
    let who = |cluster| {
        format!(
            "{{script: {{{cluster}content: 'kubectl auth whoami | grep -c :tenant >> $LOG || true'}}}}"
        )
    };
    let path = scratch.kubeconfig(&cluster(), &json!({"token": token}));
    let head = format!(
        "namespace: {}\ntimeouts: {{exec: 1m}}\ncluster: ($values.on)\nclusters: {{tenant: {{kubeconfig: ../../{}}}}}\n",
        namespace.name,
        path.file_name().unwrap().display()
    );
    scratch.spec(
        "a",
        format!(
            "{head}steps: [{{try: [{}, {}]}}, {{cluster: admin, try: [{0}]}}]",
            who(""),
            who("cluster: admin, ")
        ),
    );
    scratch
        .kerf([
            "test",
            "--set",
            "on=tenant",
            "--cluster",
            &format!("admin={}", plane().kubeconfig.display()),
        ])
        .with_kubeconfig("/nowhere")
        .run()
        .passes();
    assert_eq!(scratch.logged(), "1 0 0");
    scratch
        .run("--set on=tenat")
        .fails()
        .says("did you mean `tenant`?");
}
