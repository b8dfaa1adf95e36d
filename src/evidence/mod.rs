//! The stored form of a recording.
