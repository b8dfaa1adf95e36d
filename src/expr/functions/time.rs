//! Functions of times, which are RFC 3339 text, and of durations.

use chrono::{Datelike, Local, SecondsFormat, TimeDelta, Timelike, Utc};

use super::call::Call;
use super::layout::{self, RFC_3339, Time, format_duration};
use super::signature::Type::Text;
use super::signature::{Function, Reads, function};
use crate::clock::parse_nanos;
use crate::expr::error::{ExprError, Result};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("time_add", &[Text, Text], |call| {
        shifted(time(call, 0)?, duration(call, 1)?)
    }),
    function("time_after", &[Text, Text], |call| {
        Ok((time(call, 0)? > time(call, 1)?).into())
    }),
    function("time_before", &[Text, Text], |call| {
        Ok((time(call, 0)? < time(call, 1)?).into())
    }),
    function("time_between", &[Text, Text, Text], between),
    function("time_diff", &[Text, Text], |call| {
        Ok(elapsed(time(call, 0)?, time(call, 1)?))
    }),
    function("time_now", &[], |_| {
        Ok(written(Local::now().fixed_offset()))
    })
    .reading(Reads::Clock),
    function("time_now_utc", &[], |_| {
        Ok(written(Utc::now().fixed_offset()))
    })
    .reading(Reads::Clock),
    function("time_parse", &[Text, Text], |call| {
        laid_out(call, 1).map(written)
    }),
    function("time_since", &[Text, Text, Text], since).reading(Reads::Clock),
    function("time_to_cron", &[Text], to_cron),
    function("time_truncate", &[Text, Text], truncate),
    function("time_utc", &[Text], |call| {
        Ok(written(time(call, 0)?.to_utc().fixed_offset()))
    }),
];

/// Truncation counts from the first of January of the year 1, a Monday, as it does in Go.
const SECONDS_BEFORE_1970: i128 = 62_135_596_800;

fn time(call: &Call, index: usize) -> Result<Time> {
    layout::parse(RFC_3339, call.text(index))
        .ok_or_else(|| call.invalid(index, "a time such as 2031-06-09T18:20:00Z"))
}

/// A time in the layout that the first argument gives.
fn laid_out(call: &Call, index: usize) -> Result<Time> {
    layout::parse(call.text(0), call.text(index)).ok_or_else(|| {
        call.invalid(index, "a time that fits the layout")
            .with_help(
                "a layout shows how Mon Jan 2 15:04:05 -0700 2006 would be written, \
             as in '2006-01-02'",
            )
    })
}

fn duration(call: &Call, index: usize) -> Result<i64> {
    parse_nanos(call.text(index))
        .ok_or_else(|| call.invalid(index, "a duration such as 90s or 1h30m"))
}

fn written(time: Time) -> Value {
    time.to_rfc3339_opts(SecondsFormat::Secs, true).into()
}

fn shifted(time: Time, nanos: i64) -> Result<Value> {
    let shifted = time.checked_add_signed(TimeDelta::nanoseconds(nanos));
    shifted
        .map(written)
        .ok_or_else(|| ExprError::new("the time is out of range"))
}

fn elapsed(start: Time, end: Time) -> Value {
    // Go gives the longest duration that it can hold for one that is longer.
    let longest = if end > start { i64::MAX } else { i64::MIN };
    format_duration((end - start).num_nanoseconds().unwrap_or(longest)).into()
}

fn between(call: &Call) -> Result<Value> {
    let moment = time(call, 0)?;
    let start = time(call, 1)?;
    let end = time(call, 2)?;
    Ok((start < moment && moment < end).into())
}

fn since(call: &Call) -> Result<Value> {
    let read = if call.text(0).is_empty() {
        time
    } else {
        laid_out
    };
    let end = if call.text(2).is_empty() {
        Utc::now().fixed_offset()
    } else {
        read(call, 2)?
    };
    Ok(elapsed(read(call, 1)?, end))
}

fn to_cron(call: &Call) -> Result<Value> {
    let time = time(call, 0)?;
    let weekday = time.weekday().num_days_from_sunday();
    Ok(format!(
        "{} {} {} {} {weekday}",
        time.minute(),
        time.hour(),
        time.day(),
        time.month()
    )
    .into())
}

fn truncate(call: &Call) -> Result<Value> {
    let time = time(call, 0)?;
    let unit = duration(call, 1)?;
    let nanos = (i128::from(time.timestamp()) + SECONDS_BEFORE_1970) * 1_000_000_000
        + i128::from(time.nanosecond());
    shifted(time, -(nanos.rem_euclid(unit.max(1).into()) as i64))
}
