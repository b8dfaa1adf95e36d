//! `script` and `command`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;

use super::op::OperationRun;
use super::{Checked, expect, interrupted};
use crate::clock::brief;
use crate::cluster::{Resource, Target};
use crate::process::{self, Ending, Launch};
use crate::scope::{Budget, DefaultCluster, Limit, expand_variables};
use crate::source::{Diagnostic, shorten};
use crate::spec::kuttl::words;
use crate::spec::{Action, Binding, Command, Process, Script, TimeoutKind};
use crate::value::Value;
use crate::watch::View;

/// How long a new namespace's default ServiceAccount is waited for.
const ACCOUNT: Duration = Duration::from_secs(2);

const LONGEST_TITLE: usize = 80;

type Environment = Vec<(String, OsString)>;

pub async fn script(op: &mut OperationRun<'_>, script: &Script) -> Checked {
    let content = script.content.as_deref().unwrap_or_default();
    let mut args = script
        .shell_args
        .clone()
        .unwrap_or_else(|| vec!["-c".to_owned()]);
    args.push(content.to_owned());
    let is_telling =
        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("set ");
    let mut lines = content.lines().map(str::trim).filter(is_telling);
    let mut shown = lines.next().unwrap_or_default().to_owned();
    if lines.next().is_some() {
        shown.push_str(" …");
    }
    let env = environment(op, &script.process)?;
    run(
        op,
        &script.process,
        script.shell.as_deref().unwrap_or("sh"),
        args,
        env,
        &shown,
    )
    .await
}

pub async fn command(op: &mut OperationRun<'_>, command: &Command) -> Checked {
    let env = environment(op, &command.process)?;
    let is_users_own = op.scope.cluster_name().is_empty()
        && op.attempt.options().tools.is_empty()
        && op.attempt.options().env.is_empty()
        && matches!(op.attempt.options().cluster, DefaultCluster::Lasting(_));
    let lookup = |name: &str| {
        let own = env
            .iter()
            .rfind(|(known, _)| known == name)
            .map(|(_, value)| value.clone());
        // As in Chainsaw, this one is the user's file, which has all of their contexts.
        let inherited = std::env::var_os(name);
        let value = if name == "KUBECONFIG" && is_users_own {
            inherited.or(own)
        } else {
            own.or(inherited)
        };
        value.map(|value| value.to_string_lossy().into_owned())
    };
    let (program, mut args) = if command.split {
        words::program_and_arguments(&words::expand(&command.entrypoint, lookup))
            .map_err(|problem| problem.at(&command.entrypoint.span))?
    } else {
        (command.entrypoint.value.clone(), Vec::new())
    };
    args.extend(command.args.iter().map(|arg| expand_variables(arg, lookup)));
    if command.namespaced && !words::name_a_namespace(&args) {
        args.push("--namespace".to_owned());
        args.push(lookup("NAMESPACE").unwrap_or_default());
    }
    // As written, since a variable may hold a credential.
    let shown = [&command.entrypoint]
        .into_iter()
        .chain(&command.args)
        .map(|word| word.value.as_str())
        .collect::<Vec<_>>()
        .join(" ");
    run(op, &command.process, &program, args, env, &shown).await
}

/// What every program gets: the cluster's tools, the namespace, and its own variables.
pub fn without_kubeconfig(op: &OperationRun<'_>, own: Environment) -> Environment {
    let options = &op.attempt.options();
    let mut env = options.env.clone();
    if !options.tools.is_empty() {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(
            options
                .tools
                .iter()
                .cloned()
                .chain(std::env::split_paths(&inherited)),
        );
        env.push(("PATH".to_owned(), path.unwrap_or(inherited)));
    }
    env.push(("NAMESPACE".to_owned(), (*op.scope.namespace).into()));
    env.extend(own);
    env
}

/// The same, with a kubeconfig of its own for kerf's credentials.
pub fn surroundings(op: &OperationRun<'_>, own: Environment) -> Result<Environment, Diagnostic> {
    let mut env = without_kubeconfig(op, own);
    if let Some(cluster) = op.scope.clusters.connect_if_any()? {
        let unwritable = |error| {
            Diagnostic::error(format!("cannot write a kubeconfig for it: {error}"))
                .help("check TMPDIR")
        };
        env.push((
            "KUBECONFIG".to_owned(),
            op.attempt.kubeconfig(&cluster).map_err(unwritable)?.into(),
        ));
    }
    Ok(env)
}

fn environment(op: &OperationRun<'_>, process: &Process) -> Result<Environment, Diagnostic> {
    surroundings(op, variables(op, &process.env)?)
}

pub fn variables(op: &OperationRun<'_>, written: &[Binding]) -> Result<Environment, Diagnostic> {
    let variables =
        written.iter().map(
            |variable| match op.scope.evaluate(variable, &Value::Null)? {
                (name, Value::Text(text)) => Ok((name, (*text).into())),
                (name, other) => Err(Diagnostic::error(format!(
                    "the variable {name} must be a string, but its type is {}",
                    other.type_name()
                ))
                .at(&variable.value.span)
                .help("quote it, or convert it with `to_string()`")),
            },
        );
    variables.collect()
}

