//! Deadlines, and the margins around them that let the server have the last word.

use std::time::Duration;

pub type Deadline = tokio::time::Instant;

/// The time that one read gets, however short the timeout.
pub const LAST_READ: Duration = Duration::from_secs(1);

/// The deadline for a read that comes after a timeout, or that has none of its own.
pub fn one_read_from_now() -> Deadline {
    Deadline::now() + LAST_READ
}

pub trait Margins {
    /// This deadline, put off if need be so that a request which is sent now can be answered.
    fn allowing_one_read(self) -> Deadline;

    /// When to stop repeating a refused request, so that it is the refusal that gets reported and
    /// not the lack of an answer.
    fn before_last_retry(self) -> Deadline;

    /// When to stop waiting for a kind or a file to turn up, so that its absence gets reported.
    fn before_last_lookup(self) -> Deadline;
}

impl Margins for Deadline {
    fn allowing_one_read(self) -> Deadline {
        self.max(one_read_from_now())
    }

    fn before_last_retry(self) -> Deadline {
        self - Duration::from_millis(250)
    }

    fn before_last_lookup(self) -> Deadline {
        self - Duration::from_millis(100)
    }
}
