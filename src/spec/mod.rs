//! Tests, step templates, lifecycles and configuration as typed values, and how they are found and
//! loaded. `gather` reads a suite, in Chainsaw's format or through the front end in `kuttl`.

mod build;
mod builtin;
mod configuration;
mod discovery;
mod document;
mod field;
mod files;
mod filter;
mod gather;
pub mod kuttl;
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
pub use gather::kuttl_folders;
pub use lifecycle::{HistoryEntry, Lifecycle, Lifecycles};
pub use load::{KuttlOrigin, Test};
pub use model::*;
pub use path::test_name;
pub use reference::reference;
pub use schema::schemas;
pub use selector::Selector;
pub use settings::{Origin, Settings};
pub use suite::{Case, Format, Search, Shard, Suite};
pub use values::ValueSources;

#[cfg(test)]
pub fn decode_operation(node: &crate::yaml::Node) -> Operation {
    let mut problems = Vec::new();
    field::Decode::decode(node, &mut problems).unwrap_or_else(|| panic!("{problems:?}"))
}
