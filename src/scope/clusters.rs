//! The clusters that a test can choose by name. A kubeconfig is read when it is needed, since a
//! script may write it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::cluster::{Access, Cluster, Overlay, Overrides};
use crate::mask::Masker;
use crate::source::{Diagnostic, Span};
use crate::spec::{self, Text};
use crate::sync::locked;
use crate::yaml;

/// The cluster of the tests that name none.
pub enum DefaultCluster {
    /// `--no-cluster`.
    None,
    /// With the error that a test gets if it needs one.
    Missing(Diagnostic),
    /// It outlives the run, so what the run makes in it is journalled.
    Lasting(Box<Access>),
    /// It is deleted after the run.
    Disposable(Box<Access>),
}

/// One connection for each name and set of credentials, so that tests share discovery.
pub struct Pool {
    /// `Ok(None)` under `--no-cluster`.
    default: Result<Option<Arc<Cluster>>, Diagnostic>,
    open: Mutex<HashMap<(String, String), Arc<Cluster>>>,
    masker: Masker,
    /// The field manager of every write.
    manager: String,
}

impl Pool {
    pub fn new(default: &DefaultCluster, masker: Masker, manager: &str) -> Self {
        let default = match default {
            DefaultCluster::None => Ok(None),
            DefaultCluster::Missing(why) => Err(why.clone()),
            DefaultCluster::Lasting(access) | DefaultCluster::Disposable(access) => Ok(Some(
                connect("", (**access).clone(), &masker).as_manager(manager),
            )),
        };
        Self {
            default,
            open: Mutex::default(),
            masker,
            manager: manager.to_owned(),
        }
    }
}

/// The masker learns the cluster's credentials, and every Secret that is read from it.
pub fn connect(name: &str, access: Access, masker: &Masker) -> Arc<Cluster> {
    for secret in access.secrets() {
        masker.learn_text(&secret);
    }
    masker.learn_kubeconfig(&yaml::parse_value(&access.to_file_text()).unwrap_or_default());
    for variable in ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"] {
        masker.learn_url(&std::env::var(variable).unwrap_or_default());
    }
    let masker = masker.clone();
    Cluster::observed(name, access, Arc::new(move |answer| masker.learn(answer)))
}

struct Registration {
    kubeconfig: PathBuf,
    context: Option<String>,
    span: Span,
}

/// The clusters that are registered at some level of a test, and which of them is chosen.
#[derive(Clone)]
pub struct Clusters {
    pool: Arc<Pool>,
    registered: Arc<BTreeMap<String, Arc<Registration>>>,
    /// `None` for the default cluster.
    chosen: Option<Text>,
    overlay: Option<Arc<dyn Overlay>>,
}

impl Clusters {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self {
            pool,
            registered: Arc::default(),
            chosen: None,
            overlay: None,
        }
    }

    /// The paths of the kubeconfigs start at `folder`.
    pub fn register(&mut self, clusters: &spec::Clusters, folder: &Path) {
        for (
            name,
            spec::Cluster {
                kubeconfig,
                context,
            },
        ) in clusters
        {
            let path = folder.join(&kubeconfig.value);
            let span = kubeconfig.span.clone();
            let registration = Registration {
                kubeconfig: path,
                context: context.clone(),
                span,
            };
            Arc::make_mut(&mut self.registered).insert(name.clone(), Arc::new(registration));
        }
    }

    pub fn choose(&mut self, name: Text) {
        self.chosen = Some(name).filter(|name| !name.is_empty());
    }

    /// Empty for the default cluster.
    pub fn name(&self) -> &str {
        self.chosen.as_deref().unwrap_or_default()
    }

    /// Puts the overlay in front of every cluster.
    pub fn set_overlay(&mut self, overlay: Arc<dyn Overlay>) {
        self.overlay = Some(overlay);
    }

    pub fn has_overlay(&self) -> bool {
        self.overlay.is_some()
    }

    /// `None` for the default cluster under `--no-cluster`.
    pub fn connect_if_any(&self) -> Result<Option<Arc<Cluster>>, Diagnostic> {
        match (self.take_from_pool()?, &self.overlay) {
            (Some(cluster), Some(overlay)) => Ok(Some(cluster.overlaid(overlay.clone()))),
            (cluster, _) => Ok(cluster),
        }
    }

    fn take_from_pool(&self) -> Result<Option<Arc<Cluster>>, Diagnostic> {
        let Some(name) = &self.chosen else {
            return self.pool.default.clone();
        };
        let registration = self.registered.get(&name.value).ok_or_else(|| {
            Diagnostic::error(format!("no cluster is registered as `{}`", name.value))
                .at(&name.span)
                .help("register it under `clusters`, or with --cluster NAME=KUBECONFIG")
                .suggest(name, self.registered.keys().map(String::as_str))
        })?;
        let overrides = Overrides {
            context: registration.context.clone(),
            ..Overrides::default()
        };
        let access = tokio::task::block_in_place(|| {
            Access::read(std::slice::from_ref(&registration.kubeconfig), &overrides)
        });
        let access = access.map_err(|problem| problem.or_at(&registration.span))?;
        let mut open = locked(&self.pool.open);
        let cluster = open.entry((name.value.clone(), access.to_file_text()));
        Ok(Some(
            cluster
                .or_insert_with(|| {
                    connect(name, access, &self.pool.masker).as_manager(&self.pool.manager)
                })
                .clone(),
        ))
    }

    pub fn connect(&self) -> Result<Arc<Cluster>, Diagnostic> {
        self.connect_if_any()?.ok_or_else(|| {
            Diagnostic::error("this needs a cluster, and the run has none")
                .help("run the test without --no-cluster")
        })
    }
}
