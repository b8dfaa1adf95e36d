//! Child processes and their groups.
