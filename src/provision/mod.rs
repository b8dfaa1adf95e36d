//! Gets a cluster.
