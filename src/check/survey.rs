//! What a document holds, found without evaluating anything. Lint builds on it.

use super::syntax::{Body, Code, Spelling, Spread};
use crate::expr::{Expression, Language};
use crate::source::{Diagnostic, Span};
use crate::yaml::{Key, Node, NodeKind};

/// How a document is used, which decides where it can have expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In keys and in values.
    Tree,
    /// In values only.
    Template,
}

/// An expression as it stands in a document.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    pub span: &'a Span,
    code: Code<'a>,
}

impl Written<'_> {
    /// `language` counts only if the expression has no prefix.
    pub fn parse(&self, language: Language) -> Result<Expression, Diagnostic> {
        self.code.parse(language, self.span)
    }
}

/// Every expression, in the order written.
pub fn expressions(node: &Node, role: Role) -> Vec<Written<'_>> {
    let mut found = Vec::new();
    visit(node, &mut |key, node| {
        if let (Role::Tree, Some(key)) = (role, key)
            && let Body::Expression(code) = Spelling::of_key(&key.name).body
        {
            found.push(Written {
                span: &key.span,
                code,
            });
        }
        if let Some(code) = node.as_str().and_then(Code::of) {
            found.push(Written {
                span: &node.span,
                code,
            });
        }
    });
    found
}

/// Every value that is text and no expression.
pub fn plain_texts(node: &Node) -> Vec<(&str, &Span)> {
    let mut found = Vec::new();
    visit(node, &mut |_, node| {
        if let Some(text) = node.as_str()
            && Code::of(text).is_none()
        {
            found.push((text, &node.span));
        }
    });
    found
}

/// The keys of a tree that Chainsaw would not understand: those that start with `+.`.
pub fn additions(node: &Node) -> Vec<Span> {
    let mut found = Vec::new();
    visit(node, &mut |key, _| {
        if let Some(key) = key
            && Spelling::of_key(&key.name).spread == Spread::AnyOrder
        {
            found.push(key.span.clone());
        }
    });
    found
}

fn visit<'a>(root: &'a Node, see: &mut impl FnMut(Option<&'a Key>, &'a Node)) {
    let mut waiting = vec![(None, root)];
    while let Some((key, node)) = waiting.pop() {
        see(key, node);
        match &node.kind {
            NodeKind::Scalar(_) => {}
            NodeKind::List(items) => waiting.extend(items.iter().rev().map(|item| (None, item))),
            NodeKind::Map(entries) => {
                waiting.extend(entries.iter().rev().map(|(key, node)| (Some(key), node)))
            }
        }
    }
}
