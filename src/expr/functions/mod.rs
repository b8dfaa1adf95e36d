//! The functions of JMESPath expressions. Each file holds a table of signatures, and what its
//! functions do.

mod arithmetic;
mod call;
mod certificates;
mod cluster;
mod convert;
mod layout;
mod lists;
mod metrics;
mod numbers;
mod objects;
mod patterns;
mod random;
mod signature;
mod strings;
mod time;
mod versions;

pub use call::Argument;
pub use layout::format_duration;
pub use numbers::compare_numbers;
pub use signature::{Function, Reads};

use super::error::{ExprError, Result, shortened};

pub fn all() -> impl Iterator<Item = &'static Function> {
    [
        lists::FUNCTIONS,
        strings::FUNCTIONS,
        objects::FUNCTIONS,
        convert::FUNCTIONS,
        numbers::FUNCTIONS,
        arithmetic::FUNCTIONS,
        patterns::FUNCTIONS,
        time::FUNCTIONS,
        certificates::FUNCTIONS,
        cluster::FUNCTIONS,
        metrics::FUNCTIONS,
        random::FUNCTIONS,
        versions::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

pub fn find(name: &str) -> Result<&'static Function> {
    all().find(|function| function.name == name).ok_or_else(|| {
        let error = ExprError::new(format!("unknown function `{}`", shortened(name)));
        error.suggest("", name, all().map(|function| function.name))
    })
}
