//! The lifecycles of a run: the built-in ones, and those that its configuration adds.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::Lifecycle;
use crate::source::{Diagnostic, Span};
use crate::spec::document::Document;
use crate::spec::model::LifecycleSpec;
use crate::spec::{Files, Text};
use crate::yaml::{self, Dialect, Node};

pub(super) const BUILT_IN_FILES: &str = "kerf:lifecycles/*.yaml";

/// Parsed when first needed, so that a run with no use for them does not pay. None of them may
/// extend another, since that would look here while this is being filled.
static BUILT_IN: LazyLock<Lifecycles> = LazyLock::new(|| {
    let mut lifecycles = Lifecycles::default();
    lifecycles.add_files(Path::new("."), BUILT_IN_FILES, &mut Vec::new());
    lifecycles
});

/// The default is the built-in ones alone.
#[derive(Clone, Debug, Default)]
pub struct Lifecycles {
    own: Vec<Arc<Lifecycle>>,
}

impl Lifecycles {
    pub(in crate::spec) fn load(
        folder: &Path,
        files: &[Text],
        problems: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut lifecycles = Self::default();
        for file in files {
            let mut found = Vec::new();
            lifecycles.add_files(folder, file, &mut found);
            problems.extend(found.into_iter().map(|problem| problem.or_at(&file.span)));
        }
        lifecycles
    }

    pub(super) fn add_files(&mut self, folder: &Path, glob: &str, problems: &mut Vec<Diagnostic>) {
        let sources = match Files::read(folder, glob) {
            Ok(sources) => sources,
            Err(problem) => {
                problems.push(problem);
                return;
            }
        };
        for source in sources {
            match yaml::parse(&source, Dialect::Test) {
                Ok(documents) => {
                    for document in &documents {
                        self.add(document, problems);
                    }
                }
                Err(problem) => problems.push(problem),
            }
        }
    }

    pub(super) fn add(&mut self, document: &Node, problems: &mut Vec<Diagnostic>) {
        let Some(Document { spec, .. }) = Document::<LifecycleSpec>::read(document, problems)
        else {
            return;
        };
        let lifecycle = match self.compile(&spec) {
            Ok(lifecycle) => lifecycle,
            Err(problem) => {
                problems.push(problem);
                return;
            }
        };
        let unknown: Vec<Diagnostic> = mentioned_states(&spec, document)
            .into_iter()
            .filter_map(|(state, span)| lifecycle.unknown_state(state, span))
            .collect();
        if unknown.is_empty() {
            self.own.push(Arc::new(lifecycle));
        }
        problems.extend(unknown);
    }

    fn compile(&self, spec: &LifecycleSpec) -> Result<Lifecycle, Diagnostic> {
        let mut lifecycle = if spec.extend {
            self.base_of(spec)?.clone()
        } else {
            Lifecycle::default()
        };
        lifecycle.extend(spec)?;
        Ok(lifecycle)
    }

    fn base_of(&self, spec: &LifecycleSpec) -> Result<&Lifecycle, Diagnostic> {
        let group = spec.group.as_deref().unwrap_or_default();
        let kind = &spec.kind.value;
        if let Some(base) = self.find_in_group(group, kind) {
            return Ok(base);
        }
        let help = match self.all().find(|other| other.kind == *kind) {
            Some(other) if other.group.is_empty() => "leave out `group`".to_owned(),
            Some(other) => format!("did you mean `group: {}`?", other.group),
            None => "remove `extend`, and give `state` and all the `states`".to_owned(),
        };
        let problem = Diagnostic::error(format!("there is no lifecycle for {kind} to extend"));
        Err(problem
            .at(&spec.kind.span)
            .help(help)
            .suggest(kind, self.kinds_in(group)))
    }

    /// The lifecycle of a kind, whatever the version in `api_version`. Of two, the one that was
    /// given last counts.
    pub fn find(&self, api_version: &str, kind: &str) -> Option<&Arc<Lifecycle>> {
        self.find_in_group(group_of(api_version), kind)
    }

    /// Like [`Lifecycles::find`], with an error that has no place yet.
    pub fn require(&self, api_version: &str, kind: &str) -> Result<&Arc<Lifecycle>, Diagnostic> {
        self.find(api_version, kind).ok_or_else(|| {
            Diagnostic::error(format!("there is no lifecycle for {kind} of {api_version}"))
                .help(
                    "say where its state is, as in `state: (status.phase)`, \
                     or add a lifecycle to the configuration",
                )
                .suggest(kind, self.kinds_in(group_of(api_version)))
        })
    }

    fn find_in_group(&self, group: &str, kind: &str) -> Option<&Arc<Lifecycle>> {
        self.all()
            .find(|lifecycle| lifecycle.group == group && lifecycle.kind == kind)
    }

    fn kinds_in(&self, group: &str) -> impl Iterator<Item = &str> {
        let in_group = self.all().filter(move |lifecycle| lifecycle.group == group);
        in_group.map(|lifecycle| lifecycle.kind.as_str())
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Lifecycle>> {
        self.own.iter().rev().chain(&BUILT_IN.own)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Each state that a document names outside its list of `states`.
fn mentioned_states<'a>(spec: &'a LifecycleSpec, document: &'a Node) -> Vec<(&'a str, &'a Span)> {
    let values = spec
        .failures
        .iter()
        .chain(&spec.finals)
        .chain(spec.leads_to.values().flatten())
        .chain(spec.via.values());
    let mut states: Vec<_> = values
        .map(|state| (state.value.as_str(), &state.span))
        .collect();
    // The model does not keep the places of a map's keys, so those come from the document.
    for field in ["leadsTo", "via"] {
        if let Some(map) = document.get("spec").and_then(|spec| spec.get(field)) {
            states.extend(map.entries().iter().map(|(key, _)| (&*key.name, &key.span)));
        }
    }
    states
}
