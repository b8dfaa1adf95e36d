//! Moments and durations: one steady clock for the whole run, and durations spelt as Go spells
//! them.

use std::ops::{Add, Sub};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A point in time, written in RFC 3339. It follows a steady clock, so a change to the wall clock
/// cannot reorder two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Moment(pub Timestamp);

impl Moment {
    pub fn now() -> Self {
        static ORIGIN: LazyLock<(Moment, Instant)> =
            LazyLock::new(|| (Moment(Timestamp::now()), Instant::now()));
        let (wall_time, steady_time) = *ORIGIN;
        wall_time + steady_time.elapsed()
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        self.0
            .duration_since(earlier.0)
            .try_into()
            .unwrap_or_default()
    }

    /// Such as `+2.1s`, counted from `start`.
    pub fn offset(self, start: Self) -> String {
        format!("+{:.1}s", self.since(start).as_secs_f64())
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.checked_add(duration).unwrap_or(Timestamp::MAX))
    }
}

impl Sub<Duration> for Moment {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.checked_sub(duration).unwrap_or(Timestamp::MIN))
    }
}

const UNITS: [(&str, i128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("µs", 1_000),
    ("μs", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// Reads a duration such as `1h30m` or `-1.5s`, as nanoseconds.
pub fn parse_nanos(text: &str) -> Option<i64> {
    let (sign, mut rest) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    if rest.is_empty() {
        return None;
    }
    // Zero is the only number that needs no unit.
    if rest == "0" {
        return Some(0);
    }
    let numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut total: i128 = 0;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|character| !numeric(character))?);
        let (unit, after) = after.split_at(after.find(numeric).unwrap_or(after.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
        total = total.checked_add(scaled(number, *scale)?)?;
        rest = after;
    }
    i64::try_from(sign * total).ok()
}

/// A decimal number such as `1.5` times `scale`, rounded down and with no float in between.
fn scaled(number: &str, scale: i128) -> Option<i128> {
    // Even of an hour, later digits are worth less than a nanosecond.
    const MAX_PLACES: usize = 15;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(MAX_PLACES)];
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(scale)? / 10_i128.pow(fraction.len() as u32))
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a duration: write a number and a unit (ms, s, m or h), as in 30s or 1m30s")]
pub struct DurationError(String);

/// Reads a duration that is not negative.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let nanos = parse_nanos(text).and_then(|nanos| u64::try_from(nanos).ok());
    nanos
        .map(Duration::from_nanos)
        .ok_or_else(|| DurationError(text.to_owned()))
}

/// A duration rounded for people: `250ms`, `3.1s`, `9m59s`.
pub fn brief(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let tenths = duration.subsec_millis() / 100;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, 0) => format!("{}ms", duration.as_millis()),
        (0, 0, _) if tenths == 0 => format!("{seconds}s"),
        (0, 0, _) => format!("{seconds}.{tenths}s"),
        (0, minutes, 0) => format!("{minutes}m"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, 0, _) => format!("{hours}h"),
        (hours, minutes, _) => format!("{hours}h{minutes}m"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        assert_eq!(parse_nanos("1s200ms"), Some(1_200_000_000));
        assert_eq!(parse_nanos("-1.5h"), Some(-5_400_000_000_000));
        assert_eq!(parse_nanos(".5µs"), Some(500));
        assert_eq!(parse_nanos("0"), Some(0));
        for bad in ["", "5", "1d", "s", ".s", "1.2.3s", "1 s", "9999999999h"] {
            assert_eq!(parse_nanos(bad), None, "{bad}");
        }
        assert!(parse_duration("-1s").is_err());
    }

    #[test]
    fn brief_durations_drop_what_does_not_matter() {
        let spelt = [250, 3_140, 5_000, 599_300, 600_000, 3_660_000]
            .map(|ms| brief(Duration::from_millis(ms)));
        assert_eq!(spelt, ["250ms", "3.1s", "5s", "9m59s", "10m", "1h1m"]);
    }
}
