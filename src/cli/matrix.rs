//! `kerf matrix`.

use std::num::NonZeroUsize;

use super::exit::{Exit, Problems};
use super::flags::selection::{SelectionFlags, key};
use super::flags::settings::SettingsFlags;
use super::{flags, output};
use crate::mask::Masker;
use crate::report::{quote, quote_path};
use crate::source::Diagnostic;
use crate::spec::{Shard, Suite, Test};
use crate::tools::matrix::{self, Axis, Exclusion, Group, Member, Pool};

/// It bounds the work for an absurd `--shards`.
const MOST_SHARDS: usize = 100_000;

#[derive(clap::Args)]
pub struct Args {
    /// A job for each `folder`, or for each value of a label, as in label=area [default: folder]
    #[arg(long, value_name = "WHAT", conflicts_with = "shards")]
    by: Vec<String>,
    /// With --by folder, how many levels below the paths the folders are
    #[arg(long, value_name = "N", default_value_t = 1)]
    depth: usize,
    /// This many jobs, balanced by --timings if that is given
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroUsize>,
    /// Cross the jobs with these values, as in kubernetes=v1.34.0,v1.35.0. Repeat it for more axes
    #[arg(long, value_name = "NAME=VALUES")]
    axis: Vec<Axis>,
    /// Leave out the jobs that have all of these, as in 'mode=dynamic,group=python|helm'. A name is
    /// an axis, `group` or a label. Repeat it for more combinations
    #[arg(long, value_name = "NAME=VALUE,...")]
    exclude: Vec<Exclusion>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(args: &Args) -> Result<Exit, Problems> {
    let suite = args
        .selection
        .in_either_format()
        .load_unsharded(&args.settings)?;
    output::tell_all(&suite.warnings);
    let groups = args.groups(&suite)?;
    let matrix = matrix::render(&groups, &args.axis, &args.exclude, &args.job_flags(&suite))?;
    output::tell_all(&matrix.warnings);
    output::print(&(matrix.json + "\n"));
    Ok(Exit::Success)
}

impl Args {
    fn shard_count(&self) -> Option<usize> {
        let as_for_a_test = self.selection.shard_count.and_then(NonZeroUsize::new);
        self.shards.or(as_for_a_test).map(NonZeroUsize::get)
    }

    fn pool(&self, suite: &Suite) -> Pool {
        let paths = self.selection.all_paths();
        let mut roots: Vec<String> = paths.iter().map(|it| it.display().to_string()).collect();
        if roots.is_empty() {
            roots.push(".".to_owned());
        }
        let member = |test: &Test| Member {
            key: key(test),
            labels: test.labels.clone(),
        };
        Pool::new(roots, suite.tests().map(member).collect())
    }

    fn groups(&self, suite: &Suite) -> Result<Vec<Group>, Problems> {
        let pool = self.pool(suite);
        let timings = self.selection.timings()?;
        let Some(count) = self.shard_count() else {
            if timings.is_some() {
                let problem = Diagnostic::error("--timings balances shards");
                return Err(problem.help("add --shards N").into());
            }
            return Ok(self.divide(&pool)?);
        };
        if self.exclude.iter().any(|it| it.names_groups(&self.axis)) {
            let problem = Diagnostic::error("with shards, --exclude can name only axes")
                .help("a shard's tests change from run to run: divide with --by instead");
            return Err(problem.into());
        }
        if let Some(timings) = timings {
            return Ok(pool.by_time(&timings, count));
        }
        let shards = (0..count.min(MOST_SHARDS)).map(|index| Shard { index, count });
        let sizes: Vec<usize> = shards.map(|shard| suite.shard_size(shard)).collect();
        Ok(pool.by_slice(&sizes))
    }

    /// By the last `--by`.
    fn divide(&self, pool: &Pool) -> Result<Vec<Group>, Diagnostic> {
        let Some((by, earlier)) = self.by.split_last() else {
            return Ok(pool.by_folder(self.depth));
        };
        for ignored in earlier.iter().filter(|earlier| *earlier != by) {
            let warning = Diagnostic::warning(format!(
                "--by {ignored} has no effect, because --by {by} comes after it"
            ));
            output::tell(&warning.help("tests are divided one way. Each job has its tests' `labels`, and --axis crosses the jobs"));
        }
        let label = by
            .strip_prefix("label")
            .and_then(|rest| rest.strip_prefix(['=', ':']));
        match label {
            Some(key) if !key.is_empty() => Ok(pool.by_label(key)),
            None if by == "folder" => Ok(pool.by_folder(self.depth)),
            _ => Err(Diagnostic::error(format!("cannot divide by `{by}`"))
                .help("write `folder`, or `label=KEY`")),
        }
    }

    /// The shell words that every job needs to find the same tests.
    fn job_flags(&self, suite: &Suite) -> Vec<String> {
        let masker = Masker::default();
        let mut words = Vec::new();
        for flag in flags::rerun::words().flags {
            let spelt = flag.spell(&masker);
            if flag.has_credential(&masker) {
                let warning =
                    Diagnostic::warning(format!("the jobs get {spelt}, with no credential"));
                output::tell(&warning.help("a matrix is public: add this flag in the job instead"));
            }
            words.push(spelt);
        }
        // A job is given other folders than these, and would not find the configuration from them.
        if let Some(file) = &suite.settings.file
            && self.selection.config.is_none()
            && file.components().count() > 1
        {
            words.push(format!("--config {}", quote_path(&file.to_string_lossy())));
        }
        // Only a job for a plain shard does not name its tests itself.
        if self.shard_count().is_some() && self.selection.timings.is_empty() {
            for name in &self.selection.only {
                words.push(format!("--only={}", quote(name)));
            }
        }
        words
    }
}
