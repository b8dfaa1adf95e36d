//! The checks, fed from recorded streams.

use std::sync::Arc;
use std::time::Duration;

use super::Replay;
use crate::check::Selection;
use crate::clock::{Moment, brief};
use crate::mask::MASK;
use crate::object::{Change, KubeObject};
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::spec::{self, Action, Count, Documents, Files, Operation, Suite, TimeoutKind};
use crate::timeline::checks::{
    Goal, Presence, RevisionDomain, Sequence, Side, Transition, WatchedTree, WindowCheck,
    WindowMode, gap_line,
};
use crate::timeline::{Entry, Stream};
use crate::value::Value;
use crate::yaml::Node;

/// A version that a watch gave at once was written no longer ago than this.
const LAG: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: Moment,
    pub until: Moment,
}

impl Stretch {
    /// Whether it had surely happened by the end. A gap counts from its start.
    fn reaches(self, entry: &Entry) -> bool {
        entry
            .version()
            .map_or(earliest(entry), |version| version.at)
            <= self.until
    }
}

/// The first moment at which it can have happened.
fn earliest(entry: &Entry) -> Moment {
    match entry {
        Entry::Version(version) => version.earliest.unwrap_or(version.at - LAG),
        Entry::Gap(gap) => gap.from,
    }
}

pub fn unrecorded(what: &str) -> Diagnostic {
    Diagnostic::undecided(format!("not recorded: {what}"))
        .help("run the test again, with `--evidence always` if it passes")
}

fn trees(operation: &Operation, scope: &Scope, suite: &Suite) -> Result<Arc<[Node]>, Diagnostic> {
    match operation.action.documents() {
        Some(Documents::Inline(tree)) => Ok(Files::unlist(tree).into()),
        Some(Documents::File(file)) => match scope.text(file)? {
            url if Files::is_url(&url) => Err(unrecorded(&url)),
            path => suite.files.load(&scope.folder, &path, &file.span),
        },
        None => Ok([].into()),
    }
}

pub fn title(operation: &Operation, scope: &Scope, suite: &Suite) -> String {
    let selection = trees(operation, scope, suite)
        .ok()
        .and_then(|trees| scope.query(trees.first()?).ok()?.selection);
    format!(
        "{} {}",
        operation.action.name(),
        selection.map(|it| it.to_string()).unwrap_or_default()
    )
    .trim_end()
    .to_owned()
}

impl<'a> Replay<'a> {
    pub(super) fn check(
        &mut self,
        operation: &Operation,
        scope: &Scope,
        stretch: Stretch,
        is_invariant: bool,
    ) -> Result<(), Diagnostic> {
        if let Some(diverged) = &self.diverged {
            return Err(unrecorded(&format!(
                "what follows {diverged}, which did not run"
            )));
        }
        let kind = if matches!(operation.action, Action::Error(_)) {
            TimeoutKind::Error
        } else {
            TimeoutKind::Assert
        };
        let timeout = scope
            .limit(kind, operation.action.common().timeout)
            .duration;
        let limited = Stretch {
            until: stretch.until.min(stretch.from + timeout),
            ..stretch
        };
        let cut_short = |failure: Diagnostic| {
            let shown = brief(limited.until.since(limited.from));
            failure.details((limited.until < stretch.from + timeout).then(|| {
                format!(
                    "the recording shows {shown} of its timeout of {}",
                    brief(timeout)
                )
            }))
        };
        match &operation.action {
            Action::Sequence(sequence) => {
                return self.sequence(sequence, scope, limited).map_err(cut_short);
            }
            Action::Leftovers(_) => {
                return Err(unrecorded(
                    "`leftovers` needs every kind, from before the test began",
                ));
            }
            _ => {}
        }
        for tree in trees(operation, scope, self.suite)?.iter() {
            match &operation.action {
                Action::Assert(assert) => {
                    self.assert(assert, tree, scope, limited).map_err(cut_short)
                }
                Action::Transition(transition) => self.transition(transition, tree, scope, limited),
                Action::Never(hold) => {
                    self.hold(WindowMode::Never, hold, tree, scope, stretch, is_invariant)
                }
                Action::Always(hold) => {
                    self.hold(WindowMode::Always, hold, tree, scope, stretch, is_invariant)
                }
                _ => self
                    .presence(
                        Presence::new(scope.query(tree)?, &scope.bindings, Goal::Absent),
                        scope,
                        limited,
                    )
                    .map(drop)
                    .map_err(cut_short),
            }
            .map_err(|failure| failure.or_at(&tree.span))?;
        }
        Ok(())
    }

