//! What an operation inherits from the run, its test and its step. The nearer setting wins.

mod clusters;
mod limit;
mod reader;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use crate::check;
use crate::clock::Moment;
use crate::expr::{Bindings, Language};
use crate::mask::Masker;
use crate::source::Diagnostic;
use crate::spec::{
    self, Binding, Case, Documents, Files, Level, Operation, Propagation, Semantics, Settings,
    Text, TimeoutKind,
};
use crate::timeline::checks::EvalEnv;
use crate::value::{Value, value};
use crate::yaml::Node;
pub use clusters::{Clusters, DefaultCluster, Pool, connect};
pub use limit::{Budget, Limit, Patience};
use reader::bind_chosen;
pub use reader::{set_read_deadline, with_read_limits};
pub use variables::expand_variables;

#[derive(Clone)]
pub struct Scope {
    pub bindings: Bindings,
    pub language: Language,
    pub template: bool,
    pub semantics: Semantics,
    /// Empty under `--no-cluster`.
    pub namespace: Arc<str>,
    /// Where the test's paths start.
    pub folder: Arc<Path>,
    pub skip_delete: bool,
    pub propagation: Propagation,
    pub clusters: Clusters,
    pub patience: Option<Patience>,
    limits: [Limit; 6],
    /// Inside `together`, the one limit that stands for all the others.
    shared_limit: Option<Limit>,
}

/// Where in a test a [`Level`] stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Test,
    /// Counted from 1.
    Step(usize),
}

impl Scope {
    pub fn of_run(settings: &Settings, values: &Value, pool: Arc<Pool>, scale: f64) -> Self {
        use TimeoutKind::{Apply, Assert, Cleanup, Delete, Error, Exec};
        let limits = [Apply, Assert, Cleanup, Delete, Error, Exec].map(|kind| {
            let (duration, origin) = settings.timeouts.get(kind);
            Limit::of_run(kind, duration, origin, scale, settings.semantics)
        });
        let mut clusters = Clusters::new(pool);
        clusters.register(&settings.clusters, Path::new(""));
        Self {
            bindings: bind_chosen(
                &Bindings::default().with("values", values.clone()),
                &clusters,
            ),
            language: settings.compiler,
            template: settings.template,
            semantics: settings.semantics,
            shared_limit: None,
            namespace: "".into(),
            folder: settings.folder.as_path().into(),
            skip_delete: settings.skip_delete,
            propagation: settings.propagation,
            clusters,
            patience: None,
            limits,
        }
    }

    /// For reading a test with no cluster to reach. Using one gives this error.
    pub fn detached(settings: &Settings, values: &Value, why: Diagnostic) -> Self {
        Self::of_run(
            settings,
            values,
            Arc::new(Pool::new(
                &DefaultCluster::Missing(why),
                Masker::default(),
                "kerf",
            )),
            1.0,
        )
    }

    /// Takes on a test's settings, and binds `$test`.
    pub fn enter_case(&mut self, case: &Case) {
        self.folder = case.test.folder.as_path().into();
        let test = value!({"id": case.number, "scenarioId": case.scenario_number()});
        self.bind("test", test.with(&["metadata"], case.test.metadata.clone()));
        self.inherit(&case.test.spec.level, Place::Test);
    }

    /// Binds the scenario's bindings, and then turns to the test's cluster, whose name may come
    /// from those.
    pub fn enter_scenario(&mut self, case: &Case) -> Result<(), Diagnostic> {
        let level = &case.test.spec.level;
        self.bind_all(case.scenario_bindings())?;
        self.switch(&level.clusters, level.cluster.as_ref())
    }

    pub fn set_namespace(&mut self, namespace: &str) {
        self.namespace = namespace.into();
        self.bind("namespace", namespace.into());
    }

    /// Takes on a level's settings and bindings, and says why it is to be skipped, if it is.
    pub fn enter(&mut self, level: &Level, place: Place) -> Result<Option<String>, Diagnostic> {
        if let Place::Step(id) = place {
            self.bind("step", value!({"id": id}));
            self.inherit(level, place);
            self.switch(&level.clusters, level.cluster.as_ref())?;
        }
        self.bind_all(&level.bindings)?;
        self.skip_reason(level.condition.as_ref())
    }

    /// The same for an operation. `id` counts from 1.
    pub fn enter_operation(
        &mut self,
        operation: &Operation,
        id: usize,
    ) -> Result<Option<String>, Diagnostic> {
        let common = operation.action.common();
        self.language = operation.compiler.unwrap_or(self.language);
        self.template = common.template.unwrap_or(self.template);
        self.number_resource(id, 1);
        // A condition may guard the operation's own bindings, or read them.
        let guarded = self
            .skip_reason(operation.condition.as_ref())
            .ok()
            .flatten();
        let bound = self
            .switch(&common.clusters, common.cluster.as_ref())
            .and_then(|()| self.bind_all(&common.bindings));
        match bound {
            Err(_) if guarded.is_some() => Ok(guarded),
            _ => bound.and_then(|()| self.skip_reason(operation.condition.as_ref())),
        }
    }

    pub fn number_resource(&mut self, operation: usize, resource: usize) {
        self.bind(
            "operation",
            Value::Map(
                [("id", operation.into()), ("resourceId", resource.into())]
                    .into_iter()
                    .collect(),
            ),
        );
    }

