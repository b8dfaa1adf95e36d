//! The functions that the `cel` crate lacks: bindings, sets, and Kubernetes' libraries for lists
//! and regular expressions.

use std::cmp::Ordering;

use cel::common::ast::{CallExpr, Expr, IdedExpr};
use cel::{Context, Value as Cel};

use super::convert::{as_typed, list, to_cel};
use super::rewrite::LOOP;
use super::{Evaluation, addresses, explain, formats, quantities, text};
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::{Budget, check_text};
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
pub fn call(evaluation: &mut Evaluation, context: &Context, arguments: &[Cel]) -> Result<Cel> {
    let Some((Cel::String(name), arguments)) = arguments.split_first() else {
        return Err(ExprError::new("no such function"));
    };
    let name = name.as_str();
    let budget = &evaluation.budget;
    arguments
        .iter()
        .try_for_each(|argument| charge(argument, budget))?;
    let found = match (name, arguments) {
        // With no time zone given, the crate would use the timestamp's own, and CEL says UTC.
        (_, [Cel::Timestamp(time)]) => {
            return standard(
                context,
                name,
                &[Cel::Timestamp(time.to_utc().fixed_offset())],
            );
        }
        (LOOP, [range]) => Some(Ok(range.clone())),
        ("bindings.resolve", [Cel::String(binding)]) => {
            return evaluation.bindings.resolve(binding).map(to_cel);
        }
        _ => (own(name, arguments, budget))
            .or_else(|| addresses::call(name, arguments))
            .or_else(|| quantities::call(name, arguments))
            .or_else(|| formats::call(name, arguments)),
    };
    found.map_or_else(
        || standard(context, name, arguments),
        |result| result.map_err(|error| error.within(name.trim_start_matches('.'))),
    )
}

fn charge(value: &Cel, budget: &Budget) -> Result<()> {
    match value {
        Cel::String(text) => budget.build_text(text.len()),
        Cel::Bytes(bytes) => budget.build_text(bytes.len()),
        // A step of a loop in CEL costs about as much as this many of JMESPath's.
        Cel::List(items) => budget
            .spend(items.len() * 20)
            .and_then(|()| items.iter().try_for_each(|item| charge(item, budget))),
        Cel::Map(entries) => budget.spend(entries.map.len() * 20).and_then(|()| {
            entries
                .map
                .values()
                .try_for_each(|item| charge(item, budget))
        }),
        _ => Ok(()),
    }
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
    let target = (name.starts_with('.') && !args.is_empty()).then(|| Box::new(args.remove(0)));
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

fn own(name: &str, arguments: &[Cel], budget: &Budget) -> Option<Result<Cel>> {
    let position = |index: Option<usize>| Ok(Cel::Int(index.map_or(-1, |index| index as i64)));
    let covers = |all: &[Cel], some: &[Cel]| some.iter().all(|item| all.contains(item));
    let pairs = |a: &[Cel], b: &[Cel]| budget.spend(a.len().saturating_mul(b.len()));
    Some(match (name, arguments) {
        ("sets.contains", [Cel::List(a), Cel::List(b)]) => {
            pairs(a, b).map(|()| covers(a, b).into())
        }
        ("sets.equivalent", [Cel::List(a), Cel::List(b)]) => {
            pairs(a, b).map(|()| (covers(a, b) && covers(b, a)).into())
        }
        ("sets.intersects", [Cel::List(a), Cel::List(b)]) => {
            pairs(a, b).map(|()| a.iter().any(|item| b.contains(item)).into())
        }
        ("lists.range", [Cel::Int(end)]) => budget
            .spend(usize::try_from(*end).unwrap_or(0))
            .map(|()| list((0..*end).map(Cel::Int))),
        ("string", [value]) => Ok(text(&as_typed(value)?.text)),
        (".isSorted", [Cel::List(items)]) => items
            .windows(2)
            .try_fold(true, |sorted, pair| {
                Ok(sorted && order(&pair[0], &pair[1])?.is_le())
            })
            .map(Cel::Bool),
        (".sum", [Cel::List(items)]) => match items.split_first() {
            None => Ok(Cel::Int(0)),
            Some((
                first @ (Cel::Int(_) | Cel::UInt(_) | Cel::Float(_) | Cel::Duration(_)),
                rest,
            )) => rest
                .iter()
                .try_fold(first.clone(), |sum, item| sum + item.clone())
                .map_err(|error| explain(&error)),
            Some(_) => return None,
        },
        (".min" | ".max", [Cel::List(items)]) => match items.split_first() {
            None => Err(ExprError::new("the list is empty")),
            Some((first, rest)) => {
                let better = if name == ".min" {
                    Ordering::Less
                } else {
                    Ordering::Greater
                };
                rest.iter()
                    .try_fold(first, |best, item| {
                        Ok(if order(item, best)? == better {
                            item
                        } else {
                            best
                        })
                    })
                    .cloned()
            }
        },
        (".indexOf", [Cel::List(items), wanted]) => {
            position(items.iter().position(|item| item == wanted))
        }
        (".lastIndexOf", [Cel::List(items), wanted]) => {
            position(items.iter().rposition(|item| item == wanted))
        }
        ("matches" | ".matches", [Cel::String(within), Cel::String(pattern)]) => {
            re2::compile(pattern).map(|it| it.is_match(within).into())
        }
        (".find", [Cel::String(within), Cel::String(pattern)]) => re2::compile(pattern)
            .map(|regex| text(regex.find(within).map_or("", |found| found.as_str()))),
        (".findAll", [Cel::String(within), Cel::String(pattern), limit @ ..]) => {
            let most = match limit {
                [] => usize::MAX,
                [Cel::Int(most)] => usize::try_from(*most).unwrap_or(usize::MAX),
                _ => return None,
            };
            re2::compile(pattern).map(|regex| {
                list(
                    regex
                        .find_iter(within)
                        .take(most)
                        .map(|found| text(found.as_str())),
                )
            })
        }
        (".replace", [Cel::String(within), Cel::String(old), Cel::String(new), ..]) => {
            Err(check_text(
                within
                    .matches(old.as_str())
                    .count()
                    .saturating_mul(new.len()),
            )
            .err()?)
        }
        _ => return None,
    })
}
