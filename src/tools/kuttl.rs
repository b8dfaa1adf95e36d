//! KUTTL's steps and settings as a test and a configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::test_name;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::value::{Value, value};
use crate::yaml::{self, Dialect, Node};

const API_VERSION: &str = "chainsaw.kyverno.io/v1alpha1";

/// One folder's test.
pub struct Converted {
    pub test: Value,
    /// The files that hold KUTTL's own documents, each with the text that is left of it without
    /// those, if any.
    pub spent: Vec<(PathBuf, Option<String>)>,
}

#[derive(Default)]
struct Step {
    /// Deletions, commands, objects to apply, assertions and errors: the order in which KUTTL runs
    /// them.
    stages: [Vec<Value>; 5],
    catch: Vec<Value>,
    timeout: Option<i64>,
}

const DELETE: usize = 0;
const COMMAND: usize = 1;
const APPLY: usize = 2;
const ASSERT: usize = 3;
const ERROR: usize = 4;

fn seconds(number: &Value) -> Option<String> {
    number
        .as_i64()
        .filter(|seconds| *seconds > 0)
        .map(|seconds| format!("{seconds}s"))
}

/// A map without its null fields.
fn present(map: &Value) -> Value {
    Value::Map(
        map.entries()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, value.clone()))
            .collect(),
    )
}

fn documents(path: &Path) -> Result<Vec<Node>, Diagnostic> {
    yaml::parse(&yaml::read(path)?, Dialect::Resource)
}

/// `None` for a folder with no numbered file.
pub fn test(folder: &Path) -> Result<Option<Converted>, Diagnostic> {
    let entries = std::fs::read_dir(folder)
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", folder.display())))?;
    let mut names: Vec<String> = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    let mut steps = BTreeMap::<u64, Step>::new();
    let mut spent = Vec::new();
    for name in names {
        let stem = name
            .strip_suffix(".yaml")
            .or_else(|| name.strip_suffix(".yml"));
        let Some((Ok(number), rest)) = stem
            .and_then(|stem| stem.split_once('-'))
            .map(|(number, rest)| (number.parse(), rest))
        else {
            continue;
        };
        let (stage, key) = [(ASSERT, "assert"), (ERROR, "error")]
            .into_iter()
            .find(|(_, key)| rest.starts_with(key))
            .unwrap_or((APPLY, "apply"));
        let step = steps.entry(number).or_default();
        let all = documents(&folder.join(&name))?;
        let (own, objects): (Vec<&Node>, Vec<&Node>) = all
            .iter()
            .partition(|node| node.to_value().api_version().starts_with("kuttl.dev/"));
        own.iter().try_for_each(|node| step.take(node))?;
        if !objects.is_empty() {
            step.stages[stage].push(value!({key: {"file": name}}));
        }
        if !own.is_empty() {
            let rest: Vec<String> = objects
                .iter()
                .map(|object| yaml::to_string(&object.to_value()))
                .collect();
            spent.push((
                folder.join(&name),
                (!rest.is_empty()).then(|| rest.join("---\n")),
            ));
        }
    }
    let steps: Vec<Value> = steps
        .into_iter()
        .filter_map(|(number, step)| step.finish(number))
        .collect();
    let test = value!({
        "apiVersion": API_VERSION, "kind": "Test", "metadata": {"name": test_name(folder)}, "spec": {"steps": steps},
    });
    Ok((!steps.is_empty()).then_some(Converted { test, spent }))
}

impl Step {
    fn take(&mut self, node: &Node) -> Result<(), Diagnostic> {
        let document = node.to_value();
        let list = |key: &str| node.get(key).map(Node::items).unwrap_or_default();
        let is_assertion = document.kind() == "TestAssert";
        let known: &[&str] = match document.kind() {
            "TestStep" => &[
                "apply", "assert", "error", "delete", "commands", "index", "unitTest",
            ],
            "TestAssert" => &["timeout", "commands", "collectors"],
            other => {
                return Err(Diagnostic::error(format!("a {other} cannot be migrated"))
                    .at(&node.span)
                    .help("rewrite it by hand"));
            }
        };
        let is_known =
            |key: &str| known.contains(&key) || ["apiVersion", "kind", "metadata"].contains(&key);
        if let Some((key, _)) = node.entries().iter().find(|(key, _)| !is_known(&key.name)) {
            return Err(
                Diagnostic::error(format!("`{}` cannot be migrated", key.name))
                    .at(&key.span)
                    .help("remove it, and add its equal to the new test by hand"),
            );
        }
        for (stage, key) in [(APPLY, "apply"), (ASSERT, "assert"), (ERROR, "error")] {
            let files = document[key]
                .items()
                .iter()
                .map(|file| file.get("file").unwrap_or(file));
            self.stages[stage].extend(files.map(|file| value!({key: {"file": file}})));
        }
        self.stages[DELETE].extend(
            document["delete"]
                .items()
                .iter()
                .map(|reference| value!({"delete": {"ref": reference}})),
        );
        self.timeout = document["timeout"].as_i64().or(self.timeout);
        for written in list("commands") {
            let operation = command(written)?;
            // KUTTL repeats an assertion's commands until they pass.
            let operation = if is_assertion {
                operation.with(&["retry"], value!({}))
            } else {
                operation
            };
            self.stages[if is_assertion { ASSERT } else { COMMAND }].push(operation);
        }
        self.catch
            .extend(document["collectors"].items().iter().map(collector));
        Ok(())
    }

