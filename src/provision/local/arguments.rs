//! The command lines of a control plane's programs. They run in the cluster's folder, so files are
//! named plainly.

use semver::Version;

use crate::provision::programs::{Programs, WATCH_LIST_LOCKED, reports_progress};
use crate::spec::LocalNodes;

/// All on 127.0.0.1.
#[derive(Clone, Copy, Debug)]
pub struct Ports {
    pub api: u16,
    pub etcd: u16,
    pub etcd_peer: u16,
}

pub fn url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn owned(flags: &[&str]) -> Vec<String> {
    flags.iter().map(|&flag| flag.to_owned()).collect()
}

/// Both of its ports ask for a certificate, as loopback is open to every user of the machine.
pub fn etcd(version: &Version, ports: Ports) -> Vec<String> {
    let client = url(ports.etcd);
    let peer = url(ports.etcd_peer);
    let mut flags = owned(&[
        "--name=kerf",
        "--data-dir=etcd-data",
        &format!("--listen-client-urls={client}"),
        &format!("--advertise-client-urls={client}"),
        &format!("--listen-peer-urls={peer}"),
        &format!("--initial-advertise-peer-urls={peer}"),
        &format!("--initial-cluster=kerf={peer}"),
        // A lone member elects itself as soon as this lets it.
        "--heartbeat-interval=20",
        "--election-timeout=100",
    ]);
    for side in ["", "peer-"] {
        let security = [
            "client-cert-auth",
            "trusted-ca-file=etcd-ca.crt",
            "cert-file=etcd.crt",
            "key-file=etcd.key",
        ];
        flags.extend(security.map(|flag| format!("--{side}{flag}")));
    }
    if *version >= Version::new(3, 4, 13) {
        // The data does not outlive the process, so it need not reach the disk.
        flags.push("--unsafe-no-fsync".to_owned());
        if !reports_progress(version) {
            // Otherwise a watch of a quiet kind lags by ten minutes, and nothing can show that it
            // has caught up.
            flags.push("--experimental-watch-progress-notify-interval=250ms".to_owned());
        }
    }
    flags
}

pub fn api_server(programs: &Programs, ports: Ports) -> Vec<String> {
    let mut flags = owned(&[
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        &format!("--secure-port={}", ports.api),
        "--cert-dir=.",
        "--tls-cert-file=apiserver.crt",
        "--tls-private-key-file=apiserver.key",
        "--client-ca-file=ca.crt",
        "--anonymous-auth=false",
        "--authorization-mode=RBAC",
        &format!("--etcd-servers={}", url(ports.etcd)),
        "--etcd-cafile=etcd-ca.crt",
        "--etcd-certfile=etcd.crt",
        "--etcd-keyfile=etcd.key",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
        "--service-account-key-file=accounts.pub",
        "--service-account-signing-key-file=accounts.key",
        "--requestheader-client-ca-file=front-proxy-ca.crt",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-group-headers=X-Remote-Group",
        "--requestheader-extra-headers-prefix=X-Remote-Extra-",
        "--proxy-client-cert-file=front-proxy.crt",
        "--proxy-client-key-file=front-proxy.key",
        "--service-cluster-ip-range=10.96.0.0/16",
        // An Endpoints object may not hold a loopback address.
        "--endpoint-reconciler-type=none",
        "--allow-privileged=true",
    ]);
    if programs.controller_manager.is_none() {
        // These wait for what only a controller does: making a ServiceAccount, or lifting a
        // volume's finalizer.
        flags.push(
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection".to_owned(),
        );
    }
    let has_gate = (32..WATCH_LIST_LOCKED).contains(&programs.api_server.version.minor);
    if has_gate && !reports_progress(&programs.etcd.version) {
        // With the feature on, every watch that names no resourceVersion is answered with an error.
        flags.push("--feature-gates=WatchList=false".to_owned());
    }
    flags
}

pub fn controller_manager(nodes: LocalNodes) -> Vec<String> {
    let mut flags = owned(&[
        "--kubeconfig=controllers.kubeconfig",
        "--secure-port=0",
        "--leader-elect=false",
        "--root-ca-file=ca.crt",
        "--service-account-private-key-file=accounts.key",
        "--cluster-signing-cert-file=ca.crt",
        "--cluster-signing-key-file=ca.key",
        // By default it makes this folder under /usr.
        "--flex-volume-plugin-dir=volume-plugins",
        // The default limits suit a shared cluster, and would make parallel tests queue for their
        // controllers.
        "--kube-api-qps=500",
        "--kube-api-burst=1000",
    ]);
    if nodes == LocalNodes::Simulated {
        // It would take a node without heartbeats for dead, as it would after a laptop's sleep.
        flags.push("--controllers=*,-nodelifecycle".to_owned());
    }
    flags
}

/// kerf's own command that plays the node.
pub fn simulated_node() -> Vec<String> {
    owned(&["cluster", "simulate-node", "kubeconfig"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provision::programs::Versioned;

    const PORTS: Ports = Ports {
        api: 1,
        etcd: 2,
        etcd_peer: 3,
    };

    fn has(flags: &[String], part: &str) -> bool {
        flags.iter().any(|flag| flag.contains(part))
    }

    #[test]
    fn an_old_etcd_is_worked_around_only_with_flags_that_the_programs_know() {
        let versioned = |version: &str| Versioned {
            path: "".into(),
            version: version.parse().unwrap(),
        };
        for (etcd_version, kubernetes, notifies, gated) in [
            ("3.3.25", "1.24.0", false, false),
            ("3.4.16", "1.26.0", true, false),
            ("3.4.16", "1.34.3", true, true),
            ("3.4.31", "1.34.3", false, false),
            ("3.5.12", "1.32.0", true, true),
            ("3.6.4", "1.34.1", false, false),
            ("3.4.16", "1.38.0", true, false),
        ] {
            let etcd_program = versioned(etcd_version);
            let api = versioned(kubernetes);
            let programs = Programs {
                etcd: etcd_program,
                api_server: api,
                controller_manager: None,
                kubectl: None,
            };
            assert_eq!(
                has(&etcd(&programs.etcd.version, PORTS), "progress-notify"),
                notifies,
                "{etcd_version}"
            );
            assert_eq!(
                has(&api_server(&programs, PORTS), "WatchList=false"),
                gated,
                "{etcd_version} {kubernetes}"
            );
        }
    }
}
