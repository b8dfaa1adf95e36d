//! Kubernetes' CEL libraries for quantities and semantic versions.

use std::cmp::Ordering;
use std::sync::Arc;

use cel::Value as Cel;
use semver::Version;

use super::convert::{Typed, as_typed, typed};
use crate::expr::error::{ExprError, Result};
use crate::expr::quantity::Quantity;

const QUANTITY: &str = "kubernetes.Quantity";
const SEMVER: &str = "kubernetes.Semver";

pub const NAMES: &[&str] = &[
    "quantity",
    "isQuantity",
    "sign",
    ".sign",
    ".isInteger",
    ".asInteger",
    ".asApproximateFloat",
    ".add",
    ".sub",
    ".isGreaterThan",
    ".isLessThan",
    ".compareTo",
    "semver",
    "isSemver",
    ".major",
    ".minor",
    ".patch",
];

fn wrap(quantity: Quantity) -> Cel {
    Cel::Opaque(Arc::new(Typed {
        name: QUANTITY,
        text: quantity.to_string(),
        identity: quantity.nanos.to_string(),
    }))
}

fn quantity(value: &Cel) -> Option<Quantity> {
    Quantity::parse(&as_typed(value).filter(|typed| typed.name == QUANTITY)?.text)
}

fn quantity_or_integer(value: &Cel) -> Option<Quantity> {
    match value {
        Cel::Int(number) => Some(Quantity::whole(*number)),
        _ => quantity(value),
    }
}

/// The order of two quantities, or of two versions.
fn compare(left: &Cel, right: &Cel) -> Option<Ordering> {
    if let Some(left) = quantity(left) {
        return Some(left.nanos.cmp(&quantity(right)?.nanos));
    }
    Some(version(left)?.cmp_precedence(&version(right)?))
}

fn version(value: &Cel) -> Option<Version> {
    Version::parse(&as_typed(value).filter(|typed| typed.name == SEMVER)?.text).ok()
}

/// The option `true` asks to normalise first: to drop a `v` and leading zeros, and to fill in
/// missing numbers with zeros.
fn read_version(text: &str, options: &[Cel]) -> Option<Version> {
    if options != [Cel::Bool(true)] {
        return Version::parse(text).ok();
    }
    let text = text.strip_prefix('v').unwrap_or(text);
    let (release, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let mut numbers = release
        .split('.')
        .map(|number| number.parse::<u64>().ok())
        .collect::<Option<Vec<_>>>()?;
    numbers.resize(numbers.len().max(3), 0);
    let numbers: Vec<String> = numbers.iter().map(u64::to_string).collect();
    Version::parse(&(numbers.join(".") + rest)).ok()
}

/// `None` if no function here takes these arguments.
pub fn call(name: &str, arguments: &[Cel]) -> Option<Result<Cel>> {
    Some(match (name, arguments) {
        ("quantity", [Cel::String(text)]) => Quantity::parse(text)
            .map(wrap)
            .ok_or_else(|| ExprError::new("this is not a quantity")),
        ("isQuantity", [Cel::String(text)]) => Ok(Quantity::parse(text).is_some().into()),
        ("sign" | ".sign", [value]) => Ok(Cel::Int(quantity(value)?.nanos.signum() as i64)),
        (".isInteger", [value]) => Ok(quantity(value)?.as_i64().is_some().into()),
        (".asInteger", [value]) => quantity(value)?
            .as_i64()
            .map(Cel::Int)
            .ok_or_else(|| ExprError::new("the quantity is no integer")),
        (".asApproximateFloat", [value]) => Ok(Cel::Float(quantity(value)?.as_f64())),
        (".add", [left, right]) => quantity(left)?.plus(quantity_or_integer(right)?).map(wrap),
        (".sub", [left, right]) => quantity(left)?.minus(quantity_or_integer(right)?).map(wrap),
        (".isGreaterThan", [left, right]) => Ok(compare(left, right)?.is_gt().into()),
        (".isLessThan", [left, right]) => Ok(compare(left, right)?.is_lt().into()),
        (".compareTo", [left, right]) => Ok(Cel::Int(compare(left, right)? as i64)),
        ("semver", [Cel::String(text), options @ ..]) => read_version(text, options)
            .map(|version| typed(SEMVER, version))
            .ok_or_else(|| ExprError::new("this is not a semantic version")),
        ("isSemver", [Cel::String(text), options @ ..]) => {
            Ok(read_version(text, options).is_some().into())
        }
        (".major", [value]) => Ok(Cel::Int(version(value)?.major.try_into().ok()?)),
        (".minor", [value]) => Ok(Cel::Int(version(value)?.minor.try_into().ok()?)),
        (".patch", [value]) => Ok(Cel::Int(version(value)?.patch.try_into().ok()?)),
        _ => return None,
    })
}
