//! `get` and `events`: objects as a table, as YAML or as JSON.

use super::Checked;
use super::op::{OperationRun, cannot};
use crate::cluster::{ApiError, Cluster, Deadline, Request, Resource, Target};
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{Events, Get, TimeoutKind};
use crate::value::{Value, value};
use crate::yaml::{self, Node};

const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

pub async fn run(op: &mut OperationRun<'_>, get: &Get) -> Checked {
    let cluster = op.cluster()?;
    let Budget { deadline, .. } = op.begin_asking("", TimeoutKind::Exec);
    let target = op
        .target(&cluster, &get.object_type, &get.selection, deadline)
        .await?;
    show(op, &cluster, &target, get.format.as_ref()).await
}

pub async fn events(op: &mut OperationRun<'_>, events: &Events) -> Checked {
    let cluster = op.cluster()?;
    let target = op.select(
        Target::all(Resource::core("Event"), None),
        &events.selection,
    )?;
    show(op, &cluster, &target, events.format.as_ref()).await
}

async fn show(
    op: &mut OperationRun<'_>,
    cluster: &Cluster,
    target: &Target,
    format: Option<&Node>,
) -> Checked {
    let Budget { limit, deadline } = op.begin_asking(&target.to_string(), TimeoutKind::Exec);
    let failed = |error| cannot(format!("get {target}"), &error, limit);
    let text = match format {
        None => table(cluster, target, deadline).await.map_err(failed)?,
        Some(format) => formatted(
            op,
            format,
            target,
            existing(cluster, target, deadline).await.map_err(failed)?,
        )?,
    };
    op.print(&text);
    Ok(())
}

/// The selected objects. One that is named has to be there.
pub async fn existing(
    cluster: &Cluster,
    target: &Target,
    deadline: Deadline,
) -> Result<Vec<Value>, ApiError> {
    let objects = cluster.read(target, deadline).await?;
    match &target.name {
        Some(name) if objects.is_empty() => Err(ApiError::not_found(format!(
            "{} \"{name}\" not found",
            target.resource.plural
        ))),
        _ => Ok(objects),
    }
}

/// As it may be shown: with no Secret's values, and without the bookkeeping that kubectl hides too.
pub fn presentable(op: &OperationRun<'_>, object: &Value) -> Value {
    op.attempt
        .masker()
        .object(&object.without(&["metadata", "managedFields"]))
}

pub fn formatted(
    op: &OperationRun<'_>,
    format: &Node,
    target: &Target,
    objects: Vec<Value>,
) -> Result<String, Diagnostic> {
    let objects: Vec<Value> = objects
        .iter()
        .map(|object| presentable(op, object))
        .collect();
    let shown = match (&target.name, &objects[..]) {
        (Some(_), [only]) => only.clone(),
        _ => value!({"apiVersion": "v1", "kind": "List"}).with(&["items"], objects),
    };
    match op.scope.text(format)?.as_str() {
        "yaml" => Ok(yaml::to_string(&shown)),
        "json" => Ok(serde_json::to_string_pretty(&shown).unwrap_or_default()),
        other => Err(Diagnostic::error(format!("`{other}` is not a format"))
            .at(&format.span)
            .help("give `json` or `yaml`")),
    }
}

pub fn none_found(target: &Target) -> String {
    target.namespace.as_ref().map_or_else(
        || "No resources found".to_owned(),
        |name| format!("No resources found in {name} namespace."),
    )
}

/// The server chooses the columns, as it does for kubectl.
pub async fn table(
    cluster: &Cluster,
    target: &Target,
    deadline: Deadline,
) -> Result<String, ApiError> {
    let path = if target.name.is_some() {
        target.path()
    } else {
        target.query()
    };
    let answer = cluster
        .json(&Request::get(path).accept(TABLE), deadline)
        .await?;
    let is_spread = target.resource.namespaced && target.namespace.is_none();
    let columns = answer["columnDefinitions"].items().iter().enumerate();
    let columns: Vec<_> = columns
        .filter(|(_, column)| column["priority"].as_i64().unwrap_or(0) == 0)
        .collect();
    let heading = columns
        .iter()
        .map(|(_, column)| column["name"].text().to_uppercase());
    let mut rows: Vec<Vec<String>> = vec![
        is_spread
            .then(|| "NAMESPACE".to_owned())
            .into_iter()
            .chain(heading)
            .collect(),
    ];
    for row in answer["rows"].items() {
        let cell = |cell: &Value| {
            cell.as_str().map_or_else(
                || {
                    if cell.is_null() {
                        String::new()
                    } else {
                        cell.to_string()
                    }
                },
                str::to_owned,
            )
        };
        let namespace = row["object"]
            .namespace()
            .filter(|_| is_spread)
            .map(str::to_owned);
        rows.push(
            namespace
                .into_iter()
                .chain(columns.iter().map(|(index, _)| cell(&row["cells"][*index])))
                .collect(),
        );
    }
    // An aggregated API may offer no table.
    if answer.kind() != "Table" {
        let objects = answer["items"]
            .as_list()
            .unwrap_or(std::slice::from_ref(&answer));
        rows = ["NAME"]
            .into_iter()
            .chain(objects.iter().map(KubeObject::name))
            .map(|name| vec![name.to_owned()])
            .collect();
    }
    if rows.len() == 1 {
        return Ok(none_found(target));
    }
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()))
            .collect();
        cells.join("   ").trim_end().to_owned()
    };
    Ok(rows.iter().map(line).collect::<Vec<_>>().join("\n"))
}
