//! A tree and a value to a value.

use std::sync::Arc;

use super::ast::{Link, Node, Projection, Slice};
use super::operators::{Arithmetic, is_true};
use crate::expr::Bindings;
use crate::expr::error::{ExprError, Result, shortened};
use crate::expr::functions::{Argument, Function};
use crate::expr::limits::StepBudget;
use crate::value::Value;

pub struct Evaluator<'a> {
    pub root: &'a Value,
    pub bindings: &'a Bindings,
    pub budget: &'a StepBudget,
}

impl Evaluator<'_> {
    pub fn evaluate(&self, node: &Node, current: &Value) -> Result<Value> {
        self.budget.spend(1)?;
        match node {
            Node::Current => Ok(current.clone()),
            Node::Root => Ok(self.root.clone()),
            Node::Literal(value) => Ok(value.clone()),
            Node::Field(name) => Ok(current[&**name].clone()),
            Node::Variable(name) => self.bindings.resolve(name).cloned(),
            Node::List(items) => self.list(items, current),
            Node::Map(entries) => self.map(entries, current),
            Node::Not(inner) => self.negate(inner, current),
            Node::Sign(factor, inner) => self.multiply(*factor, inner, current),
            Node::Call(function, arguments) => self.call(function, arguments, current),
            Node::Reference(_) => Err(ExprError::new(
                "an `&expression` can only be the argument of a function",
            )),
            Node::Let(bindings, body) => self.bind(bindings, body, current),
            Node::Chain(first, links) => self.chain(first, links, current),
        }
    }

    fn negate(&self, inner: &Node, current: &Value) -> Result<Value> {
        let value = self.evaluate(inner, current)?;
        Ok(Value::Bool(!is_true(&value)))
    }

    fn multiply(&self, factor: i64, inner: &Node, current: &Value) -> Result<Value> {
        let value = self.evaluate(inner, current)?;
        Ok(Arithmetic::Multiply.apply(&value, &Value::Int(factor)))
    }

    fn list(&self, items: &[Node], current: &Value) -> Result<Value> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.evaluate(item, current)?);
        }
        Ok(values.into())
    }

    fn map(&self, entries: &[(Arc<str>, Node)], current: &Value) -> Result<Value> {
        let mut values = Vec::with_capacity(entries.len());
        for (key, item) in entries {
            values.push((key.clone(), self.evaluate(item, current)?));
        }
        Ok(Value::Map(values.into_iter().collect()))
    }

    fn call(&self, function: &Function, nodes: &[Node], current: &Value) -> Result<Value> {
        let mut arguments = Vec::with_capacity(nodes.len());
        for node in nodes {
            arguments.push(match node {
                Node::Reference(inner) => {
                    Argument::Reference(Box::new(move |value| self.evaluate(inner, value)))
                }
                _ => Argument::Value(self.evaluate(node, current)?),
            });
        }
        function
            .call(&arguments, self.bindings, self.budget)
            .map_err(|error| match function.first_refused(&arguments) {
                Some(index) if arguments[index].value().is_null() => {
                    self.advise_on_null(error, &nodes[index])
                }
                _ => error,
            })
    }

    /// A word with no quotes names a field, and is null if there is none. Often text was meant.
    fn advise_on_null(&self, error: ExprError, argument: &Node) -> ExprError {
        let Node::Field(word) = argument else {
            return error;
        };
        let word = shortened(word);
        if self.bindings.get(&word).is_some() {
            error.with_help(format!(
                "`{word}` names a field: for the binding, write `${word}`"
            ))
        } else if self.root.is_null() {
            error.with_help(format!(
                "`{word}` names a field: for text, use single quotes, as in '{word}'"
            ))
        } else {
            error.with_help(format!(
                "the field `{word}` is missing or null: give a default with `||`, \
             or write '{word}' in single quotes if text is meant"
            ))
        }
    }

    fn bind(&self, names: &[(Box<str>, Node)], body: &Node, current: &Value) -> Result<Value> {
        let mut bindings = self.bindings.clone();
        for (name, node) in names {
            bindings = bindings.with(name, self.evaluate(node, current)?);
        }
        let inner = Evaluator {
            bindings: &bindings,
            ..*self
        };
        inner.evaluate(body, current)
    }

    fn chain(&self, first: &Node, links: &[Link], current: &Value) -> Result<Value> {
        let mut result = self.evaluate(first, current);
        for link in links {
            result = match result {
                Ok(left) => self.follow(link, left, current),
                Err(error) if forgives_errors(link) && !error.is_undecided() => Ok(Value::Null),
                Err(error) => Err(error),
            };
        }
        result
    }

    fn follow(&self, link: &Link, left: Value, current: &Value) -> Result<Value> {
        self.budget.spend(1)?;
        match link {
            Link::Dot(_) if left.is_null() => Ok(left),
            Link::Dot(right) | Link::Pipe(right) => self.evaluate(right, &left),
            Link::Index(index) => Ok(element(left.items(), *index)),
            Link::Project(projection, each) => self.project(projection, each, &left),
            Link::Or(_) if is_true(&left) => Ok(left),
            Link::And(_) if !is_true(&left) => Ok(left),
            Link::Or(right) | Link::And(right) => self.evaluate(right, current),
            Link::Compare(comparison, right) => self
                .evaluate(right, current)
                .and_then(|right| comparison.apply(&left, &right, self.budget)),
            Link::Calculate(arithmetic, right) => self
                .evaluate(right, current)
                .map(|right| arithmetic.apply(&left, &right)),
        }
    }

    fn project(&self, projection: &Projection, each: &Node, left: &Value) -> Result<Value> {
        let elements: Box<dyn Iterator<Item = &Value>> = match (projection, left) {
            (Projection::Values, Value::Map(map)) => Box::new(map.iter().map(|(_, value)| value)),
            (Projection::Elements | Projection::Filtered(_), Value::List(items)) => {
                Box::new(items.iter())
            }
            (Projection::Flattened, Value::List(items)) => {
                self.budget.read(left)?;
                Box::new(
                    items
                        .iter()
                        .flat_map(|item| item.as_list().unwrap_or(std::slice::from_ref(item))),
                )
            }
            (Projection::Slice(slice), Value::List(items)) => {
                Box::new(slice.indices(items.len())?.map(|at| &items[at]))
            }
            (Projection::Slice(slice), Value::Text(text)) => {
                self.budget.spend(text.len() / 8)?;
                return self.evaluate(each, &slice.of_text(text)?);
            }
            _ => return Ok(Value::Null),
        };
        let mut results = Vec::new();
        for element in elements {
            if let Projection::Filtered(condition) = projection
                && !is_true(&self.evaluate(condition, element)?)
            {
                continue;
            }
            match self.evaluate(each, element)? {
                Value::Null => {}
                result => results.push(result),
            }
        }
        Ok(results.into())
    }
}

