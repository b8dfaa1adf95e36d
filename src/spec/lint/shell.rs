//! Finds the lines of a script whose failure nothing would notice, and those that `sh` may not
//! understand. It reads lines, and is no parser of the shell.

use crate::source::{Diagnostic, Span};
use crate::spec::{Script, Semantics, Text};

/// Commands that check nothing.
const HARMLESS: &[&str] = &[
    ":", "alias", "cd", "date", "declare", "echo", "exit", "export", "local", "mkdir", "printf",
    "pwd", "readonly", "rm", "set", "shopt", "sleep", "trap", "true", "unset",
];
const OPENERS: &[&str] = &["if", "for", "while", "until", "case", "{", "function"];
const CLOSERS: &[&str] = &["fi", "done", "esac", "}"];
/// Words that stand before a command, and are not one.
const LEAD_INS: &[&str] = &["then", "do", "else"];
const CONDITION_LEAD_INS: &[&str] = &["if", "elif", "while", "until", "!"];

const BASH_COMMANDS: &[&str] = &[
    "[[",
    "declare",
    "function",
    "let",
    "mapfile",
    "popd",
    "pushd",
    "readarray",
    "shopt",
    "source",
];
const BASH_OPERATORS: &[&str] = &["<<<", "<(", "&>", "=("];

/// Where a script stands, which decides the fix.
#[derive(Clone, Copy)]
pub enum Position {
    Try,
    /// Under `finally` or `cleanup`, where the later lines should run whatever happens.
    Finally,
}

pub fn hidden_failure(script: &Script, position: Position) -> Option<Diagnostic> {
    let content = script.content.as_ref()?;
    let is_shell = script
        .shell
        .as_deref()
        .is_none_or(|shell| shell.ends_with("sh") && !shell.ends_with("pwsh"));
    let flags = script.shell_args.iter().flatten().map(String::as_str);
    if script.process.check.is_some() || !is_shell || exits_on_error(flags) {
        return None;
    }
    let line = first_unnoticed(content)?;
    let help = match position {
        Position::Try => "start the script with `set -e`",
        Position::Finally => {
            "give each command a `script` of its own, since all of those run; `set -e` would skip \
             the rest"
        }
    };
    Some(
        Diagnostic::warning(
            "if this line fails the script still passes: only its last status counts",
        )
        .at(&line.place_in(content))
        .help(help),
    )
}

/// Where `sh` is dash, a test in `[[ ]]` is a command that is not found, and so is always false.
pub fn written_for_bash(script: &Script, semantics: Semantics) -> Option<Diagnostic> {
    let content = script.content.as_ref()?;
    if script.shell.is_some() {
        return None;
    }
    let commands = commands(content);
    let bashism = commands
        .iter()
        .find_map(|command| Some((command.line, command.bashism()?)));
    let (line, message) = match bashism {
        Some((line, word)) => (
            line,
            format!("`{word}` is Bash's, but `sh` runs this script"),
        ),
        None => {
            let first = lines(content).next()?;
            if !(first.text.starts_with("#!") && first.text.contains("bash")) {
                return None;
            }
            let message = "`sh` runs this script, and takes the line that names Bash for a comment";
            (first, message.to_owned())
        }
    };
    let help = match semantics {
        Semantics::Chainsaw => "add `shell: bash`",
        Semantics::Kuttl => "it works only where `sh` is Bash: run it with `bash` from a `command`",
    };
    Some(
        Diagnostic::warning(message)
            .at(&line.place_in(content))
            .help(help),
    )
}

fn exits_on_error<'a>(mut flags: impl Iterator<Item = &'a str>) -> bool {
    flags.any(|flag| {
        flag == "errexit"
            || (flag.starts_with('-') && !flag.starts_with("--") && flag.contains('e'))
    })
}

/// A line that is not empty, without its indentation.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// Where `text` starts in the script, in bytes.
    offset: usize,
}

impl Line<'_> {
    /// The file has the script indented or quoted, so the line is found by counting how often its
    /// text has come before.
    fn place_in(self, script: &Text) -> Span {
        let earlier = script[..self.offset].matches(self.text).count();
        let Some((offset, _)) = script.span.text().match_indices(self.text).nth(earlier) else {
            return script.span.clone();
        };
        let start = script.span.range().start + offset;
        Span::new(script.span.source(), start..start + self.text.len())
    }
}

fn lines(script: &str) -> impl Iterator<Item = Line<'_>> {
    let mut line_start = 0;
    let all = script.split_inclusive('\n').map(move |whole| {
        let line = Line {
            text: whole.trim(),
            offset: line_start + whole.len() - whole.trim_start().len(),
        };
        line_start += whole.len();
        line
    });
    all.filter(|line| !line.text.is_empty())
}

