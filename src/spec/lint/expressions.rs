//! Faults in expressions, and text that was probably meant as one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::check::{self, Role, Tree};
use crate::expr::{Expression, Language};
use crate::source::{Diagnostic, Span};
use crate::spec::Text;
use crate::yaml::Node;

/// `($name)` or `($name.field)`, but not a shell's `$($name)`, `f($name)` or `a=($name)`.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[^$\w=])(\(\$([A-Za-z_]\w*)[\w.]*\))").expect("the pattern is valid")
});

/// `bound_names` are those that the test binds anywhere.
pub fn in_node(
    node: &Node,
    role: Role,
    language: Language,
    bound_names: &BTreeSet<String>,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut do_all_parse = true;
    for written in check::expressions(node, role) {
        match written.parse(language) {
            Ok(expression) => found.extend(doubtful_comparisons(&expression, written.span)),
            Err(problem) => {
                found.push(problem);
                do_all_parse = false;
            }
        }
    }
    if role == Role::Tree && do_all_parse {
        found.extend(Tree::compile(node, language).err());
    }
    for (text, span) in check::plain_texts(node) {
        found.extend(cut_at_a_comma(text, span));
        // Text of several lines is often a program, with variables of its own.
        let is_meant = |name: &str| !text.contains('\n') || bound_names.contains(name);
        if let Some(warning) = embedded(text, span, is_meant) {
            found.push(warning.help(
                "only a whole value is an expression: write (join('', ['before-', $name, '-after']))",
            ));
        }
    }
    found
}

/// For text that goes to a program as it is.
pub fn in_shell_text(text: &Text, bound_names: &BTreeSet<String>) -> Option<Diagnostic> {
    let warning = embedded(text, &text.span, |name| bound_names.contains(name))?;
    Some(warning.help("expressions are not evaluated here: pass it under `env`, and write $NAME"))
}

fn doubtful_comparisons(expression: &Expression, span: &Span) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for word in expression.quoted_comparisons() {
        let message =
            format!("\"{word}\" in double quotes names a field, so this compares with null");
        warnings.push(
            Diagnostic::warning(message)
                .at(span)
                .help(format!("for text, write '{word}'")),
        );
    }
    for fixed in expression.fixed_comparisons() {
        let message = format!(
            "this comparison is always {}: {}",
            fixed.outcome, fixed.reason
        );
        warnings.push(Diagnostic::warning(message).at(span).help(fixed.fix));
    }
    warnings
}

fn embedded(text: &str, span: &Span, is_meant: impl Fn(&str) -> bool) -> Option<Diagnostic> {
    // Nearly all text lacks this, and the search for it is much cheaper than the pattern's.
    if !text.contains("($") {
        return None;
    }
    let found = EMBEDDED
        .captures_iter(text)
        .find(|found| is_meant(&found[2]))?;
    let written = &found[1];
    let message = format!("`{written}` is inside a longer string, so it stays as it is written");
    Some(Diagnostic::warning(message).at(&span.narrowed_to(written)))
}

/// YAML reads `{a: (f(b, c))}` as the text `(f(b` and a second key, so a tree with it matches
/// nothing.
fn cut_at_a_comma(text: &str, span: &Span) -> Option<Diagnostic> {
    let is_unquoted = span.text() == text;
    let after = &span.source().text[span.range().end..];
    if !(is_unquoted && text.starts_with('(') && after.trim_start().starts_with(',')) {
        return None;
    }
    Some(
        Diagnostic::warning("YAML ends this value at the comma, so it is text and no expression")
            .at(span)
            .help("between brackets or braces, put the whole expression in double quotes"),
    )
}
