//! `simulate`: tells the simulated node what is to become of Pods. Also what the operations that
//! need a real container do on that node.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::time::timeout_at;

use super::Checked;
use super::op::{OperationRun, cannot};
use crate::cluster::{Cluster, Resource, Target};
use crate::event::{Nodes, TestId};
use crate::node::{self, Fate, Progress, Rule};
use crate::object::KubeObject;
use crate::runner::requires;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Becomes, Selector, Simulate, TimeoutKind, read_exit_code};
use crate::watch::{View, ViewChange};
use crate::yaml::Node;

pub async fn run(op: &mut OperationRun<'_>, simulate: &Simulate) -> Checked {
    let cluster = op.cluster()?;
    let target = selected_pods(op, simulate)?;
    let fate = fate(op, simulate)?;
    let title = format!("{target} becomes {}", fate.becomes);
    let budget = op.begin_asking(&title, TimeoutKind::Assert);

    let found = node::find(&cluster, budget.deadline).await;
    let Some(node) = found.map_err(|error| cannot("read the nodes", &error, budget.limit))? else {
        return without_simulated_node(op, &cluster, budget).await;
    };
    let rule = Rule {
        namespace: target.namespace.clone(),
        name: target.name.clone(),
        selector: target.labels.clone(),
        fate,
        after: simulate.after.unwrap_or_default(),
    };
    let is_immediate = rule.after.is_zero();
    let told = timeout_at(budget.deadline, op.attempt.fates.set(&node, rule)).await;
    told.unwrap_or_else(|late| Err(late.into()))
        .map_err(|error| {
            Diagnostic::error(format!("cannot reach the simulated node: {error}"))
                .help("take its cluster down with `kerf cluster down`, and run again")
        })?;
    if is_immediate {
        op.touch(&cluster, &target, Default::default());
        await_present_pods(op, &cluster, &target, fate, budget).await?;
    }
    Ok(())
}

fn selected_pods(op: &OperationRun<'_>, simulate: &Simulate) -> Result<Target, Diagnostic> {
    let pods = &simulate.pods;
    // Text that comes out empty would otherwise select every Pod.
    let text = |node: &Option<Node>| match (node, op.scope.optional(node.as_ref())?) {
        (Some(node), None) => Err(Diagnostic::error("this comes out empty")
            .at(&node.span)
            .help("check the bindings that it reads")),
        (_, text) => Ok(text),
    };
    let namespace = match text(&pods.namespace)? {
        Some(namespace) => Some(namespace).filter(|namespace| namespace != "*"),
        None if op.attempt.info.id == TestId::SETUP => None,
        None => Some(op.scope.namespace.to_string()),
    };
    let labels = text(&pods.selector)?;
    if let (Some(labels), Some(written)) = (&labels, &pods.selector) {
        Selector::parse(labels).map_err(|problem| problem.at(&written.span))?;
    }
    Ok(Target {
        name: text(&pods.name)?,
        labels,
        ..Target::all(Resource::core("Pod"), namespace.as_deref())
    })
}

fn fate(op: &OperationRun<'_>, simulate: &Simulate) -> Result<Fate, Diagnostic> {
    let evaluated = |node: &Node| -> Result<Node, Diagnostic> {
        Ok(Node::from_value(&op.scope.value(node)?, &node.span))
    };
    let becomes = Becomes::read(&evaluated(&simulate.becomes)?)?;
    let mut exit_code = None;
    if let Some(written) = &simulate.exit_code {
        becomes.allow_exit_code(written)?;
        exit_code = Some(read_exit_code(&evaluated(written)?)?);
    }
    Ok(Fate { becomes, exit_code })
}

async fn without_simulated_node(
    op: &mut OperationRun<'_>,
    cluster: &Cluster,
    budget: Budget,
) -> Checked {
    match node::survey(cluster, budget.deadline).await {
        Ok(Nodes::None) => Err(Diagnostic::error(
            "`simulate` needs a simulated node, and the cluster has no nodes",
        )
        .help(
            "run with `--on local --nodes simulated`, or guard this with `if: ($nodes != 'none')`",
        )),
        // Nodes that a user may not list are those of a shared cluster.
        Err(error) if !error.is_forbidden() => Err(cannot("read the nodes", &error, budget.limit)),
        Ok(_) | Err(_) => {
            op.report.skipped = Some("the cluster has real nodes".to_owned());
            Ok(())
        }
    }
}

/// Waits until the Pods that exist now have met their fate, so that the next operation sees it.
async fn await_present_pods(
    op: &mut OperationRun<'_>,
    cluster: &Arc<Cluster>,
    target: &Target,
    fate: Fate,
    budget: Budget,
) -> Checked {
    let mut listed = target.clone();
    // A name can be looked for in every namespace only by a list.
    if let Some(name) = listed.name.take() {
        listed.fields = Some(format!("metadata.name={name}"));
    }
    let mut view = View::new(cluster, listed, budget.deadline);
    let unreadable = |error| cannot(format!("read {target}"), &error, budget.limit);
    let mut changes = view.next().await.map_err(unreadable)?;
    let mut awaited: HashSet<String> = view.objects().map(|pod| pod.uid().to_owned()).collect();
    while let Some(latest) = changes {
        for change in latest {
            let (pod, progress) = match change {
                ViewChange::Present(pod) => {
                    let progress = node::progress(&pod, fate);
                    (pod, progress)
                }
                ViewChange::Deleted(pod) | ViewChange::Unselected(pod) => (pod, Progress::Settled),
            };
            let is_done = progress != Progress::Underway && awaited.remove(pod.uid());
            if is_done && let Progress::TooLate(why) = progress {
                let message = format!("{} does not become {}: {why}", pod.title(), fate.becomes);
                let warning = Diagnostic::warning(message)
                    .at(&op.operation.span)
                    .help("to reach it, put `simulate` before what makes the Pod");
                op.attempt.notice(&warning);
            }
        }
        // A Pod that another of its name has replaced is in no change.
        if !view.objects().any(|pod| awaited.contains(pod.uid())) {
            return Ok(());
        }
        changes = view.next().await.map_err(unreadable)?;
    }
    let stuck = view.objects().filter(|pod| awaited.contains(pod.uid()));
    let message = format!(
        "{target} has not become {}{}",
        fate.becomes,
        budget.limit.after()
    );
    Err(Diagnostic::error(message)
        .details(stuck.map(|pod| format!("{} is {}", pod.title(), pod["status"]["phase"].text())))
        .detail(budget.limit.explain()))
}

/// Whether the operation's cluster has the simulated node, on which no container runs.
pub async fn has_no_containers(op: &OperationRun<'_>) -> Result<bool, Diagnostic> {
    let deadline = op.limit(TimeoutKind::Assert).deadline();
    requires::has_simulated_node(&*op.cluster()?, deadline).await
}

/// Fails an operation that has to reach a container, where there is none to reach.
pub async fn require_containers(op: &OperationRun<'_>) -> Checked {
    if !has_no_containers(op).await? {
        return Ok(());
    }
    Err(Diagnostic::error(format!(
        "`{}` needs a real container, and nothing runs on the simulated node",
        op.operation.action.name()
    ))
    .help("skip it there with `if: ($nodes == 'real')`, or run with --on kind"))
}
