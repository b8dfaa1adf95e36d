//! `exec`: a command in a container, once that is running.

use super::op::{OperationRun, cannot};
use super::{Checked, expect, pods};
use crate::check;
use crate::cluster::Executed;
use crate::object::KubeObject;
use crate::process::Capture;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Exec, TimeoutKind};

pub async fn run(op: &mut OperationRun<'_>, exec: &Exec) -> Checked {
    super::simulate::require_containers(op).await?;
    let cluster = op.cluster()?;
    let target = pods::target(op, &cluster, &exec.container)?;
    let named = op.scope.optional(exec.container.name.as_ref())?;
    let command = check::render_texts(&exec.command, op.scope.language, &op.scope.bindings)?;
    let command: Vec<String> = command.into_iter().map(|(word, _)| word).collect();
    let Budget { limit, deadline } = op.begin_asking(
        &format!("{} in {target}", command.first().map_or("", String::as_str)),
        TimeoutKind::Assert,
    );
    let is_running = |pod: &_| {
        let status = pods::status(pod, pods::container(pod, named.as_deref())?);
        Ok(status.is_some_and(|status| status["state"].get("running").is_some()))
    };
    let pod = pods::await_one(
        &cluster,
        &target,
        Budget { limit, deadline },
        "running",
        is_running,
    )
    .await?;
    let mut stdout = Capture::default();
    let mut stderr = Capture::default();
    let container = pods::container(&pod, named.as_deref())?;
    let ended = cluster
        .exec(
            &pod,
            container,
            &command,
            [&mut |bytes| stdout.push(bytes), &mut |bytes| {
                stderr.push(bytes)
            }],
            deadline,
        )
        .await;
    let (failure, tree) = match ended {
        Ok(Executed::Exited(0)) => (None, exec.check.as_ref()),
        Ok(Executed::Exited(code)) => {
            let failure = Diagnostic::error(format!(
                "the command in {} failed with exit status {code}",
                pod.title()
            ));
            (
                Some((format!("exit status {code}"), failure)),
                exec.check.as_ref(),
            )
        }
        Ok(Executed::Refused(why)) => {
            let failure = Diagnostic::error(format!(
                "cannot start the command in {}: {why}",
                pod.title()
            ));
            (Some((why, failure)), exec.check.as_ref())
        }
        // No answer is not the error that a check may be expecting.
        Err(error) => (
            Some((
                String::new(),
                cannot(format!("run the command in {}", pod.title()), &error, limit),
            )),
            None,
        ),
    };
    expect::conclude(op, tree, [&stdout.finish(), &stderr.finish()], failure)
}
