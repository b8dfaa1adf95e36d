//! Which objects a request is about, and the path that says so.

use std::fmt::{self, Write};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Resource, discovery};
use crate::object::{KubeObject, ObjectRef};
use crate::value::Value;

/// Makes text safe as one segment of a path, or as a value in a query.
pub fn encode(text: &str) -> impl fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b':');
    utf8_percent_encode(text, RESERVED)
}

/// Objects of one kind.
#[derive(Clone, Debug)]
pub struct Target {
    pub resource: Arc<Resource>,
    /// `None` for a cluster-scoped kind, or for all namespaces.
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// A label selector.
    pub labels: Option<String>,
    /// A field selector.
    pub fields: Option<String>,
}

impl Target {
    /// All of them. The namespace is dropped if the kind has none.
    pub fn all(resource: Arc<Resource>, namespace: Option<&str>) -> Self {
        let namespace = namespace
            .filter(|name| resource.namespaced && !name.is_empty())
            .map(str::to_owned);
        Self {
            resource,
            namespace,
            name: None,
            labels: None,
            fields: None,
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    /// The same objects, where their kind is served in another way.
    pub(super) fn in_version(self, resource: Arc<Resource>) -> Self {
        Self {
            namespace: self.namespace.filter(|_| resource.namespaced),
            resource,
            ..self
        }
    }

    /// The one object, which is of this kind.
    pub fn of(resource: Arc<Resource>, object: &Value) -> Self {
        Self::all(resource, object.namespace()).named(object.name())
    }

    /// For a target with a name.
    pub fn reference(&self) -> ObjectRef {
        let Resource {
            api_version, kind, ..
        } = (*self.resource).clone();
        ObjectRef {
            api_version,
            kind,
            namespace: self.namespace.clone(),
            name: self.name.clone().unwrap_or_default(),
        }
    }

    /// The path of the named object, or else of the collection.
    pub fn path(&self) -> String {
        let collection = self.collection();
        match &self.name {
            Some(name) => format!("{collection}/{}", encode(name)),
            None => collection,
        }
    }

    pub(super) fn collection(&self) -> String {
        let mut path = discovery::root(&self.resource.api_version);
        if let Some(namespace) = &self.namespace {
            let _ = write!(path, "/namespaces/{}", encode(namespace));
        }
        format!("{path}/{}", self.resource.plural)
    }

    /// The collection with the selectors, ending in `?` or `&` so that more can follow.
    pub fn query(&self) -> String {
        let mut path = self.collection() + "?";
        let escaped = |name: &str| {
            name.replace('\\', r"\\")
                .replace(',', r"\,")
                .replace('=', r"\=")
        };
        let by_name = self
            .name
            .as_deref()
            .map(|name| format!("metadata.name={}", escaped(name)));
        let fields: Vec<String> = by_name.into_iter().chain(self.fields.clone()).collect();
        if !fields.is_empty() {
            let _ = write!(path, "fieldSelector={}&", encode(&fields.join(",")));
        }
        if let Some(labels) = &self.labels {
            let _ = write!(path, "labelSelector={}&", encode(labels));
        }
        path
    }
}

/// Such as `Pod driver`, or `Pod with app=web`.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.resource.kind)?;
        match (&self.name, &self.labels) {
            (Some(name), _) => write!(formatter, " {name}"),
            (None, Some(labels)) => write!(formatter, " with {labels}"),
            (None, None) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_reach_another_path() {
        let target = Target::all(Resource::core("Pod"), Some("a")).named("../x?y");
        assert_eq!(target.path(), "/api/v1/namespaces/a/pods/..%2Fx%3Fy");
    }

    #[test]
    fn a_cluster_scoped_kind_takes_no_namespace() {
        let target = Target::all(Resource::core("Node"), Some("a")).named("n");
        assert_eq!(
            target.query(),
            "/api/v1/nodes?fieldSelector=metadata.name%3Dn&"
        );
    }
}
