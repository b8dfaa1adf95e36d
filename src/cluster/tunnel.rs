//! Commands in containers and forwarded ports. Both upgrade to a WebSocket, so they take HTTP/1.1.

use std::sync::Arc;

use http_body_util::Full;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, AttachParams};
use kube::client::UpgradeConnectionError::ProtocolSwitch;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::timeout_at;

use super::transport::Transport;
use super::{ApiError, Cluster, Deadline};
use crate::object::KubeObject;
use crate::value::Value;

/// How a command in a container ended.
pub enum Executed {
    Exited(i32),
    /// It could not be started, for this reason.
    Refused(String),
}

type Sink<'a> = &'a mut (dyn FnMut(&[u8]) + Send);

impl Cluster {
    /// Runs a command, and gives each piece of its output to the sink of its stream. It is never
    /// tried twice.
    pub async fn exec(
        &self,
        pod: &Value,
        container: &str,
        command: &[String],
        [stdout, stderr]: [Sink<'_>; 2],
        deadline: Deadline,
    ) -> Result<Executed, ApiError> {
        let running = async {
            let options = AttachParams::default().container(container);
            let options = &options;
            let start =
                |pods: Api<Pod>| async move { pods.exec(pod.name(), command, options).await };
            let mut process = self.upgrade(pod, "exec", deadline, start).await?;
            let out = process.stdout();
            let err = process.stderr();
            let status = process.take_status();
            let status = async { status?.await };
            let ((), (), status) = tokio::join!(drain(out, stdout), drain(err, stderr), status);
            let status = status.ok_or_else(|| {
                ApiError::NoAnswer("the connection ended before the command".into())
            })?;
            if status.status.as_deref() == Some("Success") {
                return Ok(Executed::Exited(0));
            }
            let causes = status
                .details
                .and_then(|details| details.causes)
                .unwrap_or_default();
            let code = causes
                .into_iter()
                .find(|cause| cause.reason.as_deref() == Some("ExitCode"));
            let code = code.and_then(|cause| cause.message?.parse().ok());
            Ok(code.map_or_else(
                || Executed::Refused(status.message.unwrap_or_default()),
                Executed::Exited,
            ))
        };
        let late = |_| ApiError::NoAnswer("the command did not end in time".into());
        timeout_at(deadline, running).await.map_err(late)?
    }

    /// A connection to a port of a Pod.
    pub async fn forward(
        &self,
        pod: &Value,
        port: u16,
        deadline: Deadline,
    ) -> Result<impl AsyncRead + AsyncWrite + Unpin + Send + use<>, ApiError> {
        let open = |pods: Api<Pod>| async move { pods.portforward(pod.name(), &[port]).await };
        let opening = self.upgrade(pod, "portforward", deadline, open);
        let mut forwarder = timeout_at(deadline, opening)
            .await
            .map_err(|_| self.timed_out())??;
        let stream = forwarder.take_stream(port);
        stream.ok_or_else(|| ApiError::Unusable(format!("port {port} was not forwarded")))
    }

    /// Opens a WebSocket to a subresource of the Pod. After a 401 nothing has run, so it is tried
    /// once more with new credentials.
    async fn upgrade<T, Opening: Future<Output = kube::Result<T>>>(
        &self,
        pod: &Value,
        subresource: &str,
        deadline: Deadline,
        open: impl Fn(Api<Pod>) -> Opening,
    ) -> Result<T, ApiError> {
        let mut may_renew = true;
        loop {
            let login = self.login(deadline).await?;
            let error = match open(pods(login.transport.clone(), pod)).await {
                Ok(opened) => return Ok(opened),
                Err(error) => self.to_api_error(error),
            };
            if error.code() == Some(403) {
                return Err(ApiError::Unusable(format!(
                    "{error}; grant both `get` and `create` on `pods/{subresource}`: kerf opens a \
                     WebSocket, which needs `get`, where kubectl can do with `create` alone"
                )));
            }
            if !(error.is_unauthorized() && may_renew && login.reject()) {
                return Err(error);
            }
            may_renew = false;
        }
    }

    fn to_api_error(&self, error: kube::Error) -> ApiError {
        match error {
            kube::Error::UpgradeConnection(ProtocolSwitch(code)) => {
                let reason = code.canonical_reason().unwrap_or_default();
                ApiError::of_answer(code.as_u16(), reason.as_bytes(), None)
            }
            kube::Error::Api(status) => {
                ApiError::of_answer(status.code, status.message.as_bytes(), None)
            }
            other => ApiError::no_answer(self.access.server(), &other),
        }
    }
}

/// `kube`'s client for the Pod's namespace, on kerf's own connections and credentials.
fn pods(transport: Arc<Transport>, pod: &Value) -> Api<Pod> {
    let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let transport = transport.clone();
        // The request for an upgrade has no body.
        let request = request.map(|_| Full::default());
        async move { transport.call_upgradable(request).await }
    });
    let namespace = pod.namespace().unwrap_or_default();
    Api::namespaced(kube::Client::new(service, namespace), namespace)
}

async fn drain(reader: Option<impl AsyncRead + Unpin>, sink: &mut (dyn FnMut(&[u8]) + Send)) {
    let Some(mut reader) = reader else {
        return;
    };
    let mut buffer = vec![0; 16 << 10];
    while let Ok(length @ 1..) = reader.read(&mut buffer).await {
        sink(&buffer[..length]);
    }
}
