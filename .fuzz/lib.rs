//! The modules of kerf that read what users write. They are not public in its library, so they are
//! compiled in here.
#![allow(dead_code, unused_imports)]

#[path = "../src/check/mod.rs"]
pub mod check;
#[path = "../src/clock.rs"]
pub mod clock;
#[path = "../src/expr/mod.rs"]
pub mod expr;
#[path = "../src/source/mod.rs"]
pub mod source;
#[path = "../src/sync.rs"]
pub mod sync;
#[path = "../src/value/mod.rs"]
pub mod value;
#[path = "../src/yaml/mod.rs"]
pub mod yaml;
