//! The two versions of the `Configuration` document.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::{Clusters, ExploreOptions, LocalNodes, Operation, Propagation, Timeouts};
use crate::expr::Language;
use crate::spec::field::{Form, Text, inline, key, record, text, words};
use crate::yaml::Node;

record! {
    /// The `spec` of a `Configuration` of version `v1alpha2`.
    pub struct ConfigurationV2 {
        /// What happens when a test has ended.
        cleanup: Option<CleanupOptions> = key("cleanup"),
        /// How objects are deleted.
        deletion: Option<DeletionOptions> = key("deletion"),
        /// Which tests are run.
        discovery: Option<DiscoveryOptions> = key("discovery"),
        /// What happens when a step fails.
        error: Option<ErrorOptions> = key("error"),
        /// How tests are run.
        execution: Option<ExecutionOptions> = key("execution"),
        /// The namespace that tests work in.
        namespace: Option<NamespaceOptions> = key("namespace"),
        /// The report file to write.
        report: Option<ReportOptions> = key("report"),
        /// How expressions are evaluated.
        templating: Option<TemplatingOptions> = key("templating"),
        run: RunOptions = inline(),
    }

    /// The `spec` of a `Configuration` of version `v1alpha1`, which has the fields of `v1alpha2`
    /// without the groups.
    pub struct ConfigurationV1 {
        cleanup: CleanupOptions = inline(),
        /// What becomes of the dependents of deleted objects. The default is `Background`.
        propagation: Option<Propagation> = key("deletionPropagationPolicy"),
        discovery: DiscoveryOptions = inline(),
        error: ErrorOptions = inline(),
        execution: ExecutionOptions = inline(),
        /// One namespace for all tests that name none, in place of a new one for each.
        namespace: Option<String> = text("namespace"),
        /// Fields to merge into a namespace when it is created.
        namespace_template: Option<Node> = key("namespaceTemplate"),
        /// The language of the expressions in `namespaceTemplate`.
        namespace_template_compiler: Option<Language> = key("namespaceTemplateCompiler"),
        /// Do not wait until a namespace is gone.
        fast_namespace_deletion: bool = key("fastNamespaceDeletion"),
        /// The format of the report file. Without one, none is written.
        report_format: Option<ReportFormat> = key("reportFormat"),
        /// The folder of the report file.
        report_path: Option<String> = text("reportPath"),
        /// The name of the report file. The default is `chainsaw-report`.
        report_name: Option<String> = text("reportName"),
        /// Whether expressions in resources are evaluated. The default is `true`.
        template: Option<bool> = key("template"),
        /// The language of expressions. The default is `jp`.
        compiler: Option<Language> = key("compiler"),
        run: RunOptions = inline(),
    }

    /// What both versions have directly under `spec`.
    pub struct RunOptions {
        /// Time limits that tests inherit.
        timeouts: Option<Timeouts> = key("timeouts"),
        /// Clusters to register, by name. Their paths start at the current folder.
        clusters: Clusters = key("clusters"),
        /// Run once before all tests. Paths start at the configuration's folder.
        setup: Vec<Operation> = key("setup").added(),
        /// Run once after all tests, also when `setup` failed. Paths start at the configuration's
        /// folder.
        teardown: Vec<Operation> = key("teardown").added(),
        /// Files or globs of `Lifecycle` documents, from the configuration's folder. They replace
        /// built-in ones.
        lifecycles: Vec<Text> = key("lifecycles").added(),
        /// What `--on local` has to run Pods on. `--on kind` and `--on current` ignore it.
        nodes: Option<LocalNodes> = key("nodes").added(),
        /// What `kerf explore` is not to report.
        explore: Option<ExploreOptions> = key("explore").added(),
    }

    /// What happens when a test has ended.
    pub struct CleanupOptions {
        /// Leave what tests made in the cluster.
        skip_delete: bool = key("skipDelete"),
        /// A pause between a test's last step and its cleanup.
        delay_before_cleanup: Option<Duration> = key("delayBeforeCleanup"),
    }

    /// How objects are deleted.
    pub struct DeletionOptions {
        /// What becomes of the dependents of deleted objects. The default is `Background`.
        propagation: Option<Propagation> = key("propagation"),
    }

    /// Which tests are run.
    pub struct DiscoveryOptions {
        /// The name of test files, in place of `chainsaw-test` and `kerf-test`.
        test_file: Option<String> = text("testFile"),
        /// Run only the tests that match, as in `chainsaw/^spark-`.
        include_test_regex: Option<String> = text("includeTestRegex"),
        /// Leave out the tests that match.
        exclude_test_regex: Option<String> = text("excludeTestRegex"),
        /// The two patterns see `chainsaw/FOLDER[NAME]` in place of `chainsaw/NAME`.
        full_name: bool = key("fullName"),
    }

    /// What happens when a step fails.
    pub struct ErrorOptions {
        /// Run when any step fails, before the test's own `catch`.
        catch: Vec<Operation> = key("catch").form(Form::OutsideTry),
    }

    /// How tests are run.
    pub struct ExecutionOptions {
        /// After a failure, skip the tests that have not started.
        fail_fast: bool = key("failFast"),
        /// How many tests run at once.
        parallel: Option<NonZeroUsize> = key("parallel"),
        /// How often each test is run. The default is 1.
        repeat_count: Option<NonZeroUsize> = key("repeatCount"),
        /// Set as the termination grace period of the pods and workloads that tests write.
        force_termination_grace_period: Option<Duration> = key("forceTerminationGracePeriod"),
        /// How often to run a test again after a failure, unless it says otherwise.
        retries: Option<usize> = key("retries").added(),
    }

    /// The namespace that tests work in.
    pub struct NamespaceOptions {
        /// One namespace for all tests that name none, in place of a new one for each.
        name: Option<String> = text("name"),
        /// Fields to merge into a namespace when it is created.
        template: Option<Node> = key("template"),
        /// The language of the expressions in `template`.
        compiler: Option<Language> = key("compiler"),
        /// Do not wait until a namespace is gone.
        fast_delete: bool = key("fastDelete"),
    }

    /// The report file to write.
    pub struct ReportOptions {
        /// The default is `JSON`.
        format: Option<ReportFormat> = key("format"),
        /// Its folder.
        path: Option<String> = text("path"),
        /// Its name. The default is `chainsaw-report`.
        name: Option<String> = text("name"),
    }

    /// How expressions are evaluated.
    pub struct TemplatingOptions {
        /// Whether expressions in resources are evaluated. The default is `true`.
        enabled: Option<bool> = key("enabled"),
        /// The language of expressions. The default is `jp`.
        compiler: Option<Language> = key("compiler"),
    }
}

words! {
    pub enum ReportFormat {
        Json = "JSON",
        Xml = "XML",
        JunitTest = "JUNIT-TEST",
        JunitStep = "JUNIT-STEP",
        JunitOperation = "JUNIT-OPERATION",
    }
}
