//! Text to a tree with positions, read as Kubernetes reads it. `docs/yaml.md` gives the rules and
//! the limits.

mod file;
mod keys;
mod limits;
mod node;
mod reader;
mod scalar;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

pub use file::{MAX_BYTES, decode, read};
pub use node::{Key, Node, NodeKind};
pub use write::to_string;

use crate::source::{Diagnostic, Source};
use crate::value::Value;

/// Chainsaw reads its own documents and Kubernetes objects by slightly different rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A repeated key is an error, also where a merge key brings it in.
    Test,
    /// `--remarshal`: a merge key only fills in what is missing, `yes` is text, and a date becomes
    /// a timestamp.
    Remarshal,
    /// Of repeated keys, the last one wins.
    Resource,
}

/// Every document that has content.
pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Result<Vec<Node>, Diagnostic> {
    reader::documents(source, dialect)
}

/// The first document that has content, or null.
pub fn parse_value(text: &str) -> Result<Value, Diagnostic> {
    let documents = parse(&Source::new("<text>", text), Dialect::Resource)?;
    Ok(documents.first().map(Node::to_value).unwrap_or_default())
}
