//! A tree and a value to a value.

use std::sync::Arc;

use super::ast::{Link, Node, Selection, Slice};
use super::operators::{Arithmetic, is_true};
use crate::expr::Bindings;
use crate::expr::error::{ExprError, Result};
use crate::expr::functions::{Argument, Function};
use crate::expr::limits::Budget;
use crate::value::Value;

pub struct Variables<'a> {
    pub root: &'a Value,
    pub bindings: &'a Bindings,
    pub budget: &'a Budget,
}

impl Variables<'_> {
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
            Node::Not(inner) => self
                .evaluate(inner, current)
                .map(|value| (!is_true(&value)).into()),
            Node::Sign(factor, inner) => self
                .evaluate(inner, current)
                .map(|value| Arithmetic::Multiply.apply(&value, &Value::Int(*factor))),
            Node::Call(function, arguments) => self.call(function, arguments, current),
            Node::Reference(_) => Err(ExprError::new(
                "an `&expression` can only be the argument of a function",
            )),
            Node::Let(bindings, body) => self.bind(bindings, body, current),
            Node::Chain(first, links) => self.chain(first, links, current),
        }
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
        function.call(&arguments, self.bindings, self.budget)
    }

    fn bind(&self, names: &[(Box<str>, Node)], body: &Node, current: &Value) -> Result<Value> {
        let mut bindings = self.bindings.clone();
        for (name, node) in names {
            bindings = bindings.with(name, self.evaluate(node, current)?);
        }
        Variables {
            bindings: &bindings,
            ..*self
        }
        .evaluate(body, current)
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
            Link::Project(selection, each) => self.project(selection, each, &left),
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

    fn project(&self, selection: &Selection, each: &Node, left: &Value) -> Result<Value> {
        let elements: Box<dyn Iterator<Item = &Value>> = match (selection, left) {
            (Selection::Values, Value::Map(map)) => Box::new(map.iter().map(|(_, value)| value)),
            (Selection::Elements | Selection::Filtered(_), Value::List(items)) => {
                Box::new(items.iter())
            }
            (Selection::Flattened, Value::List(items)) => {
                self.budget.read(left)?;
                Box::new(
                    items
                        .iter()
                        .flat_map(|item| item.as_list().unwrap_or(std::slice::from_ref(item))),
                )
            }
            (Selection::Slice(slice), Value::List(items)) => {
                Box::new(slice.indices(items.len())?.map(|at| &items[at]))
            }
            (Selection::Slice(slice), Value::Text(text)) => {
                self.budget.spend(text.len() / 8)?;
                return self.evaluate(each, &slice.of_text(text)?);
            }
            _ => return Ok(Value::Null),
        };
        let mut results = Vec::new();
        for element in elements {
            if let Selection::Filtered(condition) = selection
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
            Selection::Filtered(_) | Selection::Flattened | Selection::Values,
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
            (if bound < 0 { bound + length } else { bound }).clamp(first.min(last), first.max(last))
        };
        let start = self.start.map_or(first, fit);
        let stop = self.stop.map_or(last, fit);
        Ok(
            std::iter::successors(Some(start), move |index| index.checked_add(step))
                .take_while(move |index| {
                    if step > 0 {
                        *index < stop
                    } else {
                        *index > stop
                    }
                })
                .map(|index| index as usize),
        )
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
