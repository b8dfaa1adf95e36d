//! `cel`: waits until expressions over several objects are true.

use std::collections::BTreeMap;

use futures::FutureExt;
use futures::future::select_all;

use super::Checked;
use super::op::{OperationRun, cannot};
use crate::check::Selection;
use crate::cluster::{ApiError, Margins, Target};
use crate::expr::{Expression, Language};
use crate::runner::window::not_installed;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Cel, NamedObject, Text, TimeoutKind};
use crate::value::{Map, Value};
use crate::watch::{self, View};
use crate::yaml::Node;

/// One of the objects that the expressions read.
struct Watched<'a> {
    written: &'a NamedObject,
    target: Target,
    view: View,
}

impl Watched<'_> {
    /// Waits for the next change. `false` once the time is up.
    async fn advance(&mut self, budget: Budget) -> Result<bool, Diagnostic> {
        let changes = self.view.next().await.map_err(|error| {
            cannot(format!("read {}", self.target), &error, budget.limit)
                .at(&self.written.name.span)
        })?;
        Ok(changes.is_some())
    }
}

pub async fn run(op: &mut OperationRun<'_>, cel: &Cel) -> Checked {
    let variables: Vec<&str> = cel.objects.iter().map(|one| &*one.variable).collect();
    let budget = op.begin(&variables.join(", "), TimeoutKind::Assert);
    let mut all = Vec::new();
    for written in &cel.objects {
        all.push(open(op, written, budget).await?);
    }
    for watched in &mut all {
        watched.advance(budget).await?;
    }
    loop {
        let Err(failure) = judge(op, cel, &all) else {
            return Ok(());
        };
        if all.is_empty() {
            return Err(failure);
        }
        let changes = all.iter_mut().map(|one| one.advance(budget).boxed());
        let (has_changed, ..) = select_all(changes).await;
        if !has_changed? {
            return Err(failure.detail(budget.limit.explain()));
        }
    }
}

async fn open<'a>(
    op: &mut OperationRun<'_>,
    written: &'a NamedObject,
    Budget { limit, deadline }: Budget,
) -> Result<Watched<'a>, Diagnostic> {
    let text = |node: &Node| {
        if op.scope.template {
            op.scope.text(node)
        } else {
            Ok(node.as_str().unwrap_or_default().to_owned())
        }
    };
    let name = text(&written.name)?;
    if name.is_empty() {
        return Err(Diagnostic::error("the name comes out empty")
            .at(&written.name.span)
            .help("check the bindings that it reads"));
    }
    let cluster = op.cluster()?;
    let read_by = deadline.allowing_one_read();
    let api_version = text(&written.object_type.api_version)?;
    let kind = text(&written.object_type.kind)?;
    let namespace = written.namespace.as_ref().map(text).transpose()?;
    let selection = Selection {
        kind: cluster.proper_kind(&api_version, kind, read_by).await,
        api_version,
        namespace: namespace.filter(|namespace| !namespace.is_empty()),
        name: Some(name),
        labels: BTreeMap::new(),
    };
    let kind_deadline = deadline.before_last_lookup();
    let home = &op.scope.namespace;
    let place = &written.object_type.kind.span;
    let target = watch::resolve(&cluster, &selection, home, kind_deadline, read_by)
        .await
        .map_err(|error| match error {
            ApiError::UnknownKind { .. } => not_installed(&error, place),
            _ => cannot(format!("read {selection}"), &error, limit).at(place),
        })?;
    op.touch(&cluster, &target, BTreeMap::new());
    Ok(Watched {
        written,
        view: View::new(&cluster, target.clone(), deadline),
        target,
    })
}

fn judge(op: &OperationRun<'_>, cel: &Cel, all: &[Watched<'_>]) -> Checked {
    let mut variables = Map::default();
    for watched in all {
        let Some(object) = watched.view.objects().next() else {
            return Err(
                Diagnostic::error(format!("{} is not found", watched.target))
                    .at(&watched.written.name.span)
                    .label("no such object"),
            );
        };
        variables = variables.with(&watched.written.variable, object.clone());
    }
    let variables = Value::Map(variables);
    for written in &cel.all {
        holds(op, written, &variables)?;
    }
    let outcomes: Vec<Checked> = cel
        .any
        .iter()
        .map(|written| holds(op, written, &variables))
        .collect();
    match cel.any.first() {
        Some(first) if outcomes.iter().all(Result::is_err) => {
            let reasons = outcomes.into_iter().filter_map(Result::err);
            Err(Diagnostic::error("none of these expressions is true")
                .at(&first.span)
                .details(reasons.map(|reason| reason.message.clone())))
        }
        _ => Ok(()),
    }
}

fn holds(op: &OperationRun<'_>, written: &Text, variables: &Value) -> Checked {
    let expression = written.split_whitespace().collect::<Vec<_>>().join(" ");
    let value = Expression::parse(written, Language::Cel)
        .and_then(|parsed| parsed.evaluate_with_variables(variables, &op.scope.bindings))
        .map_err(|error| {
            error.diagnostic(&format!("cannot evaluate `{expression}`"), &written.span)
        })?;
    let message = match value {
        Value::Bool(true) => return Ok(()),
        Value::Bool(false) => format!("`{expression}` is false"),
        other => format!("`{expression}` gives a {}, not true", other.type_name()),
    };
    Err(Diagnostic::error(message).at(&written.span))
}
