//! The parsed form. Operators that follow one another make a flat list, so that only true nesting
//! makes a deep tree.

use std::sync::Arc;

use super::operators::{Arithmetic, Comparison};
use crate::expr::functions::Function;
use crate::value::Value;

#[derive(Debug)]
pub enum Node {
    Current,
    Root,
    Literal(Value),
    Field(Box<str>),
    Variable(Box<str>),
    List(Vec<Node>),
    Map(Vec<(Arc<str>, Node)>),
    Not(Box<Node>),
    /// Unary `+` or `-`, as the factor 1 or -1.
    Sign(i64, Box<Node>),
    Call(&'static Function, Vec<Node>),
    /// `&expression`, which a function applies to values of its choice.
    Reference(Box<Node>),
    Let(Vec<(Box<str>, Node)>, Box<Node>),
    Chain(Box<Node>, Vec<Link>),
}

/// What to do with the value on the left.
#[derive(Debug)]
pub enum Link {
    Dot(Node),
    Pipe(Node),
    Index(i64),
    /// Picks elements, and evaluates the node on each.
    Project(Projection, Node),
    Or(Node),
    And(Node),
    Compare(Comparison, Node),
    Calculate(Arithmetic, Node),
}

#[derive(Debug)]
pub enum Projection {
    /// `[*]`
    Elements,
    /// `*`
    Values,
    /// `[]`
    Flattened,
    /// `[?condition]`
    Filtered(Box<Node>),
    Slice(Box<Slice>),
}

#[derive(Debug)]
pub struct Slice {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: i64,
}

impl Node {
    /// Whether it only picks out a part of a value that exists.
    pub fn is_path(&self) -> bool {
        match self {
            Self::Current | Self::Root | Self::Literal(_) | Self::Field(_) | Self::Variable(_) => {
                true
            }
            Self::Chain(first, links) => {
                first.is_path()
                    && links
                        .iter()
                        .all(|link| matches!(link, Link::Dot(Self::Field(_)) | Link::Index(_)))
            }
            _ => false,
        }
    }
}
