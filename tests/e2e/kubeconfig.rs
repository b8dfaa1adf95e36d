//! The ways to reach a cluster and to log in, and several clusters in one test.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Fault, Namespace, Outcome, Proxy, Scratch, Seen, plane};

const EXEC_VERSION: &str = "client.authentication.k8s.io/v1";

/// The shared control plane's entry in its kubeconfig.
fn cluster() -> Value {
    let kubeconfig = kube::config::Kubeconfig::read_from(&plane().kubeconfig).unwrap();
    serde_json::to_value(&kubeconfig.clusters[0].cluster).unwrap()
}

/// A folder of `files/kubeconfig`, and an account with rights in one namespace alone.
struct Tenant {
    scratch: Scratch,
    namespace: Namespace,
    token: String,
}

impl Tenant {
    fn new(files: &str) -> Self {
        let everything = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
        Self::with_rules(files, &everything)
    }

    fn with_rules(files: &str, rules: &Value) -> Self {
        let api = &plane().api;
        let namespace = api.namespace();
        let metadata = json!({"name": "tenant"});
        let rbac = format!(
            "/apis/rbac.authorization.k8s.io/v1/namespaces/{}",
            namespace.name
        );
        let binding = json!({
            "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "tenant"},
            "subjects": [{"kind": "ServiceAccount", "name": "tenant"}],
        });
        let accounts = namespace.path("serviceaccounts");
        let role = json!({"metadata": metadata, "rules": rules});
        api.create(&accounts, &json!({"metadata": metadata}));
        api.create(&format!("{rbac}/roles"), &role);
        api.create(&format!("{rbac}/rolebindings"), &binding);
        let granted = api.create(&format!("{accounts}/tenant/token"), &json!({"spec": {}}));
        Self {
            scratch: Scratch::with_files(&format!("kubeconfig/{files}")),
            namespace,
            token: granted["status"]["token"].as_str().unwrap().to_owned(),
        }
    }

    fn run(&self, kubeconfig: impl AsRef<OsStr>, flags: &[&str]) -> Outcome {
        self.scratch
            .kerf(["test", "--namespace", &self.namespace.name])
            .args(flags)
            .with_kubeconfig(kubeconfig)
            .run()
    }

    fn run_as(&self, user: &Value) -> Outcome {
        self.run(self.scratch.kubeconfig(&cluster(), user), &[])
    }

    /// That the run passed, and that its script was the tenant too.
    #[track_caller]
    fn was_logged_in(&self, outcome: Outcome) {
        outcome.passes();
        assert_eq!(self.scratch.logged(), ":tenant");
    }

    /// A user whose plugin gives the first of these statuses, then the next, and last the last
    /// again. It logs each of its runs.
    fn plugin(&self, statuses: &[Value]) -> Value {
        let lines = statuses.iter().map(|status| {
            json!({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})
                .to_string()
        });
        let lines: Vec<String> = lines.collect();
        self.scratch.bytes("credentials", lines.join("\n") + "\n");
        let script = r#"
            cd "$(dirname "$0")"
            echo >> runs
            head -n "$(wc -l < runs)" credentials | tail -n 1
        "#;
        self.scratch.program("plugin", script);
        let exec = json!({"apiVersion": EXEC_VERSION, "command": "./work/plugin", "interactiveMode": "Never"});
        json!({"exec": exec})
    }

    fn plugin_runs(&self) -> usize {
        self.scratch.read("runs").lines().count()
    }

    /// Runs through a proxy that answers 401 to whatever `is_accepted` does not accept, and gives
    /// the requests.
    fn run_guarded(
        &self,
        user: &Value,
        mut is_accepted: impl FnMut(&Seen) -> bool + Send + 'static,
    ) -> (Outcome, Vec<Seen>) {
        let proxy = Proxy::start_http2(&self.scratch, move |seen| {
            if is_accepted(seen) {
                Fault::None
            } else {
                Fault::Status(401)
            }
        });
        let outcome = self.run(self.scratch.kubeconfig(&proxy.cluster, user), &[]);
        (outcome, proxy.seen())
    }
}

struct Certificate {
    der: Vec<u8>,
    key: String,
}

impl Certificate {
    fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["tenant".to_owned()]).unwrap();
        Self {
            der: made.cert.der().to_vec(),
            key: made.signing_key.serialize_pem(),
        }
    }

    fn of_version_one() -> Self {
        const VERSION_THREE: [u8; 5] = [0xa0, 3, 2, 1, 2];
        let mut certificate = Self::new();
        let mut windows = certificate.der.windows(VERSION_THREE.len());
        let field = windows.position(|bytes| bytes == VERSION_THREE).unwrap();
        certificate.der[field + VERSION_THREE.len() - 1] = 0;
        certificate
    }

    fn pem(&self) -> String {
        let encoded = STANDARD.encode(&self.der);
        format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n")
    }

    fn as_status(&self) -> Value {
        json!({"clientCertificateData": self.pem(), "clientKeyData": self.key})
    }

    fn as_user(&self) -> Value {
        json!({
            "client-certificate-data": STANDARD.encode(self.pem()),
            "client-key-data": STANDARD.encode(&self.key),
        })
    }
}

