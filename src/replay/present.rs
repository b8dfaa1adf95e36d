//! The checks on the present, `assert`, `error` and `wait`, fed from recorded streams.

use std::collections::BTreeMap;
use std::time::Duration;

use super::masked::has_mask;
use super::streams::{LAG, Stretch, earliest, objects_after};
use super::{Replay, unrecorded};
use crate::check::Selection;
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::spec::{Absence, Assert, Selector, TimeoutKind, Wait};
use crate::timeline::checks::{Assertion, Goal, Presence, WaitCheck, gap_line};
use crate::timeline::{Entry, Gap};
use crate::value::Value;

/// How long `wait` gives an object to appear.
const APPEARING: Duration = Duration::from_secs(1);

impl Replay<'_> {
    pub(super) fn assert(
        &mut self,
        assert: &Assert,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let timeout = scope
            .limit(TimeoutKind::Assert, assert.common.timeout)
            .duration;
        let stretch = stretch.at_most(timeout);
        let env = scope.eval_env(self.evidence.about.attempt.started);
        for tree in self.trees(&assert.documents, scope)?.iter() {
            let Assertion {
                mut expected,
                fail_when,
            } = Assertion::compile(assert, tree, &env)?;
            let held = self.first_moment(&mut expected, Presence::holds, scope, stretch);
            if let Some(mut fail_when) = fail_when {
                let until = held.as_ref().map_or(stretch.until, |held| *held + LAG);
                let has_matched = |fail_when: &Presence| fail_when.first_match().is_some();
                match self.first_moment(
                    &mut fail_when,
                    has_matched,
                    scope,
                    Stretch { until, ..stretch },
                ) {
                    Ok(at) => return Err(fail_when.fail_when_matched(at.since(stretch.from))),
                    Err(doubt) if doubt.is_undecided() => return Err(doubt),
                    Err(_) => {}
                }
            }
            let held =
                held.map_err(|failure| stretch.qualify(failure.or_at(&tree.span), timeout))?;
            self.clock = self.clock.max(held);
        }
        Ok(())
    }

    pub(super) fn absence(
        &mut self,
        absence: &Absence,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let timeout = scope
            .limit(TimeoutKind::Error, absence.common.timeout)
            .duration;
        let stretch = stretch.at_most(timeout);
        for tree in self.trees(&absence.documents, scope)?.iter() {
            let mut presence = Presence::new(scope.query(tree)?, &scope.bindings, Goal::Absent);
            // As in a run, an expression's error ends the wait.
            let has_ended = |presence: &Presence| presence.holds() || presence.error().is_some();
            let ended = self.first_moment(&mut presence, has_ended, scope, stretch);
            let ended =
                ended.map_err(|failure| stretch.qualify(failure.or_at(&tree.span), timeout))?;
            if let Some(error) = presence.error() {
                return Err(error);
            }
            self.clock = self.clock.max(ended);
        }
        Ok(())
    }

    /// Feeds the presence until `is_reached`, and gives the moment from which that was so. A state
    /// that may have been over before the stretch began does not count.
    fn first_moment(
        &self,
        presence: &mut Presence,
        is_reached: impl Fn(&Presence) -> bool,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<Moment, Diagnostic> {
        if presence.tree().is_volatile() {
            return Err(unrecorded(
                "what an expression reads from the cluster or the clock",
            ));
        }
        let Some(selection) = presence.selection().cloned() else {
            super::masked::refuse_masked_bindings(presence.tree().written(), scope)?;
            presence.replace(vec![Value::Null]);
            return if is_reached(presence) {
                Ok(stretch.from)
            } else {
                Err(presence.failure(""))
            };
        };
        let entries = self.entries_for(&selection, presence.tree().written(), scope, stretch)?;
        let (reached, later) = split_at_end(&entries, &selection, stretch)?;

        presence.replace(Vec::new());
        let mut since = stretch.from;
        let mut gap: Option<&Gap> = None;
        let mut remaining = reached.iter();
        loop {
            let entry = remaining.next();
            // The present state lasted at least until the next entry can have happened.
            let lasted_until = entry.map_or(stretch.until, |entry| earliest(entry));
            let is_known = gap.is_none_or(|gap| gap.until <= lasted_until);
            if lasted_until >= stretch.from && is_known && is_reached(presence) {
                return Ok(since);
            }
            since = since.max(lasted_until);
            match entry {
                None => break,
                Some(Entry::Gap(next)) => gap = Some(next),
                Some(Entry::Version(version))
                    if version.change != Change::Deleted && selection.picks(&version.object) =>
                {
                    presence.update(version.object.clone());
                }
                Some(Entry::Version(version)) => presence.remove(&version.object),
            }
        }
        if let Some(gap) = gap.filter(|gap| gap.until > stretch.from) {
            return Err(self.in_gap(&selection, gap));
        }
        if is_loosely_dated(later, stretch) {
            return Err(unrecorded(format!("whether {selection} changed in time")));
        }
        Err(presence.failure(""))
    }

    fn in_gap(&self, selection: &Selection, gap: &Gap) -> Diagnostic {
        unrecorded(format!("{selection} at that time"))
            .detail(gap_line(gap, self.evidence.about.attempt.started))
    }

    pub(super) fn wait(
        &mut self,
        wait: &Wait,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let timeout = scope.limit(TimeoutKind::Exec, wait.common.timeout).duration;
        let stretch = stretch.at_most(timeout);
        let (selection, selector) = selected_by(wait, scope)?;
        let mut check = WaitCheck::compile(&wait.goal.what, &|node| scope.argument(node))?;
        if check.is_for_deletion() {
            scope.refuse_unset_variables(&wait.selection)?;
        }
        let entries = self.entries(&selection, scope)?;
        let (reached, later) = split_at_end(&entries, &selection, stretch)?;
        for entry in reached {
            match entry {
                Entry::Gap(gap) if gap.until > stretch.from => {
                    return Err(self.in_gap(&selection, gap));
                }
                Entry::Version(version)
                    if check.read_parts(&version.object).into_iter().any(has_mask) =>
                {
                    return Err(unrecorded(format!(
                        "the masked text of {}",
                        version.object.title()
                    )));
                }
                Entry::Gap(_) | Entry::Version(_) => {}
            }
        }

        let is_selected = |object: &&Value| selector.matches(&labels_of(object));
        let before = reached
            .iter()
            .take_while(|entry| earliest(entry) < stretch.from)
            .count();
        check.choose(objects_after(&reached[..before]).iter().filter(is_selected));
        for entry in &reached[before..] {
            if check.has_passed() || check.has_failed() {
                break;
            }
            let Some(version) = entry.version() else {
                break;
            };
            let is_deleted = version.change == Change::Deleted;
            let may_appear = check.is_for_creation() || version.at <= stretch.from + APPEARING;
            match (check.has_chosen(), is_deleted) {
                (true, true) => check.observe_deletion(&version.object),
                (true, false) => check.observe(&version.object),
                (false, false) if may_appear => {
                    check.choose([&version.object].into_iter().filter(is_selected))
                }
                (false, _) => {}
            }
            self.clock = self.clock.max(earliest(entry));
        }
        if check.has_passed() {
            Ok(())
        } else if check.has_failed() {
            Err(check.failure(&selection.to_string(), ""))
        } else if is_loosely_dated(later, stretch) {
            Err(unrecorded(format!("whether {selection} changed in time")))
        } else {
            Err(stretch.qualify(check.failure(&selection.to_string(), ""), timeout))
        }
    }
}

