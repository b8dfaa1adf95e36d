//! `proxy`: a GET to a pod or a service, through the API server.

use super::op::{OperationRun, cannot};
use super::{Checked, expect};
use crate::cluster::Request;
use crate::process::Capture;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Proxy, Selection, TimeoutKind};

pub async fn run(op: &mut OperationRun<'_>, proxy: &Proxy) -> Checked {
    super::simulate::require_containers(op).await?;
    let cluster = op.cluster()?;
    let Budget { deadline, .. } = op.begin_asking("", TimeoutKind::Exec);
    let selection = Selection {
        namespace: proxy.namespace.clone(),
        name: proxy.name.clone(),
        selector: None,
    };
    let target = op
        .target(&cluster, &proxy.object_type, &selection, deadline)
        .await?;
    if target.name.is_none() {
        return Err(Diagnostic::error("`proxy` does not say which object").help("add `name`"));
    }
    let Budget { limit, deadline } = op.begin_asking(&target.to_string(), TimeoutKind::Exec);
    let port = op
        .scope
        .optional_argument(proxy.port.as_ref())?
        .map(|port| format!(":{}", crate::cluster::encode(&port)))
        .unwrap_or_default();
    let path = op
        .scope
        .optional_argument(proxy.path.as_ref())?
        .unwrap_or_default();
    let request = Request::get(format!(
        "{}{port}/proxy/{}",
        target.path(),
        path.trim_start_matches('/')
    ))
    .accept("*/*");
    let failed = |error| cannot(format!("reach {target}"), &error, limit);
    let mut body = Capture::default();
    body.push(&cluster.send(&request, deadline).await.map_err(failed)?);
    expect::conclude(op, None, [&body.finish(), &Default::default()], None)
}
