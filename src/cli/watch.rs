//! `kerf test --watch`: runs again the tests whose files change, until a signal.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::exit::{Exit, Problems};
use super::output;
use super::signals::Signals;
use super::test::{Args, run_again};
use crate::provision::Provided;
use crate::source::Diagnostic;
use crate::spec::{Documents, Suite, Test};

/// An editor saves a file in several steps.
const QUIET: Duration = Duration::from_millis(150);

pub struct Files {
    watcher: RecommendedWatcher,
    changes: UnboundedReceiver<PathBuf>,
    roots: Vec<PathBuf>,
    /// The files that tests name. Any other that changes during a run was written by the run.
    named: BTreeSet<PathBuf>,
    /// Those that every test depends on.
    common: BTreeSet<PathBuf>,
}

fn cannot(error: notify::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot watch the files: {error}"))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.to_owned())
}

fn inputs(test: &Test) -> impl Iterator<Item = PathBuf> {
    let files =
        test.spec
            .operations()
            .filter_map(|operation| match operation.action.documents()? {
                Documents::File(file) => Some(test.folder.join(file.as_str()?)),
                Documents::Inline(_) => None,
            });
    let templates = test
        .templates
        .iter()
        .map(|template| template.span.source().path.clone());
    files
        .chain(templates)
        .chain([test.file.clone()])
        .map(|file| real(&file))
}

/// Not an editor's backup, nor evidence, nor one of git's.
fn is_a_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hidden = name.starts_with(['.', '#']) && !name.ends_with(".yaml");
    let is_aside = |folder: &Path| {
        folder.ends_with(".git") || folder.join(crate::spec::EVIDENCE_MARKER).exists()
    };
    !is_hidden && !name.ends_with('~') && !path.is_dir() && !path.ancestors().any(is_aside)
}

impl Files {
    /// To be called before the first run, so that nothing that is saved during it is missed.
    pub fn watch(args: &Args, suite: &Suite) -> Result<Self, Diagnostic> {
        let (sender, changes) = unbounded_channel();
        let forward = move |event: notify::Result<notify::Event>| {
            if let Ok(event) = event
                && !matches!(event.kind, EventKind::Access(_))
            {
                for path in event.paths {
                    // Nobody listens once kerf is ending.
                    let _ = sender.send(path);
                }
            }
        };
        let mut watcher = notify::recommended_watcher(forward).map_err(cannot)?;
        let paths = Some(args.selection.all_paths())
            .filter(|paths| !paths.is_empty())
            .unwrap_or_else(|| vec![".".into()]);
        let roots: Vec<PathBuf> = paths
            .iter()
            .map(|path| real(path))
            .filter(|path| path.is_dir())
            .collect();
        roots
            .iter()
            .try_for_each(|root| watcher.watch(root, RecursiveMode::Recursive))
            .map_err(cannot)?;
        let mut files = Self {
            watcher,
            changes,
            roots,
            named: BTreeSet::new(),
            common: BTreeSet::new(),
        };
        files.follow(args, suite)?;
        Ok(files)
    }

    fn follow(&mut self, args: &Args, suite: &Suite) -> Result<(), Diagnostic> {
        self.common = suite
            .settings
            .file
            .iter()
            .chain(&args.settings.values)
            .map(|file| real(file))
            .collect();
        for file in suite
            .cases
            .iter()
            .flat_map(|case| inputs(&case.test))
            .chain(self.common.clone())
        {
            let folder = file.parent().filter(|folder| {
                folder.is_dir() && !self.roots.iter().any(|root| folder.starts_with(root))
            });
            if let Some(folder) = folder
                && !self.named.contains(&file)
            {
                self.watcher
                    .watch(folder, RecursiveMode::NonRecursive)
                    .map_err(cannot)?;
            }
            self.named.insert(file);
        }
        Ok(())
    }

    /// Collects changed paths until the files have been quiet for a moment.
    async fn take(
        &mut self,
        changed: &mut BTreeSet<PathBuf>,
        keeps: impl Fn(&Self, &Path) -> bool,
    ) {
        while let Ok(Some(path)) = tokio::time::timeout(QUIET, self.changes.recv()).await {
            if keeps(self, &path) {
                changed.insert(path);
            }
        }
    }

    pub async fn rerun(
        mut self,
        args: &Args,
        provided: &Provided,
        signals: &Signals,
    ) -> Result<Exit, Problems> {
        // Changes that were made while the suite did not load are still owed a run.
        let mut owed = BTreeSet::new();
        let mut has_run = true;
        while signals.received().is_none() {
            let mut changed = BTreeSet::new();
            if has_run {
                has_run = false;
                self.take(&mut changed, |files, path| files.named.contains(path))
                    .await;
                output::tell(&Diagnostic::note("watching for changes; Ctrl-C stops"));
            }
            while changed.is_empty() && signals.received().is_none() {
                self.take(&mut changed, |_, path| is_a_source(path)).await;
            }
            owed.extend(changed);
            if signals.received().is_some() {
                break;
            }
            let Ok(mut selected) = args.load().map_err(Problems::report) else {
                continue;
            };
            let suite = &mut selected.suite;
            self.follow(args, suite)?;
            let is_due = |test: &Test| {
                inputs(test).any(|file| owed.contains(&file))
                    || owed.iter().any(|file| file.starts_with(real(&test.folder)))
            };
            suite
                .cases
                .retain(|case| !self.common.is_disjoint(&owed) || is_due(&case.test));
            owed.clear();
            if !suite.cases.is_empty() {
                run_again(args, selected, provided, signals).await?;
                has_run = true;
            }
        }
        Ok(signals.received().map_or(Exit::Success, Exit::Signal))
    }
}
