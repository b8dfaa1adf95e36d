//! The functions that the `cel` crate lacks: bindings, sets, and Kubernetes' libraries for lists
//! and regular expressions.

use std::cmp::Ordering;

use cel::common::ast::{CallExpr, Expr, IdedExpr};
use cel::{Context, Value as Cel};

use super::convert::{as_typed, list, to_cel};
use super::rewrite::LOOP;
use super::{Evaluation, addresses, explain, formats, quantities, text};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::{StepBudget, check_text};
use crate::expr::re2;

const OWN: &[&str] = &[
    "bindings.resolve",
    "sets.contains",
    "sets.equivalent",
    "sets.intersects",
    "lists.range",
    "string",
    "matches",
    ".matches",
    ".isSorted",
    ".sum",
    ".min",
    ".max",
    ".indexOf",
    ".lastIndexOf",
    ".find",
    ".findAll",
    ".replace",
    ".getFullYear",
    ".getMonth",
    ".getDayOfYear",
    ".getDayOfMonth",
    ".getDate",
    ".getDayOfWeek",
    ".getHours",
    ".getMinutes",
];

pub fn has(name: &str) -> bool {
    [OWN, addresses::NAMES, quantities::NAMES]
        .iter()
        .any(|names| names.contains(&name))
        || formats::has(name)
}

/// `arguments` start with the function's name, and for a method go on with its target.
pub fn call(evaluation: &Evaluation, context: &Context, arguments: &[Cel]) -> Result<Cel> {
    let Some((Cel::String(name), arguments)) = arguments.split_first() else {
        return Err(ExprError::new("no such function"));
    };
    let name = name.as_str();
    let budget = &evaluation.budget;
    for argument in arguments {
        charge(argument, budget)?;
    }
    match (name, arguments) {
        // With no time zone given, the crate would use the timestamp's own, and CEL says UTC.
        (_, [Cel::Timestamp(time)]) => {
            let utc = Cel::Timestamp(time.to_utc().fixed_offset());
            return standard(context, name, &[utc]);
        }
        // A loop's range passes through here only to be paid for.
        (LOOP, [range]) => return Ok(range.clone()),
        ("bindings.resolve", [Cel::String(binding)]) => {
            return evaluation.bindings.resolve(binding).map(to_cel);
        }
        _ => {}
    }
    let found = of_sets(name, arguments, budget)
        .or_else(|| of_lists(name, arguments, budget))
        .or_else(|| of_strings(name, arguments))
        .or_else(|| addresses::call(name, arguments))
        .or_else(|| quantities::call(name, arguments))
        .or_else(|| formats::call(name, arguments));
    match found {
        Some(result) => result.map_err(|error| error.within(name.trim_start_matches('.'))),
        None => standard(context, name, arguments),
    }
}

