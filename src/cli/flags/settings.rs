//! Flags that override the configuration, and those that give `$values`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};

use crate::clock::parse_duration;
use crate::expr::Language;
use crate::source::{Source, Span};
use crate::spec::{Cluster, Propagation, Settings, Text, Timeouts, ValueSources};

/// `#[arg(long, switch = ())]` makes a boolean flag as Go has them: `--flag`, or `--flag=false`.
pub trait Switch {
    fn switch(self, _: ()) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self, _: ()) -> Self {
        self.action(clap::ArgAction::Set)
            .value_parser(BoolishValueParser::new())
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .hide_possible_values(true)
    }
}

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Settings")]
pub struct SettingsFlags {
    /// How many tests run at once
    #[arg(long, value_name = "N")]
    pub parallel: Option<usize>,
    /// How often each test is run [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat_count: Option<u32>,
    /// Run a failed test again, up to this often. A later pass is FLAKY
    #[arg(long, value_name = "N")]
    pub retries: Option<usize>,
    /// After a failure, skip the tests that have not started
    #[arg(long, switch = ())]
    pub fail_fast: Option<bool>,
    /// One namespace for all tests that name none
    #[arg(long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Do not wait until a test's namespace is gone
    #[arg(long, switch = ())]
    pub fast_namespace_deletion: Option<bool>,
    /// Leave what tests made in the cluster
    #[arg(long, switch = ())]
    pub skip_delete: Option<bool>,
    /// A pause between a test's last step and its cleanup
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub cleanup_delay: Option<Duration>,
    /// What becomes of the dependents of deleted objects [default: Background]
    #[arg(long, value_name = "POLICY", value_parser = propagation())]
    pub deletion_propagation_policy: Option<Propagation>,
    /// Set as the termination grace period of the pods and workloads that tests write
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub force_termination_grace_period: Option<Duration>,
    /// Evaluate expressions in resources [default: true]
    #[arg(long, switch = ())]
    pub template: Option<bool>,
    /// The language of expressions [default: jp]
    #[arg(long, value_name = "LANGUAGE", value_parser = language())]
    pub default_compiler: Option<Language>,
    /// Register a cluster that tests can choose by name
    #[arg(long, value_name = "NAME=KUBECONFIG[:CONTEXT]", value_delimiter = ',', value_parser = cluster)]
    pub cluster: Vec<(String, Cluster)>,
    /// YAML files to merge into $values, or - for standard input
    #[arg(long, value_name = "FILES", value_delimiter = ',')]
    pub values: Vec<PathBuf>,
    /// Set values as Helm does, as in image.tag=v2,replicas=3
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Like --set, but every value is text
    #[arg(long, value_name = "KEY=VALUE")]
    pub set_string: Vec<String>,
    /// The time limit for apply, create, patch and update [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub apply_timeout: Option<Duration>,
    /// The time limit for assert and the other checks [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub assert_timeout: Option<Duration>,
    /// The time limit for removing what a test made [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub cleanup_timeout: Option<Duration>,
    /// The time limit for delete [default: 15s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub delete_timeout: Option<Duration>,
    /// The time limit for error [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub error_timeout: Option<Duration>,
    /// The time limit for scripts and commands [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub exec_timeout: Option<Duration>,
}

impl SettingsFlags {
    pub fn values(&self) -> ValueSources {
        ValueSources {
            files: self.values.clone(),
            set: self.set.clone(),
            set_string: self.set_string.clone(),
        }
    }

    pub fn overlay(&self, settings: &mut Settings) {
        settings.timeouts.flags = Some(Timeouts {
            apply: self.apply_timeout,
            assert: self.assert_timeout,
            cleanup: self.cleanup_timeout,
            delete: self.delete_timeout,
            error: self.error_timeout,
            exec: self.exec_timeout,
        });
        if let Some(parallel) = self.parallel {
            settings.parallel = Some(parallel).filter(|parallel| *parallel > 0);
        }
        if let Some(namespace) = &self.namespace {
            settings.namespace = Some(namespace.clone()).filter(|namespace| !namespace.is_empty());
        }
        settings.repeat_count = self
            .repeat_count
            .map_or(settings.repeat_count, |count| count as usize);
        settings.retries = self.retries.unwrap_or(settings.retries);
        settings.fail_fast = self.fail_fast.unwrap_or(settings.fail_fast);
        settings.fast_namespace_deletion = self
            .fast_namespace_deletion
            .unwrap_or(settings.fast_namespace_deletion);
        settings.skip_delete = self.skip_delete.unwrap_or(settings.skip_delete);
        settings.delay_before_cleanup = self.cleanup_delay.or(settings.delay_before_cleanup);
        settings.propagation = self
            .deletion_propagation_policy
            .unwrap_or(settings.propagation);
        settings.force_termination_grace_period = self
            .force_termination_grace_period
            .or(settings.force_termination_grace_period);
        settings.template = self.template.unwrap_or(settings.template);
        settings.compiler = self.default_compiler.unwrap_or(settings.compiler);
        settings.clusters.extend(self.cluster.iter().cloned());
    }
}

fn propagation() -> impl TypedValueParser<Value = Propagation> {
    PossibleValuesParser::new(["Background", "Foreground", "Orphan"]).map(|word| {
        match word.as_str() {
            "Foreground" => Propagation::Foreground,
            "Orphan" => Propagation::Orphan,
            _ => Propagation::Background,
        }
    })
}

fn language() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(["jp", "cel"]).map(|word| {
        if word == "cel" {
            Language::Cel
        } else {
            Language::JmesPath
        }
    })
}

/// The context is all that follows the first colon, since the names of EKS contexts have colons of
/// their own.
fn cluster(text: &str) -> Result<(String, Cluster), &'static str> {
    let (name, rest) = text.split_once('=').unwrap_or_default();
    let (path, context) = rest.split_once(':').unwrap_or((rest, ""));
    if name.is_empty() || path.is_empty() {
        return Err("write NAME=KUBECONFIG or NAME=KUBECONFIG:CONTEXT");
    }
    let start = name.len() + 1;
    let span = Span::new(&Source::new("--cluster", text), start..start + path.len());
    let context = Some(context.to_owned()).filter(|context| !context.is_empty());
    Ok((
        name.to_owned(),
        Cluster {
            kubeconfig: Text {
                value: path.to_owned(),
                span,
            },
            context,
        },
    ))
}
