//! `http`: one request to a Pod, or to a Pod behind a Service, through a port-forward.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use tokio::time::timeout_at;

use super::op::{OperationRun, cannot};
use super::{Checked, expect, pods};
use crate::cluster::{ApiError, Backoff, Cluster, Deadline, Resource, Target};
use crate::object::KubeObject;
use crate::process::{Capture, Captured};
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Http, HttpTarget, Selection, TimeoutKind};
use crate::timeline::diagnosis::condition;
use crate::value::Value;

type Request = http::Request<Full<Bytes>>;

pub async fn run(op: &mut OperationRun<'_>, http: &Http) -> Checked {
    super::simulate::require_containers(op).await?;
    let cluster = op.cluster()?;
    let target = target(op, http)?;
    op.touch(&cluster, &target, Default::default());
    let request = request(op, http)?;
    let what = format!("{} {} on {target}", request.method(), request.uri().path());
    let Budget { limit, deadline } = op.begin_asking(&what, TimeoutKind::Assert);
    let port = http
        .port
        .as_ref()
        .map(|port| op.scope.value(port))
        .transpose()?
        .unwrap_or_default();
    let (pod, port) = endpoint(op, &cluster, target, port, Budget { limit, deadline }).await?;
    let mut backoff = Backoff::default();
    let mut refused = None;
    let (head, body) = loop {
        let late = || ApiError::NoAnswer("no answer came in time".into());
        let error = match timeout_at(
            deadline,
            exchange(&cluster, &pod, port, request.clone(), deadline),
        )
        .await
        {
            Ok(Ok(answer)) => break answer,
            Ok(Err(error)) => error,
            Err(_) => refused.take().unwrap_or_else(late),
        };
        // A port that is not open yet looks like a connection that was cut, so only what is safe to
        // repeat is.
        if !error.is_transient()
            || !request.method().is_idempotent()
            || !backoff.pause(deadline).await
        {
            return Err(cannot(
                format!("send {what}, at port {port} of {}", pod.name()),
                &error,
                limit,
            ));
        }
        refused = Some(error);
    };
    op.print(&format!("{}\n{}", head.status, body.text));
    let joined = |name| {
        head.headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let headers = Value::Map(
        head.headers
            .keys()
            .map(|name| (name.as_str(), joined(name).into()))
            .collect(),
    );
    let bindings = expect::bind_output(&op.scope.bindings, "body", &body).with("headers", headers);
    let bindings = bindings.with("status", i64::from(head.status.as_u16()).into());
    match &http.check {
        Some(tree) => expect::check(
            op,
            &format!("the answer to {what} is not as expected"),
            tree,
            &Value::Null,
            &bindings,
        )?,
        None if head.status.as_u16() >= 400 => {
            return Err(
                Diagnostic::error(format!("{what} was answered with {}", head.status))
                    .help("to expect that, add `check`"),
            );
        }
        None => {}
    }
    op.bind_outputs(&Value::Null, &bindings)
}

fn target(op: &OperationRun<'_>, http: &Http) -> Result<Target, Diagnostic> {
    let (kind, field, node) = match &http.target {
        HttpTarget::Service(name) => ("Service", "name", name),
        HttpTarget::Pod(name) => ("Pod", "name", name),
        HttpTarget::Selector(labels) => ("Pod", "selector", labels),
    };
    let is_by_labels = matches!(http.target, HttpTarget::Selector(_));
    let selection = Selection {
        namespace: http.namespace.clone(),
        name: (!is_by_labels).then(|| node.clone()),
        selector: is_by_labels.then(|| node.clone()),
    };
    let target = op.select(Target::all(Resource::core(kind), None), &selection)?;
    if target.name.is_none() && target.labels.is_none() {
        return Err(Diagnostic::error(format!("the {field} comes out empty"))
            .at(&node.span)
            .help("check the bindings that it reads"));
    }
    Ok(target)
}

fn request(op: &OperationRun<'_>, http: &Http) -> Result<Request, Diagnostic> {
    let method = op
        .scope
        .optional(http.method.as_ref())?
        .unwrap_or_else(|| "GET".to_owned())
        .to_uppercase();
    let path = format!(
        "/{}",
        op.scope
            .optional(http.path.as_ref())?
            .unwrap_or_default()
            .trim_start_matches('/')
    );
    let [headers, body] = [&http.headers, &http.body]
        .map(|node| node.as_ref().map(|node| op.scope.value(node)).transpose());
    let headers = headers?.unwrap_or_default();
    let body = body?.unwrap_or_default();
    let is_json = !matches!(body, Value::Null | Value::Text(_));
    let usual = [("host", "localhost")]
        .into_iter()
        .chain(is_json.then_some(("content-type", "application/json")));
    let usual = usual.filter(|(name, _)| {
        headers
            .entries()
            .all(|(given, _)| !given.eq_ignore_ascii_case(name))
    });
    let mut request = usual.fold(
        http::Request::builder().method(method.as_str()).uri(path),
        |request, (name, value)| request.header(name, value),
    );
    for (name, value) in headers.entries() {
        request = request.header(
            name,
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        );
    }
    let body = if is_json {
        body.to_string()
    } else {
        body.text().to_owned()
    };
    request.body(Full::new(body.into())).map_err(|error| {
        Diagnostic::error(format!("this is no valid request: {error}"))
            .help("check `method`, `headers`, and that `path` is percent-encoded")
    })
}

/// A Pod that can take the request, and the number of its port.
async fn endpoint(
    op: &mut OperationRun<'_>,
    cluster: &Arc<Cluster>,
    target: Target,
    port: Value,
    limits: Budget,
) -> Result<(Value, u16), Diagnostic> {
    let (pod, port) = if target.resource.kind == "Pod" {
        let is_running = |pod: &Value| Ok(pod["status"]["phase"].text() == "Running");
        (
            pods::await_one(cluster, &target, limits, "running", is_running).await?,
            port,
        )
    } else {
        let service = pods::await_one(cluster, &target, limits, "there", |_| Ok(true)).await?;
        let labels: Vec<_> = service["spec"]["selector"]
            .entries()
            .map(|(key, value)| format!("{key}={}", value.text()))
            .collect();
        if labels.is_empty() {
            return Err(Diagnostic::error(format!(
                "{target} has no selector, so no pod is known to be behind it"
            ))
            .help("name a `pod`"));
        }
        let chosen = choose(
            &target,
            service["spec"]["ports"].items().iter().collect(),
            "port",
            &port,
        )?;
        let behind = Target {
            labels: Some(labels.join(",")),
            ..Target::all(Resource::core("Pod"), service.namespace())
        };
        op.touch(cluster, &behind, Default::default());
        let is_ready = |pod: &Value| Ok(condition(pod, "Ready", "True").is_some());
        (
            pods::await_one(cluster, &behind, limits, "ready", is_ready).await?,
            chosen.get("targetPort").unwrap_or(&chosen["port"]).clone(),
        )
    };
    let declared = pod["spec"]["containers"]
        .items()
        .iter()
        .flat_map(|container| container["ports"].items())
        .collect();
    let number = match number(&port) {
        Some(number) => Some(number),
        None => number(&choose(&pod.title(), declared, "containerPort", &port)?["containerPort"]),
    };
    Ok((pod, number.unwrap_or_default()))
}

fn number(port: &Value) -> Option<u16> {
    port.as_i64()
        .and_then(|number| number.try_into().ok())
        .or_else(|| port.as_str()?.parse().ok())
}

/// The port with this number or name, or the only one.
fn choose<'a>(
    owner: &dyn std::fmt::Display,
    ports: Vec<&'a Value>,
    key: &str,
    wanted: &Value,
) -> Result<&'a Value, Diagnostic> {
    let is_it = |port: &&&Value| {
        if wanted.is_null() {
            ports.len() == 1
        } else {
            port["name"] == *wanted || number(&port[key]) == number(wanted)
        }
    };
    ports.iter().find(is_it).copied().ok_or_else(|| {
        let known: Vec<_> = ports
            .iter()
            .map(|port| {
                format!("{} {}", port[key], port["name"].text())
                    .trim()
                    .to_owned()
            })
            .collect();
        let message = if wanted.is_null() {
            format!("{owner} does not have exactly one port")
        } else {
            format!("{owner} has no port {wanted}")
        };
        Diagnostic::error(message).help(if known.is_empty() {
            "give its number as `port`".to_owned()
        } else {
            format!("set `port` to one of: {}", known.join(", "))
        })
    })
}

async fn exchange(
    cluster: &Cluster,
    pod: &Value,
    port: u16,
    request: Request,
    deadline: Deadline,
) -> Result<(http::response::Parts, Captured), ApiError> {
    let cut =
        |error: hyper::Error| ApiError::NoAnswer(format!("{error}: is anything listening there?"));
    let stream = TokioIo::new(cluster.forward(pod, port, deadline).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream)
        .await
        .map_err(cut)?;
    let _driver = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(connection));
    let (head, mut incoming) = sender
        .send_request(request)
        .await
        .map_err(cut)?
        .into_parts();
    let mut body = Capture::default();
    while let Some(frame) = incoming.frame().await {
        if let Some(data) = frame.map_err(cut)?.data_ref() {
            body.push(data);
        }
    }
    Ok((head, body.finish()))
}
