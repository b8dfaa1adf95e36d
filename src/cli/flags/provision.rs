//! Flags that choose the cluster to run on.

use std::path::PathBuf;

use super::settings::Switch;
use crate::provision::{KindOptions, Request};
use crate::source::Diagnostic;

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
    kind: KindFlags,
    /// Leave the kind or local cluster running, for later runs to reuse until `kerf cluster down`
    #[arg(long, switch = ())]
    keep_cluster: Option<bool>,
}

#[derive(clap::Args, Clone, Debug)]
pub struct KindFlags {
    /// kind's node image [default: $KIND_NODE_IMAGE, else kind's own]
    #[arg(long, value_name = "IMAGE")]
    kind_image: Option<String>,
    /// kind's configuration file
    #[arg(long, value_name = "FILE")]
    kind_config: Option<PathBuf>,
    /// An image to copy from Docker into kind's nodes. Repeat it, or separate images with commas
    #[arg(long, value_name = "IMAGE", value_delimiter = ',')]
    kind_load: Vec<String>,
}

impl ProvisionFlags {
    pub fn request(&self) -> Result<Request, Diagnostic> {
        self.kind
            .request(self.on, self.keep_cluster.unwrap_or(false))
    }
}

impl KindFlags {
    pub fn request(&self, on: On, keep: bool) -> Result<Request, Diagnostic> {
        let given = [
            ("--kind-image", self.kind_image.is_some()),
            ("--kind-config", self.kind_config.is_some()),
            ("--kind-load", !self.kind_load.is_empty()),
        ];
        match (on, given.into_iter().find(|&(_, is_given)| is_given)) {
            (On::Kind, _) => {
                let images = [
                    self.kind_image.clone(),
                    std::env::var("KIND_NODE_IMAGE").ok(),
                ];
                let image = images.into_iter().flatten().find(|image| !image.is_empty());
                let load = self
                    .kind_load
                    .iter()
                    .filter(|image| !image.is_empty())
                    .cloned()
                    .collect();
                Ok(Request::Kind {
                    options: KindOptions {
                        image,
                        config: self.kind_config.clone(),
                        load,
                    },
                    keep,
                })
            }
            (_, Some((flag, _))) => Err(Diagnostic::error(format!(
                "{flag} is only for a kind cluster"
            ))
            .help("add --on kind")),
            (On::Local, None) => Ok(Request::Local { keep }),
            (On::Current, None) if keep => Err(Diagnostic::error(
                "--keep-cluster is only for a cluster that kerf makes",
            )
            .help("add --on kind or --on local")),
            (On::Current, None) => Ok(Request::Current),
        }
    }
}
