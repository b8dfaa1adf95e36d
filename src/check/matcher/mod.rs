//! Walks a compiled tree and a value side by side.

mod any_order;
mod pairing;

use std::mem::discriminant;

use super::fault::{Cause, Fault};
use super::hint;
use super::mismatch::{Mismatch, Path, Reason};
use super::tree::{Checked, Field, Mode, Pattern, Selector, Shape};
use crate::expr::{Bindings, Expression};
use crate::source::{Diagnostic, Span};
use crate::value::Value;

/// Nested `~` keys multiply, so a few lines could otherwise outlast any timeout.
pub(super) const MAX_COMPARISONS: usize = 5_000_000;
/// Further mismatches change no verdict, and nobody would read them.
pub(super) const MAX_MISMATCHES: usize = 1000;

#[derive(Default)]
pub(super) struct Matcher<'t> {
    explains: bool,
    comparisons: usize,
    differs: bool,
    mismatches: Vec<Mismatch>,
    /// The first one met.
    fault: Option<Fault<'t>>,
    /// Each `~` key that was reached, and whether it ever met an element.
    loops: Vec<(&'t Field, bool)>,
}

impl<'t> Matcher<'t> {
    pub fn quiet() -> Self {
        Self::default()
    }

    pub fn explaining() -> Self {
        Self {
            explains: true,
            ..Self::default()
        }
    }

    pub fn run(
        mut self,
        root: &'t Pattern,
        actual: &Value,
        bindings: &Bindings,
    ) -> Result<Self, Diagnostic> {
        self.pattern(root, actual, bindings, &Path::Root);
        if self.is_spent() {
            return Err(Diagnostic::error(format!(
                "this tree takes more than {MAX_COMPARISONS} comparisons"
            ))
            .at(&root.written.span)
            .help("nest fewer `~` and `+.` keys, or filter the lists that they go through"));
        }
        match self.fault.take() {
            Some(fault) => Err(fault.into_diagnostic()),
            None => Ok(self),
        }
    }

    pub fn is_match(&self) -> bool {
        !self.differs
    }

    pub fn into_checked(self) -> Checked {
        let vacuous = self
            .loops
            .iter()
            .filter(|(_, met)| !met)
            .map(|(field, _)| field.key.span.clone())
            .collect();
        Checked {
            mismatches: self.mismatches,
            vacuous,
        }
    }

    fn is_spent(&self) -> bool {
        self.comparisons > MAX_COMPARISONS
    }

    /// Counts a comparison, and says whether it may be made.
    fn spend(&mut self) -> bool {
        self.comparisons += 1;
        !self.is_spent()
    }

    fn pattern(
        &mut self,
        pattern: &'t Pattern,
        actual: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        if !self.spend() {
            return;
        }
        let span = &pattern.written.span;
        let written = || pattern.written.to_value();
        match (&pattern.shape, actual) {
            _ if pattern.is_literal && !pattern.has_type_of(actual) => {
                self.differ(Reason::Differs, written, Some(actual), span, path)
            }
            (Shape::Literal(expected), _) => self.value(expected, actual, span, path),
            (Shape::Computed(expression), _) => {
                if let Some(expected) = self.evaluate(expression, actual, bindings, span, path) {
                    self.value(&expected, actual, span, path);
                }
            }
            (Shape::List(patterns), Value::List(items)) if patterns.len() == items.len() => {
                for (index, (pattern, item)) in patterns.iter().zip(items.iter()).enumerate() {
                    self.pattern(pattern, item, bindings, &Path::Index(path, index));
                }
            }
            (Shape::List(_), Value::List(_)) => {
                self.differ(Reason::Length, written, Some(actual), span, path)
            }
            (Shape::List(_), Value::Null) => {
                self.differ(Reason::Differs, written, Some(actual), span, path)
            }
            (Shape::List(_), _) => self.clash("array", actual, span, path),
            (Shape::Map(fields), Value::Null) if fields.is_empty() => {
                self.differ(Reason::Differs, written, Some(actual), span, path);
            }
            (Shape::Map(fields), _) => {
                for field in fields {
                    self.field(field, actual, bindings, path);
                }
            }
        }
    }

    /// Compares with plain data, in which no text has a special meaning.
    fn value(&mut self, expected: &Value, actual: &Value, span: &'t Span, path: &Path<'_>) {
        match (expected, actual) {
            (Value::List(wanted), Value::List(items)) if wanted.len() == items.len() => {
                for (index, (wanted, item)) in wanted.iter().zip(items.iter()).enumerate() {
                    self.value(wanted, item, span, &Path::Index(path, index));
                }
            }
            (Value::List(_), Value::List(_)) => {
                self.differ(
                    Reason::Length,
                    || expected.clone(),
                    Some(actual),
                    span,
                    path,
                );
            }
            (Value::Map(wanted), Value::Map(map)) => {
                for (name, wanted) in wanted.iter() {
                    let path = Path::Field(path, name);
                    match map.get(name) {
                        Some(found) => self.value(wanted, found, span, &path),
                        None => self.differ(Reason::Differs, || wanted.clone(), None, span, &path),
                    }
                }
            }
            _ if expected == actual => {}
            _ if are_comparable(expected, actual) => {
                self.differ(
                    Reason::Differs,
                    || expected.clone(),
                    Some(actual),
                    span,
                    path,
                );
            }
            _ => {
                let cause = Cause::Types {
                    expected: expected.type_name(),
                    found: actual.type_name(),
                    hint: hint::for_respelling(path, expected, actual),
                };
                self.fail(cause, span, path);
            }
        }
    }