    fn inherit(&mut self, level: &Level, place: Place) {
        self.language = level.compiler.unwrap_or(self.language);
        self.template = level.template.unwrap_or(self.template);
        self.semantics = level.semantics.unwrap_or(self.semantics);
        self.skip_delete = level.skip_delete.unwrap_or(self.skip_delete);
        self.propagation = level.propagation.unwrap_or(self.propagation);
        if let Some(timeouts) = &level.timeouts {
            for limit in &mut self.limits {
                limit.override_with(timeouts, place);
            }
        }
    }

    /// Registers clusters and chooses one. Its name may be an expression, which sees the bindings
    /// so far.
    pub fn switch(
        &mut self,
        clusters: &spec::Clusters,
        chosen: Option<&Text>,
    ) -> Result<(), Diagnostic> {
        if let Some(Text { value, span }) = chosen {
            let value = self.text(&Node::from_value(&value.as_str().into(), span))?;
            self.clusters.choose(Text {
                value,
                span: span.clone(),
            });
        }
        if !clusters.is_empty() || chosen.is_some() {
            self.clusters.register(clusters, &self.folder);
            self.bindings = bind_chosen(&self.bindings, &self.clusters);
        }
        Ok(())
    }

    /// Empty for the default cluster.
    pub fn cluster_name(&self) -> &str {
        self.clusters.name()
    }

    pub fn bind(&mut self, name: &str, value: Value) {
        self.bindings = self.bindings.with(name, value);
    }

    pub fn bind_all(&mut self, bindings: &[Binding]) -> Result<(), Diagnostic> {
        for binding in bindings {
            let (name, value) = self.evaluate(binding, &Value::Null)?;
            self.bind(&name, value);
        }
        Ok(())
    }

    /// The name and the value of a binding, whose expressions read `current`.
    pub fn evaluate(
        &self,
        binding: &Binding,
        current: &Value,
    ) -> Result<(String, Value), Diagnostic> {
        let language = binding.compiler.unwrap_or(self.language);
        let name = check::render_text(&binding.name, language, &self.bindings)?;
        if name.is_empty()
            || !name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            let error =
                Diagnostic::error(format!("`{name}` cannot be a name")).at(&binding.name.span);
            return Err(error.help("use letters, digits and `_` only"));
        }
        Ok((
            name,
            check::render(&binding.value, current, language, &self.bindings)?,
        ))
    }

    fn skip_reason(&self, condition: Option<&Node>) -> Result<Option<String>, Diagnostic> {
        let Some(condition) = condition else {
            return Ok(None);
        };
        match self.value(condition)? {
            Value::Bool(true) => Ok(None),
            Value::Bool(false) => Ok(Some(format!(
                "`if: {}` is false",
                condition.as_str().unwrap_or("false")
            ))),
            other => {
                let message = format!(
                    "`if` needs true or false, and this gives {}",
                    other.type_name()
                );
                let help = "compare it, as in ($values.mode == 'kueue'), \
                            or give a default, as in ($values.slow || `false`)";
                Err(Diagnostic::error(message).at(&condition.span).help(help))
            }
        }
    }

    pub fn value(&self, node: &Node) -> Result<Value, Diagnostic> {
        check::render(node, &Value::Null, self.language, &self.bindings)
    }

    pub fn text(&self, node: &Node) -> Result<String, Diagnostic> {
        check::render_text(node, self.language, &self.bindings)
    }

    /// Empty text counts as absent.
    pub fn optional(&self, node: Option<&Node>) -> Result<Option<String>, Diagnostic> {
        Ok(node
            .map(|node| self.text(node))
            .transpose()?
            .filter(|text| !text.is_empty()))
    }

    pub fn query(&self, node: &Node) -> Result<check::Query, Diagnostic> {
        self.eval_env(Moment::default()).query(node)
    }

    pub fn eval_env(&self, began: Moment) -> EvalEnv {
        EvalEnv {
            bindings: self.bindings.clone(),
            language: self.language,
            template: self.template,
            semantics: self.semantics,
            began,
        }
    }

    /// The objects or trees that a `resource` or a `file` on this machine gives.
    pub fn documents(
        &self,
        files: &Files,
        documents: &Documents,
    ) -> Result<Arc<[Node]>, Diagnostic> {
        let found = match documents {
            Documents::Inline(document) => Files::unlist(document).into(),
            Documents::File(file) => {
                let path = self.text(file)?;
                block_in_place(|| files.load(&self.folder, &path, &file.span))?
            }
        };
        at_least_one(found, documents)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    /// `own` is the operation's.
    pub fn limit(&self, kind: TimeoutKind, own: Option<Duration>) -> Limit {
        if let Some(shared) = self.shared_limit {
            return shared;
        }
        self.limits[kind as usize]
            .for_operation(own)
            .with_patience(self.patience)
    }

    /// The same scope, in which every operation has this limit.
    pub fn with_limit(&self, limit: Limit) -> Self {
        Self {
            shared_limit: Some(limit),
            ..self.clone()
        }
    }
}

/// An operation on no documents would pass, having done nothing.
pub fn at_least_one(found: Arc<[Node]>, documents: &Documents) -> Result<Arc<[Node]>, Diagnostic> {
    if found.is_empty() {
        return Err(Diagnostic::error(
            "this list has no items, so there is nothing to do or to check",
        )
        .at(&documents.node().span)
        .help("add an item, or remove the operation"));
    }
    Ok(found)
}
