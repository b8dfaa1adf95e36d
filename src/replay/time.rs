//! The checks on time, fed from recorded streams.

use super::masked::refuse_masked_bindings;
use super::streams::{LAG, Stretch, earliest, objects_after};
use super::{Replay, unrecorded};
use crate::clock::brief;
use crate::mask::MASK;
use crate::object::{Change, KubeObject};
use crate::scope::Scope;
use crate::source::Diagnostic;
use crate::spec::{self, Hold, Operation, TimeoutKind};
use crate::timeline::Entry;
use crate::timeline::checks::{
    EvalEnv, KindSchema, RevisionDomain, Sequence, Side, Transition, WatchedTree, WindowCheck,
    WindowMode,
};
use crate::yaml::Node;

/// Where to count a version that may lie on either side of an end of the window.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubtful {
    Inside,
    Outside,
}

impl<'a> Replay<'a> {
    fn eval_env(&self, scope: &Scope) -> EvalEnv {
        scope.eval_env(self.evidence.about.attempt.started)
    }

    fn entries_of(
        &self,
        tree: &WatchedTree,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<Vec<&'a Entry>, Diagnostic> {
        if tree.is_volatile() {
            return Err(unrecorded(
                "what an expression reads from the cluster or the clock",
            ));
        }
        self.entries_for(&tree.selection, tree.written(), scope, stretch)
            .map_err(|doubt| doubt.or_at(tree.span()))
    }

    fn revision_domain(
        &self,
        tree: &WatchedTree,
        scope: &Scope,
    ) -> Result<RevisionDomain, Diagnostic> {
        let stream = self
            .stream(&tree.selection, scope)
            .map_err(|doubt| doubt.at(tree.span()))?;
        Ok(RevisionDomain::of(&stream.scope, false))
    }

    pub(super) fn transition(
        &mut self,
        written: &spec::Transition,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let stretch = stretch.at_most(
            scope
                .limit(TimeoutKind::Assert, written.common.timeout)
                .duration,
        );
        for tree in self.trees(&written.documents, scope)?.iter() {
            let mut transition = Transition::compile(
                written,
                tree,
                &self.eval_env(scope),
                &self.suite.lifecycles,
                &self.marks,
            )?;
            let entries = self.entries_of(transition.tree(), scope, stretch)?;
            let mut may_have_more = false;
            for entry in entries {
                let is_decided = transition.has_passed() || transition.is_hopeless();
                if is_decided && earliest(entry) >= stretch.from {
                    break;
                }
                if !stretch.surely_reaches(entry) {
                    may_have_more = stretch.may_reach(entry);
                    break;
                }
                refuse_masked_state(&transition, entry)?;
                transition.observe(entry);
                self.clock = self.clock.max(earliest(entry));
            }
            if may_have_more && !transition.has_passed() {
                return Err(unrecorded(format!(
                    "whether {} changed in time",
                    transition.tree().selection
                )));
            }
            if !transition.has_passed() {
                return Err(transition.failure(stretch.length(), stretch.length()));
            }
            transition.mark(&mut self.marks);
        }
        Ok(())
    }

    pub(super) fn sequence(
        &self,
        written: &spec::Sequence,
        scope: &Scope,
        stretch: Stretch,
    ) -> Result<(), Diagnostic> {
        let timeout = scope
            .limit(TimeoutKind::Assert, written.common.timeout)
            .duration;
        let stretch = stretch.at_most(timeout);
        let mut sequence = Sequence::compile(written, &self.eval_env(scope))?;
        let trees: Vec<WatchedTree> = sequence.trees().cloned().collect();
        let mut may_have_more = false;
        for (index, tree) in trees.iter().enumerate() {
            sequence.set_revision_domain(index, self.revision_domain(tree, scope)?);
            for entry in self.entries_of(tree, scope, stretch)? {
                if !stretch.surely_reaches(entry) {
                    may_have_more |= stretch.may_reach(entry);
                    break;
                }
                sequence.observe(index, entry);
            }
        }
        if sequence.has_passed() {
            Ok(())
        } else if may_have_more {
            Err(unrecorded("whether the last of these changes came in time"))
        } else {
            Err(stretch.qualify(sequence.failure(stretch.length()), timeout))
        }
    }

