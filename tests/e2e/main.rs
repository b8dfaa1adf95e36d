//! Black-box tests of the `kerf` binary.

mod support;
