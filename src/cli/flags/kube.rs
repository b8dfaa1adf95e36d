//! The `--kube-*` flags, which are laid over the kubeconfig of the default cluster.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::settings::Switch;
use crate::clock::{DurationError, parse_duration};
use crate::cluster::{Access, Overrides};
use crate::source::Diagnostic;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Kubeconfig")]
pub struct KubeFlags {
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    kube_context: Option<String>,
    /// The kubeconfig's cluster to use
    #[arg(long, value_name = "NAME")]
    kube_cluster: Option<String>,
    /// The kubeconfig's user to use
    #[arg(long, value_name = "NAME")]
    kube_user: Option<String>,
    /// The API server's address
    #[arg(long, value_name = "URL")]
    kube_server: Option<String>,
    /// The certificate of the server's authority
    #[arg(long, value_name = "FILE")]
    kube_certificate_authority: Option<String>,
    /// Trust any certificate
    #[arg(long, switch = ())]
    kube_insecure_skip_tls_verify: Option<bool>,
    /// The name that the server's certificate must have
    #[arg(long, value_name = "NAME")]
    kube_tls_server_name: Option<String>,
    /// An http, https or socks5 proxy
    #[arg(long, value_name = "URL")]
    kube_proxy_url: Option<String>,
    /// Ask for answers that are not compressed
    #[arg(long, switch = ())]
    kube_disable_compression: Option<bool>,
    /// The client's certificate
    #[arg(long, value_name = "FILE")]
    kube_client_certificate: Option<String>,
    /// The client's key
    #[arg(long, value_name = "FILE")]
    kube_client_key: Option<String>,
    /// A bearer token
    #[arg(long, value_name = "TOKEN")]
    kube_token: Option<String>,
    /// The name for basic authentication
    #[arg(long, value_name = "NAME")]
    kube_username: Option<String>,
    /// The password for basic authentication
    #[arg(long, value_name = "PASSWORD")]
    kube_password: Option<String>,
    /// The user to impersonate
    #[arg(long, value_name = "NAME")]
    kube_as: Option<String>,
    /// The UID to impersonate
    #[arg(long, value_name = "UID")]
    kube_as_uid: Option<String>,
    /// A group to impersonate. Repeat it for several
    #[arg(long, value_name = "NAME")]
    kube_as_group: Vec<String>,
    /// Give up one try at a request after this long, and try again. 0 is no limit
    #[arg(long, value_name = "DURATION", value_parser = request_timeout)]
    kube_request_timeout: Option<Duration>,
    /// Has no effect, as in Chainsaw: use --namespace
    #[arg(long, short = 'n', value_name = "NAME")]
    kube_namespace: Option<String>,
}

/// A bare number is seconds, as for kubectl.
fn request_timeout(text: &str) -> Result<Duration, DurationError> {
    match text.parse::<u32>() {
        Ok(seconds) => Ok(Duration::from_secs(seconds.into())),
        Err(_) => parse_duration(text),
    }
}

impl KubeFlags {
    /// From this kubeconfig, or else the user's own.
    pub fn access(&self, kubeconfig: Option<&Path>) -> Result<Access, Diagnostic> {
        let given = |flag: &Option<String>| flag.clone().filter(|value| !value.is_empty());
        let overrides = Overrides {
            context: given(&self.kube_context),
            cluster: given(&self.kube_cluster),
            user: given(&self.kube_user),
            server: given(&self.kube_server),
            certificate_authority: given(&self.kube_certificate_authority).map(PathBuf::from),
            insecure_skip_tls_verify: self.kube_insecure_skip_tls_verify == Some(true),
            tls_server_name: given(&self.kube_tls_server_name),
            proxy_url: given(&self.kube_proxy_url),
            disable_compression: self.kube_disable_compression == Some(true),
            client_certificate: given(&self.kube_client_certificate).map(PathBuf::from),
            client_key: given(&self.kube_client_key).map(PathBuf::from),
            token: given(&self.kube_token),
            username: given(&self.kube_username),
            password: given(&self.kube_password),
            impersonate: given(&self.kube_as),
            impersonate_uid: given(&self.kube_as_uid),
            impersonate_groups: self.kube_as_group.clone(),
            request_timeout: self
                .kube_request_timeout
                .filter(|timeout| !timeout.is_zero()),
        };
        match kubeconfig {
            Some(file) => Access::read(&[file.to_owned()], &overrides),
            None => Access::current(&overrides),
        }
    }

    pub fn warning(&self) -> Option<Diagnostic> {
        let warning =
            Diagnostic::warning("--kube-namespace has no effect on tests, as in Chainsaw");
        self.kube_namespace
            .as_ref()
            .map(|_| warning.help("to run them in one namespace, use --namespace"))
    }
}
