//! `get` and `events`: objects as a table, as YAML or as JSON.

pub mod unselected;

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

/// kubectl's words, and the labels of the objects that a selector has missed.
pub async fn none_found(cluster: &Cluster, target: &Target) -> String {
    let mut lines = vec![match &target.namespace {
        Some(namespace) => format!("No resources found in {namespace} namespace."),
        None => "No resources found".to_owned(),
    }];
    lines.extend(unselected::describe(cluster, target).await);
    lines.join("\n")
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
    // An aggregated API may offer no table.
    let rows = if answer.kind() == "Table" {
        let spans_namespaces = target.resource.namespaced && target.namespace.is_none();
        rows_of_table(&answer, spans_namespaces)
    } else {
        rows_of_names(&answer)
    };
    if let [_heading] = &rows[..] {
        return Ok(none_found(cluster, target).await);
    }
    Ok(aligned(&rows))
}

/// The heading, and a row for each object.
fn rows_of_table(table: &Value, with_namespace: bool) -> Vec<Vec<String>> {
    let mut heading = Vec::new();
    if with_namespace {
        heading.push("NAMESPACE".to_owned());
    }
    let mut shown = Vec::new();
    for (index, column) in table["columnDefinitions"].items().iter().enumerate() {
        // kubectl shows the others only with `-o wide`.
        if column["priority"].as_i64().unwrap_or(0) == 0 {
            heading.push(column["name"].text().to_uppercase());
            shown.push(index);
        }
    }
    let mut rows = vec![heading];
    for row in table["rows"].items() {
        let mut cells = Vec::new();
        if with_namespace {
            cells.push(row["object"].namespace().unwrap_or_default().to_owned());
        }
        cells.extend(shown.iter().map(|index| match &row["cells"][*index] {
            Value::Null => String::new(),
            Value::Text(text) => text.to_string(),
            other => other.to_string(),
        }));
        rows.push(cells);
    }
    rows
}

/// The same for one object or a list, with names alone.
fn rows_of_names(answer: &Value) -> Vec<Vec<String>> {
    let objects = answer["items"]
        .as_list()
        .unwrap_or(std::slice::from_ref(answer));
    let mut rows = vec![vec!["NAME".to_owned()]];
    rows.extend(objects.iter().map(|object| vec![object.name().to_owned()]));
    rows
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            line += cell;
            line += &" ".repeat(width - cell.chars().count() + 3);
        }
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}
