//! JMESPath, CEL, their functions and bindings.
