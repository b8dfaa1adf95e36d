//! `wait`, as `kubectl wait` does it: every selected object has to get there.

use std::collections::BTreeMap;

use tokio::time::timeout_at;

use super::Checked;
use super::get::formatted;
use super::op::{OperationRun, cannot};
use crate::cluster::one_read_from_now;
use crate::expr::JsonPath;
use crate::object::KubeObject;
use crate::scope::Budget;
use crate::source::Diagnostic;
use crate::spec::{TimeoutKind, Wait, WaitGoal};
use crate::value::Value;
use crate::watch::{StateWatch, Update};

enum Goal {
    Deletion,
    Creation,
    Condition {
        name: String,
        status: String,
    },
    Field {
        path: JsonPath,
        written: String,
        value: Option<String>,
    },
}

impl Goal {
    fn of(op: &OperationRun<'_>, goal: &WaitGoal) -> Result<Self, Diagnostic> {
        Ok(match goal {
            WaitGoal::Deletion => Self::Deletion,
            WaitGoal::Creation => Self::Creation,
            WaitGoal::Condition(condition) => {
                let status = op
                    .scope
                    .optional(condition.value.as_ref())?
                    .unwrap_or_else(|| "True".to_owned());
                Self::Condition {
                    name: op.scope.text(&condition.name)?,
                    status,
                }
            }
            WaitGoal::JsonPath(field) => {
                let written = op.scope.text(&field.path)?;
                let path = JsonPath::parse(&written)
                    .map_err(|error| error.diagnostic("invalid JSONPath", &field.path.span))?;
                Self::Field {
                    path,
                    written,
                    value: op.scope.optional(field.value.as_ref())?,
                }
            }
        })
    }

    /// What the object still lacks.
    fn shortfall(&self, object: &Value) -> Option<String> {
        match self {
            Self::Deletion => Some("it is still there".to_owned()),
            Self::Creation => None,
            Self::Condition { name, status } => {
                let is_named =
                    |condition: &&Value| condition["type"].text().eq_ignore_ascii_case(name);
                let Some(found) = object["status"]["conditions"].items().iter().find(is_named)
                else {
                    return Some(format!("it has no condition {name}"));
                };
                let observed = found["observedGeneration"]
                    .as_i64()
                    .or(object["status"]["observedGeneration"].as_i64());
                if observed.is_some() && observed < object["metadata"]["generation"].as_i64() {
                    return Some(format!(
                        "its condition {name} is from an earlier generation"
                    ));
                }
                let actual = found["status"].text();
                let message = found["message"].text();
                (!actual.eq_ignore_ascii_case(status))
                    .then(|| format!("its condition {name} is {actual}, not {status}. {message}"))
            }
            Self::Field {
                path,
                written,
                value,
            } => match (&path.find(object)[..], value) {
                ([], _) => Some(format!("it has no {written}")),
                (_, None) => None,
                ([found], Some(value)) => {
                    let actual = found
                        .as_str()
                        .map_or_else(|| found.to_string(), str::to_owned);
                    let shown = if object.kind() == "Secret" {
                        "has another value".to_owned()
                    } else {
                        format!("is {actual}, not {value}")
                    };
                    (actual.trim() != value.trim()).then(|| format!("{written} {shown}"))
                }
                (several, Some(_)) => Some(format!(
                    "{written} gives {} values, and only one can be compared",
                    several.len()
                )),
            },
        }
    }
}

pub async fn run(op: &mut OperationRun<'_>, wait: &Wait) -> Checked {
    let cluster = op.cluster()?;
    let Budget { deadline, .. } = op.begin_asking("", TimeoutKind::Exec);
    let target = op
        .target(&cluster, &wait.object_type, &wait.selection, deadline)
        .await?;
    let goal = Goal::of(op, &wait.goal.what)?;
    let Budget { limit, deadline } = op.begin(&target.to_string(), TimeoutKind::Exec);
    op.touch(&cluster, &target, Default::default());
    // kubectl fails at once if nothing is there, but takes a moment to start, and suites have come
    // to lean on that.
    let appearing = if matches!(goal, Goal::Creation) {
        None
    } else {
        Some(one_read_from_now())
    };
    let mut state_watch = StateWatch::new(&cluster, target.clone(), deadline);
    // By UID: each object, and what it lacks. One that has got there stays there.
    let mut objects: BTreeMap<String, (Value, Option<String>)> = BTreeMap::new();
    let mut has_read = false;
    loop {
        let update = match appearing.filter(|_| has_read && objects.is_empty()) {
            Some(appearing) => timeout_at(appearing, state_watch.next())
                .await
                .unwrap_or(Ok(None)),
            None => state_watch.next().await,
        };
        let (changed, gone) =
            match update.map_err(|error| cannot(format!("read {target}"), &error, limit))? {
                None => break,
                Some(Update::Snapshot(all)) => {
                    let gone = objects
                        .keys()
                        .filter(|uid| all.iter().all(|object| object.uid() != *uid))
                        .cloned()
                        .collect();
                    (all, gone)
                }
                Some(Update::Changed(object)) => (vec![object], Vec::new()),
                Some(Update::Gone(object)) => (Vec::new(), vec![object.uid().to_owned()]),
            };
        gone.iter().for_each(|uid| drop(objects.remove(uid)));
        // Like kubectl, it is about the objects that it finds first.
        let takes_new = objects.is_empty() && !(has_read && matches!(goal, Goal::Deletion));
        for object in changed {
            if objects
                .get(object.uid())
                .map_or(takes_new, |(_, lack)| lack.is_some())
            {
                let lack = goal.shortfall(&object);
                objects.insert(object.uid().to_owned(), (object, lack));
            }
        }
        has_read = true;
        if objects.values().all(|(_, lack)| lack.is_none())
            && (!objects.is_empty() || matches!(goal, Goal::Deletion))
        {
            let found = objects.into_values().map(|(object, _)| object).collect();
            let text = wait
                .format
                .as_ref()
                .map(|format| formatted(op, format, &target, found))
                .transpose()?;
            op.print(&text.unwrap_or_default());
            return Ok(());
        }
    }
    let mut lacking = objects.values().filter_map(|(object, lack)| {
        Some((object.title(), lack.as_ref()?.trim_end_matches(['.', ' '])))
    });
    Err(match lacking.next() {
        Some((title, lack)) => Diagnostic::error(format!(
            "{title} did not get there{}: {lack}",
            limit.after()
        ))
        .details(
            lacking
                .take(10)
                .map(|(title, lack)| format!("{title}: {lack}")),
        )
        .detail(limit.explain()),
        None if appearing.is_none() => {
            Diagnostic::error(format!("{target} is not found{}", limit.after()))
                .detail(limit.explain())
        }
        None => Diagnostic::error(format!("{target} is not found"))
            .help("wait for its `creation` first, or use `assert`, which waits for both"),
    })
}
