//! The course of an exploration: every test undisturbed, then the plans of all tests, the most
//! promising first. Runs never overlap, since they share their operators.

mod publish;
mod trial;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Options;
use super::baseline::Baseline;
use super::finding::Symptom;
use super::leaks::Leaks;
use super::plan::{Plan, Promise, plans};
use crate::event::{EventKind, Exploration, Summary, TestId, TestInfo, TestResult, Verdict};
use crate::runner::Session;
use crate::source::Diagnostic;
use crate::spec::Case;
use trial::{Pace, Ran, Trial, UNDISTURBED_SILENCE};

const FEWEST_UNDISTURBED: usize = 3;
const MOST_UNDISTURBED: usize = 5;
/// A symptom may differ from one run to the next, and still be one that comes again.
const MOST_RUNS_OF_A_PLAN: usize = 3;

struct Explorer {
    session: Session,
    options: Options,
    began: Instant,
    last_id: usize,
    tally: Exploration,
    /// The names of the symptoms that have been reported, in order.
    findings: Vec<String>,
    known_seen: BTreeSet<String>,
    namespaces: Vec<String>,
    /// An operator may make something once and count on it afterwards, so these go last.
    undisturbed_leaks: Vec<Leaks>,
    unremoved: Vec<Diagnostic>,
    /// Why a test had nothing to explore.
    refusal: Option<Diagnostic>,
    has_seen_operator: bool,
}

/// A test that passes undisturbed.
struct Subject {
    case: Case,
    baseline: Arc<Baseline>,
    /// How long after its last step an undisturbed run has been watched.
    watched: Duration,
}

pub async fn run(opening: impl Future<Output = Session>, options: Options) -> Summary {
    let began = Instant::now();
    let mut explorer = Explorer {
        session: opening.await,
        options,
        began,
        last_id: 0,
        tally: Exploration::default(),
        findings: Vec::new(),
        known_seen: BTreeSet::new(),
        namespaces: Vec::new(),
        undisturbed_leaks: Vec::new(),
        unremoved: Vec::new(),
        refusal: None,
        has_seen_operator: false,
    };
    let mut subjects = Vec::new();
    for case in explorer.session.suite().cases.clone() {
        subjects.extend(explorer.learn(case).await);
    }
    let queue = explorer.queue(&subjects);
    explorer.tally.plans = queue.len();
    explorer.session.emit(EventKind::Planned {
        plans: queue.len(),
        budget_left: explorer.budget_left(),
    });
    for (index, plan) in queue {
        explorer.try_plan(&mut subjects[index], &plan).await;
    }
    explorer.conclude().await
}

impl Explorer {
    fn budget_left(&self) -> Option<Duration> {
        self.options
            .budget
            .map(|budget| budget.saturating_sub(self.began.elapsed()))
    }

