//! Tests, step templates, lifecycles and configuration as typed values.
