//! One piece of trouble, before it is known whether it is worth telling.

use super::fold_frames;
use crate::event::Cause;

const MOST_QUOTED_LINES: usize = 4;

/// The kinds of trouble. Of two that began together, the one that is listed first is told first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    /// The operator does not run, or lacks a right.
    OperatorBroken,
    OutOfMemory,
    ImagePull,
    CannotStart,
    Crash,
    Refused,
    Unschedulable,
    Queued,
    /// A controller has given an object a failure state or condition.
    Failed,
    /// The operator has logged an error about the test's objects.
    OperatorError,
    /// No controller has written to an object that the test made.
    Unattended,
    NoNode,
    /// The kubelet warns of a volume, a sandbox or a probe.
    PodWarning,
    NotReady,
    Finalizer,
}

/// How well a kind of trouble explains a failure, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Nothing can go right while this lasts.
    Root,
    /// Something went wrong at some moment. Among these, the earliest is the likeliest cause.
    Incident,
    /// A state that lasts, and that an incident would explain.
    Symptom,
}

impl Trouble {
    pub fn weight(self) -> Weight {
        match self {
            Self::OperatorBroken => Weight::Root,
            Self::OutOfMemory
            | Self::ImagePull
            | Self::CannotStart
            | Self::Crash
            | Self::Refused
            | Self::Unschedulable
            | Self::Queued
            | Self::Failed => Weight::Incident,
            Self::OperatorError
            | Self::Unattended
            | Self::NoNode
            | Self::PodWarning
            | Self::NotReady
            | Self::Finalizer => Weight::Symptom,
        }
    }
}

pub struct Finding {
    pub trouble: Trouble,
    /// What follows the object's name in the summary. Objects of one kind with the same complaint
    /// are told of once.
    pub complaint: String,
    pub details: Vec<String>,
    /// The words that make the point. If the failure has them already, the finding adds nothing.
    pub gist: Option<String>,
    /// The revision at which the trouble first showed.
    pub onset: Option<u64>,
}

impl Finding {
    pub fn new(trouble: Trouble, complaint: impl Into<String>) -> Self {
        Self {
            trouble,
            complaint: complaint.into(),
            details: Vec::new(),
            gist: None,
            onset: None,
        }
    }

    /// Adds a message from the cluster, in a few lines.
    pub fn quoting(mut self, message: &str) -> Self {
        let folded = fold_frames(message);
        let lines: Vec<&str> = folded
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        self.gist = lines.first().map(|line| line.trim().to_owned());
        for line in lines.iter().take(MOST_QUOTED_LINES) {
            self.details.push((*line).to_owned());
        }
        if lines.len() > MOST_QUOTED_LINES {
            let more = lines.len() - MOST_QUOTED_LINES;
            self.details.push(format!("({more} more lines)"));
        }
        self
    }

    pub fn detail(mut self, line: impl Into<String>) -> Self {
        self.details.push(line.into());
        self
    }

    pub fn since(self, onset: Option<u64>) -> Self {
        Self { onset, ..self }
    }

    /// Whether it says something that this text does not.
    pub fn adds_to(&self, text: &str) -> bool {
        self.gist.as_ref().is_none_or(|gist| !text.contains(gist))
    }

    /// `subject` is what the complaint is about, such as `Pod driver`.
    pub fn told_of(self, subject: &str) -> Cause {
        Cause {
            summary: format!("{subject} {}", self.complaint),
            details: self.details,
        }
    }
}
