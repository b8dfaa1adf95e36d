//! Makes results of the runs that went wrong: a new finding with its report, its page and its test,
//! or a line for one that is not new.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::task::block_in_place;

use super::Explorer;
use super::trial::Ran;
use crate::clock::Moment;
use crate::event::{Attempt, Failure, Phase, PlanInfo, TestId, TestInfo, TestResult, Verdict};
use crate::evidence::{REPRODUCER, add_differences};
use crate::explore::baseline::Baseline;
use crate::explore::finding::{Finding, Symptom};
use crate::explore::plan::Plan;
use crate::source::Diagnostic;
use crate::spec::Case;
use crate::timeline::Difference;
use crate::yaml;

const UNDISTURBED: &str = "no fault";

fn under_plan(info: &TestInfo, plan: Option<&Plan>) -> TestInfo {
    info.clone()
        .under_plan(plan.map_or_else(|| UNDISTURBED.to_owned(), Plan::title))
}

impl Explorer {
    /// Removes the evidence of the runs so far. Only that of a finding's last run is kept.
    pub(super) async fn retire_evidence(&self, info: &TestInfo) {
        let store = &self.session.options().evidence.store;
        if let Err(problem) = block_in_place(|| store.retire([info.clone()])) {
            self.session.notice(problem);
        }
    }

    /// Finishes a run whose symptom is known or has been reported. Any other run is given back.
    pub(super) async fn file_under_earlier(
        &mut self,
        info: &TestInfo,
        plan: Option<&Plan>,
        symptom: &Symptom,
        ran: Box<Ran>,
    ) -> Option<Box<Ran>> {
        let name = symptom.name();
        let mut known = self
            .session
            .suite()
            .settings
            .explore
            .iter()
            .flat_map(|explore| &explore.known);
        let (verdict, reason) = if let Some(known) = known.find(|known| known.finding.value == name)
        {
            self.known_seen.insert(name.clone());
            (
                Verdict::Skipped,
                format!("known, `{name}`: {}", known.reason),
            )
        } else if self.findings.contains(&name) {
            let mut reason = format!("the same finding as above, `{name}`");
            // Two bugs may fail the same check, and only the message tells them apart.
            if let (Symptom::Failure { .. }, Some(failure)) =
                (symptom, ran.attempt.failures.first())
            {
                reason += &format!(": {}", failure.diagnostic.message);
            }
            (Verdict::Failed, reason)
        } else {
            return Some(ran);
        };
        self.retire_evidence(info).await;
        self.finish_briefly(&Arc::new(under_plan(info, plan)), verdict, reason, *ran);
        None
    }

    pub(super) async fn publish(
        &mut self,
        case: &Case,
        info: &TestInfo,
        plan: Option<&Plan>,
        baseline: Option<&Baseline>,
        symptom: &Symptom,
        mut ran: Ran,
    ) {
        self.findings.push(symptom.name());
        let finding = Finding {
            plan,
            symptom,
            run: &ran.seen.run,
            deviations: &ran.seen.deviations,
            baseline,
            began: ran.attempt.started,
            allowed: ran.allowed,
        };
        let Some(first) = ran.attempt.failures.first_mut() else {
            return;
        };
        let report = finding
            .report(first.diagnostic.clone())
            .or_at(&case.test.span);
        first.diagnostic = self.session.masker().diagnostic(&report);
        let sentence = first.diagnostic.message.clone();
        let mut rerun = None;
        if let Some(folder) = &ran.attempt.evidence {
            match block_in_place(|| self.complete_evidence(folder, case, &finding, &sentence)) {
                Ok(file) => rerun = Some(self.command_for(&file)),
                Err(problem) => self.session.notice(problem),
            }
        }
        let mut info = under_plan(info, plan);
        info.plan = info.plan.map(|plan| PlanInfo {
            is_finding: true,
            rerun,
            ..plan
        });
        self.session.finish(TestResult::of_attempts(
            Arc::new(info),
            vec![Arc::new(ran.attempt)],
        ));
    }

    /// Adds the differences to the page, and writes the test, whose path it gives.
    fn complete_evidence(
        &self,
        folder: &Path,
        case: &Case,
        finding: &Finding<'_>,
        sentence: &str,
    ) -> Result<PathBuf, Diagnostic> {
        let masker = self.session.masker();
        let mask = |text: String| masker.text(&text).into_owned();
        let differences = finding.deviations.iter().map(|deviation| {
            let difference = deviation.to_difference();
            Difference {
                undisturbed: difference.undisturbed.map(mask),
                disturbed: difference.disturbed.map(mask),
                ..difference
            }
        });
        add_differences(
            folder,
            sentence,
            differences.collect(),
            &self.session.suite().lifecycles,
        )?;

        let file = folder.join(REPRODUCER);
        let write = || {
            let paths_start = std::path::absolute(&case.test.folder)?;
            let test = self.speller(case).test(
                case,
                &paths_start,
                finding.plan,
                finding.symptom,
                finding.allowed,
            );
            let mut comment: String = sentence.lines().map(|line| format!("# {line}\n")).collect();
            comment += "# This test fails until that is mended. Beside the test that it came from, it needs no `folder`.\n";
            // The rest is what the user wrote, and would not run if it were masked.
            let added = masker.object(&test["spec"]["steps"][case.test.spec.steps.len()]);
            let mut steps = test["spec"]["steps"].items().to_vec();
            if let Some(last) = steps.get_mut(case.test.spec.steps.len()) {
                *last = added;
            }
            std::fs::write(
                &file,
                comment + &yaml::to_string(&test.with(&["spec", "steps"], steps)),
            )
        };
        write().map_err(|error| {
            Diagnostic::warning(format!("cannot write {}: {error}", file.display()))
        })?;
        Ok(file)
    }

    fn command_for(&self, file: &Path) -> String {
        let file = file.display().to_string();
        let quoted = shlex::try_quote(&file).unwrap_or_default();
        let flags = self.options.rerun_flags.iter().map(String::as_str);
        let words: Vec<&str> = ["kerf test", &quoted].into_iter().chain(flags).collect();
        words.join(" ")
    }

    /// Reports failures that are no test's, as if of a test with this name.
    pub(super) fn fail_outside_tests(&mut self, name: &str, problems: Vec<Diagnostic>) {
        if problems.is_empty() {
            return;
        }
        self.last_id += 1;
        let info = TestInfo {
            id: TestId(self.last_id),
            name: name.to_owned(),
            ..TestInfo::default()
        };
        let at = Moment::now();
        let failure = |diagnostic| Failure {
            at,
            phase: Phase::Start,
            step: None,
            diagnostic,
        };
        let attempt = Attempt {
            started: at,
            ended: at,
            failures: problems.into_iter().map(failure).collect(),
            ..Attempt::default()
        };
        self.session.finish(TestResult::of_attempts(
            Arc::new(info),
            vec![Arc::new(attempt)],
        ));
    }
}
