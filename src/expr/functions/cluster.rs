//! The `x_k8s_*` functions, which read a cluster through [`ClusterReader`].

use super::call::Call;
use super::signature::Type::{Any, Text};
use super::signature::{Function, Reads, function};
use crate::expr::error::{ExprError, Result};
use crate::expr::{ClusterReader, ReadError};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    function("x_k8s_exists", &[Any, Text, Text, Text, Text], |call| {
        Ok(object(call)?.is_some().into())
    })
    .reading(Reads::Cluster),
    function("x_k8s_get", &[Any, Text, Text, Text, Text], get).reading(Reads::Cluster),
    function("x_k8s_list", &[Any, Text, Text, Text], list)
        .requiring(3)
        .reading(Reads::Cluster),
    function("x_k8s_resource_exists", &[Any, Text, Text], resource_exists).reading(Reads::Cluster),
    function("x_k8s_server_version", &[Any], |call| {
        Ok(reader(call, "config")?.server_version()?)
    })
    .reading(Reads::Cluster),
];

/// What a request counts for, so that one evaluation cannot make requests without end.
const STEPS_PER_READ: usize = 1000;

impl From<ReadError> for ExprError {
    fn from(error: ReadError) -> Self {
        Self::undecided(error.0)
    }
}

fn reader<'a>(call: &Call<'a>, name: &str) -> Result<&'a dyn ClusterReader> {
    call.budget.spend(STEPS_PER_READ)?;
    call.bindings
        .cluster(name, call.value(0))
        .ok_or_else(|| call.invalid(0, &format!("the `${name}` of a cluster")))
}

fn object(call: &Call) -> Result<Option<Value>> {
    if call.text(4).is_empty() {
        return Err(call.invalid(4, "a name that is not empty"));
    }
    Ok(reader(call, "client")?.get(call.text(1), call.text(2), call.text(3), call.text(4))?)
}

fn get(call: &Call) -> Result<Value> {
    object(call)?
        .ok_or_else(|| ExprError::new(format!("{} {:?} not found", call.text(2), call.text(4))))
}

fn list(call: &Call) -> Result<Value> {
    let namespace = Some(call.text(3)).filter(|namespace| !namespace.is_empty());
    Ok(reader(call, "client")?.list(call.text(1), call.text(2), namespace)?)
}

fn resource_exists(call: &Call) -> Result<Value> {
    Ok(reader(call, "client")?
        .serves(call.text(1), call.text(2))?
        .into())
}
