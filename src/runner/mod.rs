//! Schedules tests and runs their steps.
