//! Flags that choose the cluster to run on.

use std::path::PathBuf;

use super::settings::Switch;
use crate::provision::{KindOptions, Kubernetes, LocalOptions, Request};
use crate::source::Diagnostic;
use crate::spec::LocalNodes;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    /// The kubeconfig's current context, as kubectl would use it
    Current,
    /// A kind cluster
    Kind,
    /// A control plane on this machine, with no nodes and no Docker
    Local,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct ProvisionFlags {
    /// The cluster to run on. kerf makes a kind or local one, and deletes it afterwards
    #[arg(long, value_enum, default_value_t = On::Current, value_name = "CLUSTER")]
    on: On,
    #[command(flatten)]
    shape: ShapeFlags,
    /// Leave the kind or local cluster running, for later runs to reuse until `kerf cluster down`
    #[arg(long, switch = ())]
    keep_cluster: Option<bool>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum NodesFlag {
    /// Pods stay Pending
    None,
    /// Pods go through their statuses, and nothing runs
    Simulated,
}

/// What a cluster that kerf makes is to be like.
#[derive(clap::Args, Clone, Debug)]
pub struct ShapeFlags {
    /// The version of Kubernetes for a kind or local cluster, such as 1.36 or 1.36.2
    #[arg(long, value_name = "VERSION", conflicts_with = "kind_image")]
    kubernetes: Option<Kubernetes>,
    /// What a local cluster has to run Pods on [default: the configuration's `nodes`, else none]
    #[arg(long, value_enum, value_name = "NODES")]
    nodes: Option<NodesFlag>,
    /// kind's node image [default: $KIND_NODE_IMAGE, else kind's own]
    #[arg(long, value_name = "IMAGE")]
    kind_image: Option<String>,
    /// kind's configuration file
    #[arg(long, value_name = "FILE")]
    kind_config: Option<PathBuf>,
    /// An image to copy from Docker or Podman into kind's nodes. Repeat it, or separate images with commas
    #[arg(long, value_name = "IMAGE", value_delimiter = ',')]
    kind_load: Vec<String>,
}

/// The cluster that a suite asks for.
pub struct Wish {
    pub on: On,
    pub kind_config: Option<PathBuf>,
    pub kind_load: Vec<String>,
    pub keep: bool,
}

impl ProvisionFlags {
    pub fn has_kind_config(&self) -> bool {
        self.shape.kind_config.is_some()
    }

    /// Fills in what the flags leave open.
    pub fn adopt(&mut self, wish: Wish) {
        if self.on == On::Current {
            self.on = wish.on;
        }
        self.keep_cluster.get_or_insert(wish.keep);
        if self.on == On::Kind {
            self.shape.kind_config = self.shape.kind_config.take().or(wish.kind_config);
            self.shape.kind_load.extend(wish.kind_load);
        }
    }

    pub fn request(&self) -> Result<Request, Diagnostic> {
        let keep = self.keep_cluster.unwrap_or(false);
        self.shape.request(self.on, keep)
    }
}

impl ShapeFlags {
    pub fn request(&self, on: On, keep: bool) -> Result<Request, Diagnostic> {
        self.refuse_misplaced(on, keep)?;
        Ok(match on {
            On::Current => Request::Current,
            On::Kind => Request::Kind {
                options: self.kind_options()?,
                keep,
            },
            On::Local => Request::Local {
                options: self.local_options(),
                keep,
            },
        })
    }

    fn refuse_misplaced(&self, on: On, keep: bool) -> Result<(), Diagnostic> {
        let first_given = |flags: &[(&'static str, bool)]| {
            let given = flags.iter().find(|(_, is_given)| *is_given);
            given.map(|(flag, _)| *flag)
        };
        let refuse = |flag: &str, cluster: &str, choice: &str| {
            let error = Diagnostic::error(format!("{flag} is only for {cluster}"));
            Err(error.help(format!("add {choice}")))
        };
        let for_kind = first_given(&[
            ("--kind-image", self.kind_image.is_some()),
            ("--kind-config", self.kind_config.is_some()),
            ("--kind-load", !self.kind_load.is_empty()),
        ]);
        let for_either = first_given(&[
            ("--keep-cluster", keep),
            ("--kubernetes", self.kubernetes.is_some()),
        ]);
        if let Some(flag) = for_kind
            && on != On::Kind
        {
            return refuse(flag, "a kind cluster", "--on kind");
        }
        if self.nodes.is_some() && on != On::Local {
            return refuse("--nodes", "a local cluster", "--on local");
        }
        if let Some(flag) = for_either
            && on == On::Current
        {
            return refuse(flag, "a cluster that kerf makes", "--on kind or --on local");
        }
        Ok(())
    }

    fn kind_options(&self) -> Result<KindOptions, Diagnostic> {
        let images = [
            self.kind_image.clone(),
            self.kubernetes.map(KindOptions::image_of).transpose()?,
            std::env::var("KIND_NODE_IMAGE").ok(),
        ];
        let load = self.kind_load.iter().filter(|image| !image.is_empty());
        Ok(KindOptions {
            image: images.into_iter().flatten().find(|image| !image.is_empty()),
            config: self.kind_config.clone(),
            load: load.cloned().collect(),
        })
    }

    fn local_options(&self) -> LocalOptions {
        LocalOptions {
            kubernetes: self.kubernetes,
            nodes: self.nodes.map(|nodes| match nodes {
                NodesFlag::None => LocalNodes::None,
                NodesFlag::Simulated => LocalNodes::Simulated,
            }),
        }
    }
}