    fn field(&mut self, field: &'t Field, parent: &Value, bindings: &Bindings, outer: &Path<'_>) {
        let span = &field.key.span;
        match (&field.selector, parent) {
            (Selector::Name(name), Value::Map(_) | Value::Null) => {
                let path = Path::Field(outer, name);
                if let Some(selected) = parent.get(name) {
                    self.selected(field, selected, bindings, &path);
                    return;
                }
                let expected = || field.pattern.written.to_value();
                // KUTTL's trees have no expressions to advise.
                if let Some(mismatch) = self.record(Reason::Differs, expected, None, span, &path)
                    && !field.pattern.is_literal
                {
                    mismatch.hint = hint::for_absent_field(name, parent, &mismatch.expected);
                }
            }
            (Selector::Name(_), _) => self.clash("object", parent, span, outer),
            (Selector::Computed { expression, label }, _) => {
                let path = Path::Computed(outer, label);
                if let Some(selected) = self.evaluate(expression, parent, bindings, span, &path) {
                    self.selected(field, &selected, bindings, &path);
                }
            }
        }
    }

    fn selected(
        &mut self,
        field: &'t Field,
        selected: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let extended = field
            .binding
            .as_ref()
            .map(|name| bindings.with(name, selected.clone()));
        let bindings = extended.as_ref().unwrap_or(bindings);
        match &field.mode {
            Mode::Whole => self.pattern(&field.pattern, selected, bindings, path),
            Mode::Each { index } => self.each(field, index.as_deref(), selected, bindings, path),
            Mode::AnyOrder => self.any_order(field, selected, bindings, path),
        }
    }

    /// A `~` key: every element of a list, or every value of a map, must match.
    fn each(
        &mut self,
        field: &'t Field,
        index_name: Option<&str>,
        all: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let is_empty = match all {
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.is_empty(),
            _ => {
                let found = all.type_name();
                self.fail(Cause::NotIterable { found }, &field.key.span, path);
                return;
            }
        };
        self.note_loop(field, !is_empty);
        for (index, item) in all.items().iter().enumerate() {
            let extended = index_name.map(|name| bindings.with(name, index.into()));
            let bindings = extended.as_ref().unwrap_or(bindings);
            self.pattern(&field.pattern, item, bindings, &Path::Index(path, index));
        }
        for (key, item) in all.entries() {
            let extended = index_name.map(|name| bindings.with(name, key.into()));
            let bindings = extended.as_ref().unwrap_or(bindings);
            self.pattern(&field.pattern, item, bindings, &Path::Field(path, key));
        }
    }

    fn note_loop(&mut self, field: &'t Field, met_an_element: bool) {
        if !self.explains {
            return;
        }
        match self
            .loops
            .iter_mut()
            .find(|(known, _)| std::ptr::eq(*known, field))
        {
            Some((_, met)) => *met |= met_an_element,
            None => self.loops.push((field, met_an_element)),
        }
    }

    fn evaluate(
        &mut self,
        expression: &Expression,
        current: &Value,
        bindings: &Bindings,
        span: &'t Span,
        path: &Path<'_>,
    ) -> Option<Value> {
        match expression.evaluate(current, bindings) {
            Ok(value) => Some(value),
            Err(error) => {
                self.fail(Cause::Expression(error), span, path);
                None
            }
        }
    }

    fn differ(
        &mut self,
        reason: Reason,
        expected: impl FnOnce() -> Value,
        actual: Option<&Value>,
        span: &Span,
        path: &Path<'_>,
    ) {
        if let Some(mismatch) = self.record(reason, expected, actual, span, path)
            && let Some(actual) = actual
        {
            mismatch.hint = hint::for_difference(path, &mismatch.expected, actual);
        }
    }

    /// Notes that the value differs, and gives the mismatch if one is kept.
    fn record(
        &mut self,
        reason: Reason,
        expected: impl FnOnce() -> Value,
        actual: Option<&Value>,
        span: &Span,
        path: &Path<'_>,
    ) -> Option<&mut Mismatch> {
        self.differs = true;
        if !self.explains || self.mismatches.len() >= MAX_MISMATCHES {
            return None;
        }
        self.mismatches.push(Mismatch {
            path: path.to_string(),
            span: span.clone(),
            expected: expected(),
            actual: actual.cloned(),
            hint: None,
            reason,
        });
        self.mismatches.last_mut()
    }

    /// The two sides have types that cannot be compared.
    fn clash(&mut self, expected: &'static str, actual: &Value, span: &'t Span, path: &Path<'_>) {
        let cause = Cause::Types {
            expected,
            found: actual.type_name(),
            hint: None,
        };
        self.fail(cause, span, path);
    }

    fn fail(&mut self, cause: Cause, span: &'t Span, path: &Path<'_>) {
        self.fault.get_or_insert_with(|| Fault {
            span,
            path: path.to_string(),
            cause,
        });
    }
}

/// Null differs from every value. Any other two types are an error, since one side is most likely a
/// slip.
fn are_comparable(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::List(_) | Value::Map(_), _) => false,
        (Value::Null, _) | (_, Value::Null) => true,
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => true,
        _ => discriminant(expected) == discriminant(actual),
    }
}
