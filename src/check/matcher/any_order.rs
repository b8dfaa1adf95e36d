//! A `+.` key: each expected element must match an actual element of its own, in any order.

use super::Matcher;
use super::pairing::assign;
use crate::check::fault::Cause;
use crate::check::mismatch::{Path, Reason};
use crate::check::tree::{Field, Pattern, Shape};
use crate::expr::Bindings;
use crate::source::Span;
use crate::value::Value;

/// An expected element: written in the tree, or part of an expression's result.
#[derive(Clone, Copy)]
enum Wanted<'t, 'v> {
    Written(&'t Pattern),
    Computed(&'v Value, &'t Span),
}

/// For each expected element, the indices of the actual ones that it could have.
struct Candidates {
    /// Those that match.
    sure: Vec<Vec<usize>>,
    /// Also those that showed no difference, but could not be compared in full.
    possible: Vec<Vec<usize>>,
}

impl<'t> Matcher<'t> {
    pub(super) fn any_order(
        &mut self,
        field: &'t Field,
        actual: &Value,
        bindings: &Bindings,
        path: &Path<'_>,
    ) {
        let span = &field.pattern.written.span;
        match (&field.pattern.shape, actual) {
            (Shape::List(patterns), Value::List(_)) => {
                let wanted: Vec<_> = patterns.iter().map(Wanted::Written).collect();
                self.pair(&wanted, actual, bindings, path);
            }
            (Shape::Computed(expression), Value::List(_)) => {
                let Some(result) = self.evaluate(expression, actual, bindings, span, path) else {
                    return;
                };
                let Some(values) = result.as_list() else {
                    let found = result.type_name();
                    self.fail(Cause::NotElements { found }, span, path);
                    return;
                };
                let wanted: Vec<_> = values
                    .iter()
                    .map(|value| Wanted::Computed(value, span))
                    .collect();
                self.pair(&wanted, actual, bindings, path);
            }
            (_, Value::Null) => {
                let expected = || field.pattern.written.to_value();
                self.differ(Reason::Differs, expected, Some(actual), span, path);
            }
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
        let Some(Candidates { sure, possible }) = self.candidates(wanted, items, bindings) else {
            return;
        };
        let mut assigned = assign(&sure, items.len());
        if assigned.contains(&None) {
            assigned = assign(&possible, items.len());
        }
        let is_complete = !assigned.contains(&None);
        for (row, &wanted) in wanted.iter().enumerate() {
            let Some(column) = assigned[row] else {
                let reason = if possible[row].is_empty() {
                    Reason::Lacking
                } else {
                    Reason::Taken
                };
                self.differ(reason, || wanted.shown(), Some(actual), wanted.span(), path);
                continue;
            };
            // Comparing the pair again raises its error, or finds the `~` keys in it that met
            // nothing. That is not counted, so that explaining a verdict cannot change it.
            if is_complete && (self.explains || !sure[row].contains(&column)) {
                let counted = self.comparisons;
                self.comparisons = 0;
                self.element(wanted, &items[column], bindings, &Path::Index(path, column));
                self.comparisons = counted;
            }
        }
    }

    /// Compares every pair. `None` if that takes more comparisons than are allowed.
    fn candidates(
        &mut self,
        wanted: &[Wanted<'t, '_>],
        items: &[Value],
        bindings: &Bindings,
    ) -> Option<Candidates> {
        let mut sure = vec![Vec::new(); wanted.len()];
        let mut possible = sure.clone();
        for (row, wanted) in wanted.iter().enumerate() {
            for (column, item) in items.iter().enumerate() {
                let mut pair = Self {
                    comparisons: self.comparisons,
                    ..Self::quiet()
                };
                pair.element(*wanted, item, bindings, &Path::Root);
                self.comparisons = pair.comparisons;
                if self.is_spent() {
                    return None;
                }
                if !pair.is_match() {
                    continue;
                }
                possible[row].push(column);
                if pair.fault.is_none() {
                    sure[row].push(column);
                }
            }
        }
        Some(Candidates { sure, possible })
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
            Wanted::Computed(value, span) => {
                if self.spend() {
                    self.value(value, item, span, path);
                }
            }
        }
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
