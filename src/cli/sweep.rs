//! `kerf sweep`.

use std::time::Duration;

use super::exit::{Exit, Problems};
use super::flags::kube::KubeFlags;
use super::output;
use crate::clock::parse_duration;
use crate::ownership::journal;
use crate::provision::{self, ClusterState};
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
    let journal::Journals { abandoned, in_use } = journal::survey()?;
    let current = args.kube.access(None).ok();
    let dry_run = args.dry_run;
    let timeout = args.timeout;
    let mut sweeper = Sweeper {
        current,
        in_use,
        dry_run,
        timeout,
        clusters: Default::default(),
    };
    super::block_on(async {
        let mut swept = Vec::new();
        for cluster in super::cluster::stored()? {
            if cluster.state().await == ClusterState::Abandoned {
                let removed = if dry_run {
                    Ok(())
                } else {
                    provision::remove(&cluster).await
                };
                swept.push(removed.map_or_else(Swept::Failed, |()| {
                    Swept::Removed(format!("the cluster {}", cluster.record.name))
                }));
            }
        }
        for journal in abandoned {
            match journal {
                Ok(journal) => swept.extend(sweeper.sweep(journal).await),
                Err(problem) => swept.push(Swept::Failed(problem)),
            }
        }
        if swept.is_empty() {
            output::print("Nothing was left behind\n");
        }
        let mut problems = Vec::new();
        for swept in swept {
            match swept {
                Swept::Removed(what) => output::print(&format!(
                    "{} {}\n",
                    if dry_run { "Would remove" } else { "Removed" },
                    crate::report::one_line(&what)
                )),
                Swept::Spared(what) => output::print(&format!("Left {what}\n")),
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
