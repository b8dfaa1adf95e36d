//! `wait`, as `kubectl wait` means it: each of the objects that it finds first has to get there.
//!
//! From then on it follows those very objects. One that loses its labels is still owed. One that
//! is deleted fails the wait, since no other object can take its place, even under its name.
//!
//! The exception is an object that was already being deleted when the wait found it, such as the
//! Pod of a StatefulSet that a script has just restarted. The test can only mean its successor.

use std::collections::BTreeMap;

use super::presence::key;

use crate::expr::JsonPath;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::spec::WaitGoal;
use crate::value::Value;
use crate::yaml::Node;

const SHOWN_OBJECTS: usize = 10;
const QUOTES: [char; 2] = ['\'', '"'];

type Render<'a> = &'a dyn Fn(&Node) -> Result<String, Diagnostic>;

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

pub struct WaitCheck {
    goal: Goal,
    /// By namespace and name. Empty until a read has found something.
    awaited: BTreeMap<(String, String), Awaited>,
    has_read: bool,
}

struct Awaited {
    /// As it was last seen. One that has got there is not looked at again.
    object: Value,
    /// What it still lacks.
    shortfall: Option<String>,
    /// It was found while it was being deleted, and the next object of its name is yet to come.
    awaits_successor: bool,
    /// It went before it got there.
    is_lost: bool,
}

impl Awaited {
    fn is_pending(&self) -> bool {
        self.shortfall.is_some() && !self.is_lost
    }

    fn note_gone(&mut self, goal: &Goal) {
        if matches!(goal, Goal::Deletion) {
            self.shortfall = None;
        } else {
            self.shortfall = Some("it was deleted".to_owned());
            self.is_lost = !self.awaits_successor;
        }
    }
}

impl WaitCheck {
    /// `text` gives a field with its expressions and variables filled in.
    pub fn compile(goal: &WaitGoal, text: Render<'_>) -> Result<Self, Diagnostic> {
        Ok(Self {
            goal: Goal::compile(goal, text)?,
            awaited: BTreeMap::new(),
            has_read: false,
        })
    }

    pub fn is_for_creation(&self) -> bool {
        matches!(self.goal, Goal::Creation)
    }

    pub fn is_for_deletion(&self) -> bool {
        matches!(self.goal, Goal::Deletion)
    }

    /// Whether it knows which objects it is about.
    pub fn has_chosen(&self) -> bool {
        !self.awaited.is_empty() || (self.has_read && self.is_for_deletion())
    }

    /// Takes the selected objects, until it [has chosen](Self::has_chosen).
    pub fn choose<'a>(&mut self, selected: impl IntoIterator<Item = &'a Value>) {
        self.has_read = true;
        for object in selected {
            let awaited = Awaited {
                object: object.clone(),
                shortfall: self.goal.shortfall(object),
                awaits_successor: object.is_being_deleted(),
                is_lost: false,
            };
            self.awaited.insert(key(object), awaited);
        }
    }

    /// Whether this object, or one of its name, has yet to get there.
    pub fn awaits(&self, object: &Value) -> bool {
        self.awaited
            .get(&key(object))
            .is_some_and(Awaited::is_pending)
    }

    /// Takes a version of any object of the kind.
    pub fn observe(&mut self, object: &Value) {
        let Some(awaited) = self.awaited.get_mut(&key(object)) else {
            return;
        };
        if awaited.is_pending() && awaited.object.uid() != object.uid() {
            // Another object has its name, so it has gone.
            awaited.note_gone(&self.goal);
            awaited.awaits_successor = false;
        }
        if awaited.is_pending() {
            awaited.shortfall = self.goal.shortfall(object);
            awaited.object = object.clone();
        }
    }

    /// Takes the proof that no object of this one's name exists.
    pub fn observe_deletion(&mut self, object: &Value) {
        if let Some(awaited) = self.awaited.get_mut(&key(object))
            && awaited.is_pending()
        {
            awaited.note_gone(&self.goal);
        }
    }

    /// Whether it can no longer pass.
    pub fn has_failed(&self) -> bool {
        self.awaited.values().any(|awaited| awaited.is_lost)
    }

    pub fn has_passed(&self) -> bool {
        self.has_chosen()
            && self
                .awaited
                .values()
                .all(|awaited| awaited.shortfall.is_none())
    }

    /// The objects that got there and still exist, for `format`.
    pub fn objects(&self) -> Vec<Value> {
        if self.is_for_deletion() {
            return Vec::new();
        }
        self.awaited
            .values()
            .map(|awaited| awaited.object.clone())
            .collect()
    }

    /// Why it has not passed. `subject` is such as `Pod with app=web`, and `after` such as ` after 5s`.
    pub fn failure(&self, subject: &str, after: &str) -> Diagnostic {
        if let Some(lost) = self.awaited.values().find(|awaited| awaited.is_lost) {
            let title = lost.object.title();
            return Diagnostic::error(format!("{title} was deleted before it got there"))
                .help("use `assert` if an object that takes its place will do");
        }
        let mut lacking = self.awaited.values().filter_map(|awaited| {
            let shortfall = awaited.shortfall.as_ref()?.trim_end_matches(['.', ' ']);
            Some((awaited.object.title(), shortfall))
        });
        match lacking.next() {
            Some((title, shortfall)) => {
                Diagnostic::error(format!("{title} did not get there{after}: {shortfall}")).details(
                    lacking
                        .take(SHOWN_OBJECTS)
                        .map(|(title, shortfall)| format!("{title}: {shortfall}")),
                )
            }
            None if self.is_for_creation() => {
                Diagnostic::error(format!("{subject} is not found{after}"))
            }
            None => Diagnostic::error(format!("{subject} is not found"))
                .help("wait for its `creation` first, or use `assert`, which waits for both"),
        }
    }

    /// The values in an object that the goal reads.
    pub fn read_parts<'a>(&self, object: &'a Value) -> Vec<&'a Value> {
        match &self.goal {
            Goal::Deletion | Goal::Creation => Vec::new(),
            Goal::Condition { .. } => {
                let conditions = object["status"]["conditions"].items().iter();
                conditions
                    .flat_map(|condition| [&condition["type"], &condition["status"]])
                    .collect()
            }
            Goal::Field { path, .. } => path.find(object).unwrap_or_default(),
        }
    }
}