/// A script that creates a Pod cannot be tried again, so the account must be there before it
/// starts.
async fn await_account(op: &OperationRun<'_>) {
    let is_first = op.attempt.begin_script();
    let Some(home) = op.attempt.namespace() else {
        return;
    };
    if !is_first
        || home.created_at.is_none()
        || op.attempt.run.lacks_accounts.load(Ordering::Relaxed)
    {
        return;
    }
    let account = Target::all(Resource::core("ServiceAccount"), Some(&home.name)).named("default");
    let mut view = View::new(&home.cluster, account, Instant::now() + ACCOUNT);
    while view.objects().next().is_none() {
        match view.next().await {
            Ok(Some(_)) => {}
            Ok(None) => {
                op.attempt.run.lacks_accounts.store(true, Ordering::Relaxed);
                return;
            }
            // The script may not need the account at all.
            Err(_) => return,
        }
    }
}

async fn run(
    op: &mut OperationRun<'_>,
    process: &Process,
    program: &str,
    args: Vec<String>,
    env: Environment,
    shown: &str,
) -> Checked {
    op.report.is_private = process.skip_log_output;
    op.stop.run_until_cancelled(await_account(op)).await;
    let title = if process.skip_command_output {
        String::new()
    } else {
        shorten(&op.attempt.masker().text(shown), LONGEST_TITLE).into_owned()
    };
    let Budget { limit, deadline } = op.begin(&title, TimeoutKind::Exec);
    let launch = Launch {
        program: program.to_owned(),
        args,
        env,
        dir: op
            .scope
            .path(process.work_dir.as_deref().unwrap_or_default()),
    };
    let time_left = deadline.saturating_duration_since(Instant::now());
    let finished = process::run_script(&launch, time_left, &op.stop).await;
    if let Some(group) = finished.group {
        op.attempt.keep_running(group);
    }
    let output = [&finished.stdout, &finished.stderr];
    let outcome = match failure_of(op, program, finished.ending, limit) {
        Ok(failure) => expect::conclude(op, process.check.as_ref(), output, failure),
        Err(problem) => expect::conclude(op, None, output, Some((String::new(), problem))),
    };
    if process.skip_command_output {
        outcome.map_err(|failure| failure.or_at(&op.operation.span).without_source())
    } else {
        outcome
    }
}

/// `$error` and how to say it, if the program failed. The `Err` is for an ending that says nothing
/// about the program, and that no `check` may accept.
fn failure_of(
    op: &OperationRun<'_>,
    program: &str,
    ending: Ending,
    limit: Limit,
) -> Result<Option<(String, Diagnostic)>, Diagnostic> {
    let what = format!("the {}", op.operation.action.name());
    let failure = match ending {
        Ending::Exited(0) => return Ok(None),
        Ending::Exited(code) => (
            format!("exit status {code}"),
            Diagnostic::error(format!("{what} failed with exit status {code}")),
        ),
        Ending::Signalled(number) => {
            let name = signal_name(number);
            (
                format!("signal: {name}"),
                Diagnostic::error(format!("{what} was ended by a signal: {name}")),
            )
        }
        Ending::TimedOut => {
            let after = brief(limit.duration);
            let message = format!("{what} timed out after {after}, and was killed");
            (
                "signal: killed".to_owned(),
                Diagnostic::error(message).detail(limit.explain()),
            )
        }
        Ending::NotStarted(error) => {
            let problem = Diagnostic::error(format!("cannot start {program}: {error}"));
            let is_command = matches!(op.operation.action, Action::Command(_));
            // As in Chainsaw, a `command` can be there to check that a program is not installed.
            if !is_command || error.kind() != ErrorKind::NotFound {
                return Err(with_help(problem, &error));
            }
            (format!("exec: \"{program}\": {error}"), problem)
        }
        Ending::Stopped => return Err(interrupted()),
    };
    Ok(Some(failure))
}

fn with_help(problem: Diagnostic, error: &io::Error) -> Diagnostic {
    use nix::errno::Errno;
    match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EMFILE | Errno::ENFILE | Errno::EAGAIN | Errno::ENOMEM) => {
            problem.help("run fewer tests at once with --parallel, or raise the limits of `ulimit`")
        }
        _ => problem,
    }
}

/// As Go spells them, since tests compare `$error` with these.
fn signal_name(number: i32) -> String {
    let names = [
        (1, "hangup"),
        (2, "interrupt"),
        (3, "quit"),
        (6, "aborted"),
        (9, "killed"),
        (11, "segmentation fault"),
        (13, "broken pipe"),
        (15, "terminated"),
    ];
    names
        .iter()
        .find(|(known, _)| *known == number)
        .map_or_else(
            || format!("signal {number}"),
            |(_, name)| (*name).to_owned(),
        )
}
