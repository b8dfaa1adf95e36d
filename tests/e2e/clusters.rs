//! The clusters that kerf makes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use crate::support::{Kerf, Plane, Scratch, in_repository, plane, until};

/// With the programs that the tests have installed once.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    let _ = plane();
    std::os::unix::fs::symlink(Plane::cache(), scratch.beside("kerf/cache")).unwrap();
    scratch
}

/// The command lines of the processes that run in this scratch folder's state. Only Linux tells.
fn processes(scratch: &Scratch) -> Vec<String> {
    let all = std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let own = all.filter(|process| {
        process
            .join("cwd")
            .read_link()
            .is_ok_and(|cwd| cwd.starts_with(scratch.beside("kerf/state")))
    });
    own.filter_map(|process| std::fs::read_to_string(process.join("cmdline")).ok())
        .collect()
}

fn clusters(scratch: &Scratch) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(scratch.beside("kerf/state/clusters"))
        .into_iter()
        .flatten();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect()
}

#[test]
fn the_quickstart_passes_on_a_local_control_plane_that_is_gone_afterwards() {
    let scratch = scratch();
    scratch
        .kerf("test --on local --fast-namespace-deletion".split(' '))
        .arg(in_repository("suites/quickstart"))
        .run()
        .passes()
        .says("4 passed");
    assert_eq!((processes(&scratch), clusters(&scratch)), (vec![], vec![]));
    assert!(!scratch.beside("home/.kube/config").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_local_control_plane_lets_no_stranger_in_and_dies_with_kerf() {
    let scratch = scratch();
    let running = scratch
        .test(
            "a",
            "- script: {timeout: 5m, content: 'echo > waiting; sleep 170'}",
        )
        .kerf(["test", "--on", "local"])
        .spawn();
    scratch.await_line("a/waiting");
    assert_eq!(
        clusters(&scratch)[0]
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077,
        0
    );
    let lines = processes(&scratch).join("\n");
    for flag in [
        "--client-cert-auth",
        "--peer-client-cert-auth",
        "--anonymous-auth=false",
    ] {
        assert!(lines.contains(flag), "{flag} is not in:\n{lines}");
    }
    assert!(
        !lines.contains("http://") && !lines.contains("0.0.0.0"),
        "{lines}"
    );
    running.signal(Signal::SIGKILL);
    running.wait().was_killed();
    until("the control plane and its keys are gone", || {
        processes(&scratch).is_empty() && clusters(&scratch).is_empty()
    });
}

#[test]
fn a_kept_cluster_is_reused_until_it_is_taken_down() {
    let scratch = scratch();
    scratch.test("a", "- script: {content: 'kubectl create namespace once'}");
    let run = || scratch.offline("test --on local --keep-cluster --namespace default");
    let outcomes = [
        run(),
        run(),
        scratch.offline("cluster list"),
        scratch.offline("cluster down theirs"),
        scratch.offline("cluster down"),
    ];
    let [first, second, list, stranger, down] = outcomes;
    first.passes();
    second.fails().says("reusing").says("already exists");
    list.passes().matches("local +running");
    stranger
        .fails()
        .says("kerf has made no cluster called `theirs`");
    down.passes();
    until("it has stopped", || processes(&scratch).is_empty());
}

fn installed(name: &str) -> PathBuf {
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join(name))
        .find(|file| file.is_file());
    let cached = || {
        walkdir::WalkDir::new(Plane::cache())
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path)
            .find(|file| file.ends_with(name) && file.is_file())
    };
    on_path
        .or_else(cached)
        .unwrap_or_else(|| panic!("no {name} is installed"))
}

/// Serves an envtest release whose programs start the real ones, and nothing else.
fn release_server(is_spoilt: bool) -> String {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for name in ["etcd", "kube-apiserver", "kubectl"] {
        let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", installed(name).display());
        let mut header = tar::Header::new_gnu();
        header.set_size(script.len() as u64);
        header.set_mode(0o755);
        archive
            .append_data(
                &mut header,
                Path::new("controller-tools/envtest").join(name),
                script.as_bytes(),
            )
            .unwrap();
    }
    let archive = archive.into_inner().unwrap().finish().unwrap();
    let digest = ring::digest::digest(&ring::digest::SHA512, &archive[usize::from(is_spoilt)..]);
    let checksum: String = digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (code, body) = match head[0].split(' ').nth(1).unwrap() {
                path if path.ends_with(".tar.gz") => (200, &archive[..]),
                path if path.ends_with(".tar.gz.sha512") => (200, checksum.as_bytes()),
                _ => (404, &[][..]),
            };
            write!(
                client,
                "HTTP/1.1 {code} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            )
            .and_then(|()| client.write_all(body))
            .unwrap();
        }
    });
    url
}

#[test]
fn with_no_conda_the_releases_are_verified_and_with_no_controllers_namespaces_still_go() {
    let scratch = Scratch::new();
    let _ = plane();
    scratch.test(
        "a",
        format!(
            "- apply: {{resource: {}}}\n- command: {{entrypoint: kubectl, args: [get, namespaces]}}",
            crate::support::map("a", "")
        ),
    );
    let run = |is_spoilt| {
        let url = release_server(is_spoilt);
        let kerf = scratch.kerf(["test", "--on", "local"]);
        std::fs::create_dir_all(scratch.path("bin")).unwrap();
        ["sh", "rm", "sleep", "ps"].iter().for_each(|name| {
            drop(std::os::unix::fs::symlink(
                installed(name),
                scratch.path("bin").join(name),
            ))
        });
        kerf.env("PATH", scratch.path("bin"))
            .env("KERF_ENVTEST_MIRROR", &url)
            .env("KERF_KUBERNETES_MIRROR", &url)
            .run()
    };
    run(true).fails().says("checksum");
    run(false).passes().says("controller");
}

#[test]
fn the_kind_program_is_given_a_private_kubeconfig_and_its_cluster_is_deleted_even_after_a_failure()
{
    let scratch = Scratch::new();
    // It stands in for the program alone: the cluster that it "creates" is the real shared one.
    scratch.program(
        "bin/kind",
        format!(
            r#"
        echo "$@" >> ../kind.log
        [ "$1" = create ] || exit 0
        while [ "$1" != --kubeconfig ]; do shift; done
        cp '{}' "$2"
        "#,
            plane().kubeconfig.display()
        )
        .replace(
            "../kind.log",
            &scratch.path("kind.log").display().to_string(),
        ),
    );
    scratch
        .test("a", "- script: {content: 'false'}")
        .file("kind.yaml", "{}");
    let kerf: Kerf = scratch.kerf(
        "test --on kind --fast-namespace-deletion --kind-config kind.yaml --kind-load a:1"
            .split(' '),
    );
    kerf.env("KIND_NODE_IMAGE", "node:1")
        .path_first(scratch.path("bin"))
        .run()
        .fails()
        .says("exit status 1");
    let log = scratch.read("kind.log");
    assert!(
        [
            "create cluster",
            "--image node:1",
            "--config",
            "load docker-image",
            "delete cluster"
        ]
        .iter()
        .all(|part| log.contains(part)),
        "{log}"
    );
    assert!(clusters(&scratch).is_empty());
}
