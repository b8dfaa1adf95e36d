//! The settings of a run: a configuration of either version, with the flags laid over it.

use std::path::PathBuf;
use std::time::Duration;

use super::model::{
    Clusters, Effect, LocalNodes, Operation, Propagation, Semantics, TimeoutKind, Timeouts,
};
use crate::expr::Language;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The configuration file, if there is one.
    pub file: Option<PathBuf>,
    /// The folder of that file, or `.`. Paths in `setup`, `teardown` and `lifecycles` start there.
    pub folder: PathBuf,
    pub timeouts: RunTimeouts,
    pub namespace: Option<String>,
    pub namespace_template: Option<Node>,
    pub namespace_template_compiler: Option<Language>,
    pub fast_namespace_deletion: bool,
    pub skip_delete: bool,
    pub delay_before_cleanup: Option<Duration>,
    pub force_termination_grace_period: Option<Duration>,
    pub propagation: Propagation,
    pub template: bool,
    /// KUTTL's, if the settings come from a `TestSuite`.
    pub semantics: Semantics,
    pub compiler: Language,
    pub fail_fast: bool,
    pub parallel: Option<usize>,
    /// At least 1.
    pub repeat_count: usize,
    pub retries: usize,
    /// Their paths start at the current folder.
    pub clusters: Clusters,
    pub catch: Vec<Operation>,
    pub setup: Vec<Operation>,
    pub teardown: Vec<Operation>,
    /// Files or globs.
    pub lifecycles: Vec<super::Text>,
    pub nodes: Option<LocalNodes>,
    pub explore: Option<super::ExploreOptions>,
    /// Folders to put first on the PATH of programs.
    pub tools: Vec<PathBuf>,
    /// The document that the configuration was read from.
    pub document: Option<Node>,
    pub test_file: Option<String>,
    pub full_name: bool,
    pub include_test_regex: Option<String>,
    pub exclude_test_regex: Option<String>,
    /// As `--report-format` spells it.
    pub report_format: Option<String>,
    pub report_path: Option<String>,
    pub report_name: Option<String>,
}

impl Settings {
    /// Whether `setup` runs a program.
    pub fn has_commands(&self) -> bool {
        let mut effects = self.setup.iter().map(|one| one.action.traits().effect);
        effects.any(|effect| effect == Effect::Runs)
    }

    /// What holds with no configuration and no flags.
    pub fn standard() -> Self {
        Self {
            folder: ".".into(),
            template: true,
            repeat_count: 1,
            ..Self::default()
        }
    }
}

/// The timeouts that tests inherit.
#[derive(Clone, Debug, Default)]
pub struct RunTimeouts {
    pub flags: Option<Timeouts>,
    pub configuration: Option<Timeouts>,
}

/// Which setting gave a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Flag,
    Configuration,
    Default,
}

impl RunTimeouts {
    pub fn get(&self, kind: TimeoutKind) -> (Duration, Origin) {
        let default = match kind {
            TimeoutKind::Apply | TimeoutKind::Exec => 5,
            TimeoutKind::Delete => 15,
            TimeoutKind::Assert | TimeoutKind::Cleanup | TimeoutKind::Error => 30,
        };
        [
            (&self.flags, Origin::Flag),
            (&self.configuration, Origin::Configuration),
        ]
        .into_iter()
        .find_map(|(timeouts, origin)| Some((timeouts.as_ref()?.get(kind)?, origin)))
        .unwrap_or((Duration::from_secs(default), Origin::Default))
    }
}
