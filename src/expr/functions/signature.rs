//! What a function takes, checked in one place before it runs.

use std::fmt;

use super::call::{Argument, Call};
use crate::expr::Bindings;
use crate::expr::error::{ExprError, Result};
use crate::expr::limits::StepBudget;
use crate::value::Value;

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Any,
    Number,
    Text,
    List,
    Object,
    ListOf(&'static Type),
    OneOf(&'static [Type]),
    /// `&expression`
    Reference,
}

/// What, besides its arguments, decides a function's value from one moment to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    Nothing,
    Clock,
    Cluster,
}

type Body = fn(&Call) -> Result<Value>;

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub reads: Reads,
    parameters: &'static [Type],
    required: usize,
    /// The last parameter may be given any number of times.
    repeats: bool,
    /// It takes no longer for a large argument than for a small one.
    constant_time: bool,
    body: Body,
}

pub const fn function(name: &'static str, parameters: &'static [Type], body: Body) -> Function {
    let required = parameters.len();
    Function {
        name,
        reads: Reads::Nothing,
        parameters,
        required,
        repeats: false,
        constant_time: false,
        body,
    }
}

impl Function {
    pub(super) const fn requiring(self, required: usize) -> Self {
        Self { required, ..self }
    }

    pub(super) const fn repeating(self) -> Self {
        Self {
            repeats: true,
            ..self
        }
    }

    pub(super) const fn in_constant_time(self) -> Self {
        Self {
            constant_time: true,
            ..self
        }
    }

    pub(super) const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }

    pub fn check_count(&self, given: usize) -> Result<()> {
        let least = self.required;
        let most = self.parameters.len();
        if given >= least && (given <= most || self.repeats) {
            return Ok(());
        }
        let wanted = if self.repeats {
            format!("{least} or more arguments")
        } else if least < most {
            format!("{least} to {most} arguments")
        } else if least == 1 {
            "1 argument".to_owned()
        } else {
            format!("{least} arguments")
        };
        Err(
            ExprError::new(format!("{}() takes {wanted}, not {given}", self.name))
                .with_help(format!("write {self}")),
        )
    }

    pub fn call(
        &self,
        arguments: &[Argument],
        bindings: &Bindings,
        budget: &StepBudget,
    ) -> Result<Value> {
        self.check_types(arguments)?;
        let call = Call {
            arguments,
            bindings,
            budget,
        };
        let result = (self.body)(&call).map_err(|error| error.within(self.name))?;
        if !self.constant_time {
            for argument in arguments {
                budget.read(argument.value())?;
            }
            budget.build(&result)?;
        }
        Ok(result)
    }

    fn check_types(&self, arguments: &[Argument]) -> Result<()> {
        let Some(index) = self.first_refused(arguments) else {
            return Ok(());
        };
        let argument = &arguments[index];
        let wanted = self.parameter(index);
        let found = match argument {
            Argument::Reference(_) => "&expression".to_owned(),
            Argument::Value(value) => describe(value),
        };
        let help = match (wanted, argument) {
            (Type::Reference, _) => "put `&` before the expression".to_owned(),
            (_, Argument::Value(Value::Null)) => {
                "a missing field is null: give a default with `||`".to_owned()
            }
            _ => format!("write {self}"),
        };
        let number = index + 1;
        let message =
            format!("invalid type for argument {number}: expected {wanted}, found {found}");
        Err(ExprError::new(message).within(self.name).with_help(help))
    }

    /// The index of the first argument that has a wrong type.
    pub fn first_refused(&self, arguments: &[Argument]) -> Option<usize> {
        (0..arguments.len()).find(|&index| {
            let wanted = self.parameter(index);
            match &arguments[index] {
                Argument::Reference(_) => !matches!(wanted, Type::Reference),
                Argument::Value(value) => !wanted.admits(value),
            }
        })
    }

    /// The last parameter stands for any arguments beyond it.
    fn parameter(&self, index: usize) -> Type {
        let parameter = self.parameters.get(index).or(self.parameters.last());
        parameter.copied().unwrap_or(Type::Any)
    }
}

fn describe(value: &Value) -> String {
    let mut inside: Vec<_> = value.items().iter().map(Value::type_name).collect();
    inside.sort_unstable();
    inside.dedup();
    if inside.is_empty() {
        value.type_name().to_owned()
    } else {
        format!("array of {}", inside.join(" and "))
    }
}

impl Type {
    fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (Self::Number, Value::Int(_) | Value::Float(_))
            | (Self::Text, Value::Text(_))
            | (Self::List, Value::List(_))
            | (Self::Object, Value::Map(_)) => true,
            (Self::ListOf(inner), Value::List(items)) => {
                items.iter().all(|item| inner.admits(item))
            }
            (Self::OneOf(types), _) => types.iter().any(|one| one.admits(value)),
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Any => "any".to_owned(),
            Self::Number => "number".to_owned(),
            Self::Text => "string".to_owned(),
            Self::List => "array".to_owned(),
            Self::Object => "object".to_owned(),
            Self::ListOf(inner) => format!("array of {inner}"),
            Self::OneOf(types) => types
                .iter()
                .map(Self::to_string)
                .collect::<Vec<_>>()
                .join(" or "),
            Self::Reference => "&expression".to_owned(),
        })
    }
}

/// Such as `pad_left(string, number, [string])`.
impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (required, optional) = self.parameters.split_at(self.required);
        let mut parameters: Vec<String> = required.iter().map(Type::to_string).collect();
        parameters.extend(optional.iter().map(|parameter| format!("[{parameter}]")));
        if self.repeats {
            parameters.push("...".to_owned());
        }
        write!(formatter, "{}({})", self.name, parameters.join(", "))
    }
}
