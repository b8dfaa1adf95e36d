//! Times loading, expressions and matching through the binary, with no cluster. Run it with
//! `cargo bench`.

use std::fs;
use std::io::{self, Error};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const ROUNDS: usize = 9;
const HEAD: &str =
    "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: it}\nspec:\n";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: NAME, labels: {app: web}}, status: {phase: Running, \
                   conditions: [{type: Scheduled, status: 'True'}, {type: Ready, status: 'True'}]}}";

/// Prints the median time of the whole command, and that time for each of `count` units.
fn measure(name: &str, count: u32, unit: &str, folder: &Path, words: &str) -> io::Result<()> {
    let mut times: Vec<Duration> = Vec::new();
    for _ in 0..ROUNDS {
        let mut kerf = Command::new(env!("CARGO_BIN_EXE_kerf"));
        let began = Instant::now();
        kerf.args(words.split(' '))
            .current_dir(folder)
            .env("KERF_HOME", folder.join("home"))
            .stdout(Stdio::null());
        if !kerf.status()?.success() {
            return Err(Error::other(format!("kerf {words} failed")));
        }
        times.push(began.elapsed());
    }
    times.sort();
    let median = times[ROUNDS / 2];
    let each = median / count;
    println!("{name:12}{median:>10.1?}{each:>10.1?} for each of {count} {unit}");
    Ok(())
}

fn main() -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let write = |path: &str, text: String| {
        let path = scratch.path().join(path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(path, text)
    };
    let step =
        format!("  - try:\n    - apply: {{resource: {POD}}}\n    - assert: {{resource: {POD}}}\n");
    for number in 0..1_000 {
        write(
            &format!("many/{number}/chainsaw-test.yaml"),
            format!("{HEAD}  steps:\n{}", step.repeat(5)),
        )?;
    }
    measure(
        "loading",
        1_000,
        "tests of ten operations",
        scratch.path(),
        "list many",
    )?;

    let pods: Vec<String> = (0..1_000)
        .map(|number| POD.replace("NAME", &format!("pod-{number}")))
        .collect();
    let repeated = |tree: &str| {
        let checks = format!("    - assert: {{resource: {{~.($pods): {tree}}}}}\n").repeat(200);
        format!(
            "{HEAD}  bindings: [{{name: pods, value: [{}]}}]\n  steps:\n  - try:\n{checks}",
            pods.join(", ")
        )
    };
    let trees = [
        (
            "jmespath",
            r#"{"(length(status.conditions[?type == 'Ready' && status == 'True']))": 1}"#,
        ),
        (
            "cel",
            r#"{"(cel;object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True'))": true}"#,
        ),
        (
            "matching",
            "{metadata: {labels: {app: web}}, status: {phase: Running, +.conditions: [{type: Ready}]}}",
        ),
    ];
    for (name, tree) in trees {
        write(&format!("{name}/chainsaw-test.yaml"), repeated(tree))?;
        measure(
            name,
            200_000,
            "objects",
            scratch.path(),
            &format!("test --no-cluster {name}"),
        )?;
    }
    Ok(())
}
