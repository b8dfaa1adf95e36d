//! Where the programs of a local control plane come from, on a machine that has none of them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Kerf, Plane, Scratch, in_repository, plane};

const SERVERS: [&str; 4] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kubectl",
];

/// A real program, from PATH or from the cache that the tests share.
fn installed(name: &str) -> PathBuf {
    plane();
    let path = std::env::var_os("PATH").unwrap();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join(name));
    let cached = walkdir::WalkDir::new(Plane::cache()).into_iter().flatten();
    on_path
        .chain(cached.map(walkdir::DirEntry::into_path))
        .find(|file| file.ends_with(name) && file.is_file())
        .unwrap_or_else(|| panic!("no {name} is installed"))
}

fn link_all(names: &[&str], folder: &Path) {
    std::fs::create_dir(folder).unwrap();
    for name in names {
        symlink(installed(name), folder.join(name)).unwrap();
    }
}

/// An envtest release whose programs start the real ones. Like every such release, it has no
/// controller manager.
fn envtest_archive() -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for name in ["etcd", "kube-apiserver", "kubectl"] {
        let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", installed(name).display());
        let mut header = tar::Header::new_gnu();
        header.set_size(script.len() as u64);
        header.set_mode(0o755);
        let path = Path::new("controller-tools/envtest").join(name);
        archive
            .append_data(&mut header, path, script.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[derive(Clone, Copy, PartialEq)]
enum Checksum {
    Right,
    Wrong,
}

/// Serves that archive under any version, with a checksum, and nothing else. Gives its URL.
fn mirror(checksum: Checksum) -> String {
    let archive = envtest_archive();
    let summed = if checksum == Checksum::Right {
        &archive[..]
    } else {
        b"another"
    };
    let digest = ring::digest::digest(&ring::digest::SHA512, summed);
    let digest: String = digest
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (code, body) = match head[0].split(' ').nth(1).unwrap() {
                path if path.ends_with(".tar.gz") => (200, &archive[..]),
                path if path.ends_with(".tar.gz.sha512") => (200, digest.as_bytes()),
                _ => (404, &[][..]),
            };
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {code} X\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n"
            );
            client.write_all(&[head.as_bytes(), body].concat()).unwrap();
        }
    });
    url
}

/// `kerf test --on local`, with no server on PATH and no source but the mirror.
fn on_new_machine(scratch: &Scratch, checksum: Checksum, words: &str) -> Kerf {
    let basics = scratch.beside("basics");
    link_all(&["sh", "rm", "sleep", "ps", "mkdir", "ln"], &basics);
    let url = mirror(checksum);
    scratch
        .kerf(["test", "--on", "local", "--timeout-scale", "4"])
        .args(words.split(' '))
        .env("PATH", basics)
        .env("KUBEBUILDER_ASSETS", "")
        .env("KERF_ENVTEST_MIRROR", &url)
        .env("KERF_KUBERNETES_MIRROR", &url)
}

#[test]
fn an_archive_that_does_not_match_its_published_checksum_is_refused() {
    let scratch = Scratch::with_files("clusters");
    let outcome = on_new_machine(&scratch, Checksum::Wrong, "writes --kubernetes 1.35").run();
    outcome.fails().matches("envtest-v1.35.0.*its checksum is");
}

#[test]
fn the_default_version_must_match_the_pinned_checksum_whatever_the_mirror_says() {
    let scratch = Scratch::with_files("clusters");
    let outcome = on_new_machine(&scratch, Checksum::Right, "writes").run();
    outcome.fails().matches("envtest-v1.36.2.*its checksum is");
}

#[test]
fn with_no_controller_manager_tests_that_need_one_are_skipped_and_namespaces_still_go() {
    let scratch = Scratch::with_files("clusters");
    let tests = ["deployment", "garbage", "job", "quota"];
    on_new_machine(&scratch, Checksum::Right, "writes --kubernetes 1.35")
        .args(tests.map(|name| in_repository("suites/quickstart").join(name)))
        .run()
        .passes()
        .says("it requires Kubernetes' controllers, and the cluster has no controller manager")
        .says("1 passed, 4 skipped");
}

#[test]
#[cfg(any(
    all(target_os = "linux", target_arch = "x86_64"),
    all(target_os = "macos", target_arch = "aarch64"),
))]
fn a_package_that_conda_lacks_does_not_cost_the_others() {
    let scratch = Scratch::with_files("clusters");
    link_all(&SERVERS, &scratch.beside("real"));
    on_new_machine(&scratch, Checksum::Right, "writes --kubernetes 1.34")
        .env("REAL_PROGRAMS", scratch.beside("real"))
        .path_first(scratch.path("conda"))
        .run()
        .passes()
        .lacks("no controller manager");
    assert!(scratch.logged().contains("kubernetes-server=1.34"));
}

#[test]
fn an_etcd_that_is_too_old_for_the_api_server_is_passed_over() {
    let scratch = Scratch::with_files("clusters");
    on_new_machine(&scratch, Checksum::Wrong, "writes")
        .path_first(scratch.path("old-etcd"))
        .run()
        .fails()
        .says("etcd was not found, and cannot be installed")
        .says("envtest-v1.36.2");
}
