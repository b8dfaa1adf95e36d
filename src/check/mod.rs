//! Assertion trees and templates: expected against actual gives a match or located mismatches.
//! `docs/assertions.md` gives the rules.

mod fault;
mod hint;
mod keys;
mod matcher;
mod mismatch;
mod query;
mod survey;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod tree;

pub use keys::{KeyPath, Subject};
pub use mismatch::Mismatch;
pub use query::{Query, Selection};
pub use survey::{Role, additions, expressions, plain_texts};
pub use syntax::is_expression;
pub use template::{render, render_resource, render_text, render_texts};
pub use tree::Tree;