impl Goal {
    fn compile(goal: &WaitGoal, text: Render<'_>) -> Result<Self, Diagnostic> {
        Ok(match goal {
            WaitGoal::Deletion => Self::Deletion,
            WaitGoal::Creation => Self::Creation,
            WaitGoal::Condition(condition) => {
                let written = text(&condition.name)?;
                let (name, joined) = match written.split_once('=') {
                    Some((name, status)) => (name, Some(status)),
                    None => (written.as_str(), None),
                };
                let status =
                    expected_value(&condition.name, joined, condition.value.as_ref(), text)?;
                Self::Condition {
                    name: name.to_owned(),
                    status: status.unwrap_or_else(|| "True".to_owned()),
                }
            }
            WaitGoal::JsonPath(field) => {
                let written = text(&field.path)?;
                let (path, joined) = JsonPath::split_value(&written);
                let value = expected_value(&field.path, joined, field.value.as_ref(), text)?;
                Self::Field {
                    path: JsonPath::parse(path)
                        .map_err(|error| error.diagnostic("invalid JSONPath", &field.path.span))?,
                    written: path.to_owned(),
                    // kubectl drops quotes here, but not around the status of a condition.
                    value: value.map(|value| value.trim_matches(QUOTES).to_owned()),
                }
            }
        })
    }

    /// What the object still lacks.
    fn shortfall(&self, object: &Value) -> Option<String> {
        match self {
            Self::Deletion => Some("it is still there".to_owned()),
            Self::Creation => None,
            Self::Condition { name, status } => condition_shortfall(object, name, status),
            Self::Field {
                path,
                written,
                value,
            } => field_shortfall(object, path, written, value.as_deref()),
        }
    }
}

/// kubectl gets a goal as one argument, `SUBJECT=VALUE`. So a test may give the value in a field
/// of its own, or `joined` to the subject.
fn expected_value(
    subject: &Node,
    joined: Option<&str>,
    separate: Option<&Node>,
    text: Render<'_>,
) -> Result<Option<String>, Diagnostic> {
    let (value, node) = match (joined, separate) {
        (None, None) => return Ok(None),
        (Some(joined), None) => (joined.to_owned(), subject),
        (None, Some(node)) => (text(node)?, node),
        (Some(_), Some(node)) => {
            let problem = Diagnostic::error("the value is given twice").at(&node.span);
            return Err(problem.help("remove this one, or the one after the `=`"));
        }
    };
    // To take it as no value would let the wait pass on any.
    if value.trim_matches(QUOTES).is_empty() {
        let problem = Diagnostic::error("the value to wait for is empty").at(&node.span);
        return Err(problem.help("give a value, or leave it out"));
    }
    Ok(Some(value))
}

fn condition_shortfall(object: &Value, name: &str, status: &str) -> Option<String> {
    let is_named = |condition: &&Value| condition["type"].text().eq_ignore_ascii_case(name);
    let Some(found) = object["status"]["conditions"].items().iter().find(is_named) else {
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
    if actual.eq_ignore_ascii_case(status) {
        return None;
    }
    Some(format!(
        "its condition {name} is {actual}, not {status}. {}",
        found["message"].text()
    ))
}

fn field_shortfall(
    object: &Value,
    path: &JsonPath,
    written: &str,
    value: Option<&str>,
) -> Option<String> {
    let found = match path.find(object).as_deref() {
        Err(error) => return Some(format!("{written} does not suit it: {error}")),
        Ok([]) => return Some(format!("it has no {written}")),
        Ok([found]) => *found,
        // kubectl refuses several even where it has no value to compare them with.
        Ok(several) => {
            return Some(format!(
                "{written} gives {} values, and must give one",
                several.len()
            ));
        }
    };
    let value = value?;
    let Some(actual) = JsonPath::spell(found) else {
        return Some(format!(
            "{written} is an {}, which cannot be compared with a value",
            found.type_name()
        ));
    };
    if actual.trim() == value.trim() {
        None
    } else if object.kind() == "Secret" {
        Some(format!("{written} has another value"))
    } else {
        Some(format!("{written} is {actual}, not {value}"))
    }
}
