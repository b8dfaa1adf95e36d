//! The documents that users write, as types. A [`Node`](crate::yaml::Node) in them may be, or hold,
//! an expression.

mod common;
mod configuration;
mod explore;
mod group;
mod inspect;
mod lifecycle;
mod node;
mod operation;
mod operator;
mod process;
mod resource;
mod test;
mod time;
mod traits;

pub use common::*;
pub use configuration::*;
pub use explore::*;
pub use group::*;
pub use inspect::*;
pub use lifecycle::*;
pub use node::*;
pub use operation::*;
pub use operator::*;
pub use process::*;
pub use resource::*;
pub use test::*;
pub use time::*;
pub use traits::*;