    /// `never` or `always` as an operation.
    pub(super) fn hold(
        &mut self,
        mode: WindowMode,
        hold: &Hold,
        scope: &Scope,
        shown: Stretch,
    ) -> Result<(), Diagnostic> {
        let timeout = scope
            .limit(TimeoutKind::Assert, hold.common.timeout)
            .duration;
        let stretch = shown.at_most(hold.duration.unwrap_or(timeout));
        for tree in self.trees(&hold.documents, scope)?.iter() {
            let check = self.judge_window(mode, tree, hold, scope, stretch, false)?;
            if let Some(failure) = check.unmet(stretch.length()) {
                return Err(stretch.qualify(failure, timeout));
            }
        }
        if let Some(duration) = hold.duration {
            if stretch.length() + LAG < duration {
                return Err(unrecorded(format!(
                    "all but the first {} of its `for`",
                    brief(stretch.length())
                )));
            }
            self.clock = self.clock.max(stretch.until);
        }
        Ok(())
    }

    /// `is_resumed` if it has been held through an earlier `try` block.
    pub(super) fn invariant(
        &self,
        operation: &Operation,
        scope: &Scope,
        stretch: Stretch,
        is_resumed: bool,
    ) -> Result<(), Diagnostic> {
        let Some((mode, hold)) = WindowMode::of(&operation.action) else {
            return Ok(());
        };
        refuse_masked_bindings(&operation.written, scope)?;
        for tree in self.trees(&hold.documents, scope)?.iter() {
            self.judge_window(mode, tree, hold, scope, stretch, is_resumed)?;
        }
        Ok(())
    }

    /// It holds only if it does with every doubtful version counted against it, and is broken only if
    /// it is with every one counted for it.
    fn judge_window(
        &self,
        mode: WindowMode,
        tree: &Node,
        hold: &Hold,
        scope: &Scope,
        stretch: Stretch,
        is_resumed: bool,
    ) -> Result<WindowCheck, Diagnostic> {
        let compile =
            || WindowCheck::compile(mode, tree, hold.until.as_ref(), &self.eval_env(scope));
        let mut strict = compile()?;
        KindSchema::default().check(&strict.held().selection.kind, tree, scope.language)?;
        self.feed_window(&mut strict, scope, stretch, Doubtful::Inside)?;
        if strict.verdict().is_ok() || (is_resumed && strict.was_met_at_outset()) {
            return Ok(strict);
        }
        let mut lenient = compile()?;
        self.feed_window(&mut lenient, scope, stretch, Doubtful::Outside)?;
        lenient.verdict()?;
        let failure = strict.verdict().err();
        let doubt = unrecorded(format!(
            "whether a change of {} fell inside this check's time",
            strict.held().selection
        ));
        Err(doubt
            .at(&tree.span)
            .details(failure.map(|failure| failure.message.clone())))
    }

    fn feed_window(
        &self,
        check: &mut WindowCheck,
        scope: &Scope,
        stretch: Stretch,
        doubtful: Doubtful,
    ) -> Result<(), Diagnostic> {
        let sides = check.sides();
        if let [(_, held), (_, until)] = &sides[..] {
            check.set_revision_domains(
                &self.revision_domain(held, scope)?,
                &self.revision_domain(until, scope)?,
            );
        }
        for (side, tree) in &sides {
            let entries = self.entries_of(tree, scope, stretch)?;
            let is_before = |entry: &&&Entry| match entry.version() {
                Some(version) if version.change == Change::Listed => true,
                Some(_) if doubtful == Doubtful::Outside => earliest(entry) < stretch.from,
                Some(_) | None => entry.at() <= stretch.from,
            };
            // To see more of `until` can only help a check, so that side goes the other way.
            let takes_doubtful = (doubtful == Doubtful::Inside) == (*side == Side::Held);
            let is_reached = |entry: &&&Entry| {
                if takes_doubtful {
                    stretch.may_reach(entry)
                } else {
                    stretch.surely_reaches(entry)
                }
            };
            let (before, after) = entries.split_at(entries.iter().take_while(is_before).count());
            check.begin(*side, &objects_after(before), stretch.from);
            for entry in after.iter().take_while(is_reached) {
                check.observe(*side, entry);
            }
        }
        Ok(())
    }
}

fn refuse_masked_state(transition: &Transition, entry: &Entry) -> Result<(), Diagnostic> {
    let Some(object) = entry.version().map(|version| &version.object) else {
        return Ok(());
    };
    let source = transition.source();
    // An expression can make anything of masked text, such as `false` of a comparison.
    let is_masked = source
        .states_in(object)
        .iter()
        .any(|state| state.contains(MASK))
        || (source.is_computed() && super::masked::has_mask(object));
    if is_masked {
        Err(unrecorded(format!("the masked text of {}", object.title())))
    } else {
        Ok(())
    }
}
