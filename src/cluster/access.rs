//! Where a cluster is and who to be there: a kubeconfig, read as kubectl reads it and cut down to
//! one context.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::config::{AuthInfo, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};
use secrecy::ExposeSecret;

use crate::source::Diagnostic;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// What the `--kube-*` flags lay over a kubeconfig.
#[derive(Clone, Default)]
pub struct Overrides {
    pub context: Option<String>,
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub server: Option<String>,
    pub certificate_authority: Option<PathBuf>,
    pub insecure_skip_tls_verify: bool,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
    pub disable_compression: bool,
    pub client_certificate: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
    pub token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub impersonate: Option<String>,
    pub impersonate_uid: Option<String>,
    pub impersonate_groups: Vec<String>,
    pub request_timeout: Option<Duration>,
}

#[derive(Clone)]
pub struct Access {
    /// The files that it was read from, with absolute paths.
    pub files: Vec<PathBuf>,
    /// The name of the context in those files, if one was used.
    pub context: Option<String>,
    pub(super) cluster: kube::config::Cluster,
    user: AuthInfo,
    pub(super) request_timeout: Option<Duration>,
}

impl Access {
    /// The user's own: `$KUBECONFIG`, else `~/.kube/config`, else the credentials of the pod that
    /// kerf runs in.
    pub fn current(overrides: &Overrides) -> Result<Self, Diagnostic> {
        let named: Vec<PathBuf> = match std::env::var_os("KUBECONFIG") {
            Some(paths) if !paths.is_empty() => std::env::split_paths(&paths).collect(),
            _ => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config"))),
        };
        let files: Vec<PathBuf> = named.iter().filter(|file| file.exists()).cloned().collect();
        if files.is_empty() && overrides.server.is_none() {
            return Self::in_cluster(overrides).ok_or_else(|| {
                let places = joined(&named, " or ");
                Diagnostic::error(format!("there is no kubeconfig at {places}"))
                    .help(OTHER_CLUSTERS)
            });
        }
        Self::read(&files, overrides)
    }

    /// Merges the files. Of two entries with one name, the first wins.
    pub fn read(files: &[PathBuf], overrides: &Overrides) -> Result<Self, Diagnostic> {
        let files: Vec<PathBuf> = files.iter().map(|file| absolute(file).into()).collect();
        let mut merged = Kubeconfig::default();
        for file in &files {
            let mut next = Kubeconfig::read_from(file).map_err(|error| unreadable(file, &error))?;
            next.current_context.take_if(|name| name.is_empty());
            merged = merged
                .merge(next)
                .map_err(|error| unreadable(file, &error))?;
        }
        let context_name = overrides.context.clone().or(merged.current_context);
        let contexts = merged
            .contexts
            .into_iter()
            .map(|named| (named.name, named.context));
        let context = pick("context", context_name.as_deref(), contexts)?;
        let clusters = merged
            .clusters
            .into_iter()
            .map(|named| (named.name, named.cluster));
        let cluster = pick(
            "cluster",
            overrides.cluster.as_deref().or(Some(&context.cluster)),
            clusters,
        )?;
        let users = merged
            .auth_infos
            .into_iter()
            .map(|named| (named.name, named.auth_info));
        let user = match &overrides.user {
            Some(name) => pick("user", Some(name), users)?,
            None => pick("user", context.user.as_deref(), users).unwrap_or_default(),
        };
        let access = Self {
            files,
            context: context_name,
            cluster,
            user,
            request_timeout: None,
        }
        .with(overrides);
        if access.cluster.server.is_some() {
            return Ok(access);
        }
        if access.context.is_none()
            && let Some(own_pod) = Self::in_cluster(overrides)
        {
            return Ok(own_pod);
        }
        let files = joined(&access.files, ", ");
        let problem = format!("the kubeconfig {files} has no current context with a server");
        Err(Diagnostic::error(problem).help(format!(
            "choose one with `--kube-context`; or {OTHER_CLUSTERS}"
        )))
    }

    /// The credentials of the Pod that kerf runs in, if it runs in one.
    fn in_cluster(overrides: &Overrides) -> Option<Self> {
        let mut host = std::env::var("KUBERNETES_SERVICE_HOST").ok()?;
        let port = std::env::var("KUBERNETES_SERVICE_PORT").ok()?;
        let token_file = format!("{SERVICE_ACCOUNT}/token");
        if !Path::new(&token_file).exists() {
            return None;
        }
        if host.contains(':') {
            host = format!("[{host}]");
        }
        let access = Self {
            files: Vec::new(),
            context: None,
            cluster: kube::config::Cluster {
                server: Some(format!("https://{host}:{port}")),
                certificate_authority: Some(format!("{SERVICE_ACCOUNT}/ca.crt")),
                ..Default::default()
            },
            user: AuthInfo {
                token_file: Some(token_file),
                ..Default::default()
            },
            request_timeout: None,
        };
        Some(access.with(overrides))
    }

