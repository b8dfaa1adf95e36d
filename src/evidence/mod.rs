//! The stored form of a recording, and the masking of secrets.

mod mask;

pub use mask::{MASK, Masker};
