//! Reads a `session.txt`, and compares what a command did with it.

use libtest_mimic::Failed;
use regex::Regex;

#[derive(Default)]
pub struct Command {
    pub script: String,
    line: usize,
    exit_code: i32,
    expected: Vec<String>,
    forbidden: Vec<String>,
}

pub fn parse(text: &str) -> Result<Vec<Command>, Failed> {
    let mut commands: Vec<Command> = Vec::new();
    for (text, line) in text.lines().zip(1..) {
        if text.trim().is_empty() || text == "#" || text.starts_with("# ") {
            continue;
        }
        if let Some(script) = text.strip_prefix("$ ") {
            commands.push(Command {
                script: script.to_owned(),
                line,
                ..Command::default()
            });
            continue;
        }
        let command = commands
            .last_mut()
            .ok_or(format!("line {line} comes before any command"))?;
        if let Some(more) = text.strip_prefix("> ") {
            command.script = format!("{}\n{more}", command.script);
        } else if let Some(code) = text.strip_prefix("? ") {
            command.exit_code = code.parse()?;
        } else if let Some(part) = text.strip_prefix("! ") {
            command.forbidden.push(part.to_owned());
        } else {
            command.expected.push(text.trim_end().to_owned());
        }
    }
    if commands.is_empty() {
        return Err("the session has no command".into());
    }
    Ok(commands)
}

/// A regular expression for text in which `[..]` stands for any part of one line.
fn pattern_of(text: &str) -> String {
    let parts: Vec<String> = text.split("[..]").map(regex::escape).collect();
    parts.join(".*")
}

impl Command {
    pub fn judge(&self, exit_code: Option<i32>, output: &str) -> Result<(), Failed> {
        let wrong = |what: String| {
            let Self { line, script, .. } = self;
            Err(format!("line {line}: $ {script}\n{what}\nIt said:\n{output}").into())
        };
        if exit_code != Some(self.exit_code) {
            return wrong(format!(
                "It should exit with {}, not {exit_code:?}.",
                self.exit_code
            ));
        }
        for part in self
            .forbidden
            .iter()
            .map(String::as_str)
            .chain(["panicked at"])
        {
            if Regex::new(&pattern_of(part))?.is_match(output) {
                return wrong(format!("It should not say: {part}"));
            }
        }
        let lines = output
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty());
        let said: String = lines.flat_map(|line| [line, "\n"]).collect();
        // The pattern grows by a line at a time, so that the first line to differ can be named.
        let mut pattern = r"\A".to_owned();
        for expected in &self.expected {
            if expected == "..." {
                pattern += r"(?:.*\n)*";
            } else {
                pattern += &(pattern_of(expected) + r"\n");
            }
            if !Regex::new(&pattern)?.is_match(&said) {
                return wrong(format!("This line is missing or out of place: {expected}"));
            }
        }
        if !Regex::new(&(pattern + r"\z"))?.is_match(&said) {
            return wrong("It says more than is expected. `...` allows that.".to_owned());
        }
        Ok(())
    }
}
