//! Masks events, and the results and diagnostics in them.

use std::sync::Arc;

use super::{MASK, Masker, moved, replace};
use crate::event::{Attempt, EventKind, OperationResult, Outcome};
use crate::source::Diagnostic;

impl Masker {
    /// Every event passes through here on its way out of a run. The names of tests and steps, which
    /// are the user's own words, are left as they are.
    pub fn event(&self, event: &mut EventKind) {
        match event {
            EventKind::OperationStarted { title, .. } => self.mask_message(title),
            EventKind::OperationFinished { operation, .. } => {
                self.operation(Arc::make_mut(operation));
            }
            EventKind::AttemptFailing { message, .. } => self.mask_message(message),
            EventKind::AttemptFailedWillRetry { attempt, .. } => {
                self.attempt(Arc::make_mut(attempt));
            }
            EventKind::TestFinished { result } => {
                let result = Arc::make_mut(result);
                if let Some(reason) = &mut result.skip_reason {
                    self.mask_message(reason);
                }
                for attempt in &mut result.attempts {
                    self.attempt(Arc::make_mut(attempt));
                }
            }
            EventKind::Notice { diagnostic, .. } => *diagnostic = self.diagnostic(diagnostic),
            EventKind::RunStarted { .. }
            | EventKind::Planned { .. }
            | EventKind::TestStarted { .. }
            | EventKind::Interrupted { .. }
            | EventKind::RunFinished { .. } => {}
        }
    }

    pub fn attempt(&self, attempt: &mut Attempt) {
        for step in &mut attempt.steps {
            if let Some(reason) = &mut step.skip_reason {
                self.mask_message(reason);
            }
            for operation in &mut step.operations {
                self.operation(Arc::make_mut(operation));
            }
        }
        for failure in &mut attempt.failures {
            failure.diagnostic = self.diagnostic(&failure.diagnostic);
        }
        for cause in attempt.causes.iter_mut().chain(&mut attempt.notes) {
            self.mask_message(&mut cause.summary);
            for detail in &mut cause.details {
                self.mask_message(detail);
            }
        }
    }

    fn operation(&self, operation: &mut OperationResult) {
        self.mask_message(&mut operation.title);
        operation.output = self.text(&operation.output).into_owned();
        match &mut operation.outcome {
            Outcome::Passed => {}
            Outcome::Failed(failure) => *failure = self.diagnostic(failure),
            Outcome::Skipped(reason) => self.mask_message(reason),
        }
        for document in &mut operation.documents {
            if let Some(failure) = &mut document.failure {
                *failure = self.diagnostic(failure);
            }
        }
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut masked = diagnostic.clone();
        let parts = &mut *masked;
        self.mask_message(&mut parts.message);
        let further = parts.label.iter_mut().chain(&mut parts.details);
        for text in further.chain(&mut parts.help) {
            self.mask_message(text);
        }
        if let Some(excerpt) = &mut parts.excerpt {
            let secrets = self.find_in_message(&excerpt.text);
            let start = moved(excerpt.marked.start, &secrets, 0);
            let end = moved(excerpt.marked.end, &secrets, MASK.len());
            excerpt.marked = start..end;
            excerpt.text = replace(&excerpt.text, &secrets, MASK).into_owned();
        }
        masked
    }

    fn mask_message(&self, text: &mut String) {
        *text = replace(text, &self.find_in_message(text), MASK).into_owned();
    }
}