    fn finish(self, number: u64) -> Option<Value> {
        let operations = self.stages.concat();
        let timeout = seconds(&self.timeout.into());
        let timeouts = timeout.map(|timeout| value!({"assert": timeout, "error": timeout}));
        let catch = Some(self.catch).filter(|catch| !catch.is_empty());
        (!operations.is_empty()).then(|| {
            present(
                &value!({"name": format!("step-{number:02}"), "try": operations, "catch": catch, "timeouts": timeouts}),
            )
        })
    }
}

fn command(node: &Node) -> Result<Value, Diagnostic> {
    let written = node.to_value();
    let is_set = |key: &str| {
        node.get(key)
            .is_some_and(|flag| flag.to_value() == Value::Bool(true))
    };
    let check = is_set("ignoreFailure").then(|| value!({}).with(&["(`true`)"], true));
    let options = present(
        &value!({"timeout": seconds(&written["timeout"]), "skipLogOutput": written["skipLogOutput"], "check": check}),
    );
    let namespace = if is_set("namespaced") {
        " --namespace $NAMESPACE"
    } else {
        ""
    };
    let line = written["command"]
        .as_str()
        .map(|line| format!("{}{namespace}", line.trim()));
    match (written["script"].as_str().map(str::to_owned), line) {
        (Some(text), None) | (None, Some(text)) if is_set("background") => Ok(
            value!({"script": options.with(&["content"], format!("(\n{text}\n) >/dev/null 2>&1 &\n"))}),
        ),
        (Some(script), None) => Ok(value!({"script": options.with(&["content"], script)})),
        (None, Some(line)) => match shlex::split(&line).as_deref() {
            Some([program, args @ ..]) => Ok(
                value!({"command": options.merged(&value!({"entrypoint": program, "args": args}))}),
            ),
            _ => Err(Diagnostic::error("this command cannot be split into words")
                .at(&node.span)
                .help("close its quotes")),
        },
        _ => Err(
            Diagnostic::error("a command needs exactly one of `command` and `script`")
                .at(&node.span)
                .help("keep one"),
        ),
    }
}

fn collector(written: &Value) -> Value {
    let selection = value!({"namespace": written["namespace"], "name": written["pod"], "selector": written["selector"]});
    match (
        written["type"].text().to_lowercase().as_str(),
        written["command"].as_str(),
    ) {
        ("events", _) => value!({"events": present(&selection)}),
        (_, Some(command)) => value!({"script": {"content": command}}),
        _ => {
            let options = value!({"container": written["container"], "tail": written["tail"]});
            value!({"podLogs": present(&selection.merged(&options))})
        }
    }
}

/// With a warning for each setting that has no equal.
pub fn configuration(path: &Path) -> Result<(Value, Vec<Diagnostic>), Diagnostic> {
    let all = documents(path)?;
    let node = all
        .iter()
        .find(|node| node.to_value().kind() == "TestSuite");
    let node = node.ok_or_else(|| {
        Diagnostic::error(format!("{} holds no TestSuite", path.display()))
            .help("name KUTTL's kuttl-test.yaml")
    })?;
    let suite = node.to_value();
    let timeout = seconds(&node.to_value()["timeout"]).unwrap_or_else(|| "30s".to_owned());
    let timeouts: BTreeMap<_, _> = ["apply", "assert", "cleanup", "delete", "error", "exec"]
        .map(|kind| (kind, &timeout))
        .into();
    let setup = node
        .get("commands")
        .map(|commands| {
            commands
                .items()
                .iter()
                .map(command)
                .collect::<Result<Vec<_>, _>>()
        })
        .transpose()?;
    let spec = present(&value!({
        "timeouts": timeouts, "template": false, "setup": setup,
        "namespace": suite["namespace"], "skipDelete": suite["skipDelete"],
        "parallel": suite["parallel"].as_i64().filter(|parallel| *parallel > 0), "reportName": suite["reportName"],
        "reportFormat": suite["reportFormat"].as_str().filter(|format| !format.is_empty()).map(str::to_uppercase),
    }));
    let carried = [
        "apiVersion",
        "kind",
        "metadata",
        "timeout",
        "commands",
        "namespace",
        "skipDelete",
        "parallel",
        "reportName",
        "reportFormat",
    ];
    let warnings = node
        .entries()
        .iter()
        .filter(|(key, _)| !carried.contains(&&*key.name))
        .map(|(key, _)| {
            Diagnostic::warning(format!("`{}` has no equal in a configuration", key.name))
                .at(&key.span)
                .help(match &*key.name {
                    "testDirs" => "name the folders after `kerf test`",
                    "crdDir" | "manifestDirs" => "apply the files under `setup`",
                    "startControlPlane" => "pass --on local",
                    name if name.to_lowercase().contains("kind") => {
                        "pass --on kind, with --kind-config and --kind-load"
                    }
                    _ => "see `kerf test --help`",
                })
        });
    Ok((
        value!({"apiVersion": API_VERSION, "kind": "Configuration", "metadata": {"name": "configuration"}, "spec": spec}),
        warnings.collect(),
    ))
}
