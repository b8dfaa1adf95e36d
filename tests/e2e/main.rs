//! Black-box tests of the `kerf` binary.
