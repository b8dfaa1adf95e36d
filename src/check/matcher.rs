//! Walks a compiled tree and a value side by side.

use std::mem::discriminant;

use super::fault::{Cause, Fault};
use super::mismatch::{Mismatch, Path, Reason};
use super::pairing::assign;
use super::tree::{Checked, Field, Mode, Pattern, Selector, Shape};
use crate::expr::{Bindings, Expression};
use crate::source::{Diagnostic, Span};
use crate::value::Value;

/// Nested `~` keys multiply, so a few lines could otherwise outlast any timeout.
pub(super) const MAX_COMPARISONS: usize = 5_000_000;
/// Further mismatches change no verdict, and nobody would read them.
pub(super) const MAX_MISMATCHES: usize = 1000;

#[derive(Default)]
pub(super) struct Walk<'t> {
    explains: bool,
    comparisons: usize,
    differs: bool,
    mismatches: Vec<Mismatch>,
    /// The first one met.
    fault: Option<Fault<'t>>,
    /// Each `~` key that was reached, and whether it ever met an element.
    loops: Vec<(&'t Field, bool)>,
}

/// An element of a `+.` list: written in the tree, or part of an expression's result.
#[derive(Clone, Copy)]
enum Wanted<'t, 'v> {
    Written(&'t Pattern),
    Computed(&'v Value, &'t Span),
}

impl<'t> Walk<'t> {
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
            (Shape::Map(fields), _) => fields
                .iter()
                .for_each(|field| self.field(field, actual, bindings, path)),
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
            _ => self.clash(expected.type_name(), actual, span, path),
        }
    }

    fn field(&mut self, field: &'t Field, parent: &Value, bindings: &Bindings, outer: &Path<'_>) {
        let span = &field.key.span;
        match (&field.selector, parent) {
            (Selector::Name(name), Value::Map(_) | Value::Null) => {
                let path = Path::Field(outer, name);
                match parent.get(name) {
                    Some(selected) => self.selected(field, selected, bindings, &path),
                    None => self.differ(
                        Reason::Differs,
                        || field.pattern.written.to_value(),
                        None,
                        span,
                        &path,
                    ),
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

    fn each(
        &mut self,
        field: &'t Field,
        name: Option<&str>,
        all: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let count = match all {
            Value::List(items) => items.len(),
            Value::Map(map) => map.len(),
            _ => {
                return self.fail(
                    Cause::NotIterable {
                        found: all.type_name(),
                    },
                    &field.key.span,
                    path,
                );
            }
        };
        self.note_loop(field, count > 0);
        for (index, item) in all.items().iter().enumerate() {
            let extended = name.map(|name| bindings.with(name, index.into()));
            self.pattern(
                &field.pattern,
                item,
                extended.as_ref().unwrap_or(bindings),
                &Path::Index(path, index),
            );
        }
        for (key, item) in all.entries() {
            let extended = name.map(|name| bindings.with(name, key.into()));
            self.pattern(
                &field.pattern,
                item,
                extended.as_ref().unwrap_or(bindings),
                &Path::Field(path, key),
            );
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

    fn any_order(
        &mut self,
        field: &'t Field,
        actual: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let span = &field.pattern.written.span;
        match (&field.pattern.shape, actual) {
            (Shape::List(patterns), Value::List(_)) => {
                self.pair(
                    &patterns.iter().map(Wanted::Written).collect::<Vec<_>>(),
                    actual,
                    bindings,
                    path,
                );
            }
            (Shape::Computed(expression), Value::List(_)) => {
                match self.evaluate(expression, actual, bindings, span, path) {
                    Some(Value::List(values)) => {
                        let wanted: Vec<_> = values
                            .iter()
                            .map(|value| Wanted::Computed(value, span))
                            .collect();
                        self.pair(&wanted, actual, bindings, path);
                    }
                    Some(other) => self.fail(
                        Cause::NotElements {
                            found: other.type_name(),
                        },
                        span,
                        path,
                    ),
                    None => {}
                }
            }
            (_, Value::Null) => self.differ(
                Reason::Differs,
                || field.pattern.written.to_value(),
                Some(actual),
                span,
                path,
            ),
            _ => self.clash("array", actual, &field.key.span, path),
        }
    }

    /// Most pairs are not meant for each other, so a pair's error counts only where the verdict
    /// hangs on that pair.
    fn pair(
        &mut self,
        wanted: &[Wanted<'t, '_>],
        actual: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let items = actual.items();
        let mut sure = vec![Vec::new(); wanted.len()];
        let mut possible = sure.clone();
        for (row, wanted) in wanted.iter().enumerate() {
            for (column, item) in items.iter().enumerate() {
                let mut trial = Self {
                    comparisons: self.comparisons,
                    ..Self::quiet()
                };
                trial.element(*wanted, item, bindings, &Path::Root);
                self.comparisons = trial.comparisons;
                if self.is_spent() {
                    return;
                }
                if trial.is_match() {
                    possible[row].push(column);
                    sure[row].extend(trial.fault.is_none().then_some(column));
                }
            }
        }
        let mut assigned = assign(&sure, items.len());
        if assigned.contains(&None) {
            assigned = assign(&possible, items.len());
        }
        let is_complete = !assigned.contains(&None);
        for (row, column) in assigned.into_iter().enumerate() {
            match column {
                // A second look raises the pair's error, or finds the `~` keys in it that met
                // nothing.
                Some(column) if is_complete && (self.explains || !sure[row].contains(&column)) => {
                    self.second_look(
                        wanted[row],
                        &items[column],
                        bindings,
                        &Path::Index(path, column),
                    );
                }
                Some(_) => {}
                None => {
                    let reason = if possible[row].is_empty() {
                        Reason::Lacking
                    } else {
                        Reason::Taken
                    };
                    let expected = || wanted[row].shown();
                    let span = wanted[row].span();
                    self.differ(reason, expected, Some(actual), span, path);
                }
            }
        }
    }

    /// Does not count towards the limit, so that explaining a verdict cannot change it.
    fn second_look(
        &mut self,
        wanted: Wanted<'t, '_>,
        item: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let comparisons = std::mem::take(&mut self.comparisons);
        self.element(wanted, item, bindings, path);
        self.comparisons = comparisons;
    }

    fn element(
        &mut self,
        wanted: Wanted<'t, '_>,
        item: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        match wanted {
            Wanted::Written(pattern) => self.pattern(pattern, item, bindings, path),
            Wanted::Computed(value, span) if self.spend() => self.value(value, item, span, path),
            Wanted::Computed(..) => {}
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
        expression
            .evaluate(current, bindings)
            .map_err(|error| self.fail(Cause::Expression(error), span, path))
            .ok()
    }

    fn differ(
        &mut self,
        reason: Reason,
        expected: impl FnOnce() -> Value,
        actual: Option<&Value>,
        span: &Span,
        path: &Path<'_>,
    ) {
        self.differs = true;
        if self.explains && self.mismatches.len() < MAX_MISMATCHES {
            let path = path.to_string();
            let span = span.clone();
            let actual = actual.cloned();
            self.mismatches.push(Mismatch {
                path,
                span,
                expected: expected(),
                actual,
                reason,
            });
        }
    }

    fn clash(&mut self, expected: &'static str, actual: &Value, span: &'t Span, path: &Path<'_>) {
        self.fail(
            Cause::Types {
                expected,
                found: actual.type_name(),
            },
            span,
            path,
        );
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

impl<'t> Wanted<'t, '_> {
    fn span(self) -> &'t Span {
        match self {
            Self::Written(pattern) => &pattern.written.span,
            Self::Computed(_, span) => span,
        }
    }

    fn shown(self) -> Value {
        match self {
            Self::Written(pattern) => pattern.written.to_value(),
            Self::Computed(value, _) => value.clone(),
        }
    }
}