    fn with(mut self, overrides: &Overrides) -> Self {
        let cluster = &mut self.cluster;
        let user = &mut self.user;
        let given = overrides.clone();
        cluster.server = given
            .server
            .or(cluster.server.take())
            .filter(|server| !server.is_empty());
        cluster.tls_server_name = given.tls_server_name.or(cluster.tls_server_name.take());
        cluster.proxy_url = given.proxy_url.or(cluster.proxy_url.take());
        if given.disable_compression {
            cluster.disable_compression = Some(true);
        }
        if given.insecure_skip_tls_verify || given.certificate_authority.is_some() {
            cluster.insecure_skip_tls_verify = Some(given.insecure_skip_tls_verify);
            cluster.certificate_authority = given.certificate_authority.as_deref().map(absolute);
            cluster.certificate_authority_data = None;
        }
        if let Some(file) = &given.client_certificate {
            user.client_certificate = Some(absolute(file));
            user.client_certificate_data = None;
        }
        if let Some(file) = &given.client_key {
            user.client_key = Some(absolute(file));
            user.client_key_data = None;
        }
        if let Some(token) = given.token {
            user.token = Some(token.into());
            user.token_file = None;
            user.exec = None;
            user.auth_provider = None;
        }
        user.username = given.username.or(user.username.take());
        user.password = given.password.map(Into::into).or(user.password.take());
        user.impersonate = given.impersonate.or(user.impersonate.take());
        user.impersonate_uid = given.impersonate_uid.or(user.impersonate_uid.take());
        if !given.impersonate_groups.is_empty() {
            user.impersonate_groups = Some(given.impersonate_groups);
        }
        // Like kubectl, take a bare `host:port` as a server.
        if let Some(server) = cluster
            .server
            .as_mut()
            .filter(|server| !server.contains("://"))
        {
            server.insert_str(0, "https://");
        }
        self.request_timeout = given.request_timeout;
        self
    }

    /// The same server, for whoever this token stands for.
    pub(super) fn as_bearer(&self, token: String) -> Self {
        let user = AuthInfo {
            token: Some(token.into()),
            ..AuthInfo::default()
        };
        Self {
            user,
            ..self.clone()
        }
    }

    pub(super) fn has_plugin(&self) -> bool {
        self.user.exec.is_some()
    }

    pub fn server(&self) -> &str {
        self.cluster.server.as_deref().unwrap_or_default()
    }

    pub(super) fn kubeconfig(&self) -> Kubeconfig {
        let name = || "chainsaw".to_owned();
        let context = Context {
            cluster: name(),
            user: Some(name()),
            ..Default::default()
        };
        Kubeconfig {
            api_version: Some("v1".into()),
            kind: Some("Config".into()),
            clusters: vec![NamedCluster {
                name: name(),
                cluster: Some(self.cluster.clone()),
                ..Default::default()
            }],
            auth_infos: vec![NamedAuthInfo {
                name: name(),
                auth_info: Some(self.user.clone()),
                ..Default::default()
            }],
            contexts: vec![NamedContext {
                name: name(),
                context: Some(context),
                ..Default::default()
            }],
            current_context: Some(name()),
            ..Default::default()
        }
    }

    /// A kubeconfig with these credentials and no namespace. Its entries have the names that
    /// Chainsaw gives them.
    pub fn to_file_text(&self) -> String {
        crate::yaml::to_string(
            &serde_json::to_value(self.kubeconfig())
                .unwrap_or_default()
                .into(),
        )
    }

    /// The credentials, for masking.
    pub fn secrets(&self) -> Vec<String> {
        let user = &self.user;
        let inline = [&user.token, &user.password, &user.client_key_data]
            .into_iter()
            .flatten();
        let files = [&user.token_file, &user.client_key].into_iter().flatten();
        let provider = user
            .auth_provider
            .iter()
            .flat_map(|provider| &provider.config);
        inline
            .map(|secret| secret.expose_secret().to_owned())
            .chain(
                files
                    .filter_map(|file| Some(std::fs::read_to_string(file).ok()?.trim().to_owned())),
            )
            .chain(
                provider
                    .filter(|(key, _)| key.ends_with("-token") || key.ends_with("-secret"))
                    .map(|(_, v)| v.clone()),
            )
            .collect()
    }
}

const OTHER_CLUSTERS: &str = "set KUBECONFIG, or let kerf make a cluster: `--on kind` (needs Docker) or `--on local` (no nodes, no Docker)";

fn joined(files: &[PathBuf], separator: &str) -> String {
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    names.join(separator)
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path)
        .unwrap_or_else(|_| path.into())
        .display()
        .to_string()
}

fn unreadable(file: &Path, error: &kube::config::KubeconfigError) -> Diagnostic {
    use kube::config::KubeconfigError::{Parse, ReadConfig};
    let reason = match error {
        ReadConfig(error, _) => error.to_string(),
        // The parser's message quotes the file, credentials included.
        Parse(error) => match error.location() {
            Some(place) => format!("it is not valid at line {}", place.line()),
            None => "it is not valid".to_owned(),
        },
        other => other.to_string(),
    };
    Diagnostic::error(format!(
        "cannot read the kubeconfig {}: {reason}",
        file.display()
    ))
    .help("check it with `kubectl config view --kubeconfig FILE`")
}

/// The entry of this name. No name gives an empty entry.
fn pick<T: Default>(
    what: &str,
    name: Option<&str>,
    entries: impl Iterator<Item = (String, Option<T>)>,
) -> Result<T, Diagnostic> {
    let Some(name) = name.filter(|name| !name.is_empty()) else {
        return Ok(T::default());
    };
    let mut others = Vec::new();
    for (candidate, entry) in entries {
        if candidate == name {
            return Ok(entry.unwrap_or_default());
        }
        others.push(candidate);
    }
    let help = if others.is_empty() {
        "it has none".to_owned()
    } else {
        format!("it has: {}", others.join(", "))
    };
    let error = Diagnostic::error(format!("the kubeconfig has no {what} `{name}`")).help(help);
    Err(error.suggest(name, others.iter().map(String::as_str)))
}
