//! Tests, step templates, lifecycles and configuration as typed values.

mod field;
mod model;
mod settings;
mod version;

pub use field::Text;
pub use model::*;
pub use settings::{Origin, Settings};
