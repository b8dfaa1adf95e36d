//! `kerf sweep`.

use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::kube::KubeFlags;
use super::output;
use crate::clock::parse_duration;
use crate::ownership::journal;
use crate::provision::{self, ClusterState};
use crate::report::one_line;
use crate::tools::sweep::{Sweeper, Swept};

#[derive(clap::Args)]
pub struct Args {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
    /// How long to wait for each object to go
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    kube: KubeFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let journals = journal::abandoned()?;
    let mut sweeper = Sweeper::new(args.kube.access(None).ok(), args.dry_run, args.timeout);
    super::block_on(async {
        let mut swept = sweep_clusters(args.dry_run).await?;
        for journal in journals {
            match journal {
                Ok(journal) => swept.extend(sweeper.sweep(journal).await),
                Err(problem) => swept.push(Swept::Failed(problem)),
            }
        }
        if swept.is_empty() {
            output::print("Nothing was left behind\n");
        }
        let removed = if args.dry_run {
            "Would remove"
        } else {
            "Removed"
        };
        let mut problems = Vec::new();
        for swept in swept {
            match swept {
                Swept::Removed(what) => output::print(&format!("{removed} {}\n", one_line(&what))),
                Swept::Spared(what) => output::print(&format!("Left {}\n", one_line(&what))),
                Swept::Failed(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() {
            Ok(Exit::Success)
        } else {
            Err(problems.into())
        }
    })
}

/// Removes the clusters that dead runs created.
async fn sweep_clusters(dry_run: bool) -> Result<Vec<Swept>, Problems> {
    let mut swept = Vec::new();
    for cluster in super::cluster::stored()? {
        if cluster.state().await != ClusterState::Abandoned {
            continue;
        }
        if !dry_run && let Err(problem) = provision::remove(&cluster).await {
            swept.push(Swept::Failed(problem));
        } else {
            swept.push(Swept::Removed(format!(
                "the cluster {}",
                cluster.record.name
            )));
        }
    }
    Ok(swept)
}
