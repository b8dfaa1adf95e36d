//! `script` and `command`.

use crate::support::{Scratch, is_running, until};

#[test]
fn a_script_runs_in_its_folder_with_its_environment_and_only_its_last_status_counts() {
    let scratch = Scratch::new();
    scratch.file("a/inner/mark", "").test("a", r#"
        - script:
            env: [{name: OWN, value: "(join('-', ['x', 'y']))"}]
            content: |
              false
              echo "$(basename "$PWD") $OWN [$NAMESPACE] ${KUBECONFIG:-none}" '($values)' >> $LOG
        - script: {workDir: inner, shell: bash, shellArgs: [-e, -c], content: '[[ -e mark ]] && echo bash >> $LOG'}
        - command: {entrypoint: sh, args: [-c, 'echo "$$0" "$$1" >> $LOG', '${OWN}!', $UNKNOWN], env: [{name: OWN, value: own}]}
        - script:
            content: printf 'out\n'; printf err >&2; exit 3
            check: {($stdout): "out\n", ($stderr): err, ($error): exit status 3}
        "#);
    scratch.offline("test --no-cluster").passes();
    assert_eq!(
        scratch.logged(),
        "a x-y [] none ($values) bash own! $UNKNOWN"
    );
    scratch.test(
        "a",
        "- script: {content: 'true', env: [{name: COUNT, value: 3}]}",
    );
    scratch
        .offline("test --no-cluster")
        .fails()
        .says("COUNT must be a string");
    scratch.test(
        "a",
        "- script: {content: 'true', check: {($error != null): true}}",
    );
    scratch
        .offline("test --no-cluster")
        .fails()
        .says("the check does not hold");
}

#[test]
fn a_timeout_sends_term_and_then_kill_to_the_whole_group() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        r#"
        - script:
            timeout: 2s
            content: |
              sh -c 'trap "" TERM; echo $$ > stubborn; exec sleep 170' &
              trap 'echo term >> $LOG' TERM
              sleep 170 & wait
        "#,
    );
    scratch
        .offline("test --no-cluster")
        .fails()
        .says("timed out after 2s")
        .says("the operation's `timeout`");
    assert_eq!(scratch.logged(), "term");
    until("the child has ended", || {
        !is_running(&scratch.await_line("a/stubborn"))
    });
}

#[test]
fn background_children_and_their_private_kubeconfig_last_until_the_test_ends() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        r#"
        - script:
            timeout: 2s
            content: |
              echo $KUBECONFIG > kubeconfig
              (echo attached; exec sleep 170) &
              echo $! > child
            check: {($stdout): "attached\n", ($error): null}
        - script:
            content: |
              set -e
              kill -0 $(cat child)
              [ "$KUBECONFIG" != "$(cat kubeconfig)" ]
              ls -l $(cat kubeconfig) | grep -- -rw-------
              kubectl --kubeconfig $(cat kubeconfig) get namespace $NAMESPACE
        "#,
    );
    scratch.run("").passes();
    assert!(
        !is_running(&scratch.await_line("a/child"))
            && !std::path::Path::new(&scratch.await_line("a/kubeconfig")).exists()
    );
}

#[test]
fn vast_output_is_cut_and_never_checked_as_if_whole() {
    let scratch = Scratch::new();
    let flood = "head -c 200000000 /dev/zero | tr \"\\\\0\" x; echo; grep VmHWM /proc/$PPID/status > peak || true";
    scratch.test("plain", format!("- script: {{content: '{flood}'}}"));
    scratch.test(
        "checked",
        "- script: {content: 'head -c 20000000 /dev/zero', check: {\"(contains($stdout, 'bad'))\": false}}",
    );
    scratch
        .offline("test plain --no-cluster --verbose")
        .passes()
        .says("truncated");
    let peak = scratch
        .read("plain/peak")
        .split_whitespace()
        .nth(1)
        .map(|kilobytes| kilobytes.parse::<u64>().unwrap());
    assert!(peak.is_none_or(|kilobytes| kilobytes < 120_000), "{peak:?}");
    scratch
        .offline("test checked --no-cluster")
        .fails()
        .says("truncated by");
}

#[test]
fn hostile_output_stays_text_on_the_terminal_and_in_every_report() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        r#"- script: {content: "printf '\\377\\033[2J\\001]]><script>x</script>\\000'; exit 1"}"#,
    );
    scratch
        .offline("test --no-cluster --report-format JUNIT-TEST,JUNIT-OPERATION,JSON --events events.jsonl")
        .fails()
        .lacks("\u{1b}")
        .says("]]>");
    for file in ["chainsaw-report.xml", "chainsaw-report-operation.xml"] {
        let text = scratch.read(file);
        assert!(
            roxmltree::Document::parse(&text)
                .unwrap()
                .descendants()
                .all(|node| !node.has_tag_name("script"))
        );
    }
    for json in scratch
        .read("events.jsonl")
        .lines()
        .chain([scratch.read("chainsaw-report.json").as_str()])
    {
        serde_json::from_str::<serde_json::Value>(json).unwrap();
    }
    assert!(
        !scratch
            .read("kerf-evidence/a/index.html")
            .contains("<script>x")
    );
}