    /// Why no further test or plan is to start.
    fn reason_to_stop(&self) -> Option<&'static str> {
        let is_spent = self.budget_left() == Some(Duration::ZERO);
        self.session
            .skip_reason()
            .or(is_spent.then_some("the budget ran out"))
    }

    fn next_info(&mut self, case: &Case) -> TestInfo {
        self.last_id += 1;
        TestInfo::of(case, TestId(self.last_id), None)
    }

    /// Runs a test undisturbed until a further run shows nothing new.
    async fn learn(&mut self, case: Case) -> Option<Subject> {
        let info = Arc::new(self.next_info(&case));
        let skip = case.test.spec.skip.then_some("it has `skip: true`");
        if let Some(reason) = skip.or(self.reason_to_stop()) {
            self.session.finish(TestResult::skipped(info, reason));
            return None;
        }
        let mut baseline = Baseline::learn(Vec::new());
        let mut was_restless = false;
        loop {
            self.retire_evidence(&info).await;
            let ran = match self.undisturbed(&case, &info, Duration::ZERO).await {
                Trial::Ran(ran) => ran,
                Trial::Inconclusive { reason, attempt } => {
                    let failed = attempt.filter(|attempt| !attempt.failures.is_empty());
                    self.session.finish(match failed {
                        Some(attempt) => TestResult::of_attempts(info, vec![Arc::new(*attempt)]),
                        None => TestResult::skipped(info, reason),
                    });
                    return None;
                }
            };
            match &ran.symptom {
                None => {}
                Some(Symptom::Restless { .. }) if !was_restless => {
                    was_restless = true;
                    continue;
                }
                Some(symptom @ Symptom::Restless { .. }) => {
                    let symptom = symptom.clone();
                    if let Some(ran) = self.file_under_earlier(&info, None, &symptom, ran).await {
                        self.publish(&case, &info, None, None, &symptom, *ran).await;
                    }
                    return None;
                }
                Some(_) => {
                    self.session
                        .finish(TestResult::of_attempts(info, vec![Arc::new(ran.attempt)]));
                    return None;
                }
            }
            let wider = Baseline::learn([baseline.runs.clone(), vec![ran.seen.run]].concat());
            let is_stable =
                wider.runs.len() >= FEWEST_UNDISTURBED && wider.extent() == baseline.extent();
            baseline = wider;
            if is_stable || baseline.runs.len() == MOST_UNDISTURBED {
                self.session
                    .finish(TestResult::of_attempts(info, vec![Arc::new(ran.attempt)]));
                return Some(Subject {
                    case,
                    baseline: Arc::new(baseline),
                    watched: UNDISTURBED_SILENCE,
                });
            }
        }
    }

    /// Each plan with the index of its test.
    fn queue(&self, subjects: &[Subject]) -> Vec<(usize, Plan)> {
        let mut queue: Vec<(usize, Plan, Promise)> = Vec::new();
        for (index, subject) in subjects.iter().enumerate() {
            let test = TestInfo::of(&subject.case, TestId::SETUP, None).title();
            for (plan, promise) in plans(&subject.baseline, &self.options.faults) {
                if self
                    .options
                    .shard
                    .is_none_or(|shard| plan.is_in(&test, shard))
                {
                    queue.push((index, plan, promise));
                }
            }
        }
        queue.sort_by_key(|(.., promise)| *promise);
        queue
            .into_iter()
            .map(|(index, plan, _)| (index, plan))
            .collect()
    }

    async fn try_plan(&mut self, subject: &mut Subject, plan: &Plan) {
        let info = Arc::new(self.next_info(&subject.case).under_plan(plan.title()));
        if let Some(reason) = self.reason_to_stop() {
            return self.not_run(info, reason);
        }
        let mut symptoms: Vec<String> = Vec::new();
        let mut attempts = Vec::new();
        while attempts.len() < MOST_RUNS_OF_A_PLAN {
            self.retire_evidence(&info).await;
            let pace = if attempts.is_empty() {
                Pace::Brisk
            } else {
                Pace::Patient
            };
            let ran = match self.disturbed(subject, &info, plan, pace).await {
                Trial::Ran(ran) => ran,
                Trial::Inconclusive { reason, .. } => {
                    self.retire_evidence(&info).await;
                    return self.not_run(info, &reason);
                }
            };
            let Some(symptom) = ran.symptom.clone() else {
                attempts.push(Arc::new(ran.attempt));
                return self.session.finish(TestResult::of_attempts(info, attempts));
            };
            let Some(mut ran) = self
                .file_under_earlier(&info, Some(plan), &symptom, ran)
                .await
            else {
                return;
            };
            if symptoms.contains(&symptom.name()) {
                return self
                    .publish(
                        &subject.case,
                        &info,
                        Some(plan),
                        Some(&subject.baseline),
                        &symptom,
                        *ran,
                    )
                    .await;
            }
            if matches!(symptom, Symptom::Deviation(_))
                && self.is_explained_by_time(subject, &info, &ran).await
            {
                continue;
            }
            symptoms.push(symptom.name());
            ran.attempt.evidence = None;
            attempts.push(Arc::new(ran.attempt));
        }
        self.retire_evidence(&info).await;
        self.not_run(
            info,
            "undecided: each of its runs went wrong in another way",
        );
    }

    /// A disturbed run is watched for longer than an undisturbed one, so it also shows what an
    /// operator does late in any case. This looks for as long with no fault.
    async fn is_explained_by_time(
        &mut self,
        subject: &mut Subject,
        info: &Arc<TestInfo>,
        ran: &Ran,
    ) -> bool {
        // Runs that were allowed the same time do not last exactly as long.
        if ran.lasted <= subject.watched + UNDISTURBED_SILENCE {
            return false;
        }
        subject.watched = ran.lasted;
        self.retire_evidence(info).await;
        let Trial::Ran(control) = self.undisturbed(&subject.case, info, ran.lasted).await else {
            return false;
        };
        if control.symptom.is_some() {
            return false;
        }
        let wider =
            Baseline::learn([subject.baseline.runs.clone(), vec![control.seen.run]].concat());
        let is_explained = wider.deviations(&ran.seen.run, &self.ignored()).is_empty();
        subject.baseline = Arc::new(wider);
        is_explained
    }

    fn not_run(&mut self, info: Arc<TestInfo>, reason: &str) {
        self.tally.not_run += 1;
        self.session.finish(TestResult::skipped(info, reason));
    }

    async fn conclude(mut self) -> Summary {
        while let Some(leaks) = self.undisturbed_leaks.pop() {
            self.unremoved.extend(leaks.remove().await);
        }
        let unremoved = std::mem::take(&mut self.unremoved);
        self.fail_outside_tests("cleanup", unremoved);
        // Exploring nothing must not look like finding nothing.
        if let Some(refusal) = self.refusal.take().filter(|_| !self.has_seen_operator) {
            self.fail_outside_tests("explore", vec![refusal]);
        }
        self.note_unseen_known();
        let exploration = Exploration {
            findings: self.findings.len(),
            known: self.known_seen.len(),
            ..self.tally
        };
        Summary {
            exploration: Some(exploration),
            ..self.session.close().await
        }
    }

    fn note_unseen_known(&self) {
        let is_whole =
            self.options.shard.is_none() && self.tally.not_run == 0 && self.tally.plans > 0;
        let known = self
            .session
            .suite()
            .settings
            .explore
            .iter()
            .flat_map(|explore| &explore.known);
        for known in
            known.filter(|known| is_whole && !self.known_seen.contains(&known.finding.value))
        {
            let note =
                Diagnostic::note("no plan showed this known finding").at(&known.finding.span);
            self.session
                .notice(note.help("remove it if the operator has been mended"));
        }
    }

    /// A plan that went wrong as an earlier one did, or as the configuration expects.
    fn finish_briefly(&self, info: &Arc<TestInfo>, verdict: Verdict, reason: String, mut ran: Ran) {
        let mut result = TestResult::skipped(info.clone(), reason.clone());
        if verdict == Verdict::Failed {
            ran.attempt.evidence = None;
            ran.attempt.causes.clear();
            ran.attempt.failures.truncate(1);
            for failure in &mut ran.attempt.failures {
                failure.diagnostic = Diagnostic::error(reason.clone());
            }
            result = TestResult::of_attempts(info.clone(), vec![Arc::new(ran.attempt)]);
        }
        self.session.finish(result);
    }
}