    fn stream(&self, selection: &Selection, scope: &Scope) -> Result<&'a Stream, Diagnostic> {
        let evidence = self.evidence;
        let namespace = selection.namespace.as_deref().unwrap_or(&scope.namespace);
        let has_it = |stream: &&Stream| {
            let covered = &stream.scope;
            let narrowed = evidence
                .about
                .narrowed
                .iter()
                .find(|it| it.scope == stream.scope);
            (
                covered.cluster.as_str(),
                &covered.api_version,
                &covered.kind,
            ) == (
                scope.cluster_name(),
                &selection.api_version,
                &selection.kind,
            ) && covered
                .namespace
                .as_deref()
                .is_none_or(|recorded| recorded == namespace)
                && narrowed.is_none_or(|narrowed| {
                    selection
                        .name
                        .as_ref()
                        .is_some_and(|name| narrowed.names.contains(name))
                })
        };
        evidence
            .streams
            .iter()
            .find(has_it)
            .ok_or_else(|| unrecorded(&selection.to_string()))
    }

    /// The entries that a tree is about. Secrets were masked, so a tree that reads one cannot be
    /// judged.
    fn entries(
        &self,
        selection: &Selection,
        written: &Node,
        scope: &Scope,
    ) -> Result<impl Iterator<Item = &'a Entry> + use<'a>, Diagnostic> {
        let is_plain =
            |key: &str| ["apiVersion", "kind", "metadata", "type", "immutable"].contains(&key);
        if selection.is_secret() && !written.entries().iter().all(|(key, _)| is_plain(&key.name)) {
            return Err(unrecorded("the values of a Secret")
                .at(&written.span)
                .without_source());
        }
        let name = selection.name.clone();
        let is_about = move |entry: &&Entry| {
            entry
                .version()
                .zip(name.as_ref())
                .is_none_or(|(version, name)| version.object.name() == name)
        };
        Ok(self
            .stream(selection, scope)?
            .entries
            .iter()
            .filter(is_about))
    }

    fn assert(
        &mut self,
        assert: &spec::Assert,
        tree: &Node,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let count = assert
            .count
            .as_ref()
            .map(|node| Count::read(&Node::from_value(&scope.value(node)?, &node.span)))
            .transpose()?;
        let query = scope.query(tree)?;
        let selection = query.selection.clone();
        let passed = self.presence(
            Presence::new(
                query,
                &scope.bindings,
                count.map_or(Goal::Present, Goal::Counted),
            ),
            scope,
            stretch,
        );
        if let Some(fail_when) = &assert.fail_when {
            let mut query = scope.query(fail_when)?;
            query.selection = query.selection.or(selection);
            let clock = self.clock;
            let until = passed.as_ref().map_or(stretch.until, |at| *at + LAG);
            let sounded = self.presence(
                Presence::new(query, &scope.bindings, Goal::Present),
                scope,
                Stretch { until, ..stretch },
            );
            self.clock = clock;
            match sounded {
                Ok(_) => return Err(Diagnostic::error("`failWhen` matched").at(&fail_when.span)),
                Err(doubt) if doubt.is_undecided() => {
                    return Err(doubt.or_at(&fail_when.span));
                }
                Err(_) => {}
            }
        }
        passed.map(drop)
    }

    /// Gives the moment from which it held. A state that may have been over before the stretch
    /// began is not looked at.
    fn presence(
        &mut self,
        mut presence: Presence,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<Moment, Diagnostic> {
        if presence.tree().is_volatile() {
            return Err(unrecorded(
                "what an expression reads from the cluster or the clock",
            ));
        }
        let Some(selection) = presence.selection().cloned() else {
            presence.replace(vec![Value::Null]);
            return if presence.holds() {
                Ok(stretch.from)
            } else {
                Err(presence.failure(""))
            };
        };
        presence.replace(Vec::new());
        let mut entries: Vec<&Entry> = self
            .entries(&selection, presence.tree().written(), scope)?
            .collect();
        let later = entries.split_off(
            entries
                .iter()
                .take_while(|entry| stretch.reaches(entry))
                .count(),
        );
        if later
            .first()
            .and_then(|entry| entry.version()?.earliest)
            .is_some_and(|earliest| earliest < stretch.from)
        {
            return Err(unrecorded(&format!(
                "whether {selection} changed before this check or after it"
            )));
        }
        let mut since = stretch.from;
        let mut gap = None::<&crate::timeline::Gap>;
        for entry in entries.into_iter().map(Some).chain([None]) {
            let next = entry.map_or(stretch.until.max(stretch.from), earliest);
            let is_known = gap.is_none_or(|gap| gap.until <= next);
            if next >= stretch.from && is_known && presence.holds() && !is_masked(&presence) {
                self.clock = self.clock.max(since);
                return Ok(since);
            }
            since = since.max(next);
            match entry {
                Some(Entry::Version(it))
                    if it.change != Change::Deleted && selection.picks(&it.object) =>
                {
                    presence.update(it.object.clone())
                }
                Some(Entry::Version(version)) => presence.remove(&version.object),
                Some(Entry::Gap(new)) => gap = Some(new),
                None => {}
            }
        }
        let started = self.evidence.about.attempt.started;
        Err(match gap.filter(|gap| gap.until > stretch.until) {
            Some(gap) => {
                unrecorded(&format!("{selection} at that time")).detail(gap_line(gap, started))
            }
            None if presence.holds() => unrecorded("the masked text of this object"),
            None => presence.failure("").details(
                gap.filter(|gap| gap.until > stretch.from)
                    .map(|gap| gap_line(gap, started)),
            ),
        })
    }

    fn transition(
        &mut self,
        written: &spec::Transition,
        tree: &Node,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let eval_env = scope.eval_env(self.evidence.about.attempt.started);
        let mut transition = Transition::compile(
            written,
            tree,
            &eval_env,
            &self.suite.lifecycles,
            &self.marks,
        )?;
        for entry in self
            .entries(&transition.target().selection.clone(), tree, scope)?
            .take_while(|entry| stretch.reaches(entry))
        {
            if earliest(entry) >= stretch.from
                && (transition.has_passed() || transition.is_hopeless())
            {
                break;
            }
            transition.observe(entry);
            self.clock = self.clock.max(earliest(entry));
        }
        transition.mark(&mut self.marks);
        let shown = stretch.until.since(stretch.from);
        if transition.has_passed() {
            Ok(())
        } else {
            Err(transition.failure(shown, shown))
        }
    }

    fn sequence(
        &mut self,
        written: &spec::Sequence,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let mut sequence = Sequence::compile(
            written,
            &scope.eval_env(self.evidence.about.attempt.started),
        )?;
        let selections: Vec<Selection> = sequence
            .targets()
            .map(|target| target.selection.clone())
            .collect();
        for (index, (selection, event)) in selections.iter().zip(&written.events).enumerate() {
            sequence.set_revision_domain(
                index,
                RevisionDomain::of(
                    &self
                        .stream(selection, scope)
                        .map_err(|it| it.at(&event.span))?
                        .scope,
                    false,
                ),
            );
            let entries = self.entries(selection, event.change.tree(), scope)?;
            entries
                .take_while(|entry| stretch.reaches(entry))
                .for_each(|entry| sequence.observe(index, entry));
        }
        if sequence.has_passed() {
            Ok(())
        } else {
            Err(sequence.failure(stretch.until.since(stretch.from)))
        }
    }

    fn hold(
        &mut self,
        mode: WindowMode,
        written: &spec::Hold,
        tree: &Node,
        scope: &Scope,
        shown: Stretch,
        is_invariant: bool,
    ) -> Result<(), Diagnostic> {
        let started = self.evidence.about.attempt.started;
        let end = written.duration.map(|duration| shown.from + duration);
        let stretch = Stretch {
            until: end.map_or(shown.until, |end| end.min(shown.until)),
            ..shown
        };
        let sides = [(Side::Held, tree)]
            .into_iter()
            .chain(written.until.as_ref().map(|until| (Side::Until, until)));
        let sides = sides.map(|(side, node)| {
            Ok((
                side,
                node,
                WatchedTree::compile(node, &scope.eval_env(started))?,
            ))
        });
        let sides: Vec<_> = sides.collect::<Result<_, Diagnostic>>()?;
        let mut hold = sides[1..].iter().fold(
            WindowCheck::new(mode, sides[0].2.clone(), started),
            |hold, until| hold.until(until.2.clone()),
        );
        if let [(.., held), (.., until)] = &sides[..] {
            let [held, until] = [held, until].map(|target| {
                self.stream(&target.selection, scope)
                    .map(|stream| RevisionDomain::of(&stream.scope, false))
            });
            hold.set_revision_domains(&held?, &until?);
        }
        for (side, node, target) in &sides {
            if target.is_volatile() {
                return Err(unrecorded(
                    "what an expression reads from the cluster or the clock",
                ));
            }
            let mut entries = self
                .entries(&target.selection, node, scope)?
                .take_while(|entry| stretch.reaches(entry))
                .peekable();
            let mut standing: Vec<Value> = Vec::new();
            let is_before = |entry: &&Entry| {
                entry.at() <= stretch.from
                    || entry
                        .version()
                        .is_some_and(|it| it.change == Change::Listed)
            };
            while let Some(entry) = entries.next_if(is_before) {
                if let Some(version) = entry.version() {
                    standing.retain(|object| object.uid() != version.object.uid());
                    standing.extend(
                        (version.change != Change::Deleted).then(|| version.object.clone()),
                    );
                }
            }
            hold.begin(*side, &standing, stretch.from);
            entries.for_each(|entry| hold.observe(*side, entry));
        }
        hold.verdict()?;
        if let Some(end) = end {
            if end > shown.until + LAG {
                return Err(unrecorded(&format!(
                    "all but the first {} of its `for`",
                    brief(shown.until.since(shown.from))
                )));
            }
            self.clock = self.clock.max(end.min(shown.until));
        }
        hold.unmet(stretch.until.since(stretch.from))
            .filter(|_| !is_invariant)
            .map_or(Ok(()), Err)
    }
}

/// An object that differs from a tree only where it was masked may have matched it.
fn is_masked(presence: &Presence) -> bool {
    presence.first_match().is_none()
        && presence
            .objects()
            .any(|object| object.to_string().contains(MASK))
}
