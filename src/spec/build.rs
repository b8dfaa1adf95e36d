//! Builds the nodes of a document that kerf makes from other files, each placed at its origin.

use crate::source::Span;
use crate::value::Value;
use crate::yaml::{Key, Node, NodeKind};

const API_VERSION: &str = "chainsaw.kyverno.io/v1alpha1";

/// A map in the making.
pub struct MapBuilder {
    span: Span,
    entries: Vec<(Key, Node)>,
}

pub fn map(span: &Span) -> MapBuilder {
    MapBuilder {
        span: span.clone(),
        entries: Vec::new(),
    }
}

impl MapBuilder {
    pub fn node(mut self, name: &str, node: Node) -> Self {
        let key = Key {
            name: name.into(),
            span: self.span.clone(),
        };
        self.entries.push((key, node));
        self
    }

    pub fn optional(self, name: &str, node: Option<Node>) -> Self {
        match node {
            Some(node) => self.node(name, node),
            None => self,
        }
    }

    /// Null is left out.
    pub fn value(self, name: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if value.is_null() {
            return self;
        }
        let node = Node::from_value(&value, &self.span);
        self.node(name, node)
    }

    /// `false` is left out.
    pub fn flag(self, name: &str, is_set: bool) -> Self {
        self.value(name, is_set.then_some(true))
    }

    /// An empty list is left out.
    pub fn list(self, name: &str, items: Vec<Node>) -> Self {
        if items.is_empty() {
            return self;
        }
        let node = list(items, &self.span);
        self.node(name, node)
    }

    pub fn build(self) -> Node {
        Node {
            kind: NodeKind::Map(self.entries.into()),
            span: self.span,
        }
    }

    /// An operation of this name, with this map for its fields.
    pub fn operation(self, name: &str) -> Node {
        map(&self.span).node(name, self.build()).build()
    }

    /// A document of this kind, with this map for its `spec`.
    pub fn document(self, kind: &str, name: &str) -> Node {
        let metadata = map(&self.span).value("name", name).build();
        map(&self.span)
            .value("apiVersion", API_VERSION)
            .value("kind", kind)
            .node("metadata", metadata)
            .node("spec", self.build())
            .build()
    }
}

pub fn list(items: Vec<Node>, span: &Span) -> Node {
    Node {
        kind: NodeKind::List(items.into()),
        span: span.clone(),
    }
}

/// A number of seconds as a duration.
pub fn seconds(number: i64) -> String {
    format!("{number}s")
}
