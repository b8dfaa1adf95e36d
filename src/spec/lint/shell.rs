//! Finds a line of a script whose failure nothing would notice. It reads lines, and is no parser of
//! the shell.

use crate::source::Diagnostic;
use crate::spec::Script;

/// Commands that check nothing.
const HARMLESS: &[&str] = &[
    ":", "alias", "cd", "date", "declare", "echo", "exit", "export", "local", "mkdir", "printf",
    "pwd", "readonly", "rm", "set", "shopt", "sleep", "trap", "true", "unset",
];
const OPENERS: &[&str] = &["if", "for", "while", "until", "case", "{", "function"];
const CLOSERS: &[&str] = &["fi", "done", "esac", "}"];

pub fn hidden_failure(script: &Script) -> Option<Diagnostic> {
    let content = script
        .content
        .as_ref()
        .filter(|_| script.process.check.is_none())?;
    let is_shell = script
        .shell
        .as_deref()
        .is_none_or(|shell| shell.ends_with("sh") && !shell.ends_with("pwsh"));
    if !is_shell || exits_on_error(script.shell_args.iter().flatten().map(String::as_str)) {
        return None;
    }
    let line = first_unnoticed(content)?;
    let warning = Diagnostic::warning(
        "if this line fails the script still passes: only its last status counts",
    );
    Some(
        warning
            .at(&content.span.narrowed_to(line))
            .help("start the script with `set -e`"),
    )
}

fn exits_on_error<'a>(mut flags: impl Iterator<Item = &'a str>) -> bool {
    flags.any(|flag| {
        flag == "errexit"
            || (flag.starts_with('-') && !flag.starts_with("--") && flag.contains('e'))
    })
}

/// Each command's first line, and the whole of it without what is quoted, comments and
/// here-documents.
fn commands(script: &str) -> Vec<(&str, String)> {
    let mut commands = Vec::new();
    let mut current = None::<(&str, String)>;
    let mut quote = None;
    let mut brackets = 0;
    let mut here_end = None::<&str>;
    for line in script
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        if let Some(end) = here_end {
            here_end = (line != end).then_some(end);
            continue;
        }
        let (first, mut bare) = current.take().unwrap_or((line, String::new()));
        let mut characters = line.chars();
        while let Some(character) = characters.next() {
            match (quote, character) {
                (None | Some('"'), '\\') => {
                    bare.extend(characters.next().is_none().then_some('\\'))
                }
                (Some(open), _) => quote = (open != character).then_some(open),
                (None, '\'' | '"') => quote = Some(character),
                (None, '#') if bare.is_empty() || bare.ends_with(' ') => break,
                (None, _) => {
                    brackets = (brackets + i32::from(character == '(')
                        - i32::from(character == ')'))
                    .max(0);
                    bare.push(character);
                }
            }
        }
        if let Some((_, after)) = line
            .split_once("<<")
            .filter(|(_, after)| !after.starts_with('<'))
        {
            here_end = after
                .trim_start_matches(['-', ' '])
                .split_whitespace()
                .next()
                .map(|end| end.trim_matches(['\'', '"']));
        }
        if quote.is_some()
            || brackets > 0
            || ["\\", "|", "&&"]
                .iter()
                .any(|end| bare.trim_end().ends_with(end))
        {
            current = Some((first, bare.trim_end_matches('\\').to_owned() + " "));
        } else if !bare.trim().is_empty() {
            commands.push((first, bare));
        }
    }
    commands.extend(current);
    commands
}

fn first_unnoticed(script: &str) -> Option<&str> {
    let commands = commands(script);
    let mut depth = 0;
    for (index, (line, command)) in commands.iter().enumerate() {
        let parts: Vec<Vec<&str>> = command
            .split(';')
            .map(|part| part.split_whitespace().collect())
            .filter(|part: &Vec<_>| !part.is_empty())
            .collect();
        for (position, words) in parts.iter().enumerate() {
            let first = words
                .iter()
                .copied()
                .find(|word| !matches!(*word, "then" | "do" | "else"))
                .unwrap_or_default();
            if first == "set" && exits_on_error(words.iter().copied()) {
                return None;
            }
            let was_inside = depth > 0;
            depth += i32::from(OPENERS.contains(&first) || words.contains(&"{"))
                - i32::from(CLOSERS.contains(&first));
            let is_last = index + 1 == commands.len() && position + 1 == parts.len();
            let is_read = command.contains("$?")
                || commands
                    .get(index + 1)
                    .is_some_and(|(next, _)| next.contains("$?"));
            let is_guarded = words.contains(&"||")
                || words.last().is_some_and(|last| last.ends_with('&'))
                || words.contains(&"exit");
            let is_harmless = (HARMLESS.contains(&first) && !words.contains(&"|"))
                || first.contains('=')
                || command.contains("cat >")
                || command.contains("cat <<") && !words.contains(&"|");
            if !(was_inside || depth > 0 || is_last || is_read || is_guarded || is_harmless) {
                return Some(line);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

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
        ] {
            assert_eq!(first_unnoticed(script), Some(line));
        }
        for sound in [
            "set -euo pipefail\nfalse\necho done",
            "kubectl get a \\\n  -o yaml |\n grep b",
            "A=$(kubectl get a)\necho \"$A\"\n[ -n \"$A\" ]",
            "grep a b || exit 1\nserve &\necho done",
            "grep a b\nif [ $? != 0 ]; then\n exit 1\nfi",
            "for i in 1 2; do\n kubectl get a\n sleep 1\ndone",
            "kubectl apply -f - <<'EOF'\nkind: A\nname: b\nEOF",
            "python3 -c '\nimport a\nprint(1)\n'",
        ] {
            assert_eq!(first_unnoticed(sound), None, "{sound}");
        }
    }
}
