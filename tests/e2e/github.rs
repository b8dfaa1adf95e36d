//! A workflow's jobs, run here with GitHub's variables set.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::{BINARY, Kerf, Outcome, Scratch, in_repository};

fn action() -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(in_repository("action.yml")).unwrap()).unwrap()
}

fn step_definition(id: &str) -> Value {
    let steps = action()["runs"]["steps"].as_array().unwrap().clone();
    steps.into_iter().find(|step| step["id"] == id).unwrap()
}

/// The action's shell step with this id. Contexts other than `inputs` are empty.
fn step(scratch: &Scratch, id: &str, inputs: &[(&str, &str)]) -> Kerf {
    let step = step_definition(id);
    std::fs::write(scratch.beside("step.sh"), step["run"].as_str().unwrap()).unwrap();
    let mut shell = in_a_job(scratch, "bash --noprofile --norc -eo pipefail ../step.sh");
    let defaults = &action()["inputs"];
    for (name, expression) in step["env"].as_object().into_iter().flatten() {
        let expression = expression.as_str().unwrap().trim_end_matches(" }}");
        let input = expression.trim_start_matches("${{ inputs.");
        let value = match inputs.iter().find(|(known, _)| *known == input) {
            Some((_, given)) => given,
            None => defaults[input]["default"].as_str().unwrap_or_default(),
        };
        shell = shell.env(name, value);
    }
    shell
}

fn in_a_job(scratch: &Scratch, script: &str) -> Kerf {
    Kerf::shell(scratch, script)
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_OUTPUT", scratch.beside("output"))
        .env("GITHUB_PATH", scratch.beside("path"))
        .env("GITHUB_STEP_SUMMARY", scratch.beside("summary"))
        .env("GITHUB_WORKSPACE", scratch.beside("work"))
        .env("RUNNER_TEMP", scratch.beside("tmp"))
        .env("RUNNER_OS", "Linux")
        .env("RUNNER_ARCH", "X64")
        .path_first(Path::new(BINARY).parent().unwrap())
}

fn read_beside(scratch: &Scratch, name: &str) -> String {
    std::fs::read_to_string(scratch.beside(name)).unwrap_or_default()
}

fn jobs(scratch: &Scratch, flags: &str) -> Vec<Value> {
    let printed = scratch.offline(&format!("matrix {flags}")).passes().stdout;
    let matrix: Value = serde_json::from_str(&printed).unwrap();
    matrix["include"].as_array().unwrap().clone()
}

/// Serves a folder on loopback, and notes the heads of the requests.
struct FileServer {
    url: String,
    requests: Arc<Mutex<String>>,
}

impl FileServer {
    fn start(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(String::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let head = head.join("\n");
                log.lock().unwrap().push_str(&head);
                let path = head.split(' ').nth(1).unwrap_or_default();
                let (status, body) = match std::fs::read(folder.join(path.trim_start_matches('/')))
                {
                    Ok(body) => ("200 OK", body),
                    Err(_) => ("404 Not Found", Vec::new()),
                };
                let length = body.len();
                let head = format!(
                    "HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
                );
                let _ = client.write_all(&[head.into_bytes(), body].concat());
            }
        });
        Self { url, requests }
    }
}

/// A release with the files that the release workflow makes.
struct Release {
    scratch: Scratch,
    server: FileServer,
    checksum: String,
}

impl Release {
    const FOLDER: &str = "releases/download/v1.2.3";

    fn publish() -> Self {
        let scratch = Scratch::with_files("release");
        Kerf::shell(&scratch, "sh pack.sh").run().passes();
        let sums = scratch.read(format!("{}/SHA256SUMS", Self::FOLDER));
        Self {
            checksum: sums.split(' ').next().unwrap().to_owned(),
            server: FileServer::start(scratch.path("")),
            scratch,
        }
    }

    fn fetch(&self, version: &str, sha256: &str) -> Outcome {
        let repository = self.server.url.as_str();
        let inputs = [
            ("repository", repository),
            ("version", version),
            ("sha256", sha256),
        ];
        let shell = step(&self.scratch, "release", &inputs);
        shell.env("no_proxy", "127.0.0.1").run()
    }

    /// What the kerf that the action put on PATH prints.
    fn installed(&self) -> Option<String> {
        let path = read_beside(&self.scratch, "path");
        let kerf = format!("{}/kerf", path.lines().next()?);
        Some(Kerf::shell(&self.scratch, &kerf).run().passes().stdout)
    }
}

#[test]
fn the_action_fetches_the_release_that_has_the_given_checksum() {
    let release = Release::publish();
    let checksums = format!("{}\n{}", "0".repeat(64), release.checksum);
    release.fetch("1.2.3", &checksums).passes();
    assert_eq!(release.installed().unwrap(), "released\n");
}

#[test]
fn the_action_installs_nothing_that_has_another_checksum() {
    let release = Release::publish();
    let outcome = release.fetch("v1.2.3", &"0".repeat(64));
    outcome.fails().says("is not the expected one");
    assert_eq!(release.installed(), None);
}

#[test]
fn with_no_checksum_the_action_goes_by_the_releases_own() {
    let release = Release::publish();
    release.fetch("1.2.3", "").passes().says(&release.checksum);
    let sums = format!("{}/SHA256SUMS", Release::FOLDER);
    release.scratch.file(sums, "");
    release.fetch("1.2.3", "").fails();
}

#[test]
fn the_action_names_a_release_that_is_not_there() {
    let outcome = Release::publish().fetch("9.9.9", "");
    outcome
        .fails()
        .says("::error::Cannot fetch")
        .says("/v9.9.9/");
}

