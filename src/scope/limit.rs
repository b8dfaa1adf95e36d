//! Timeouts: how long something may take, which setting says so, and how much of it is left.

use std::time::Duration;

use tokio::time::Instant;

use super::Place;
use crate::clock::brief;
use crate::cluster::{Deadline, Margins};
use crate::spec::{Origin, Semantics, TimeoutKind, Timeouts};

/// No limit is longer than this, so that a deadline cannot overflow.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// A timeout, and which setting gave it.
#[derive(Clone, Copy)]
pub struct Limit {
    pub duration: Duration,
    kind: TimeoutKind,
    source: Source,
    scale: f64,
    /// Whose files set it, and so in whose words it is explained.
    semantics: Semantics,
    /// Set where the clock was started by an operation that holds this one.
    end: Option<Deadline>,
}

#[derive(Clone, Copy)]
enum Source {
    Run(Origin),
    Level(Place),
    Operation,
    Exploration,
}

/// How `kerf explore` changes the timeouts of a run that it disturbs.
#[derive(Clone, Copy)]
pub struct Patience {
    /// What the fault may cost, which is added to each.
    pub delay: Duration,
    /// None is longer than this.
    pub longest: Duration,
}

impl Limit {
    pub(super) fn of_run(
        kind: TimeoutKind,
        duration: Duration,
        origin: Origin,
        scale: f64,
        semantics: Semantics,
    ) -> Self {
        Self {
            duration,
            kind,
            source: Source::Run(origin),
            scale,
            semantics,
            end: None,
        }
    }

    pub(super) fn override_with(&mut self, timeouts: &Timeouts, place: Place) {
        if let Some(duration) = timeouts.get(self.kind) {
            self.duration = duration;
            self.source = Source::Level(place);
        }
    }

    /// With the operation's own timeout, if it has one, and with `--timeout-scale` applied.
    pub(super) fn for_operation(mut self, own: Option<Duration>) -> Self {
        if let Some(own) = own {
            self.duration = own;
            self.source = Source::Operation;
        }
        if self.scale != 1.0 {
            let seconds = self.duration.as_secs_f64() * self.scale;
            self.duration = Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST);
        }
        self.duration = self.duration.min(LONGEST);
        self
    }

    /// Cleanup is never disturbed, and keeps its limit.
    pub(super) fn with_patience(self, patience: Option<Patience>) -> Self {
        match patience.filter(|_| self.kind != TimeoutKind::Cleanup) {
            Some(patience) => Self {
                duration: patience.longest.min(self.duration + patience.delay),
                source: Source::Exploration,
                scale: 1.0,
                ..self
            },
            None => self,
        }
    }

    /// Starts the clock.
    pub fn start(self) -> Budget {
        Budget {
            limit: self,
            deadline: self.deadline(),
        }
    }

    pub fn deadline(&self) -> Deadline {
        self.end.unwrap_or_else(|| Instant::now() + self.duration)
    }

    /// The same limit with its clock already running.
    pub fn ending_at(self, end: Deadline) -> Self {
        Self {
            end: Some(end),
            ..self
        }
    }

    /// Such as ` after 30s`.
    pub fn after(&self) -> String {
        format!(" after {}", brief(self.duration))
    }

    pub fn explain(&self) -> String {
        let kind = self.kind.name();
        let is_kuttl = self.semantics == Semantics::Kuttl;
        let source = match self.source {
            Source::Run(Origin::Configuration) if is_kuttl => {
                "is the suite's; `timeout` or --timeout sets another".to_owned()
            }
            Source::Level(_) if is_kuttl => "comes from the step's TestAssert".to_owned(),
            Source::Run(Origin::Default) => {
                format!("is the default for `{kind}`; `timeout` sets another")
            }
            Source::Run(Origin::Flag) => format!("comes from --{kind}-timeout"),
            Source::Run(Origin::Configuration) => {
                format!("comes from the configuration's `timeouts.{kind}`")
            }
            Source::Level(Place::Test) => format!("comes from the test's `timeouts.{kind}`"),
            Source::Level(Place::Step(_)) => format!("comes from the step's `timeouts.{kind}`"),
            Source::Exploration => {
                "is what `kerf explore` allowed, going by the undisturbed runs".to_owned()
            }
            Source::Operation => "comes from the operation's `timeout`".to_owned(),
        };
        let scaled = if self.scale == 1.0 {
            String::new()
        } else {
            format!(", with --timeout-scale {},", self.scale)
        };
        format!("the timeout of {}{scaled} {source}", brief(self.duration))
    }
}

/// A timeout whose clock is running.
#[derive(Clone, Copy)]
pub struct Budget {
    pub limit: Limit,
    pub deadline: Deadline,
}

impl Budget {
    /// For work that is a request, which gets time for its answer however short the timeout.
    pub fn allowing_one_read(self) -> Self {
        Self {
            deadline: self.deadline.allowing_one_read(),
            ..self
        }
    }
}