type Entries<'s, 'e> = &'s [&'e Entry];

/// The entries that had surely happened by the end of the stretch, and the rest.
fn split_at_end<'s, 'e>(
    entries: Entries<'s, 'e>,
    selection: &Selection,
    stretch: Stretch,
) -> Result<(Entries<'s, 'e>, Entries<'s, 'e>), Diagnostic> {
    let count = entries
        .iter()
        .take_while(|entry| stretch.surely_reaches(entry))
        .count();
    let (reached, later) = entries.split_at(count);
    let next_from = later.first().and_then(|entry| entry.version()?.earliest);
    if next_from.is_some_and(|earliest| earliest < stretch.from) {
        return Err(unrecorded(format!(
            "whether {selection} changed before this check or after it"
        )));
    }
    Ok((reached, later))
}

/// Whether the first version after the stretch was replayed late, and may belong inside it.
fn is_loosely_dated(later: &[&Entry], stretch: Stretch) -> bool {
    let next_from = later.first().and_then(|entry| entry.version()?.earliest);
    next_from.is_some_and(|earliest| earliest < stretch.until)
}

fn selected_by(wait: &Wait, scope: &Scope) -> Result<(Selection, Selector), Diagnostic> {
    let selection = Selection {
        api_version: scope.text(&wait.object_type.api_version)?,
        kind: scope.text(&wait.object_type.kind)?,
        namespace: scope.optional_argument(wait.selection.namespace.as_ref())?,
        name: scope.optional_argument(wait.selection.name.as_ref())?,
        labels: BTreeMap::new(),
    };
    let selector = match scope.optional_argument(wait.selection.selector.as_ref())? {
        Some(written) => Selector::parse(&written)?,
        None => Selector::default(),
    };
    Ok((selection, selector))
}

fn labels_of(object: &Value) -> BTreeMap<String, String> {
    let labels = object["metadata"]["labels"].entries();
    labels
        .map(|(key, value)| (key.to_owned(), value.text().to_owned()))
        .collect()
}
