//! The newest lines that a service printed, each with its time of arrival.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::sync::watch;

use crate::clock::Moment;

/// Beyond this many bytes, the oldest lines are dropped.
const KEPT: usize = 8 << 20;
/// A longer line is split.
const LONGEST_LINE: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Counted from 0, dropped lines included.
    pub number: u64,
    pub at: Moment,
    pub text: Arc<str>,
}

impl Line {
    fn size(&self) -> usize {
        size_of::<Self>() + self.text.len()
    }
}

/// Its clones share their lines.
#[derive(Clone, Debug, Default)]
pub struct Log(watch::Sender<Lines>);

#[derive(Debug, Default)]
struct Lines {
    kept: VecDeque<Line>,
    size: usize,
    dropped: u64,
}

impl Lines {
    fn end(&self) -> u64 {
        self.dropped + self.kept.len() as u64
    }
}

impl Log {
    /// The number that the next line will have.
    pub fn end(&self) -> u64 {
        self.0.borrow().end()
    }

    /// The kept lines from this number on.
    pub fn since(&self, number: u64) -> Vec<Line> {
        let lines = self.0.borrow();
        let first = lines.kept.partition_point(|line| line.number < number);
        lines.kept.range(first..).cloned().collect()
    }

    pub fn tail(&self, count: usize) -> Vec<Line> {
        let lines = self.0.borrow();
        let first = lines.kept.len().saturating_sub(count);
        lines.kept.range(first..).cloned().collect()
    }

    /// Waits for the first line that `matches`, from the number `from` on.
    pub async fn wait_for(&self, mut from: u64, mut matches: impl FnMut(&Line) -> bool) -> Line {
        let mut changes = self.0.subscribe();
        loop {
            for line in self.since(from) {
                if matches(&line) {
                    return line;
                }
                from = line.number + 1;
            }
            // This fails only once the sender is gone, and `self` is one.
            let _ = changes.changed().await;
        }
    }

    pub(super) async fn read_from(self, pipe: impl AsyncRead + Unpin) {
        let mut reader = BufReader::new(pipe);
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            let mut line = (&mut reader).take(LONGEST_LINE);
            if !matches!(line.read_until(b'\n', &mut bytes).await, Ok(1..)) {
                return;
            }
            self.push(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']));
        }
    }

    fn push(&self, text: &str) {
        self.0.send_modify(|lines| {
            let line = Line {
                number: lines.end(),
                at: Moment::now(),
                text: text.into(),
            };
            lines.size += line.size();
            lines.kept.push_back(line);
            while lines.size > KEPT
                && let Some(oldest) = lines.kept.pop_front()
            {
                lines.size -= oldest.size();
                lines.dropped += 1;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_lines_are_dropped_and_the_rest_keep_their_numbers() {
        let log = Log::default();
        for _ in 0..10 {
            log.push(&"x".repeat(KEPT / 4));
        }
        let numbers: Vec<u64> = log.since(2).iter().map(|line| line.number).collect();
        assert_eq!(numbers, [7, 8, 9]);
    }
}