#[test]
fn the_token_for_a_private_source_goes_only_to_github() {
    let scratch = Scratch::new();
    let [github, other] = [(); 2].map(|()| FileServer::start(scratch.path("")));
    for server in [&github, &other] {
        let source = format!("{}/kerf.git", server.url);
        step(&scratch, "source", &[("source", &source), ("token", "abc")])
            .env("GITHUB_SERVER_URL", &github.url)
            .env("no_proxy", "127.0.0.1")
            .run()
            .says("::add-mask::");
    }
    let header = "Authorization: Basic eC1hY2Nlc3MtdG9rZW46YWJj";
    assert!(github.requests.lock().unwrap().contains(header));
    let elsewhere = other.requests.lock().unwrap();
    assert!(elsewhere.contains("kerf.git"));
    assert!(!elsewhere.contains(header));
}

#[test]
fn what_a_cancelled_job_left_is_swept() {
    let scratch = Scratch::with_files("killed-by-the-runner");
    let inputs = [("cluster", "current")];
    step(&scratch, "test", &inputs).on_cluster().run();
    let condition = &step_definition("sweep")["if"];
    assert!(condition.as_str().unwrap().starts_with("cancelled()"));
    let sweep = step(&scratch, "sweep", &[]).on_cluster();
    sweep.run().passes().says("Removed Namespace");
}

#[test]
fn three_shards_run_through_the_action_and_their_reports_are_merged() {
    let scratch = Scratch::with_files("six-tests");
    step(&scratch, "release", &[]).run().passes();
    let mut log = String::new();
    let jobs = jobs(&scratch, "e2e --shards 3 --fast-namespace-deletion");
    assert_eq!(jobs.len(), 3);
    for (job, code) in jobs.iter().zip([0, 0, 1]) {
        let inputs = [
            ("args", job["args"].as_str().unwrap()),
            ("name", job["id"].as_str().unwrap()),
            ("cluster", "current"),
        ];
        let shell = step(&scratch, "test", &inputs).on_cluster();
        log += &shell.run().exits(code).output();
    }
    assert_eq!(scratch.logged().len(), "a b c d e".len());

    // The failing script prints workflow commands, and only kerf's own may be obeyed.
    let lines = log.lines().map(str::trim_start);
    let commands: Vec<&str> = lines
        .filter(|it| it.starts_with("::") || it.contains("##["))
        .collect();
    let count = |start: &str| commands.iter().filter(|it| it.starts_with(start)).count();
    assert_eq!(count("::group::"), 6, "{log}");
    assert_eq!(count("::endgroup::"), 6, "{log}");
    assert_eq!(
        count("::error file=e2e/f/kerf-test.yaml,line=8,"),
        1,
        "{log}"
    );
    assert_eq!(commands.len(), 13, "{log}");
    let summary = read_beside(&scratch, "summary");
    assert!(summary.contains("exit status 1"), "{summary}");
    assert!(summary.contains("Slowest"), "{summary}");

    let merge = |folder: &str| {
        let command =
            format!("kerf report merge $RUNNER_TEMP/{folder} --expect 3 --output all.xml");
        in_a_job(&scratch, &command).run().fails()
    };
    merge("kerf-reports").says("5 passed, 1 failed");
    let merged = scratch.read("all.xml");
    assert_eq!(merged.matches("<testcase ").count(), 6);
    assert_eq!(merged.matches("<failure").count(), 1);
    merge("kerf-reports/shard-0").says("expected 3 reports, but found 1");
}

/// Runs each job of the matrix. `sizes` are their numbers of tests.
fn each_test_runs_once(flags: &str, sizes: &[u64]) {
    let scratch = Scratch::with_files("nested-tests");
    let jobs = jobs(&scratch, &format!("e2e {flags}"));
    let found: Vec<u64> = jobs
        .iter()
        .map(|job| job["tests"].as_u64().unwrap())
        .collect();
    assert_eq!(found, sizes);
    for job in &jobs {
        let command = format!("$KERF test --no-cluster {}", job["args"].as_str().unwrap());
        Kerf::shell(&scratch, &command).run().passes();
    }
    let logged = scratch.logged();
    let mut ran: Vec<&str> = logged.split(' ').collect();
    ran.sort_unstable();
    assert_eq!(ran, ["deep", "slow", "spaced", "top"]);
}

#[test]
fn by_folder_every_test_lands_in_exactly_one_job() {
    each_test_runs_once("", &[1, 2, 1]);
}

#[test]
fn by_label_every_test_lands_in_exactly_one_job() {
    each_test_runs_once("--by label=area", &[1, 2, 1]);
}

#[test]
fn by_shard_every_test_lands_in_exactly_one_job() {
    each_test_runs_once("--shards 2", &[2, 2]);
}

#[test]
fn by_time_every_test_lands_in_exactly_one_job() {
    each_test_runs_once("--shards 2 --timings times.xml", &[1, 3]);
}

#[test]
fn a_shard_of_a_run_is_balanced_by_timings() {
    Scratch::with_files("nested-tests")
        .offline("test --no-cluster --shard-count 2 --shard-index 0 --timings times.xml")
        .passes()
        .says("1 passed")
        .says("slow");
}

#[test]
fn axes_are_crossed_with_the_jobs() {
    let scratch = Scratch::with_files("nested-tests");
    let axes = "--axis kubernetes=1.34,1.35 --axis mode=plain,kueue";
    let jobs = jobs(&scratch, &format!("e2e --shards 2 {axes}"));
    assert_eq!(jobs.len(), 8);
    assert_eq!(jobs[7]["mode"], "kueue");
    assert_eq!(jobs[7]["kubernetes"], "1.35");
}
