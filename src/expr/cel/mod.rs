//! CEL, by the `cel` crate, with Kubernetes' libraries and kerf's limits added.

mod addresses;
mod convert;
mod formats;
mod library;
mod quantities;
mod rewrite;

use std::sync::{Arc, LazyLock, Mutex};

use cel::common::ast::IdedExpr;
use cel::extractors::Arguments;
use cel::{Context, Env, ExecutionError, FunctionContext, Value as Cel};

use super::error::{ExprError, Result, shortened};
use super::limits::{StepBudget, too_deep};
use super::{Bindings, Facts};
use crate::sync::locked;
use crate::value::Value;

/// The crate's parser and interpreter recurse, with large frames.
const MAX_DEPTH: usize = 64;
const MAX_OPERATORS: usize = 2_000;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    // Only a name that is declared twice can fail, and the tests would show it.
    for extension in [
        cel::extensions::strings,
        cel::extensions::lists,
        cel::extensions::math,
        cel::extensions::encoders,
    ] {
        let _ = env.add_extension(extension);
    }
    Arc::new(env)
});

#[derive(Debug)]
pub struct Program {
    root: IdedExpr,
    /// Only these are converted, which is costly for a large object.
    variables: Vec<String>,
}

/// What the functions of one evaluation share.
struct Evaluation {
    bindings: Bindings,
    budget: StepBudget,
    /// Kept apart, since `||` and `&&` can absorb an error, and must not absorb one that leaves the
    /// value unknown.
    error: Option<ExprError>,
}

impl Evaluation {
    /// Keeps the latest error, unless an earlier one has already left the value unknown.
    fn remember(&mut self, error: ExprError) {
        if !self.error.as_ref().is_some_and(ExprError::is_undecided) {
            self.error = Some(error);
        }
    }
}

impl Program {
    pub(super) fn parse(text: &str, facts: &mut Facts) -> Result<Self> {
        check_size(text)?;
        let program = ENV.compile(text).map_err(|errors| {
            let first = errors.errors.first();
            let message = first.map_or("it is not CEL", |error| {
                error.msg.lines().next().unwrap_or_default()
            });
            ExprError::new(format!(
                "{}, at character {}",
                shortened(message),
                first.map_or(1, |error| error.pos.1)
            ))
        })?;
        let mut root = program.expression().clone();
        let mut rewriter = rewrite::Rewriter::default();
        rewriter.rewrite(&mut root, 0)?;
        facts.variables = rewriter.free_variables();
        Ok(Self {
            root,
            variables: rewriter.identifiers.into_iter().collect(),
        })
    }

    pub fn evaluate(&self, current: &Value, bindings: &Bindings) -> Result<Value> {
        self.evaluate_with([("object", current)].into_iter(), bindings)
    }

    pub fn evaluate_with<'a>(
        &self,
        variables: impl Iterator<Item = (&'a str, &'a Value)>,
        bindings: &Bindings,
    ) -> Result<Value> {
        let evaluation = Arc::new(Mutex::new(Evaluation {
            bindings: bindings.clone(),
            budget: StepBudget::default(),
            error: None,
        }));
        let mut context = Context::with_env(ENV.clone());
        let shared = evaluation.clone();
        let call = move |function: &FunctionContext, Arguments(arguments): Arguments| {
            let mut evaluation = locked(&shared);
            library::call(&evaluation, function.ptx, &arguments).map_err(|error| {
                let for_the_crate = ExecutionError::function_error(rewrite::LIBRARY, &error);
                evaluation.remember(error);
                for_the_crate
            })
        };
        context
            .add_function(rewrite::LIBRARY, call)
            .map_err(|error| ExprError::undecided(error.to_string()))?;
        for (name, value) in variables {
            if self.variables.iter().any(|read| read == name) {
                context.add_variable_from_value(name, convert::to_cel(value));
            }
        }
        let result = context.resolve(&self.root);
        let own = locked(&evaluation).error.take();
        match (result, own) {
            (_, Some(error)) if error.is_undecided() => Err(error),
            (Err(ExecutionError::FunctionError { function, .. }), Some(error))
                if function == rewrite::LIBRARY =>
            {
                Err(error)
            }
            (Err(error), _) => Err(explain(&error)),
            (Ok(result), _) => convert::from_cel(&result, &StepBudget::default()),
        }
    }
}

/// Refuses a text that would overflow the stack of the crate's parser, before that sees it.
fn check_size(text: &str) -> Result<()> {
    let mut depth = 0_usize;
    let mut operators = 0;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => {
                characters.next();
            }
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        if quote.is_none() && "+-*/%.?!<>=&|[(".contains(character) {
            operators += 1;
        }
        if depth > MAX_DEPTH {
            return Err(too_deep(MAX_DEPTH));
        }
        if operators > MAX_OPERATORS {
            return Err(ExprError::undecided(format!(
                "the expression is too long: the limit is {MAX_OPERATORS} operators"
            )));
        }
    }
    Ok(())
}

/// Several of the crate's own messages quote values, which may be secret.
fn explain(error: &ExecutionError) -> ExprError {
    use ExecutionError as E;
    ExprError::new(match error {
        E::NoSuchKey(key) => {
            return ExprError::new(format!("no such key: {}", shortened(key)))
                .with_help("guard it with `has()`, or write `.?field.orValue(...)`");
        }
        E::UndeclaredReference(name) => {
            let error = ExprError::new(format!("undeclared reference to `{}`", shortened(name)));
            return error.with_help(
                "the current value is `object`, and a binding is `bindings.resolve('name')`",
            );
        }
        E::NoSuchOverload(_) | E::InvalidArgumentCount { .. } | E::UnexpectedType { .. } => {
            error.to_string()
        }
        E::FunctionError { function, .. } => format!("{function}() cannot take these arguments"),
        E::ValuesNotComparable(left, right) => format!(
            "{} cannot be compared to {}",
            left.type_of(),
            right.type_of()
        ),
        E::UnsupportedBinaryOperator(operator, left, right) => {
            format!(
                "no `{operator}` for {} and {}",
                left.type_of(),
                right.type_of()
            )
        }
        E::DivisionByZero(_) | E::RemainderByZero(_) => "division by zero".to_owned(),
        E::Overflow(..) => "the result overflows".to_owned(),
        E::IndexOutOfBounds(_) => "the index is out of bounds".to_owned(),
        _ => "a value has a type that does not suit this operation".to_owned(),
    })
}

fn text(text: impl Into<String>) -> Cel {
    Cel::String(Arc::new(text.into()))
}
