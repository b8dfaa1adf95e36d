//! One run of a suite: passes its events to the reporters, and closes its journal.

use std::path::Path;
use std::pin::pin;

use futures::FutureExt;

use super::output;
use super::signals::Signals;
use crate::clock::Moment;
use crate::event::{Event, EventKind};
use crate::explore;
use crate::report::Reporters;
use crate::runner::{self, Options, Session};
use crate::source::Diagnostic;
use crate::spec::Suite;

/// The reporters know afterwards whether the run has passed.
pub async fn execute(
    suite: Suite,
    options: Options,
    exploring: Option<explore::Options>,
    rights: Option<&Path>,
    reporters: &mut Reporters,
    signals: &Signals,
) {
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let journal = signals.journal();
    let stop = signals.stop.clone();
    let usages = options.usages.clone();
    let mut running = match exploring {
        Some(exploring) => {
            let opening = Session::open(suite, options, journal.clone(), sender, stop);
            tokio::spawn(explore::run(opening, exploring))
        }
        None => tokio::spawn(runner::run(suite, options, journal.clone(), sender, stop)),
    };
    // A fused future is never ready a second time, so each of these is told of once.
    let mut interruption = pin!(signals.stop.cancelled().fuse());
    let mut trouble = pin!(journal.trouble().fuse());
    let summary = loop {
        let event = tokio::select! {
            biased;
            () = &mut interruption => now(EventKind::Interrupted {
                signal: signals.received().unwrap_or_default(),
            }),
            diagnostic = &mut trouble => now(EventKind::Notice { test: None, diagnostic }),
            Some(event) = events.recv() => event,
            summary = &mut running => break summary,
        };
        reporters.handle(&event);
    };
    while let Ok(event) = events.try_recv() {
        reporters.handle(&event);
    }
    journal.recheck().await;
    let left = journal.close();
    if let Some(left) = &left {
        output::tell(&left.problem);
        reporters.ensure_failure(&left.problem);
    }
    if let Some(path) = rights
        && let Err(problem) = super::rights::write(path, &usages)
    {
        output::tell(&problem);
        reporters.ensure_failure(&problem);
    }
    let Ok(mut summary) = summary else {
        output::tell(&Diagnostic::error("a bug in kerf stopped the run"));
        return;
    };
    summary.signal = signals.received();
    summary.objects_left = left.map_or(0, |left| left.count);
    reporters.handle(&now(EventKind::RunFinished { summary }));
}

fn now(kind: EventKind) -> Event {
    Event {
        at: Moment::now(),
        kind,
    }
}
