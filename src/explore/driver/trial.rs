//! One run of a test, with a fault or without, and what is put back after it.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Explorer, Subject};
use crate::clock::Moment;
use crate::event::{Attempt, TestInfo};
use crate::explore::examiner::{Examined, Examiner, Seen};
use crate::explore::finding::Symptom;
use crate::explore::leaks::Leaks;
use crate::explore::plan::Plan;
use crate::explore::reproducer::Speller;
use crate::expr::Language;
use crate::runner::{Ended, Variant};
use crate::scope::Patience;
use crate::spec::{Case, Fault, IgnoredField};
use crate::sync::locked;
use crate::yaml::Node;

/// An undisturbed operator is quiet after this long with no write, and has this long to get there.
pub const UNDISTURBED_SILENCE: Duration = Duration::from_secs(1);
const UNDISTURBED_ALLOWANCE: Duration = Duration::from_secs(8);
/// A disturbed run is compared with the end state that it should reach, so less will do.
const DISTURBED_SILENCE: Duration = Duration::from_millis(400);
/// A wait gets this many times the longest undisturbed one, and the time for a few retries.
const WAIT_FACTOR: u32 = 3;
const FOR_RETRIES: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub enum Pace {
    Brisk,
    /// For a second look, so that an operator which is only slow is not reported.
    Patient,
}

pub enum Trial {
    Ran(Box<Ran>),
    /// It says nothing about the operator.
    Inconclusive {
        reason: String,
        attempt: Option<Box<Attempt>>,
    },
}

pub struct Ran {
    pub attempt: Attempt,
    pub seen: Seen,
    pub symptom: Option<Symptom>,
    pub allowed: Duration,
    /// How long it was watched after its last step.
    pub lasted: Duration,
}

impl Explorer {
    pub(super) fn ignored(&self) -> Vec<IgnoredField> {
        let explore = self.session.suite().settings.explore.as_ref();
        explore
            .map(|explore| explore.ignore.clone())
            .unwrap_or_default()
    }

    pub(super) fn speller(&self, case: &Case) -> Speller {
        let language = case
            .test
            .spec
            .level
            .compiler
            .unwrap_or(self.session.suite().settings.compiler);
        Speller {
            needs_prefix: language != Language::JmesPath,
        }
    }

    fn scaled(&self, duration: Duration) -> Duration {
        duration.mul_f64(self.session.options().timeout_scale.min(1e6))
    }

    fn examiner(&self) -> Examiner {
        Examiner {
            baseline: None,
            ignored: self.ignored(),
            silence: self.scaled(UNDISTURBED_SILENCE),
            allowed: self.scaled(UNDISTURBED_ALLOWANCE),
            linger: Duration::ZERO,
            earlier_namespaces: Arc::new(self.namespaces.clone()),
            examined: Mutex::default(),
        }
    }

    /// It is looked at only `linger` after its last step.
    pub(super) async fn undisturbed(
        &mut self,
        case: &Case,
        info: &Arc<TestInfo>,
        linger: Duration,
    ) -> Trial {
        let examiner = Examiner {
            linger,
            ..self.examiner()
        };
        self.trial(case, info, examiner, Variant::default()).await
    }

    pub(super) async fn disturbed(
        &mut self,
        subject: &Subject,
        info: &Arc<TestInfo>,
        plan: &Plan,
        pace: Pace,
    ) -> Trial {
        let baseline = &subject.baseline;
        let factor = match pace {
            Pace::Brisk => 1,
            Pace::Patient => 3,
        };
        let hold = if plan.action.holds_watches() {
            Fault::DEFAULT_LENGTH
        } else {
            Duration::ZERO
        };
        let delay = hold + 2 * baseline.restart() + self.scaled(FOR_RETRIES);
        let patience = Patience {
            delay,
            longest: factor * (WAIT_FACTOR * baseline.longest_operation() + delay),
        };
        let examiner = Examiner {
            baseline: Some(baseline.clone()),
            silence: factor * self.scaled(DISTURBED_SILENCE),
            allowed: patience.longest,
            ..self.examiner()
        };
        let span = &subject.case.test.span;
        let fault = Fault {
            operator: Node::from_value(&plan.operator.as_str().into(), span),
            action: plan.action,
            at: Node::from_value(&self.speller(&subject.case).at(plan), span),
            occurrence: NonZeroUsize::new(plan.occurrence),
            length: None,
            span: span.clone(),
        };
        let variant = Variant {
            fault: Some(fault),
            patience: Some(patience),
            examiner: None,
        };
        self.trial(&subject.case, info, examiner, variant).await
    }

