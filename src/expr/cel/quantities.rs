//! Kubernetes' CEL libraries for quantities and semantic versions.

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

fn version(value: &Cel) -> Option<Version> {
    Version::parse(&as_typed(value).filter(|typed| typed.name == SEMVER)?.text).ok()
}

/// To normalise is to drop a `v` and leading zeros, and to fill in what is missing with zeros.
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
    Version::parse(
        &(numbers
            .iter()
            .map(u64::to_string)
            .collect::<Vec<_>>()
            .join(".")
            + rest),
    )
    .ok()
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
        (".add" | ".sub", [left, right]) => {
            let right = if let Cel::Int(number) = right {
                Quantity::whole(*number)
            } else {
                quantity(right)?
            };
            if name == ".add" {
                quantity(left)?.plus(right)
            } else {
                quantity(left)?.minus(right)
            }
            .map(wrap)
        }
        (".isGreaterThan" | ".isLessThan" | ".compareTo", [left, right]) => {
            let of_quantities = quantity(left)
                .zip(quantity(right))
                .map(|(left, right)| left.nanos.cmp(&right.nanos));
            let order =
                of_quantities.or_else(|| Some(version(left)?.cmp_precedence(&version(right)?)))?;
            Ok(if name == ".compareTo" {
                Cel::Int(order as i64)
            } else {
                (order.is_ne() && order.is_gt() == (name == ".isGreaterThan")).into()
            })
        }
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
