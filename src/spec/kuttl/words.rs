//! How KUTTL reads a `command`: it expands variables in the whole line, and then splits it into
//! words. No shell is involved, and its rules for quotes are not quite a shell's.

use crate::source::Diagnostic;

/// Replaces `$NAME` and `${NAME}`, with nothing if the variable is not set. `$$` is a dollar.
pub fn expand(text: &str, lookup: impl Fn(&str) -> Option<String>) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        let name;
        (name, rest) = if let Some(braced) = after.strip_prefix('{') {
            braced.split_once('}').unwrap_or(("", braced))
        } else if after.starts_with(|first: char| "*#$@!?-0123456789".contains(first)) {
            after.split_at(1)
        } else {
            let is_in_name =
                |character: char| character.is_ascii_alphanumeric() || character == '_';
            let tail = after.trim_start_matches(is_in_name);
            after.split_at(after.len() - tail.len())
        };
        match name {
            "$" => expanded.push('$'),
            "" if rest == after => expanded.push('$'),
            "" => {}
            _ => expanded.push_str(&lookup(name).unwrap_or_default()),
        }
    }
    expanded + rest
}

/// [`expand`] with kerf's own environment.
pub fn expand_environment(text: &str) -> String {
    expand(text, |name| std::env::var(name).ok())
}

pub fn program_and_arguments(line: &str) -> Result<(String, Vec<String>), Diagnostic> {
    let mut words = split(line)?.into_iter();
    let program = words.next().ok_or_else(|| {
        Diagnostic::error("the command comes out empty").help("check the variables that it reads")
    })?;
    Ok((program, words.collect()))
}

/// A backslash quotes any character, also between double quotes, and `#` starts a comment.
fn split(line: &str) -> Result<Vec<String>, Diagnostic> {
    let unfinished = |what: &str| {
        Diagnostic::error(format!("the command ends {what}"))
            .help("close each quote, also those that come from a variable")
    };
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => {
                let quoted = characters
                    .next()
                    .ok_or_else(|| unfinished("with a backslash"))?;
                word.get_or_insert_default().push(quoted);
            }
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '#') if word.is_none() => {
                characters.find(|skipped| *skipped == '\n');
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    if quote.is_some() {
        return Err(unfinished("inside quotes"));
    }
    words.extend(word);
    Ok(words)
}

/// Whether the arguments give `--namespace` or `-n` before any `--`.
pub fn name_a_namespace(arguments: &[String]) -> bool {
    arguments
        .iter()
        .take_while(|word| *word != "--")
        .any(|word| {
            word == "--namespace" || word.starts_with("--namespace=") || word.starts_with("-n")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> String {
        let lookup = |name: &str| (name == "TWO").then(|| "a b".to_owned());
        split(&expand(line, lookup)).unwrap().join("|")
    }

    #[test]
    fn variables_are_expanded_before_quotes_are_read() {
        assert_eq!(words(r#"$TWO "$TWO" '${TWO}'"#), "a|b|a b|a b");
    }

    #[test]
    fn what_names_no_variable_is_dropped_or_kept_as_in_kuttl() {
        assert_eq!(words("x${NOPE}y $NOPE ${TWO:-z} $1 ${} $- $*"), "xy");
        assert_eq!(words("$$TWO $(date) $ a$"), "$TWO|$(date)|$|a$");
    }

    #[test]
    fn a_backslash_is_kept_only_between_single_quotes() {
        assert_eq!(
            words(r#"a\ b "a\nb" 'a\b' "a\"b" """#),
            r#"a b|anb|a\b|a"b|"#
        );
    }

    #[test]
    fn a_comment_starts_only_where_a_word_would() {
        assert_eq!(words("a#b #c d\ne"), "a#b|e");
    }

    #[test]
    fn an_open_quote_is_an_error() {
        assert!(split("echo 'a").is_err());
        assert!(split("echo a\\").is_err());
    }
}
