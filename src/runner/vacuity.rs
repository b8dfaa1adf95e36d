//! Asks the cluster whether a `never` or an `always` that held could have been broken at all: its
//! namespace must have existed, and its kind must have the fields that it names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::attempt::AttemptState;
use super::window::unwatched;
use crate::check::Selection;
use crate::cluster::{ApiError, Cluster, Deadline, Request, Resource, Target, encode};
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::sync::locked;
use crate::timeline::Entry;
use crate::timeline::checks::{KindSchema, WatchedTree};
use crate::value::Value;
use crate::watch::{Cursor, HistoryWatch};

/// What is known of whether a check's namespace exists.
pub enum NamespaceProof {
    Exists,
    /// It was absent as the window opened, so the history of Namespaces has to show it.
    Awaited {
        name: String,
        history: Arc<HistoryWatch>,
    },
    Unreadable {
        name: String,
        error: ApiError,
    },
}

impl NamespaceProof {
    /// `own` is the test's namespace.
    pub(super) async fn begin(
        attempt: &AttemptState,
        cluster: &Arc<Cluster>,
        tree: &WatchedTree,
        own: &str,
        deadline: Deadline,
    ) -> Self {
        let name = tree
            .selection
            .namespace
            .as_deref()
            .unwrap_or(own)
            .to_owned();
        // The test's namespace is sure to exist only in the cluster in which it was opened.
        let is_own = attempt
            .namespace()
            .is_some_and(|own| own.name == name && own.cluster.name() == cluster.name());
        if is_own || name.is_empty() {
            return Self::Exists;
        }
        let target = Target::all(Resource::core("Namespace"), None).named(&name);
        match cluster.get(&target, deadline).await {
            Ok(Some(_)) => Self::Exists,
            Ok(None) => {
                let namespaces = Selection {
                    api_version: "v1".into(),
                    kind: "Namespace".into(),
                    ..Selection::default()
                };
                Self::Awaited {
                    name,
                    history: attempt.recording.history(cluster, &namespaces, own),
                }
            }
            Err(error) => Self::Unreadable { name, error },
        }
    }

    /// Fails unless the namespace has existed at some time since the test began.
    pub(super) async fn confirm(
        &self,
        attempt: &AttemptState,
        tree: &WatchedTree,
        deadline: Deadline,
    ) -> Result<(), Diagnostic> {
        match self {
            Self::Exists => Ok(()),
            // A user with rights inside one namespace often has none on the Namespace itself.
            Self::Unreadable { name, error } if error.is_forbidden() => {
                let warning = format!(
                    "kerf may not read the Namespace {name}, so it cannot tell whether that exists"
                );
                attempt.notice(&Diagnostic::warning(warning).at(tree.span()));
                Ok(())
            }
            Self::Unreadable { name, error } => Err(Diagnostic::undecided(format!(
                "the Namespace {name} could not be read: {error}"
            ))
            .at(tree.span())),
            Self::Awaited { name, history } => {
                history
                    .catch_up(deadline)
                    .await
                    .map_err(|error| unwatched(tree, error))?;
                let entries: Vec<Entry> = Cursor::at_start(history).unread().collect();
                let names = || {
                    entries
                        .iter()
                        .filter_map(Entry::version)
                        .map(|version| version.object.name())
                };
                if names().any(|seen| seen == name) {
                    return Ok(());
                }
                Err(Diagnostic::undecided(format!("the namespace {name} was never seen to exist, so this checked nothing"))
                    .at(tree.span())
                    .help("check its spelling. To check that it does not exist, use `never` on the Namespace")
                    .suggest(name, names()))
            }
        }
    }
}

/// The OpenAPI documents of a run's clusters, by server and API version. They are large, so each is
/// read once, and only for a check that needs it.
#[derive(Default)]
pub struct Schemas(Mutex<HashMap<(String, String), Document>>);

type Document = Arc<OnceCell<Value>>;

impl Schemas {
    /// Fails if the tree names a field that its kind cannot have.
    pub(super) async fn check(
        &self,
        attempt: &AttemptState,
        cluster: &Cluster,
        resource: &Resource,
        tree: &WatchedTree,
        deadline: Deadline,
    ) -> Result<(), Diagnostic> {
        let mut schema = KindSchema::default();
        if KindSchema::is_needed_for(tree.written()) {
            match self.read(cluster, resource, deadline).await {
                Ok(read) => schema = read,
                // The kind publishes no schema, or has been removed since.
                Err(error) if error.is_not_found() => {}
                Err(error) => {
                    let warning = format!(
                        "the schema of {} could not be read, so a misspelt field would go unnoticed: {error}",
                        resource.kind
                    );
                    attempt.notice(&Diagnostic::warning(warning).at(tree.span()));
                }
            }
        }
        schema.check(&resource.kind, tree.written(), tree.language())
    }

    async fn read(
        &self,
        cluster: &Cluster,
        resource: &Resource,
        deadline: Deadline,
    ) -> Result<KindSchema, ApiError> {
        let Some((group, version)) = resource.api_version.split_once('/') else {
            return self
                .read_published(cluster, resource, "api/v1", deadline)
                .await;
        };
        // A definition can change during a run, and its published schema lags behind it.
        if group.contains('.') {
            let name = format!("{}.{group}", resource.plural);
            let path = format!(
                "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}",
                encode(&name)
            );
            match cluster.json(&Request::get(path), deadline).await {
                Ok(definition) => return Ok(KindSchema::from_definition(&definition, version)),
                Err(error) if error.is_not_found() || error.is_forbidden() => {}
                Err(error) => return Err(error),
            }
        }
        self.read_published(
            cluster,
            resource,
            &format!("apis/{group}/{version}"),
            deadline,
        )
        .await
    }

    async fn read_published(
        &self,
        cluster: &Cluster,
        resource: &Resource,
        path: &str,
        deadline: Deadline,
    ) -> Result<KindSchema, ApiError> {
        let key = (
            cluster.access().server().to_owned(),
            resource.api_version.clone(),
        );
        let cell = locked(&self.0).entry(key).or_default().clone();
        let reading = || async {
            let bytes = cluster
                .send(&Request::get(format!("/openapi/v3/{path}")), deadline)
                .await?;
            let parsed: Result<Value, _> =
                tokio::task::block_in_place(|| serde_json::from_slice(&bytes));
            let document =
                parsed.map_err(|error| ApiError::Unusable(format!("it is not JSON: {error}")))?;
            Ok::<_, ApiError>(document.without(&["paths"]))
        };
        let document = cell.get_or_try_init(reading).await?;
        Ok(KindSchema::from_document(
            document,
            &resource.api_version,
            &resource.kind,
        ))
    }
}
