//! `semver_compare`. Its ranges are those of Chainsaw, which differ from Cargo's and npm's.

use semver::Version;

use super::call::Call;
use super::signature::Type::Text;
use super::signature::{Function, function};
use crate::expr::error::Result;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[function("semver_compare", &[Text, Text], semver_compare)];

const OPERATOR_CHARACTERS: [char; 4] = ['<', '>', '=', '!'];

fn semver_compare(call: &Call) -> Result<Value> {
    // Chainsaw takes a version that it cannot read as 0.0.0.
    let version = Version::parse(call.text(0)).unwrap_or(Version::new(0, 0, 0));
    let mut any = false;
    // Every alternative is read, so that a bad one is an error even after a match.
    for bounds in call.text(1).split("||") {
        any |= meets_all(&version, bounds).ok_or_else(|| {
            call.invalid(1, "a range of versions")
                .with_help("write full versions, as in '>=1.4.0 <2.0.0 || 3.x'")
        })?;
    }
    Ok(any.into())
}

/// `None` if the bounds cannot be read.
fn meets_all(version: &Version, bounds: &str) -> Option<bool> {
    let mut rest = bounds.trim();
    if rest.is_empty() {
        return None;
    }
    let mut all = true;
    while !rest.is_empty() {
        let (operator, after) =
            rest.split_at(rest.find(|character| !OPERATOR_CHARACTERS.contains(&character))?);
        let (bound, after) = after
            .trim_start()
            .split_once(' ')
            .unwrap_or((after.trim_start(), ""));
        all &= meets(version, operator, bound)?;
        rest = after.trim_start();
    }
    Some(all)
}

fn meets(version: &Version, operator: &str, bound: &str) -> Option<bool> {
    let (below, above) = match wildcard_span(bound) {
        Some((first, beyond)) => (
            version.cmp_precedence(&first).is_lt(),
            version.cmp_precedence(&beyond).is_ge(),
        ),
        None => {
            let order = version.cmp_precedence(&Version::parse(bound).ok()?);
            (order.is_lt(), order.is_gt())
        }
    };
    Some(match operator {
        "" | "=" | "==" => !below && !above,
        "!" | "!=" => below || above,
        "<" => below,
        "<=" => !above,
        ">" => above,
        ">=" => !below,
        _ => return None,
    })
}

/// For `1.x` or `1.4.x`, the first version inside and the first beyond.
fn wildcard_span(bound: &str) -> Option<(Version, Version)> {
    let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
    Some(match bound.split('.').collect::<Vec<_>>()[..] {
        [major, "x"] | [major, "x", "x"] => (
            Version::new(number(major)?, 0, 0),
            Version::new(number(major)? + 1, 0, 0),
        ),
        [major, minor, "x"] => {
            let major = number(major)?;
            let minor = number(minor)?;
            (
                Version::new(major, minor, 0),
                Version::new(major, minor + 1, 0),
            )
        }
        _ => return None,
    })
}
