//! `describe`: kubectl's account where there is a kubectl, and otherwise the object with its
//! Events.

use tokio::time::Instant;

use super::get::{existing, none_found, presentable, table};
use super::op::{OperationRun, cannot};
use super::{Checked, script};
use crate::cluster::{Resource, Target};
use crate::object::KubeObject;
use crate::process::{self, Ending, Launch};
use crate::scope::Budget;
use crate::spec::{Describe, TimeoutKind};
use crate::yaml;

pub async fn run(op: &mut OperationRun<'_>, describe: &Describe) -> Checked {
    let cluster = op.cluster()?;
    let Budget { deadline, .. } = op.begin_asking("", TimeoutKind::Exec);
    let target = op
        .target(
            &cluster,
            &describe.object_type,
            &describe.selection,
            deadline,
        )
        .await?;
    let Budget { limit, deadline } = op.begin_asking(&target.to_string(), TimeoutKind::Exec);
    let failed = |error| cannot(format!("describe {target}"), &error, limit);
    // The verdict is kerf's own, which rides out an outage, and it also gets to know any Secret
    // before it is shown.
    let objects = existing(&cluster, &target, deadline)
        .await
        .map_err(failed)?;
    let objects: Vec<_> = objects
        .iter()
        .map(|object| presentable(op, object))
        .collect();
    if objects.is_empty() {
        op.print(&none_found(&cluster, &target).await);
        return Ok(());
    }
    let show_events = describe.show_events.unwrap_or(true);
    let launch = Launch {
        program: "kubectl".to_owned(),
        args: arguments(&target, show_events),
        env: script::surroundings(op, Vec::new())?,
        dir: ".".into(),
    };
    let finished = process::run(
        &launch,
        deadline
            .saturating_duration_since(Instant::now())
            .mul_f64(0.8),
        &op.stop,
    )
    .await;
    if matches!(finished.ending, Ending::Exited(0)) {
        op.print(&finished.stdout.text);
        return Ok(());
    }
    for object in objects {
        op.print(&yaml::to_string(&object));
        if show_events {
            let events = Target::all(Resource::core("Event"), object.namespace());
            let events = Target {
                fields: Some(format!("involvedObject.uid={}", object.uid())),
                ..events
            };
            let listed = table(&cluster, &events, deadline)
                .await
                .unwrap_or_else(|error| error.to_string());
            op.print(&format!("Events:\n{listed}\n\n"));
        }
    }
    Ok(())
}

fn arguments(target: &Target, show_events: bool) -> Vec<String> {
    let resource = &target.resource;
    let kind = match resource.api_version.split_once('/') {
        Some((group, version)) => format!("{}.{version}.{group}", resource.plural),
        None => resource.plural.clone(),
    };
    let place = match &target.namespace {
        Some(namespace) => Some(format!("--namespace={namespace}")),
        None => resource.namespaced.then(|| "--all-namespaces".to_owned()),
    };
    let selector = target
        .labels
        .as_ref()
        .map(|labels| format!("--selector={labels}"));
    let flags = [
        "describe".to_owned(),
        format!("--show-events={show_events}"),
    ]
    .into_iter()
    .chain(place)
    .chain(selector);
    flags
        .chain(["--".to_owned(), kind])
        .chain(target.name.clone())
        .collect()
}