    async fn trial(
        &mut self,
        case: &Case,
        info: &Arc<TestInfo>,
        examiner: Examiner,
        mut variant: Variant,
    ) -> Trial {
        let is_disturbed = variant.fault.is_some();
        let examiner = Arc::new(examiner);
        variant.examiner = Some(examiner.clone());
        let attempt = match self.session.attempt(case, info, variant).await {
            Ended::Ran(attempt) => attempt,
            Ended::Skipped(reason) => {
                return Trial::Inconclusive {
                    reason,
                    attempt: None,
                };
            }
        };
        let examined = locked(&examiner.examined).take();
        self.tidy_up(case, &attempt, examined.as_ref(), is_disturbed)
            .await;
        let inconclusive = |reason: &str, attempt| Trial::Inconclusive {
            reason: reason.to_owned(),
            attempt,
        };
        if self.session.is_interrupted() {
            return inconclusive("the run was interrupted", None);
        }
        let first_failure = attempt
            .failures
            .first()
            .map(|failure| failure.diagnostic.clone());
        let Some(Examined {
            has_fired,
            outcome,
            view,
        }) = examined
        else {
            let why = first_failure
                .map(|failure| failure.message.clone())
                .unwrap_or_default();
            return inconclusive(&format!("it could not start: {why}"), Some(attempt));
        };
        self.has_seen_operator |= !view.processes().is_empty();
        let seen = match outcome {
            Ok(seen) => seen,
            Err(refusal) => {
                let reason = refusal.message.clone();
                self.refusal = Some(refusal);
                return inconclusive(&reason, Some(attempt));
            }
        };
        if !has_fired {
            return inconclusive("its fault never fired", Some(attempt));
        }
        if let Some(undecided) = first_failure.filter(|failure| failure.is_undecided()) {
            return inconclusive(&undecided.message, Some(attempt));
        }
        let steps_ended = attempt.steps.iter().map(|step| step.ended).max();
        let failed = attempt
            .failures
            .first()
            .map_or_else(Moment::now, |failure| failure.at);
        Trial::Ran(Box::new(Ran {
            symptom: seen
                .symptom
                .clone()
                .or_else(|| Symptom::of_failure(&case.test.name, &attempt)),
            lasted: failed.since(steps_ended.unwrap_or(failed)),
            allowed: examiner.allowed,
            attempt: *attempt,
            seen,
        }))
    }

    /// Keeps one run from reaching into the next.
    async fn tidy_up(
        &mut self,
        case: &Case,
        attempt: &Attempt,
        examined: Option<&Examined>,
        is_disturbed: bool,
    ) {
        let settings = &self.session.suite().settings;
        let spec = &case.test.spec;
        let keeps_all = spec.level.skip_delete.unwrap_or(settings.skip_delete);
        let is_fixed = spec.namespace.is_some() || settings.namespace.is_some();
        // A template may give every run the same name too.
        let has_template =
            spec.namespace_template.is_some() || settings.namespace_template.is_some();
        let own_namespace = attempt
            .namespace
            .as_deref()
            .filter(|_| !is_fixed && !has_template);
        self.namespaces.extend(own_namespace.map(str::to_owned));
        let Some(examined) = examined else {
            return;
        };
        match Leaks::of(&examined.view, own_namespace).filter(|_| !keeps_all) {
            Some(leaks) if is_disturbed || is_fixed => self.unremoved.extend(leaks.remove().await),
            leaks => self.undisturbed_leaks.extend(leaks),
        }
        // What an operator holds in memory may have been spoilt too, as a watch that never came back.
        let is_spoilt = !attempt.failures.is_empty()
            || examined
                .view
                .processes()
                .iter()
                .any(|process| process.is_disturbed());
        if is_spoilt {
            self.session.kill_operators().await;
        }
    }
}
