//! `kerf matrix`.

use std::num::NonZeroUsize;

use super::exit::{Exit, Problems};
use super::flags::selection::{SelectionFlags, keys};
use super::flags::settings::SettingsFlags;
use super::{flags, output};
use crate::source::Diagnostic;
use crate::spec::Shard;
use crate::tools::matrix::{self, Axis, Pool};

#[derive(clap::Args)]
pub struct Args {
    /// A job for each `folder`, or for each value of a label, as in label=area [default: folder]
    #[arg(long, value_name = "WHAT", conflicts_with = "shards")]
    by: Option<String>,
    /// With --by folder, how many levels below the paths the folders are
    #[arg(long, value_name = "N", default_value_t = 1)]
    depth: usize,
    /// This many jobs, balanced by --timings if that is given
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroUsize>,
    /// Cross the jobs with these values, as in kubernetes=v1.34.0,v1.35.0. Repeat it for more axes
    #[arg(long, value_name = "NAME=VALUES")]
    axis: Vec<Axis>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let suite = args.selection.load_unsharded(&args.settings)?;
    suite.warnings.iter().for_each(output::tell);
    let mut roots: Vec<String> = args
        .selection
        .all_paths()
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    roots.extend(roots.is_empty().then(|| ".".to_owned()));
    let tests = keys(&suite);
    let pool = Pool {
        roots: &roots,
        tests: &tests,
    };
    let shards = args
        .shards
        .map(NonZeroUsize::get)
        .or(args.selection.shard_count.filter(|count| *count > 0));
    let label = args
        .by
        .as_deref()
        .and_then(|by| by.strip_prefix("label")?.strip_prefix(['=', ':']))
        .filter(|key| !key.is_empty());
    let groups = match (shards, args.selection.timings()?, args.by.as_deref(), label) {
        (Some(count), Some(timings), ..) => pool.by_time(&timings, count),
        (Some(count), None, ..) => pool.by_slice(&Vec::from_iter(
            (0..count.min(100_000)).map(|index| suite.shard_size(Shard { index, count })),
        )),
        (None, Some(_), ..) => {
            return Err(Diagnostic::error("--timings balances shards")
                .help("add --shards N")
                .into());
        }
        (.., Some(key)) => pool.by_label(
            key,
            &Vec::from_iter(
                suite
                    .tests()
                    .map(|test| test.labels.get(key).map(String::as_str)),
            ),
        ),
        (_, _, None | Some("folder"), _) => pool.by_folder(args.depth),
        (_, _, Some(other), _) => {
            return Err(Diagnostic::error(format!("cannot divide by `{other}`"))
                .help("write `folder`, or `label=KEY`")
                .into());
        }
    };
    // A job is given other folders than these, and would not find the configuration from them.
    let mut words = flags::rerun::words().flags;
    let found = suite
        .settings
        .file
        .as_ref()
        .filter(|file| args.selection.config.is_none() && file.components().count() > 1);
    words.extend(found.map(|file| {
        format!(
            "--config {}",
            crate::report::quote_path(&file.to_string_lossy())
        )
    }));
    words.extend(
        args.selection
            .only
            .iter()
            .filter(|_| shards.is_some() && args.selection.timings.is_empty())
            .map(|name| format!("--only={}", crate::report::quote(name))),
    );
    output::print(&(matrix::render(&groups, &args.axis, &words)? + "\n"));
    Ok(Exit::Success)
}