/// Whether the request is about the second of the two ConfigMaps, by when the first credentials
/// have run out.
fn is_late(seen: &Seen) -> bool {
    seen.path.ends_with("configmaps/b")
}

#[test]
fn a_token_logs_in() {
    let tenant = Tenant::new("tenant");
    tenant.was_logged_in(tenant.run_as(&json!({"token": tenant.token})));
}

#[test]
fn a_token_file_logs_in_and_may_end_in_a_newline() {
    let tenant = Tenant::new("tenant");
    tenant.scratch.bytes("token", format!("{}\n", tenant.token));
    tenant.was_logged_in(tenant.run_as(&json!({"tokenFile": "work/token"})));
}

#[test]
fn a_plugin_logs_in() {
    let tenant = Tenant::new("tenant");
    let user = tenant.plugin(&[json!({"token": tenant.token})]);
    tenant.was_logged_in(tenant.run_as(&user));
}

#[test]
fn an_oidc_provider_logs_in() {
    let tenant = Tenant::new("tenant");
    let config = json!({"id-token": tenant.token, "client-id": "kerf", "idp-issuer-url": cluster()["server"]});
    let user = json!({"auth-provider": {"name": "oidc", "config": config}});
    tenant.was_logged_in(tenant.run_as(&user));
}

#[test]
fn a_flag_impersonates() {
    let tenant = Tenant::new("tenant");
    let account = format!("system:serviceaccount:{}:tenant", tenant.namespace.name);
    tenant.was_logged_in(tenant.run(&plane().kubeconfig, &["--kube-as", &account]));
}

#[test]
fn flags_log_in_with_no_kubeconfig() {
    let tenant = Tenant::new("tenant");
    let cluster = cluster();
    let flags = [
        "--kube-server",
        cluster["server"].as_str().unwrap(),
        "--kube-insecure-skip-tls-verify",
        "--kube-token",
        &tenant.token,
    ];
    tenant.was_logged_in(tenant.run("/nowhere", &flags));
}

#[test]
fn of_several_kubeconfigs_the_first_to_name_a_thing_wins() {
    let tenant = Tenant::new("tenant");
    let scratch = &tenant.scratch;
    scratch.file("first", "current-context: it");
    let files = [
        scratch.path("first"),
        scratch.path("absent"),
        scratch.kubeconfig(&cluster(), &json!({"token": tenant.token})),
        plane().kubeconfig.clone(),
    ];
    tenant.was_logged_in(tenant.run(std::env::join_paths(files).unwrap(), &[]));
}

#[test]
fn an_unknown_context_is_an_error() {
    Scratch::with_files("kubeconfig/tenant")
        .run("--kube-context absent")
        .fails()
        .says("has no context `absent`");
}

#[test]
fn a_plugin_runs_once_while_its_token_lasts() {
    let tenant = Tenant::new("two-writes");
    let status = json!({"token": tenant.token, "expirationTimestamp": "2999-01-01T00:00:00Z"});
    tenant.run_as(&tenant.plugin(&[status])).passes();
    assert_eq!(tenant.plugin_runs(), 1);
}

#[test]
fn a_plugins_token_with_no_expiry_is_renewed_after_a_401() {
    let tenant = Tenant::new("two-writes");
    let user = tenant.plugin(&[json!({"token": "first"}), json!({"token": "second"})]);
    let is_accepted = |seen: &Seen| !is_late(seen) || seen.token.as_deref() == Some("second");
    tenant.run_guarded(&user, is_accepted).0.passes();
    assert_eq!(tenant.plugin_runs(), 2);
}

#[test]
fn a_plugins_certificate_is_renewed_after_a_401() {
    let tenant = Tenant::new("two-writes");
    let second = Certificate::new();
    let user = tenant.plugin(&[Certificate::new().as_status(), second.as_status()]);
    let is_accepted =
        move |seen: &Seen| !is_late(seen) || seen.certificate.as_ref() == Some(&second.der);
    tenant.run_guarded(&user, is_accepted).0.passes();
    assert_eq!(tenant.plugin_runs(), 2);
}

#[test]
fn a_plugins_certificate_is_renewed_at_its_expiry() {
    let tenant = Tenant::new("two-writes");
    let mut expired = Certificate::new().as_status();
    expired["expirationTimestamp"] = json!("2001-01-01T00:00:00Z");
    let second = Certificate::new();
    let user = tenant.plugin(&[expired, second.as_status()]);
    let (outcome, requests) = tenant.run_guarded(&user, |_| true);
    outcome.passes();
    assert_eq!(requests.last().unwrap().certificate, Some(second.der));
}

#[test]
fn a_token_file_is_read_again_after_a_401() {
    let tenant = Tenant::new("two-writes");
    tenant.scratch.bytes("token", "first");
    let file = tenant.scratch.path("token");
    let is_accepted = move |seen: &Seen| {
        if is_late(seen) {
            std::fs::write(&file, "second").unwrap();
        }
        !is_late(seen) || seen.token.as_deref() == Some("second")
    };
    let user = json!({"tokenFile": "work/token"});
    tenant.run_guarded(&user, is_accepted).0.passes();
}

