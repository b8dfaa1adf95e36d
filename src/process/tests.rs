//! Runs real programs.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::sys::signal::Signal;

use super::*;

const LONG: Duration = Duration::from_secs(60);

fn script(dir: &Path, content: &str) -> Launch {
    Launch {
        program: "sh".into(),
        args: vec!["-c".into(), content.into()],
        env: Vec::new(),
        dir: dir.into(),
    }
}

async fn finish(launch: &Launch, timeout: Duration) -> Finished {
    run(launch, timeout, &CancellationToken::new()).await
}

async fn until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(LONG, waiting)
        .await
        .expect("the condition never held");
}

fn is_running(pid: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap()
        .stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

fn written(file: &Path) -> Option<String> {
    std::fs::read_to_string(file)
        .ok()
        .filter(|text| text.ends_with('\n'))
}

#[tokio::test]
async fn status_and_both_streams_are_given() {
    let done = finish(&script("".as_ref(), "echo out; echo err >&2; exit 3"), LONG).await;
    assert!(matches!(done.ending, Ending::Exited(3)));
    assert_eq!(
        (done.stdout.text.as_str(), done.stderr.text.as_str()),
        ("out\n", "err\n")
    );
    assert!(done.group.is_none());
    assert!(matches!(
        finish(&script("".as_ref(), "kill -KILL $$"), LONG)
            .await
            .ending,
        Ending::Signalled(9)
    ));
}

#[tokio::test]
async fn a_program_is_found_from_the_folder_and_on_its_own_path() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", dir.path().join("bin/sh")).unwrap();
    let mut launch = Launch {
        program: "bin/sh".into(),
        ..script(dir.path(), "echo found")
    };
    assert_eq!(finish(&launch, LONG).await.stdout.text, "found\n");
    launch.program = "sh".into();
    launch.env = vec![
        ("PATH".into(), "none".into()),
        ("PATH".into(), "bin".into()),
    ];
    assert_eq!(finish(&launch, LONG).await.stdout.text, "found\n");
    launch.env.pop();
    assert!(matches!(
        finish(&launch, LONG).await.ending,
        Ending::NotStarted(_)
    ));
}

#[tokio::test]
async fn a_missing_folder_and_a_plain_file_are_told_apart() {
    let dir = tempfile::tempdir().unwrap();
    let Ending::NotStarted(error) = finish(&script(&dir.path().join("gone"), ""), LONG)
        .await
        .ending
    else {
        panic!()
    };
    assert!(error.to_string().contains("there is no folder"));
    std::fs::write(dir.path().join("plain"), "").unwrap();
    std::fs::set_permissions(
        dir.path().join("plain"),
        std::fs::Permissions::from_mode(0o644),
    )
    .unwrap();
    let launch = Launch {
        program: "./plain".into(),
        ..script(dir.path(), "")
    };
    let Ending::NotStarted(error) = finish(&launch, LONG).await.ending else {
        panic!()
    };
    assert_eq!(error.kind(), io::ErrorKind::PermissionDenied);
}

#[tokio::test]
async fn a_timeout_ends_the_program() {
    let done = finish(
        &script("".as_ref(), "sleep 600 | cat"),
        Duration::from_millis(50),
    )
    .await;
    assert!(matches!(done.ending, Ending::TimedOut));
}

#[tokio::test]
async fn stopping_sends_term_and_then_kills_what_ignores_it() {
    let dir = tempfile::tempdir().unwrap();
    let stop = CancellationToken::new();
    let content = r#"trap 'echo warned; exit' TERM; sh -c 'trap "" TERM; echo $$ >pid; exec sleep 600' & wait"#;
    let launch = script(dir.path(), content);
    let pid = dir.path().join("pid");
    let stopping = async {
        until(|| written(&pid).is_some()).await;
        stop.cancel();
    };
    let (done, ()) = tokio::join!(run(&launch, LONG, &stop), stopping);
    assert!(matches!(done.ending, Ending::Stopped));
    assert_eq!(done.stdout.text, "warned\n");
    until(|| !is_running(&written(&pid).unwrap())).await;
}

#[tokio::test]
async fn dropping_the_future_kills_the_group() {
    let dir = tempfile::tempdir().unwrap();
    let launch = script(dir.path(), "sleep 600 & echo $! >pid; wait");
    let pid = dir.path().join("pid");
    tokio::select! {
        _ = finish(&launch, LONG) => panic!("it ended by itself"),
        () = until(|| written(&pid).is_some()) => {}
    }
    until(|| !is_running(&written(&pid).unwrap())).await;
}

