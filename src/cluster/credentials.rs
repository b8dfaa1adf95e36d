//! The token and the client certificate that a kubeconfig's user stands for at this moment, found
//! as client-go finds them. All of this blocks: it reads files, and may run a plugin.

use std::io::{ErrorKind, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use rustls::InconsistentKeys;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;
use tower::BoxError;

/// The kubelet replaces the token in a Pod's file well before it expires.
const TOKEN_FILE_LIFE: Duration = Duration::from_secs(60);

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Credentials {
    pub token: Option<String>,
    pub certificate: Option<ClientCertificate>,
}

/// Both are in PEM.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct ClientCertificate {
    chain: Vec<u8>,
    key: Vec<u8>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: ExecCredentialStatus,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecCredentialStatus {
    expiration_timestamp: Option<Timestamp>,
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
}

/// Whether looking again may give other credentials.
pub(super) fn are_renewable(user: &AuthInfo) -> bool {
    user.exec.is_some() || user.token_file.is_some() || user.client_certificate.is_some()
}

/// The credentials, and when to look again.
pub(super) fn obtain(user: &AuthInfo) -> Result<(Credentials, Option<Timestamp>), BoxError> {
    let mut credentials = Credentials {
        token: user
            .token
            .as_ref()
            .map(|token| token.expose_secret().to_owned()),
        certificate: ClientCertificate::of(user)?,
    };
    credentials.token.take_if(|token| token.is_empty());
    if let Some(file) = &user.token_file {
        match std::fs::read_to_string(file) {
            Ok(token) => credentials.token = Some(token.trim().to_owned()),
            Err(_) if credentials.token.is_some() => {}
            Err(error) => return Err(format!("cannot read the token file {file}: {error}").into()),
        }
        return Ok((credentials, Some(Timestamp::now() + TOKEN_FILE_LIFE)));
    }
    let has_own = credentials != Credentials::default() || user.username.is_some();
    match &user.exec {
        Some(plugin) if !has_own => run_plugin(plugin),
        _ => Ok((credentials, None)),
    }
}

fn run_plugin(plugin: &ExecConfig) -> Result<(Credentials, Option<Timestamp>), BoxError> {
    let program = plugin
        .command
        .as_deref()
        .ok_or("its credential plugin has no `command`")?;
    let output = plugin_command(program, plugin).output().map_err(|error| {
        let mut problem = format!("cannot run the credential plugin {program}: {error}");
        if let (ErrorKind::NotFound, Some(hint)) = (error.kind(), &plugin.install_hint) {
            problem = format!("{problem}\n{}", hint.trim());
        }
        problem
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let problem = format!(
            "the credential plugin {program} failed with {}\n{said}",
            output.status
        );
        return Err(problem.trim_end().into());
    }
    // The parser's own message could quote a credential.
    let unreadable = || format!("the credential plugin {program} printed no valid ExecCredential");
    let ExecCredential { status } =
        serde_json::from_slice(&output.stdout).map_err(|_| unreadable())?;
    let filled = |field: Option<String>| field.filter(|text| !text.is_empty());
    let pair = filled(status.client_certificate_data).zip(filled(status.client_key_data));
    let credentials = Credentials {
        token: filled(status.token),
        certificate: pair.map(|(chain, key)| ClientCertificate {
            chain: chain.into_bytes(),
            key: key.into_bytes(),
        }),
    };
    if credentials == Credentials::default() {
        return Err(unreadable().into());
    }
    Ok((credentials, status.expiration_timestamp))
}

fn plugin_command(program: &str, plugin: &ExecConfig) -> Command {
    let may_prompt = plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    let is_interactive = may_prompt && std::io::stdin().is_terminal();
    let mut spec = json!({"interactive": is_interactive});
    if let Some(cluster) = &plugin.cluster {
        spec["cluster"] = json!(cluster);
    }
    let request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec});
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten());
    for variable in plugin.env.iter().flatten() {
        if let (Some(name), Some(value)) = (variable.get("name"), variable.get("value")) {
            command.env(name, value);
        }
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    if is_interactive {
        command.stdin(Stdio::inherit());
    }
    // A login through a browser prints its address there, with or without a terminal.
    if may_prompt {
        command.stderr(Stdio::inherit());
    }
    command
}

impl ClientCertificate {
    fn of(user: &AuthInfo) -> Result<Option<Self>, BoxError> {
        let chain = inline_or_file(
            user.client_certificate_data.as_deref(),
            user.client_certificate.as_deref(),
        )?;
        let key = inline_or_file(
            user.client_key_data.as_ref().map(|key| key.expose_secret()),
            user.client_key.as_deref(),
        )?;
        match (chain, key) {
            (Some(chain), Some(key)) => Ok(Some(Self { chain, key })),
            (Some(_), None) => Err("it has a client certificate, but no key".into()),
            (None, _) => Ok(None),
        }
    }

    /// Offers the certificate without judging it, which is the server's job. rustls would refuse
    /// one of X.509 version 1, which Go accepts and MicroK8s issues.
    pub fn resolver(&self) -> Result<Arc<SingleCertAndKey>, BoxError> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(&self.chain)
            .map_while(Result::ok)
            .collect();
        if chain.is_empty() {
            return Err("its client certificate is not in PEM".into());
        }
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| "its client key is not an unencrypted private key in PEM")?;
        let key = rustls::crypto::ring::sign::any_supported_type(&key)?;
        let certified = CertifiedKey::new(chain, key);
        if certified.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err("its client key does not belong to its client certificate".into());
        }
        Ok(Arc::new(certified.into()))
    }
}

fn inline_or_file(inline: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, BoxError> {
    if let Some(inline) = inline.filter(|inline| !inline.is_empty()) {
        let unwrapped: String = inline.split_whitespace().collect();
        let decoded = STANDARD.decode(unwrapped);
        return Ok(Some(
            decoded.map_err(|_| "its client certificate or key is not in base64")?,
        ));
    }
    let Some(file) = file.filter(|file| !file.is_empty()) else {
        return Ok(None);
    };
    let content = std::fs::read(file).map_err(|error| format!("cannot read {file}: {error}"))?;
    Ok(Some(content))
}