/// Chainsaw takes an error to the left of these as null, and suites lean on it, as in
/// `keys(labels)[?@ == 'a']`.
fn forgives_errors(link: &Link) -> bool {
    matches!(
        link,
        Link::Project(
            Projection::Filtered(_) | Projection::Flattened | Projection::Values,
            _
        )
    )
}

fn element(items: &[Value], index: i64) -> Value {
    let index = if index < 0 {
        index + items.len() as i64
    } else {
        index
    };
    usize::try_from(index)
        .ok()
        .and_then(|index| items.get(index))
        .cloned()
        .unwrap_or_default()
}

impl Slice {
    fn indices(&self, length: usize) -> Result<impl Iterator<Item = usize> + use<>> {
        let length = length as i64;
        let step = self.step;
        let (first, last) = match step {
            0 => return Err(ExprError::new("the step of a slice cannot be 0")),
            1.. => (0, length),
            _ => (length - 1, -1),
        };
        let fit = |bound: i64| {
            let from_start = if bound < 0 { bound + length } else { bound };
            from_start.clamp(first.min(last), first.max(last))
        };
        let start = self.start.map_or(first, fit);
        let stop = self.stop.map_or(last, fit);
        let is_before_stop = move |index: &i64| {
            if step > 0 {
                *index < stop
            } else {
                *index > stop
            }
        };
        let indices = std::iter::successors(Some(start), move |index| index.checked_add(step));
        Ok(indices
            .take_while(is_before_stop)
            .map(|index| index as usize))
    }

    fn of_text(&self, text: &str) -> Result<Value> {
        let characters: Vec<char> = text.chars().collect();
        Ok(self
            .indices(characters.len())?
            .map(|index| characters[index])
            .collect::<String>()
            .into())
    }
}
