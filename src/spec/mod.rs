//! Tests, step templates, lifecycles and configuration as typed values, and how they are found and
//! loaded.

mod builtin;
mod configuration;
mod discovery;
mod document;
mod field;
mod files;
mod filter;
mod lifecycle;
pub mod lint;
mod load;
pub mod model;
mod numbered;
mod path;
mod reference;
mod rules;
mod schema;
mod selector;
mod settings;
mod suite;
mod values;
mod version;

pub use builtin::files as built_in_files;
pub use configuration::read as read_configuration;
pub use discovery::EVIDENCE_MARKER;
pub use field::Text;
pub use files::Files;
pub use lifecycle::{HistoryEntry, Lifecycle, Lifecycles};
pub use load::Test;
pub use model::*;
pub use reference::reference;
pub use schema::schemas;
pub use selector::Selector;
pub use settings::{Origin, Settings};
pub use suite::{Case, Search, Shard, Suite};
pub use values::ValueSources;

#[cfg(test)]
pub fn decode_operation(node: &crate::yaml::Node) -> Operation {
    let mut problems = Vec::new();
    field::Decode::decode(node, &mut problems).unwrap_or_else(|| panic!("{problems:?}"))
}
