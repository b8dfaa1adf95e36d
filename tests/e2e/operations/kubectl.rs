//! Gives the same generated goals to kerf's `wait` and to `kubectl wait`, and compares the verdicts.
//! `KERF_TEST_GOALS` asks for more of them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Kerf, Scratch, plane, unique};

/// What to wait for, as a test says it.
struct Goal {
    is_condition: bool,
    /// A condition's name, or a path.
    subject: String,
    value: Option<String>,
}

impl Goal {
    /// As Chainsaw passes it on.
    fn for_kubectl(&self) -> String {
        let what = if self.is_condition {
            "condition"
        } else {
            "jsonpath"
        };
        match &self.value {
            Some(value) => format!("--for={what}={}={value}", self.subject),
            None => format!("--for={what}={}", self.subject),
        }
    }

    fn for_kerf(&self) -> Value {
        if self.is_condition {
            json!({"condition": {"name": self.subject, "value": self.value}})
        } else {
            json!({"jsonPath": {"path": self.subject, "value": self.value}})
        }
    }
}

struct Generator(Rng);

impl Generator {
    fn one_of<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }

    fn goal(&mut self, object: &Value) -> Goal {
        let mut goal = if self.0.u8(..6) == 0 {
            self.condition()
        } else {
            self.field(object)
        };
        if self.0.u8(..4) == 0
            && let Some(value) = goal.value.take()
        {
            goal.subject = format!("{}={value}", goal.subject);
        }
        goal
    }

    fn condition(&mut self) -> Goal {
        let subject = self.one_of(&["Ready", "ready", "Stalled", "Stale", "Absent"]);
        let value = self.one_of(&["True", "true", "False", "FALSE", "'True'"]);
        Goal {
            is_condition: true,
            subject: subject.to_owned(),
            value: self.0.bool().then(|| value.to_owned()),
        }
    }

    /// A path that mostly follows the object down to a value, so that many goals are met.
    fn field(&mut self, object: &Value) -> Goal {
        let mut path = "spec".to_owned();
        let mut reached = &object["spec"];
        while let Some((segment, next)) = self.segment(reached) {
            path += &segment;
            reached = next;
            if self.0.u8(..12) == 0 {
                break;
            }
        }
        let spelt = reached.as_str().map_or(reached.to_string(), str::to_owned);
        let value = match self.0.u8(..8) {
            0 | 1 => None,
            2 => Some(self.one_of(&["other", "1", "<nil>", "80.0"]).to_owned()),
            3 => Some(format!("'{spelt}'")),
            4 => Some(format!("\" {spelt}\"")),
            _ => Some(spelt),
        };
        let subject = self
            .one_of(&["{.PATH}", "{.PATH}", "{PATH}", ".PATH", "PATH"])
            .replace("PATH", &path);
        Goal {
            is_condition: false,
            subject,
            value,
        }
    }

    fn segment<'a>(&mut self, value: &'a Value) -> Option<(String, &'a Value)> {
        match value {
            Value::Object(map) => {
                let (key, child) = self.0.choice(map.iter())?;
                let forms = [
                    ".KEY",
                    ".KEY",
                    ".KEY",
                    ".KEY",
                    " .KEY",
                    "['KEY']",
                    "['KEY','absent']",
                    "..KEY",
                    ".*",
                    ".absent",
                    "[0]",
                ];
                Some((
                    self.one_of(&forms).replace("KEY", &key.replace('.', r"\.")),
                    child,
                ))
            }
            Value::Array(items) => {
                let (index, child) = self.0.choice(items.iter().enumerate())?;
                let subscript = if child.is_object() && self.0.bool() {
                    self.filter(child)
                } else {
                    self.subscript(index, items.len())
                };
                Some((format!("[{subscript}]"), child))
            }
            _ => None,
        }
    }

    fn subscript(&mut self, index: usize, length: usize) -> String {
        match self.0.u8(..9) {
            0 => String::new(),
            1 => format!("-{}", length - index),
            2 => format!("{index}:{}", index + self.0.usize(..3)),
            3 => format!("{index}::{}", self.0.usize(1..4)),
            4 => format!("{index},{}", self.0.usize(..=length)),
            5 => self.one_of(&["*", ":", "-1:", ":1", ":-1", "9"]).to_owned(),
            _ => index.to_string(),
        }
    }

    fn filter(&mut self, element: &Value) -> String {
        let (key, value) = self.0.choice(element.as_object().unwrap().iter()).unwrap();
        let right = match self.0.u8(..8) {
            0 => return format!("?(@.{key})"),
            1 => self
                .one_of(&["@.port", "@.target", "'80'", "80", "0.75", "true"])
                .to_owned(),
            _ if value.is_array() || value.is_object() || value.is_null() => "1".to_owned(),
            2 | 3 => value.to_string().replace('"', "'"),
            _ => value.to_string(),
        };
        // kubectl cannot be given `!=`, `<=` or `>=`: it splits its argument at each lone `=`.
        let comparison = self.one_of(&["==", "==", "==", " == ", "<", ">"]);
        let left = self.one_of(&["@", "@", "$", ""]);
        format!("?({left}.{key}{comparison}{right})")
    }
}

#[test]
fn wait_has_the_verdict_of_kubectl_wait() {
    let api = &plane().api;
    let namespace = api.namespace();
    let group = unique("wait") + ".example.com";
    let definition = api.define(&group, "Thing");
    let scratch = Scratch::with_files("wait-as-kubectl");
    scratch.fill("__GROUP__", &group);
    let object: Value = serde_json::from_str(&scratch.read("thing.json")).unwrap();
    api.create(
        &format!("/apis/{group}/v1/namespaces/{}/things", namespace.name),
        &object,
    );

    let count = std::env::var("KERF_TEST_GOALS").map_or(80, |count| count.parse().unwrap());
    let mut generator = Generator(Rng::with_seed(1));
    let goals: Vec<Goal> = (0..count).map(|_| generator.goal(&object)).collect();
    for (number, goal) in goals.iter().enumerate() {
        let test = scratch
            .read("template.yaml")
            .replace("__NUMBER__", &number.to_string())
            .replace("__GOAL__", &goal.for_kerf().to_string());
        scratch.bytes(format!("{number}/kerf-test.yaml"), test);
    }
    scratch
        .run(&format!(
            "--namespace {} --parallel 8 --evidence never --report-format JSON",
            namespace.name
        ))
        .fails();
    let report: Value = serde_json::from_str(&scratch.read("chainsaw-report.json")).unwrap();
    let tests = report["tests"].as_array().unwrap();

    let mut met = 0;
    let mut differences = Vec::new();
    for (number, goal) in goals.iter().enumerate() {
        let test = tests
            .iter()
            .find(|test| test["name"] == format!("goal-{number}"));
        let kerf_passed = test.unwrap()["status"] == "passed";
        let kubectl = Kerf::shell(&scratch, r#"kubectl wait --timeout=0 "$@""#)
            .args([
                "sh",
                "--namespace",
                &namespace.name,
                &format!("things.{group}/it"),
            ])
            .arg(goal.for_kubectl())
            .on_cluster()
            .run();
        if kerf_passed != kubectl.status.success() {
            differences.push(format!("{}\n    {}", goal.for_kubectl(), kubectl.output()));
        }
        met += usize::from(kerf_passed);
    }
    api.delete(&definition);
    println!("{met} of {count} goals were met");
    assert!(
        differences.is_empty(),
        "kerf differs on:\n{}",
        differences.concat()
    );
    assert!(
        (count / 5..count * 4 / 5).contains(&met),
        "the goals are too one-sided"
    );
}