/// What stands on one line, or on several that continue each other.
struct Command<'a> {
    /// The first.
    line: Line<'a>,
    /// Without what is quoted, comments and here-documents.
    bare: String,
}

impl Command<'_> {
    /// The words of each part between semicolons.
    fn statements(&self) -> impl Iterator<Item = Vec<&str>> {
        self.bare
            .split(';')
            .map(|part| part.split_whitespace().collect::<Vec<_>>())
            .filter(|words| !words.is_empty())
    }

    fn bashism(&self) -> Option<&'static str> {
        for part in self.bare.split([';', '&', '|']) {
            let mut words = part.split_whitespace();
            let first =
                words.find(|word| !LEAD_INS.contains(word) && !CONDITION_LEAD_INS.contains(word));
            if let Some(known) = BASH_COMMANDS.iter().find(|known| first == Some(**known)) {
                return Some(known);
            }
            if matches!(first, Some("[" | "test")) && words.any(|word| word == "==") {
                return Some("==");
            }
        }
        let mut operators = BASH_OPERATORS.iter().copied();
        operators.find(|operator| self.bare.contains(operator))
    }
}

/// What is still open at the end of a line.
#[derive(Default)]
struct Scanner {
    quote: Option<char>,
    brackets: usize,
}

impl Scanner {
    /// Adds the unquoted part of a line to `bare`.
    fn scan(&mut self, line: &str, bare: &mut String) {
        let mut characters = line.chars();
        while let Some(character) = characters.next() {
            match (self.quote, character) {
                (None | Some('"'), '\\') => {
                    let is_at_end = characters.next().is_none();
                    if is_at_end {
                        bare.push('\\');
                    }
                }
                (Some(open), _) if open == character => self.quote = None,
                (Some(_), _) => {}
                (None, '\'' | '"') => self.quote = Some(character),
                (None, '#') if bare.is_empty() || bare.ends_with(' ') => return,
                (None, _) => {
                    match character {
                        '(' => self.brackets += 1,
                        // A pattern of `case` closes one that was never opened.
                        ')' => self.brackets = self.brackets.saturating_sub(1),
                        _ => {}
                    }
                    bare.push(character);
                }
            }
        }
    }

    fn is_continued(&self, bare: &str) -> bool {
        let ends_with = |end: &&str| bare.trim_end().ends_with(end);
        self.quote.is_some() || self.brackets > 0 || ["\\", "|", "&&"].iter().any(ends_with)
    }
}

/// The word that ends the here-document which this line starts, if it starts one.
fn here_document_end(line: &str) -> Option<&str> {
    let (_, after) = line.split_once("<<")?;
    if after.starts_with('<') {
        return None;
    }
    let word = after.trim_start_matches('-').split_whitespace().next()?;
    Some(word.trim_matches(['\'', '"']))
}

fn commands(script: &str) -> Vec<Command<'_>> {
    let mut commands = Vec::new();
    let mut unfinished = None;
    let mut scanner = Scanner::default();
    let mut lines = lines(script);
    while let Some(line) = lines.next() {
        let mut command = unfinished.take().unwrap_or(Command {
            line,
            bare: String::new(),
        });
        scanner.scan(line.text, &mut command.bare);
        if let Some(end) = here_document_end(line.text) {
            lines.find(|skipped| skipped.text == end);
        }
        if scanner.is_continued(&command.bare) {
            command.bare = format!("{} ", command.bare.trim_end_matches('\\'));
            unfinished = Some(command);
        } else if !command.bare.trim().is_empty() {
            commands.push(command);
        }
    }
    commands.extend(unfinished);
    commands
}

/// One simple command, or a pipeline or a list of them.
struct Statement<'a> {
    command: &'a Command<'a>,
    words: Vec<&'a str>,
    /// Whether `$?` is read in its own line or in the next.
    is_status_read: bool,
}

impl Statement<'_> {
    fn program(&self) -> &str {
        let mut words = self.words.iter().copied();
        words
            .find(|word| !LEAD_INS.contains(word))
            .unwrap_or_default()
    }

    fn is_failing_exit(&self) -> bool {
        matches!(self.words[..], ["exit", code] if is_failure_code(code))
    }

    /// Whether it can end the script with success.
    fn may_pass_script(&self) -> bool {
        let mut positions = self.words.iter().enumerate();
        positions.any(|(index, word)| match *word {
            "exit" => !self
                .words
                .get(index + 1)
                .copied()
                .is_some_and(is_failure_code),
            "exec" => true,
            _ => false,
        })
    }

    /// Whether the script does something of its own about a failure.
    fn is_guarded(&self) -> bool {
        let is_in_background = self.words.last().is_some_and(|last| last.ends_with('&'));
        self.is_status_read
            || is_in_background
            || self.words.contains(&"||")
            || self.words.contains(&"exit")
    }

    fn checks_nothing(&self) -> bool {
        let is_assignment = self.program().contains('=');
        let writes_a_file = self.command.bare.contains("cat >");
        let is_plain = HARMLESS.contains(&self.program()) || self.command.bare.contains("cat <<");
        is_assignment || writes_a_file || (is_plain && !self.words.contains(&"|"))
    }
}