#[tokio::test]
async fn late_output_is_collected() {
    let content = "(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; echo late) &";
    assert_eq!(
        finish(&script("".as_ref(), content), LONG)
            .await
            .stdout
            .text,
        "late\n"
    );
}

#[tokio::test]
async fn a_background_child_outlives_the_timeout_and_can_still_write_until_its_group_ends() {
    let dir = tempfile::tempdir().unwrap();
    let child = "until [ -e go ]; do sleep 0.01; done; head -c 1000000 /dev/zero && echo >wrote; exec sleep 600";
    let done = finish(
        &script(dir.path(), &format!("({child}) & echo $!")),
        Duration::from_secs(2),
    )
    .await;
    assert!(matches!(done.ending, Ending::Exited(0)));
    std::fs::write(dir.path().join("go"), "").unwrap();
    until(|| dir.path().join("wrote").exists()).await;
    assert!(is_running(&done.stdout.text));
    end_all(vec![done.group.unwrap()]).await;
    until(|| !is_running(&done.stdout.text)).await;
}

/// Starts `sleep` in a process group of its own, and writes its id to the file `pid`.
const ESCAPE: &str = "bash -c 'set -m; sleep 600 >/dev/null 2>&1 & echo $! >pid'";

#[tokio::test]
async fn a_scripts_child_in_a_group_of_its_own_ends_with_the_group() {
    let dir = tempfile::tempdir().unwrap();
    let done = run_script(&script(dir.path(), ESCAPE), LONG, &CancellationToken::new()).await;
    let pid = written(&dir.path().join("pid")).unwrap();
    assert!(is_running(&pid));
    end_all(vec![done.group.unwrap()]).await;
    until(|| !is_running(&pid)).await;
}

#[tokio::test]
async fn a_child_with_no_environment_and_a_group_of_its_own_is_found_by_its_parent() {
    let dir = tempfile::tempdir().unwrap();
    let content = "bash -c 'set -m; env -i sh -c \"echo \\$\\$ >pid; exec sleep 600\" & wait'";
    let launch = script(dir.path(), content);
    let stop = CancellationToken::new();
    let pid = dir.path().join("pid");
    let stopping = async {
        until(|| written(&pid).is_some()).await;
        stop.cancel();
    };
    tokio::join!(run_script(&launch, LONG, &stop), stopping);
    until(|| !is_running(&written(&pid).unwrap())).await;
}

#[tokio::test]
async fn a_service_is_killed_with_its_descendants_and_starts_again() {
    let dir = tempfile::tempdir().unwrap();
    let content = format!("{ESCAPE}; echo out; echo ready >&2; sleep 600");
    let service = Service::new(script(dir.path(), &content));
    for _ in 0..2 {
        let from = service.log().end();
        service.start().unwrap();
        service
            .log()
            .wait_for(from, |line| &*line.text == "ready")
            .await;
        let pid = written(&dir.path().join("pid")).unwrap();
        assert!(service.is_running());
        service.kill().await;
        assert!(!service.is_running());
        assert!(service.exited().await.was_asked);
        until(|| !is_running(&pid)).await;
    }
    let lines = service.log().since(0);
    let texts: Vec<&str> = lines.iter().map(|line| &*line.text).collect();
    assert_eq!(texts, ["out", "ready", "out", "ready"]);
}

#[tokio::test]
async fn a_service_that_exits_unasked_has_crashed_and_its_last_line_is_kept() {
    let service = Service::new(script("".as_ref(), "printf 'no newline'; exit 3"));
    service.start().unwrap();
    let exit = service.exited().await;
    assert_eq!(exit.status.code(), Some(3));
    assert!(!exit.was_asked);
    assert_eq!(&*service.log().tail(1)[0].text, "no newline");
}

#[tokio::test]
async fn a_service_can_act_on_a_signal() {
    let content = "trap 'exit 7' TERM; echo ready; sleep 600 & wait";
    let service = Service::new(script("".as_ref(), content));
    service.start().unwrap();
    service.log().wait_for(0, |_| true).await;
    service.signal(Signal::SIGTERM);
    let exit = service.exited().await;
    assert_eq!(exit.status.code(), Some(7));
    assert!(exit.was_asked);
}

#[tokio::test]
async fn dropping_a_service_kills_it() {
    let service = Service::new(script("".as_ref(), "echo $$; sleep 600"));
    service.start().unwrap();
    let pid = service.log().wait_for(0, |_| true).await.text;
    drop(service);
    until(|| !is_running(&pid)).await;
}
