//! Points a Service's admission and conversion webhooks at a port of this machine, and back.
//!
//! What a webhook pointed at before is kept in an annotation, so that a run which was killed leaves
//! the next one enough to go on.

use std::collections::BTreeSet;
use std::io;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::fs;
use tokio::io::AsyncWriteExt;

use super::certificates::{ServerIdentity, is_from_kerf};
use crate::cluster::{ApiError, Cluster, Deadline, PatchKind, Request, Target, Write};
use crate::mask::Masker;
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::{Diagnostic, Span};
use crate::value::{Map, Value, value};

const ORIGINALS: &str = "kerf/original-webhooks";
const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";
const KINDS: [(&str, &str); 3] = [
    (
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
    ),
    (
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
];

pub struct WebhookPlan {
    pub port: u16,
    pub cert_dir: PathBuf,
    /// `NAMESPACE/NAME`.
    pub service: Option<String>,
    pub span: Span,
}

pub struct Webhooks {
    plan: WebhookPlan,
    cluster: Arc<Cluster>,
    identity: ServerIdentity,
    service: String,
    /// The configurations and definitions that call the Service.
    callers: Vec<Target>,
    has_made_folder: bool,
    is_installed: AtomicBool,
}

impl Webhooks {
    /// Finds the webhooks, and changes nothing yet.
    pub async fn prepare(
        plan: WebhookPlan,
        cluster: &Arc<Cluster>,
        masker: &Masker,
        budget: Budget,
    ) -> Result<Self, Diagnostic> {
        let unreadable = |error| cannot("read the webhooks", &error).at(&plan.span);
        if !is_on_this_machine(cluster, budget.deadline)
            .await
            .map_err(unreadable)?
        {
            let server = cluster.access().server();
            return Err(Diagnostic::error(format!(
                "`webhooks` needs an API server on this machine, and {server} cannot reach a port here"
            ))
            .at(&plan.span)
            .help("run with `--on local`, or deploy the operator and declare it with `pods`"));
        }
        let found = list_callers(cluster, budget.deadline)
            .await
            .map_err(unreadable)?;
        let services = found
            .iter()
            .flat_map(|(_, object)| services_of(object))
            .collect();
        let service =
            choose_service(plan.service.as_deref(), &services).map_err(|it| it.at(&plan.span))?;
        let callers = found
            .into_iter()
            .filter(|(_, object)| services_of(object).contains(&service))
            .map(|(target, _)| target)
            .collect();
        refuse_foreign_files(&plan).await?;
        let identity = ServerIdentity::generate()?;
        masker.learn_text(&identity.key);
        Ok(Self {
            has_made_folder: !fs::try_exists(&plan.cert_dir).await.unwrap_or_default(),
            plan,
            cluster: cluster.clone(),
            identity,
            service,
            callers,
            is_installed: AtomicBool::new(false),
        })
    }

    pub fn port(&self) -> u16 {
        self.plan.port
    }

    pub async fn install(&self, deadline: Deadline) -> Result<(), Diagnostic> {
        if self.is_installed.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        self.write_files().await.map_err(|error| {
            let folder = self.plan.cert_dir.display();
            Diagnostic::error(format!("cannot write a certificate in {folder}: {error}"))
                .at(&self.plan.span)
        })?;
        let authority = BASE64_STANDARD.encode(&self.identity.authority);
        let redirect =
            |object: &Value| redirected(object, &self.service, self.plan.port, &authority);
        self.edit_callers(redirect, deadline).await
    }

    pub async fn restore(&self, deadline: Deadline) -> Result<(), Diagnostic> {
        if !self.is_installed.load(Ordering::SeqCst) {
            return Ok(());
        }
        // The key is worth nothing once no webhook trusts it, so one that stays does no harm.
        for name in [KEY, CERTIFICATE] {
            let _ = fs::remove_file(self.plan.cert_dir.join(name)).await;
        }
        if self.has_made_folder {
            let _ = fs::remove_dir(&self.plan.cert_dir).await;
        }
        self.edit_callers(|object| restored(object, &self.service), deadline)
            .await
    }

    async fn write_files(&self) -> io::Result<()> {
        fs::create_dir_all(&self.plan.cert_dir).await?;
        for (name, text) in [
            (CERTIFICATE, &self.identity.certificate),
            (KEY, &self.identity.key),
        ] {
            let mut options = fs::OpenOptions::new();
            options.write(true).create(true).truncate(true).mode(0o600);
            let mut file = options.open(self.plan.cert_dir.join(name)).await?;
            file.write_all(text.as_bytes()).await?;
            file.flush().await?;
        }
        Ok(())
    }

    /// `patch_for` gives a merge patch for an object as it is now.
    async fn edit_callers(
        &self,
        patch_for: impl Fn(&Value) -> Value,
        deadline: Deadline,
    ) -> Result<(), Diagnostic> {
        let edits = self
            .callers
            .iter()
            .map(|target| self.edit(target, &patch_for, deadline));
        let outcomes = futures::future::join_all(edits).await;
        for (target, outcome) in self.callers.iter().zip(outcomes) {
            outcome.map_err(|error| {
                cannot(&format!("change the webhooks of {target}"), &error).at(&self.plan.span)
            })?;
        }
        Ok(())
    }

    async fn edit(
        &self,
        target: &Target,
        patch_for: &impl Fn(&Value) -> Value,
        deadline: Deadline,
    ) -> Result<(), ApiError> {
        while let Some(object) = self.cluster.get(target, deadline).await? {
            let patch = patch_for(&object)
                .with(&["metadata", "resourceVersion"], object.resource_version());
            match self
                .cluster
                .patch(target, PatchKind::Merge, &patch, Write::by(deadline))
                .await
            {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }
}

fn cannot(what: &str, error: &ApiError) -> Diagnostic {
    Diagnostic::error(format!("cannot {what}: {error}"))
}

/// A kind cluster is reached on loopback too, but through a port that Docker forwards.
async fn is_on_this_machine(cluster: &Cluster, deadline: Deadline) -> Result<bool, ApiError> {
    let is_loopback = |host: &str| {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    };
    let Ok(server) = url::Url::parse(cluster.access().server()) else {
        return Ok(false);
    };
    if !server.host_str().is_some_and(is_loopback) {
        return Ok(false);
    }
    let versions = cluster.json(&Request::get("/api"), deadline).await?;
    let advertised = versions["serverAddressByClientCIDRs"][0]["serverAddress"].text();
    let Some((host, port)) = advertised.rsplit_once(':') else {
        return Ok(true);
    };
    Ok(is_loopback(host) || port.parse().ok() == server.port_or_known_default())
}

async fn list_callers(
    cluster: &Cluster,
    deadline: Deadline,
) -> Result<Vec<(Target, Value)>, ApiError> {
    let mut found = Vec::new();
    for (api_version, kind) in KINDS {
        let all = Target::all(cluster.resource(api_version, kind, deadline).await?, None);
        for object in cluster.list(&all, deadline).await?.items {
            found.push((all.clone().named(object.name()), object));
        }
    }
    Ok(found)
}

fn choose_service(named: Option<&str>, services: &BTreeSet<String>) -> Result<String, Diagnostic> {
    let all: Vec<&str> = services.iter().map(String::as_str).collect();
    match (named, &all[..]) {
        (_, []) => Err(
            Diagnostic::error("the cluster has no webhook that calls a Service")
                .help("apply the operator's webhook configurations first, or remove `webhooks`"),
        ),
        (None, [only]) => Ok((*only).to_owned()),
        (Some(named), _) if all.contains(&named) => Ok(named.to_owned()),
        (None, _) => Err(
            Diagnostic::error("the cluster's webhooks call several Services")
                .help(format!("set `service` to one of these: {}", all.join(", "))),
        ),
        (Some(named), _) => Err(
            Diagnostic::error(format!("no webhook calls the Service {named}"))
                .help(format!("set `service` to one of these: {}", all.join(", "))),
        ),
    }
}

async fn refuse_foreign_files(plan: &WebhookPlan) -> Result<(), Diagnostic> {
    let is_foreign = match fs::read(plan.cert_dir.join(CERTIFICATE)).await {
        Ok(certificate) => !is_from_kerf(&certificate),
        Err(_) => fs::try_exists(plan.cert_dir.join(KEY))
            .await
            .unwrap_or_default(),
    };
    if !is_foreign {
        return Ok(());
    }
    let folder = plan.cert_dir.display();
    Err(Diagnostic::error(format!(
        "{folder} has a {CERTIFICATE} or a {KEY} that kerf did not write"
    ))
    .at(&plan.span)
    .help("kerf will not overwrite them: name another `certDir`"))
}

/// The `clientConfig` that each webhook had before kerf changed it, by the webhook's name.
fn originals(object: &Value) -> Value {
    serde_json::from_str(object["metadata"]["annotations"][ORIGINALS].text()).unwrap_or_default()
}

/// A definition's one conversion webhook has no name.
fn webhooks_of(object: &Value) -> &[Value] {
    let conversion = &object["spec"]["conversion"]["webhook"];
    if conversion.is_null() {
        object["webhooks"].items()
    } else {
        std::slice::from_ref(conversion)
    }
}

fn original_config(object: &Value, webhook: &Value) -> Value {
    let config = &webhook["clientConfig"];
    let noted = originals(object).get(webhook["name"].text()).cloned();
    // Whoever applied the manifest again has put the Service back.
    noted
        .filter(|_| config["service"].is_null())
        .unwrap_or_else(|| config.clone())
}

fn service_of(config: &Value) -> Option<String> {
    let service = config.get("service")?;
    Some(format!(
        "{}/{}",
        service["namespace"].text(),
        service["name"].text()
    ))
}

fn services_of(object: &Value) -> Vec<String> {
    let webhooks = webhooks_of(object).iter();
    webhooks
        .filter_map(|webhook| service_of(&original_config(object, webhook)))
        .collect()
}

fn redirected(object: &Value, service: &str, port: u16, authority: &str) -> Value {
    rewritten(object, service, |original| {
        let url = format!(
            "https://127.0.0.1:{port}{}",
            original["service"]["path"].text()
        );
        (
            value!({"url": url, "caBundle": authority, "service": null}),
            Some(original),
        )
    })
}

fn restored(object: &Value, service: &str) -> Value {
    let cleared = value!({"url": null, "caBundle": null});
    rewritten(object, service, |original| {
        (cleared.merged(&original), None)
    })
}

/// A merge patch. For each webhook of the Service, `edit` takes the original `clientConfig`, and
/// gives the new one and what to note in the annotation.
fn rewritten(
    object: &Value,
    service: &str,
    edit: impl Fn(Value) -> (Value, Option<Value>),
) -> Value {
    let mut noted: Map = originals(object).as_map().cloned().unwrap_or_default();
    let mut webhooks = Vec::new();
    for webhook in webhooks_of(object) {
        let original = original_config(object, webhook);
        if service_of(&original).as_deref() != Some(service) {
            webhooks.push(webhook.clone());
            continue;
        }
        let name = webhook["name"].text();
        let (config, note) = edit(original);
        noted = match note {
            Some(note) => noted.with(name, note),
            None => noted.without(name),
        };
        webhooks.push(webhook.with(&["clientConfig"], config));
    }
    let annotation = (!noted.is_empty()).then(|| Value::from(noted).to_string());
    let patch = Value::Null.with(&["metadata", "annotations", ORIGINALS], annotation);
    match (object.kind(), webhooks.first()) {
        ("CustomResourceDefinition", Some(webhook)) => {
            patch.with(&["spec", "conversion", "webhook"], webhook.clone())
        }
        ("CustomResourceDefinition", None) => patch,
        _ => patch.with(&["webhooks"], webhooks),
    }
}