fn charge(value: &Cel, budget: &StepBudget) -> Result<()> {
    // A turn of a loop in CEL costs about as much as this many of JMESPath's steps.
    const STEPS_PER_ELEMENT: usize = 20;
    match value {
        Cel::String(text) => budget.build_text(text.len())?,
        Cel::Bytes(bytes) => budget.build_text(bytes.len())?,
        Cel::List(items) => {
            budget.spend(items.len() * STEPS_PER_ELEMENT)?;
            for item in items.iter() {
                charge(item, budget)?;
            }
        }
        Cel::Map(entries) => {
            budget.spend(entries.map.len() * STEPS_PER_ELEMENT)?;
            for item in entries.map.values() {
                charge(item, budget)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The crate's own function of the same name, for arguments that none here takes.
fn standard(context: &Context, name: &str, arguments: &[Cel]) -> Result<Cel> {
    let mut scope = context.new_inner_scope();
    let mut args = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        scope.add_variable_from_value(format!("@{index}"), argument.clone());
        args.push(IdedExpr {
            id: 0,
            expr: Expr::Ident(format!("@{index}")),
        });
    }
    let is_method = name.starts_with('.') && !args.is_empty();
    let target = if is_method {
        Some(Box::new(args.remove(0)))
    } else {
        None
    };
    let call = CallExpr {
        func_name: name.trim_start_matches('.').to_owned(),
        target,
        args,
    };
    scope
        .resolve(&IdedExpr {
            id: 0,
            expr: Expr::Call(call),
        })
        .map_err(|error| match error {
            cel::ExecutionError::UndeclaredReference(name) => {
                ExprError::new(format!("no {name}() takes arguments of these types"))
            }
            other => explain(&other),
        })
}

fn order(left: &Cel, right: &Cel) -> Result<Ordering> {
    left.partial_cmp(right)
        .ok_or_else(|| ExprError::new("the elements have no order"))
}

/// `None`, here and below, if no function of the group takes these arguments.
fn of_sets(name: &str, arguments: &[Cel], budget: &StepBudget) -> Option<Result<Cel>> {
    fn covers(all: &[Cel], some: &[Cel]) -> bool {
        some.iter().all(|item| all.contains(item))
    }
    let [Cel::List(a), Cel::List(b)] = arguments else {
        return None;
    };
    let holds: fn(&[Cel], &[Cel]) -> bool = match name {
        "sets.contains" => covers,
        "sets.equivalent" => |a, b| covers(a, b) && covers(b, a),
        "sets.intersects" => |a, b| a.iter().any(|item| b.contains(item)),
        _ => return None,
    };
    let paid = budget.spend(a.len().saturating_mul(b.len()));
    Some(paid.map(|()| holds(a, b).into()))
}

fn of_lists(name: &str, arguments: &[Cel], budget: &StepBudget) -> Option<Result<Cel>> {
    let position = |index: Option<usize>| Ok(Cel::Int(index.map_or(-1, |index| index as i64)));
    Some(match (name, arguments) {
        ("lists.range", [Cel::Int(end)]) => range(*end, budget),
        (".isSorted", [Cel::List(items)]) => is_sorted(items).map(Cel::Bool),
        (".sum", [Cel::List(items)]) => sum(items)?,
        (".min", [Cel::List(items)]) => extreme(items, Ordering::Less),
        (".max", [Cel::List(items)]) => extreme(items, Ordering::Greater),
        (".indexOf", [Cel::List(items), wanted]) => {
            position(items.iter().position(|item| item == wanted))
        }
        (".lastIndexOf", [Cel::List(items), wanted]) => {
            position(items.iter().rposition(|item| item == wanted))
        }
        _ => return None,
    })
}

fn range(end: i64, budget: &StepBudget) -> Result<Cel> {
    budget.spend(usize::try_from(end).unwrap_or(0))?;
    Ok(list((0..end).map(Cel::Int)))
}

fn is_sorted(items: &[Cel]) -> Result<bool> {
    for pair in items.windows(2) {
        if order(&pair[0], &pair[1])?.is_gt() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn sum(items: &[Cel]) -> Option<Result<Cel>> {
    let Some((first, rest)) = items.split_first() else {
        return Some(Ok(Cel::Int(0)));
    };
    // `+` also joins strings and lists, which `sum` does not take.
    if !matches!(
        first,
        Cel::Int(_) | Cel::UInt(_) | Cel::Float(_) | Cel::Duration(_)
    ) {
        return None;
    }
    let total = rest
        .iter()
        .try_fold(first.clone(), |total, item| total + item.clone());
    Some(total.map_err(|error| explain(&error)))
}

fn extreme(items: &[Cel], wanted: Ordering) -> Result<Cel> {
    let Some((mut best, rest)) = items.split_first() else {
        return Err(ExprError::new("the list is empty"));
    };
    for item in rest {
        if order(item, best)? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

fn of_strings(name: &str, arguments: &[Cel]) -> Option<Result<Cel>> {
    Some(match (name, arguments) {
        ("string", [value]) => Ok(text(&as_typed(value)?.text)),
        ("matches" | ".matches", [Cel::String(within), Cel::String(pattern)]) => {
            re2::compile(pattern).map(|regex| regex.is_match(within).into())
        }
        (".find", [Cel::String(within), Cel::String(pattern)]) => re2::compile(pattern)
            .map(|regex| text(regex.find(within).map_or("", |found| found.as_str()))),
        (".findAll", [Cel::String(within), Cel::String(pattern)]) => {
            find_all(within, pattern, usize::MAX)
        }
        // A negative limit is none.
        (".findAll", [Cel::String(within), Cel::String(pattern), Cel::Int(limit)]) => find_all(
            within,
            pattern,
            usize::try_from(*limit).unwrap_or(usize::MAX),
        ),
        // The crate does the replacing. Only a result that would be too large is answered here.
        (".replace", [Cel::String(within), Cel::String(old), Cel::String(new), ..]) => {
            let count = within.matches(old.as_str()).count();
            let too_large = check_text(count.saturating_mul(new.len())).err()?;
            Err(too_large)
        }
        _ => return None,
    })
}

fn find_all(within: &str, pattern: &str, limit: usize) -> Result<Cel> {
    let regex = re2::compile(pattern)?;
    let found = regex.find_iter(within).take(limit);
    Ok(list(found.map(|found| text(found.as_str()))))
}
