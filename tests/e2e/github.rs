//! A workflow's jobs, run here with GitHub's variables set.

use serde_json::Value;

use crate::support::{BINARY, Kerf, Outcome, Scratch, in_repository};

/// Runs the action's shell step with this id or name.
fn step(scratch: &Scratch, which: &str, inputs: &[(&str, &str)]) -> Outcome {
    let action: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(in_repository("action.yml")).unwrap())
            .unwrap();
    let step = action["runs"]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["id"] == which)
        .unwrap();
    std::fs::write(scratch.beside("step.sh"), step["run"].as_str().unwrap()).unwrap();
    let mut shell = in_a_job(scratch, "bash --noprofile --norc -eo pipefail ../step.sh");
    for (name, value) in step["env"].as_object().unwrap() {
        let input = value
            .as_str()
            .unwrap()
            .trim_start_matches("${{ inputs.")
            .trim_end_matches(" }}");
        let given = inputs
            .iter()
            .find(|(known, _)| *known == input)
            .map(|(_, value)| *value);
        shell = shell.env(
            name,
            given.unwrap_or(action["inputs"][input]["default"].as_str().unwrap()),
        );
    }
    shell.run()
}

fn in_a_job(scratch: &Scratch, script: &str) -> Kerf {
    let files = [
        ("GITHUB_OUTPUT", "output"),
        ("GITHUB_PATH", "path"),
        ("GITHUB_STEP_SUMMARY", "summary"),
        ("RUNNER_TEMP", "tmp"),
        ("GITHUB_WORKSPACE", "work"),
    ];
    let shell = files
        .iter()
        .fold(Kerf::shell(scratch, script), |shell, (name, file)| {
            shell.env(name, scratch.beside(file))
        });
    shell
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_ACTION_PATH", in_repository(""))
        .on_cluster()
        .path_first(std::path::Path::new(BINARY).parent().unwrap())
}

fn jobs(scratch: &Scratch, flags: &str) -> Vec<Value> {
    let matrix: Value =
        serde_json::from_str(&scratch.offline(&format!("matrix {flags}")).passes().stdout).unwrap();
    matrix["include"].as_array().unwrap().clone()
}

#[test]
fn three_shards_run_through_the_action_and_their_reports_are_merged() {
    let scratch = Scratch::new();
    for name in ["a", "b", "c", "d", "e"] {
        scratch.test(
            &format!("e2e/{name}"),
            format!("- script: {{content: 'echo {name} >> $LOG'}}"),
        );
    }
    scratch
        .test("e2e/f", "- script: {content: 'printf \"::add-mask::x\\n  ::stop-commands::y\\n##[error]z\\n\"; false'}");
    step(&scratch, "source", &[]).passes();
    let outputs = jobs(&scratch, "e2e --shards 3 --fast-namespace-deletion")
        .into_iter()
        .map(|job| {
            let inputs = [
                ("args", job["args"].as_str().unwrap()),
                ("name", job["id"].as_str().unwrap()),
                ("cluster", "current"),
            ];
            step(&scratch, "test", &inputs)
        });
    let outputs: Vec<Outcome> = outputs.collect();
    assert_eq!(
        outputs
            .iter()
            .map(|outcome| outcome.status.code().unwrap())
            .collect::<Vec<_>>(),
        [0, 0, 1]
    );
    assert_eq!(scratch.logged().len(), "a b c d e".len());
    let log: String = outputs.iter().map(Outcome::output).collect();
    let commands: Vec<&str> = log
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("::") || line.contains("##["))
        .collect();
    assert!(
        commands
            .iter()
            .all(|line| ["::group::", "::endgroup::", "::error "]
                .iter()
                .any(|own| line.starts_with(own))),
        "{log}"
    );
    assert!(
        commands
            .iter()
            .any(|line| line.starts_with("::error file=e2e/f/kerf-test.yaml,line=9,")),
        "{log}"
    );
    assert_eq!(
        commands
            .iter()
            .filter(|line| line.starts_with("::group::"))
            .count(),
        6
    );
    let summary = std::fs::read_to_string(scratch.beside("summary")).unwrap();
    assert!(
        summary.contains("exit status 1") && summary.contains("Slowest"),
        "{summary}"
    );

    in_a_job(
        &scratch,
        "kerf report merge $RUNNER_TEMP/kerf-reports --expect 3 --output all.xml",
    )
    .run()
    .fails()
    .says("5 passed, 1 failed");
    let merged = scratch.read("all.xml");
    assert_eq!(
        (
            merged.matches("<testcase ").count(),
            merged.matches("<failure").count()
        ),
        (6, 1)
    );
    in_a_job(
        &scratch,
        "kerf report merge $RUNNER_TEMP/kerf-reports/shard-0 --expect 3",
    )
    .run()
    .fails()
    .says("3");
}

#[test]
fn every_test_lands_in_exactly_one_job_however_they_are_divided() {
    let scratch = Scratch::new();
    for (folder, name, label) in [
        ("e2e", "top", ""),
        ("e2e/a b", "same", "area: x"),
        ("e2e/a b/deep", "same", "area: z"),
        ("e2e/c", "slow", "area: x"),
    ] {
        let steps = format!(
            "[{{try: [{{script: {{content: 'echo {} >> $LOG'}}}}]}}]",
            folder.replace(' ', "")
        );
        let test = format!(
            "{{apiVersion: chainsaw.kyverno.io/v1alpha1, kind: Test, metadata: {{name: {name}, labels: {{{label}}}}}, spec: {{steps: {steps}}}}}"
        );
        scratch.file(format!("{folder}/chainsaw-test.yaml"), test);
    }
    let case = |folder, name, time| {
        format!(
            r#"<testsuite name="{folder}"><testcase name="{name}" classname="{folder}" time="{time}"/></testsuite>"#
        )
    };
    let cases = [
        case("e2e", "top", 1),
        case("e2e/a b", "same", 1),
        case("e2e/a b/deep", "same", 1),
        case("e2e/c", "slow", 90),
    ]
    .concat();
    scratch.file(
        "times.xml",
        format!(r#"<testsuites name="r">{cases}</testsuites>"#),
    );
    for (flags, sizes) in [
        ("", &[1, 2, 1][..]),
        ("--by label=area", &[1, 2, 1]),
        ("--shards 2", &[2, 2]),
        ("--shards 2 --timings times.xml", &[1, 3]),
    ] {
        let jobs = jobs(&scratch, &format!("e2e {flags}"));
        assert_eq!(
            jobs.iter()
                .map(|job| job["tests"].as_u64().unwrap())
                .collect::<Vec<_>>(),
            sizes,
            "{flags}"
        );
        jobs.iter().for_each(|job| {
            drop(
                Kerf::shell(
                    &scratch,
                    &format!("$KERF test --no-cluster {}", job["args"].as_str().unwrap()),
                )
                .run()
                .passes(),
            )
        });
        let mut ran: Vec<String> = scratch.logged().split(' ').map(str::to_owned).collect();
        ran.sort();
        assert_eq!(ran, ["e2e", "e2e/ab", "e2e/ab/deep", "e2e/c"], "{flags}");
    }
    scratch
        .offline("test --no-cluster --shard-count 2 --shard-index 0 --timings times.xml")
        .passes()
        .says("1 passed")
        .says("slow");
    let crossed = jobs(
        &scratch,
        "e2e --shards 2 --axis kubernetes=1.34,1.35 --axis mode=plain,kueue",
    );
    assert!(
        crossed.len() == 8 && crossed[7]["mode"] == "kueue" && crossed[7]["kubernetes"] == "1.35"
    );
}
