//! A YAML value that knows where it was written.

use std::sync::Arc;

use crate::source::Span;
use crate::value::Value;

/// Cheap to clone. Aliases and merge keys are already resolved.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// Null, a boolean, a number or text.
    Scalar(Value),
    List(Arc<[Node]>),
    /// In the order written, with no key twice.
    Map(Arc<[(Key, Node)]>),
}

#[derive(Clone, Debug)]
pub struct Key {
    pub name: Arc<str>,
    pub span: Span,
}

impl Node {
    /// A tree for a value that was computed, with every part placed at `span`.
    pub fn from_value(value: &Value, span: &Span) -> Self {
        let key = |name: &str| Key {
            name: name.into(),
            span: span.clone(),
        };
        let kind = match value {
            Value::List(items) => NodeKind::List(
                items
                    .iter()
                    .map(|item| Self::from_value(item, span))
                    .collect(),
            ),
            Value::Map(map) => NodeKind::Map(
                map.iter()
                    .map(|(name, item)| (key(name), Self::from_value(item, span)))
                    .collect(),
            ),
            scalar => NodeKind::Scalar(scalar.clone()),
        };
        Self {
            kind,
            span: span.clone(),
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::List(items) => items.iter().map(Self::to_value).collect(),
            NodeKind::Map(entries) => Value::Map(
                entries
                    .iter()
                    .map(|(key, node)| (key.name.clone(), node.to_value()))
                    .collect(),
            ),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .find(|(key, _)| &*key.name == name)
            .map(|(_, node)| node)
    }

    /// The entries of a map, or none for anything else.
    pub fn entries(&self) -> &[(Key, Node)] {
        if let NodeKind::Map(entries) = &self.kind {
            entries
        } else {
            &[]
        }
    }

    /// The elements of a list, or none for anything else.
    pub fn items(&self) -> &[Node] {
        if let NodeKind::List(items) = &self.kind {
            items
        } else {
            &[]
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let NodeKind::Scalar(value) = &self.kind {
            value.as_str()
        } else {
            None
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, NodeKind::Scalar(Value::Null))
    }
}
