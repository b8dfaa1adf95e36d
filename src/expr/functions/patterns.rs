//! Functions that match text against regular expressions and wildcards.

use std::borrow::Cow;

use super::call::Call;
use super::convert::scalar_text;
use super::signature::Type::{Number, OneOf, Text};
use super::signature::{Function, Type, function};
use crate::expr::error::Result;
use crate::expr::limits::check_text;
use crate::expr::re2;
use crate::value::Value;

const SUBJECT: Type = OneOf(&[Text, Number]);

pub const FUNCTIONS: &[Function] = &[
    function("pattern_match", &[Text, SUBJECT], wildcard),
    function("regex_match", &[Text, SUBJECT], |call| {
        Ok(re2::compile(call.text(0))?.is_match(&text(call, 1)).into())
    }),
    function("regex_replace_all", &[Text, SUBJECT, SUBJECT], |call| {
        replace(call, &text(call, 2))
    }),
    function(
        "regex_replace_all_literal",
        &[Text, SUBJECT, SUBJECT],
        |call| replace(call, &text(call, 2).replace('$', "$$")),
    ),
    function("wildcard", &[Text, Text], wildcard),
];

fn text<'a>(call: &'a Call, index: usize) -> Cow<'a, str> {
    scalar_text(call.value(index)).unwrap_or_default()
}

fn replace(call: &Call, template: &str) -> Result<Value> {
    let regex = re2::compile(call.text(0))?;
    let subject = text(call, 1);
    let references = template.matches('$').count();
    let mut result = String::new();
    let mut done = 0;
    for groups in regex.captures_iter(&subject) {
        let found = groups.get_match();
        call.budget.spend(4 + references)?;
        check_text(result.len() + found.len().saturating_mul(references))?;
        result.push_str(&subject[done..found.start()]);
        groups.expand(template, &mut result);
        done = found.end();
    }
    result.push_str(&subject[done..]);
    check_text(result.len())?;
    Ok(result.into())
}

fn wildcard(call: &Call) -> Result<Value> {
    let mut pattern = String::from("(?s)^");
    for character in call.text(0).chars() {
        match character {
            '*' => pattern.push_str(".*"),
            '?' => pattern.push('.'),
            _ => regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut pattern),
        }
    }
    pattern.push('$');
    Ok(re2::compile(&pattern)?.is_match(&text(call, 1)).into())
}
