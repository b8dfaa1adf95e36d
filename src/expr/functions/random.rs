//! `random`: text drawn from a regular expression.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::call::Call;
use super::signature::Type::Text;
use super::signature::{Function, function};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::{StepBudget, check_text};
use crate::expr::re2;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[function("random", &[Text], random)];

/// How far beyond its least count a `*`, a `+` or a `{n,}` may go.
const OPEN_REPEATS: u32 = 32;

fn random(call: &Call) -> Result<Value> {
    if call.text(0).is_empty() {
        return Err(call.invalid(0, "a regular expression that is not empty"));
    }
    // Compiling gives the errors that every other function gives for a bad pattern.
    re2::compile(call.text(0))?;
    let tree = regex_syntax::parse(&re2::translate(call.text(0))?)
        .map_err(|_| re2::invalid("it cannot be parsed"))?;
    let mut text = String::new();
    draw(&tree, &mut text, call.budget)?;
    Ok(text.into())
}

fn draw(tree: &Hir, text: &mut String, budget: &StepBudget) -> Result<()> {
    budget.spend(4)?;
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => {
            text.push(member(class).ok_or_else(|| ExprError::new("no text fits the pattern"))?)
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(repeat.min + OPEN_REPEATS);
            for _ in 0..fastrand::u32(repeat.min..=most) {
                draw(&repeat.sub, text, budget)?;
            }
        }
        HirKind::Capture(group) => draw(&group.sub, text, budget)?,
        HirKind::Concat(parts) => {
            for part in parts {
                draw(part, text, budget)?;
            }
        }
        HirKind::Alternation(choices) => {
            draw(&choices[fastrand::usize(..choices.len())], text, budget)?
        }
    }
    check_text(text.len())
}

/// From a class as wide as `.` or `[^a]`, a printable ASCII character, since the text often ends up
/// in an object.
fn member(class: &Class) -> Option<char> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let size = |class: &ClassUnicode| class.iter().map(ClassUnicodeRange::len).sum::<usize>();
    let mut printable = ClassUnicode::new([ClassUnicodeRange::new('!', '~')]);
    printable.intersect(class);
    let class = if size(class) > 256 && size(&printable) > 0 {
        &printable
    } else {
        class
    };
    let members = || class.iter().flat_map(|range| range.start()..=range.end());
    members()
        .nth(fastrand::usize(..size(class).max(1)))
        .or_else(|| members().next())
}
