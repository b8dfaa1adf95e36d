//! The names that an expression can use, and the trait through which it reads a cluster.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::error::{ExprError, Result, shortened};
use crate::value::Value;

/// A read that got no answer. It proves nothing about the cluster.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub String);

/// What the `x_k8s_*` functions ask of a cluster. Calls block.
pub trait ClusterReader: Send + Sync {
    /// `None` only where the server says that the object is absent. A kind that is not served is an
    /// error.
    fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> std::result::Result<Option<Value>, ReadError>;

    /// The List object, across all namespaces if none is given.
    fn list(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> std::result::Result<Value, ReadError>;

    fn serves(&self, api_version: &str, kind: &str) -> std::result::Result<bool, ReadError>;

    /// The body of `/version`.
    fn server_version(&self) -> std::result::Result<Value, ReadError>;

    /// Tells clusters apart, so that a `$client` kept in another binding still reads the cluster
    /// that it came from.
    fn name(&self) -> &str {
        ""
    }
}

/// Named values. Adding one gives a new set and leaves the old one as it was.
#[derive(Clone, Default)]
pub struct Bindings(Option<Arc<Link>>);

struct Link {
    name: Box<str>,
    bound: Bound,
    outer: Bindings,
}

enum Bound {
    Value(Value),
    Unusable(String),
    /// A value that costs a request, and so is read only once something uses it.
    OnDemand {
        read: Box<dyn Fn() -> std::result::Result<Value, ReadError> + Send + Sync>,
        known: OnceLock<Value>,
    },
    Cluster {
        marker: Value,
        reader: Arc<dyn ClusterReader>,
    },
}

impl Bindings {
    /// These bindings and one more, which hides any other of that name. The name has no `$`.
    pub fn with(&self, name: &str, value: Value) -> Self {
        self.link(name, Bound::Value(value))
    }

    /// Adds a binding whose every use is an error with this reason.
    pub fn with_unusable(&self, name: &str, reason: String) -> Self {
        self.link(name, Bound::Unusable(reason))
    }

    /// Adds a binding that is read at its first use.
    pub fn with_on_demand(
        &self,
        name: &str,
        read: impl Fn() -> std::result::Result<Value, ReadError> + Send + Sync + 'static,
    ) -> Self {
        let bound = Bound::OnDemand {
            read: Box::new(read),
            known: OnceLock::new(),
        };
        self.link(name, bound)
    }

    /// Binds `$client` and `$config` to markers that only the `x_k8s_*` functions can use.
    pub fn with_cluster(&self, reader: Arc<dyn ClusterReader>) -> Self {
        let handle = |name: &str| Bound::Cluster {
            marker: Value::Null
                .with(&["$handle"], name)
                .with(&["cluster"], reader.name()),
            reader: reader.clone(),
        };
        self.link("client", handle("client"))
            .link("config", handle("config"))
    }

    /// `None` also for a binding that is unusable, or has not been read yet.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match &self.find(name)?.bound {
            Bound::Value(value) | Bound::Cluster { marker: value, .. } => Some(value),
            Bound::OnDemand { known, .. } => known.get(),
            Bound::Unusable(_) => None,
        }
    }

    /// Each name once, in byte order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.links()
            .map(|link| &*link.name)
            .collect::<BTreeSet<_>>()
            .into_iter()
    }

    pub(super) fn resolve(&self, name: &str) -> Result<&Value> {
        match self.find(name).map(|link| &link.bound) {
            Some(Bound::Value(value) | Bound::Cluster { marker: value, .. }) => Ok(value),
            Some(Bound::OnDemand { read, known }) => match known.get() {
                Some(value) => Ok(value),
                None => {
                    let value = read()?;
                    Ok(known.get_or_init(|| value))
                }
            },
            Some(Bound::Unusable(reason)) => Err(ExprError::undecided(format!(
                "`${name}` cannot be used: {reason}"
            ))),
            None => {
                let error = ExprError::new(format!("variable not defined: `${}`", shortened(name)));
                Err(error.suggest("$", name, self.names()))
            }
        }
    }

    /// The cluster behind a value that was bound as `$client` or `$config`, whichever `name` says.
    pub(super) fn cluster(&self, name: &str, handle: &Value) -> Option<&dyn ClusterReader> {
        self.links().find_map(|link| match &link.bound {
            Bound::Cluster { marker, reader } if &*link.name == name && marker == handle => {
                Some(&**reader)
            }
            _ => None,
        })
    }

    fn link(&self, name: &str, bound: Bound) -> Self {
        Self(Some(Arc::new(Link {
            name: name.into(),
            bound,
            outer: self.clone(),
        })))
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.outer.0.as_deref())
    }

    fn find(&self, name: &str) -> Option<&Link> {
        self.links().find(|link| &*link.name == name)
    }
}

/// Unwinds the chain in a loop, since the default would recurse once per binding.
impl Drop for Link {
    fn drop(&mut self) {
        let mut next = self.outer.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.outer.0.take();
        }
    }
}

/// Names only: values may be secret.
impl fmt::Debug for Bindings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.names()).finish()
    }
}
