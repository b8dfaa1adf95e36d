//! Commands in containers and forwarded ports. Both upgrade to a WebSocket, so they take HTTP/1.1.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, AttachParams};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::timeout_at;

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
        let pods = self.pods(pod, deadline).await?;
        let running = async {
            let options = AttachParams::default().container(container);
            let mut process = pods
                .exec(pod.name(), command, &options)
                .await
                .map_err(|error| self.to_api_error(error))?;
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
        let pods = self.pods(pod, deadline).await?;
        let opened = timeout_at(deadline, pods.portforward(pod.name(), &[port]))
            .await
            .map_err(|_| self.timed_out())?;
        let stream = opened
            .map_err(|error| self.to_api_error(error))?
            .take_stream(port);
        stream.ok_or_else(|| ApiError::Unusable(format!("port {port} was not forwarded")))
    }

    async fn pods(&self, pod: &Value, deadline: Deadline) -> Result<Api<Pod>, ApiError> {
        let config = self.transport(deadline).await?.config.clone();
        let client = kube::Client::try_from(config)
            .map_err(|error| ApiError::Unusable(error.to_string()))?;
        Ok(Api::namespaced(client, pod.namespace().unwrap_or_default()))
    }

    fn to_api_error(&self, error: kube::Error) -> ApiError {
        match error {
            kube::Error::UpgradeConnection(
                kube::client::UpgradeConnectionError::ProtocolSwitch(code),
            ) => ApiError::of_answer(
                code.as_u16(),
                code.canonical_reason().unwrap_or_default().as_bytes(),
                None,
            ),
            kube::Error::Api(status) => {
                ApiError::of_answer(status.code, status.message.as_bytes(), None)
            }
            other => ApiError::no_answer(self.access.server(), &other),
        }
    }
}

async fn drain(reader: Option<impl AsyncRead + Unpin>, sink: &mut (dyn FnMut(&[u8]) + Send)) {
    let (Some(mut reader), mut buffer) = (reader, vec![0; 16 << 10]) else {
        return;
    };
    while let Ok(length @ 1..) = reader.read(&mut buffer).await {
        sink(&buffer[..length]);
    }
}