fn is_failure_code(word: &str) -> bool {
    word.parse::<u8>().is_ok_and(|code| code > 0)
}

fn statements<'a>(commands: &'a [Command<'a>]) -> Vec<Statement<'a>> {
    let mut statements = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let next = commands.get(index + 1);
        let is_status_read =
            command.bare.contains("$?") || next.is_some_and(|next| next.line.text.contains("$?"));
        statements.extend(command.statements().map(|words| Statement {
            command,
            words,
            is_status_read,
        }));
    }
    statements
}

fn first_unnoticed(script: &str) -> Option<Line<'_>> {
    let commands = commands(script);
    let statements = statements(&commands);
    // A statement matters only if the script can still pass after it. One that ends in `exit 1` can
    // pass only at an earlier `exit`.
    let last_way_to_pass = if statements.last()?.is_failing_exit() {
        statements.iter().rposition(Statement::may_pass_script)?
    } else {
        statements.len() - 1
    };
    let mut depth = 0_usize;
    for statement in &statements[..last_way_to_pass] {
        let program = statement.program();
        if program == "set" && exits_on_error(statement.words.iter().copied()) {
            return None;
        }
        let opens = OPENERS.contains(&program) || statement.words.contains(&"{");
        let is_at_top = depth == 0 && !opens;
        if opens {
            depth += 1;
        }
        if CLOSERS.contains(&program) {
            depth = depth.saturating_sub(1);
        }
        if is_at_top && !statement.is_guarded() && !statement.checks_nothing() {
            let offset = statement.command.line.offset;
            return lines(script).find(|line| line.offset == offset);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unnoticed(script: &str) -> Option<&str> {
        first_unnoticed(script).map(|line| line.text)
    }

    fn bashism(script: &str) -> Option<&'static str> {
        commands(script).iter().find_map(Command::bashism)
    }

    #[test]
    fn a_line_that_can_fail_unnoticed_is_found() {
        for (script, line) in [
            (
                "# check\nkubectl get a | grep b\necho done",
                "kubectl get a | grep b",
            ),
            (
                "echo start\n[ \"$A\" = b ]\n[ -n \"$B\" ]",
                "[ \"$A\" = b ]",
            ),
            ("false; echo ok", "false; echo ok"),
            ("if true; then\n a\n b\nfi\ntest -f x\nset -e", "test -f x"),
            ("grep a b\nif c; then exit 0; fi\nexit 1", "grep a b"),
            ("grep a b\nc && exit\nexit 1", "grep a b"),
            ("grep a b\nexit 0", "grep a b"),
        ] {
            assert_eq!(unnoticed(script), Some(line));
        }
    }

    #[test]
    fn a_line_whose_failure_is_seen_or_does_not_matter_is_not() {
        for script in [
            "set -euo pipefail\nfalse\necho done",
            "kubectl get a \\\n  -o yaml |\n grep b",
            "A=$(kubectl get a)\necho \"$A\"\n[ -n \"$A\" ]",
            "grep a b || exit 1\nserve &\necho done",
            "grep a b\nif [ $? != 0 ]; then\n exit 1\nfi",
            "for i in 1 2; do\n kubectl get a\n sleep 1\ndone",
            "kubectl apply -f - <<'EOF'\nkind: A\nname: b\nEOF",
            "python3 -c '\nimport a\nprint(1)\n'",
            "if a; then exit 0; fi\nkubectl get pods\nkubectl logs b\nexit 1",
            "kubectl get pods; exit 2",
        ] {
            assert_eq!(unnoticed(script), None, "{script}");
        }
    }

    #[test]
    fn what_only_bash_has_is_found_outside_quotes() {
        for (script, word) in [
            ("a && [[ -n b ]]", "[["),
            ("if ! [ a == b ]; then c; fi", "=="),
            ("source ./functions", "source"),
            ("grep a <<< \"$B\"", "<<<"),
            ("diff <(a) b", "<("),
            ("a &>/dev/null", "&>"),
            ("all=(a b)", "=("),
        ] {
            assert_eq!(bashism(script), Some(word), "{script}");
        }
        for script in [
            "bash -c '[[ a == b ]]'",
            "grep [[:space:]] source",
            "a=$(b) # source c",
            "bash <<EOF\n[[ a ]]\nEOF",
        ] {
            assert_eq!(bashism(script), None, "{script}");
        }
    }
}
