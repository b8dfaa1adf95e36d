//! Text to a tree with positions, read as Kubernetes reads it.

mod node;

pub use node::{Key, Node, NodeKind};