#[test]
fn a_401_that_new_credentials_do_not_mend_fails() {
    let tenant = Tenant::new("two-writes");
    let user = tenant.plugin(&[json!({"token": "refused"})]);
    let (outcome, requests) = tenant.run_guarded(&user, |seen| !is_late(seen));
    outcome.fails().says("injected fault 401");
    let first_refusals = requests.iter().skip_while(|seen| !is_late(seen));
    assert_eq!(first_refusals.take_while(|seen| is_late(seen)).count(), 2);
}

#[test]
fn a_plugin_that_fails_is_quoted() {
    let tenant = Tenant::new("two-writes");
    let user = tenant.plugin(&[]);
    let failing = "echo 'your session has ended' >&2; exit 3";
    tenant.scratch.program("plugin", failing);
    tenant.run_as(&user).fails().says("your session has ended");
}

#[test]
fn a_plugin_that_is_missing_gives_its_hint() {
    let tenant = Tenant::new("two-writes");
    let exec =
        json!({"apiVersion": EXEC_VERSION, "command": "./absent", "installHint": "Install it."});
    let outcome = tenant.run_as(&json!({"exec": exec}));
    outcome.fails().says("Install it.");
}

#[test]
fn a_client_certificate_of_version_one_logs_in() {
    let tenant = Tenant::new("two-writes");
    let certificate = Certificate::of_version_one();
    let user = certificate.as_user();
    let is_accepted = move |seen: &Seen| seen.certificate.as_ref() == Some(&certificate.der);
    tenant.run_guarded(&user, is_accepted).0.passes();
}

#[test]
fn a_key_of_another_certificate_is_an_error() {
    let mismatched = Certificate {
        key: Certificate::new().key,
        ..Certificate::new()
    };
    Tenant::new("two-writes")
        .run_as(&mismatched.as_user())
        .fails()
        .says("does not belong to its client certificate");
}

/// Runs with the rights that are enough for kubectl.
fn run_with_create_alone(files: &str) -> Outcome {
    let rules = json!([
        {"apiGroups": [""], "resources": ["pods", "pods/status", "namespaces"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["pods/exec", "pods/portforward"], "verbs": ["create"]},
    ]);
    let tenant = Tenant::with_rules(files, &rules);
    tenant.run_as(&json!({"token": tenant.token}))
}

#[test]
fn exec_says_which_right_to_grant() {
    run_with_create_alone("exec")
        .fails()
        .says("grant both `get` and `create` on `pods/exec`");
}

#[test]
fn http_says_which_right_to_grant() {
    run_with_create_alone("http")
        .fails()
        .says("grant both `get` and `create` on `pods/portforward`");
}

/// Answers each CONNECT with a tunnel to `server`, whatever it asks for.
fn serve_tunnels(listener: &TcpListener, server: &str) {
    for mut client in listener.incoming().flatten() {
        let mut head = BufReader::new(&client).lines().map_while(Result::ok);
        head.find(String::is_empty);
        let mut upstream = TcpStream::connect(server).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let mut from_client = client.try_clone().unwrap();
        let mut from_upstream = upstream.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut from_client, &mut upstream));
        std::thread::spawn(move || std::io::copy(&mut from_upstream, &mut client));
    }
}

#[test]
fn a_proxy_in_the_kubeconfig_carries_the_requests() {
    let tenant = Tenant::new("tenant");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut through = cluster();
    let server = through["server"].as_str().unwrap().replace("https://", "");
    // Only the proxy knows where this name leads.
    through["server"] = json!("https://api.invalid");
    through["tls-server-name"] = json!("kubernetes.default");
    through["proxy-url"] = json!(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || serve_tunnels(&listener, &server));
    let user = json!({"token": tenant.token});
    tenant.was_logged_in(tenant.run(tenant.scratch.kubeconfig(&through, &user), &[]));
}

/// Runs a test that registers the cluster `tenant`, beside the flag's `admin`, on this one.
fn run_on(tenant: &Tenant, name: &str) -> Outcome {
    let scratch = &tenant.scratch;
    let kubeconfig = scratch.kubeconfig(&cluster(), &json!({"token": tenant.token}));
    std::fs::rename(kubeconfig, scratch.path("tenant.kubeconfig")).unwrap();
    let admin = format!("admin={}", plane().kubeconfig.display());
    let chosen = format!("on={name}");
    tenant.run("/nowhere", &["--set", &chosen, "--cluster", &admin])
}

#[test]
fn the_nearest_level_chooses_the_cluster() {
    let tenant = Tenant::new("levels");
    run_on(&tenant, "tenant").passes();
    assert_eq!(tenant.scratch.logged(), "1 0 0");
}

#[test]
fn an_unknown_cluster_is_an_error() {
    run_on(&Tenant::new("levels"), "tenat")
        .fails()
        .says("did you mean `tenant`?");
}
