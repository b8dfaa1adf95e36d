//! Kubernetes quantities such as `500m` and `1Gi`, held exactly.

use std::fmt;

use super::error::{ExprError, Result};

const ONE: i128 = 1_000_000_000;
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// Billionths of a unit, the finest that Kubernetes keeps.
    pub nanos: i128,
    /// The decimal places with which it was written, which is as far as a division goes.
    places: u32,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Decimal,
    Binary,
    Exponent,
}

/// A suffix multiplies by `factor`, and by ten to the power of `exponent`.
struct Suffix {
    style: Style,
    factor: i128,
    exponent: i64,
}

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == text) {
            return Some(Self {
                style: Style::Decimal,
                factor: 1,
                exponent: index as i64 * 3 - 9,
            });
        }
        if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == text) {
            return Some(Self {
                style: Style::Binary,
                factor: 1 << (10 * index),
                exponent: 0,
            });
        }
        let exponent: i32 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
        Some(Self {
            style: Style::Exponent,
            factor: 1,
            exponent: exponent.into(),
        })
    }
}

/// Refuses an overflow, and the one number that cannot be negated.
fn fitted(nanos: Option<i128>) -> Result<i128> {
    nanos
        .filter(|nanos| *nanos != i128::MIN)
        .ok_or_else(|| ExprError::new("the quantity is too large"))
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let numeric = unsigned
            .bytes()
            .take_while(|byte| byte.is_ascii_digit() || *byte == b'.')
            .count();
        let (number, suffix) = unsigned.split_at(numeric);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let Suffix {
            style,
            factor,
            exponent,
        } = Suffix::parse(suffix)?;
        let mut places = fraction.len() as i64 - exponent;
        let mut nanos = shift(digits.checked_mul(factor)?, 9 - places)?;
        if style == Style::Binary {
            // Kubernetes caps a binary quantity, and keeps a fraction of one at full precision.
            nanos = nanos.min(i128::from(i64::MAX) * ONE);
            if places > 0 {
                places = 9;
            }
        }
        Some(Self {
            nanos: if text.starts_with('-') { -nanos } else { nanos },
            places: places.clamp(0, 9) as u32,
            style,
        })
    }

    pub fn whole(number: i64) -> Self {
        Self {
            nanos: i128::from(number) * ONE,
            places: 0,
            style: Style::Decimal,
        }
    }

    pub fn as_i64(self) -> Option<i64> {
        if self.nanos % ONE != 0 {
            return None;
        }
        i64::try_from(self.nanos / ONE).ok()
    }

    pub fn as_f64(self) -> f64 {
        (self.nanos / ONE) as f64 + (self.nanos % ONE) as f64 / ONE as f64
    }

    pub fn plus(self, other: Self) -> Result<Self> {
        let style = if self.nanos == 0 {
            other.style
        } else {
            self.style
        };
        Ok(Self {
            nanos: fitted(self.nanos.checked_add(other.nanos))?,
            style,
            ..self
        })
    }

    pub fn minus(self, other: Self) -> Result<Self> {
        self.plus(Self {
            nanos: -other.nanos,
            ..other
        })
    }

    pub fn times(self, factor: Self) -> Result<Self> {
        let (factor, places) = factor.digits();
        let product = fitted(self.nanos.checked_mul(factor))?;
        let nanos = fitted(shift(product.abs(), -i64::from(places)))?;
        Ok(Self {
            nanos: nanos * product.signum(),
            ..self
        })
    }

    /// Rounds towards zero, at the last decimal place that either was written with. The divisor is
    /// not zero.
    pub fn over(self, divisor: Self) -> Result<Self> {
        let (digits, places) = divisor.digits();
        let quotient = fitted(
            self.nanos
                .checked_mul(10_i128.pow(places))
                .and_then(|nanos| nanos.checked_div(digits)),
        )?;
        Ok(Self {
            nanos: quotient - quotient % 10_i128.pow(9 - self.places.max(places)),
            ..self
        })
    }

    /// `None` unless both are whole, and the divisor is not zero.
    pub fn remainder(self, divisor: Self) -> Option<Self> {
        Some(Self {
            style: self.style,
            ..Self::whole(self.as_i64()?.checked_rem(divisor.as_i64()?)?)
        })
    }

    /// The digits as an integer, and how many of them follow the point.
    fn digits(self) -> (i128, u32) {
        (self.nanos / 10_i128.pow(9 - self.places), self.places)
    }
}

/// Multiplies by a power of ten, rounding up. The number is not negative.
fn shift(number: i128, exponent: i64) -> Option<i128> {
    if number == 0 {
        return Some(0);
    }
    let power = u32::try_from(exponent.unsigned_abs())
        .ok()
        .and_then(|exponent| 10_i128.checked_pow(exponent));
    if exponent >= 0 {
        return number.checked_mul(power?);
    }
    // A divisor too large to hold is larger than the number, which then rounds up to 1.
    Some(power.map_or(1, |power| (number - 1) / power + 1))
}

/// Divides by `base` for as long as that is exact, up to `most` times, and says how often it did.
fn reduce(mut number: i128, base: i128, most: usize) -> (i128, usize) {
    let mut times = 0;
    while times < most && number % base == 0 {
        number /= base;
        times += 1;
    }
    (number, times)
}

/// The canonical form: a whole number with the largest suffix that keeps it exact.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return formatter.write_str("0");
        }
        if self.style == Style::Binary && self.nanos % ONE == 0 && self.nanos.abs() >= 1024 * ONE {
            let (number, at) = reduce(self.nanos / ONE, 1024, BINARY_SUFFIXES.len() - 1);
            return write!(formatter, "{number}{}", BINARY_SUFFIXES[at]);
        }
        let (number, at) = reduce(self.nanos, 1000, DECIMAL_SUFFIXES.len() - 1);
        let exponent = at as i32 * 3 - 9;
        if self.style == Style::Exponent && exponent != 0 {
            write!(formatter, "{number}e{exponent}")
        } else {
            write!(formatter, "{number}{}", DECIMAL_SUFFIXES[at])
        }
    }
}
