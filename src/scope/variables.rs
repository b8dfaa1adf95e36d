//! Environment variables in the arguments of a program.
//!
//! Chainsaw runs `wait`, `get` and their like as kubectl commands, so their text fields expand
//! `$NAMESPACE` and other variables as the arguments of a `command` do.

use super::Scope;
use crate::source::Diagnostic;
use crate::spec::Selection;
use crate::yaml::Node;

/// Replaces `$NAME` and `${NAME}`. `$$` is a dollar, and a name that is not set stays as `$NAME`.
pub fn expand_variables(text: &str, mut lookup: impl FnMut(&str) -> Option<String>) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        if let Some(tail) = after.strip_prefix('$') {
            expanded.push('$');
            rest = tail;
            continue;
        }
        let (name, tail) = split_name(after);
        let value = if name.is_empty() { None } else { lookup(name) };
        expanded.push_str(&value.unwrap_or_else(|| format!("${name}")));
        rest = tail;
    }
    expanded + rest
}

/// The name that follows a `$`, which may be empty, and the text after it.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text
        .strip_prefix('{')
        .and_then(|inside| inside.split_once('}'))
    {
        return braced;
    }
    let length = text.find(|next: char| !next.is_ascii_alphanumeric() && next != '_');
    text.split_at(length.unwrap_or(text.len()))
}

impl Scope {
    fn variable(&self, name: &str) -> Option<String> {
        if name == "NAMESPACE" {
            return Some(self.namespace.to_string());
        }
        Some(std::env::var_os(name)?.to_string_lossy().into_owned())
    }

    /// A text field of an operation that stands for a kubectl command.
    pub fn argument(&self, node: &Node) -> Result<String, Diagnostic> {
        Ok(expand_variables(&self.text(node)?, |name| {
            self.variable(name)
        }))
    }

    /// Empty text counts as absent. Text that only its variables make empty is an error, since a
    /// name that vanished would select every object.
    pub fn optional_argument(&self, node: Option<&Node>) -> Result<Option<String>, Diagnostic> {
        let Some(node) = node else {
            return Ok(None);
        };
        let text = self.text(node)?;
        if text.is_empty() {
            return Ok(None);
        }
        let expanded = expand_variables(&text, |name| self.variable(name));
        if expanded.is_empty() {
            let problem = Diagnostic::error("this comes out empty").at(&node.span);
            return Err(problem.help("give the environment variable a value"));
        }
        Ok(Some(expanded))
    }

    /// For a wait for deletion. No object is called `$NAME`, so it would pass at once.
    pub fn refuse_unset_variables(&self, selection: &Selection) -> Result<(), Diagnostic> {
        for node in [&selection.namespace, &selection.name]
            .into_iter()
            .flatten()
        {
            let mut unset = None;
            expand_variables(&self.text(node)?, |name| {
                if self.variable(name).is_none() {
                    unset = Some(name.to_owned());
                }
                None
            });
            if let Some(name) = unset {
                return Err(Diagnostic::error(format!(
                    "the environment variable {name} is not set"
                ))
                .at(&node.span)
                .help(format!(
                    "for a binding write `(${name})`, and for a dollar `$$`"
                )));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_expanded_as_chainsaw_expands_them() {
        let lookup = |name: &str| match name {
            "A" => Some("1".to_owned()),
            "EMPTY" => Some(String::new()),
            _ => None,
        };
        assert_eq!(
            expand_variables("$A-${A}b $Ab ${B} $$A $ é$ <${EMPTY}>", lookup),
            "1-1b $Ab $B $A $ é$ <>"
        );
    }
}
