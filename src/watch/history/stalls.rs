//! Notices when kerf itself did not run: it was stopped, its machine was frozen, or its threads
//! were starved. What it reads next has waited, so its arrival says little about its time.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::clock::Moment;
use crate::sync::locked;

const BEAT: Duration = Duration::from_millis(25);
/// A longer time between two beats is a stall.
const LONGEST_INTERVAL: Duration = Duration::from_millis(75);
/// What had waited is read within this time after the stall.
const AFTERMATH: Duration = Duration::from_millis(200);

/// A pulse that beats for as long as anything holds it.
pub struct Stalls(Mutex<Pulse>);

struct Pulse {
    last_beat: Moment,
    last_stall: Option<Stall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    pub from: Moment,
    pub until: Moment,
}

impl Stalls {
    /// All histories share one pulse, since they share the threads.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Stalls>> = Mutex::new(Weak::new());
        let mut shared = locked(&SHARED);
        if let Some(stalls) = shared.upgrade() {
            return stalls;
        }
        let stalls = Arc::new(Self(Mutex::new(Pulse {
            last_beat: Moment::now(),
            last_stall: None,
        })));
        *shared = Arc::downgrade(&stalls);
        let held = Arc::downgrade(&stalls);
        tokio::spawn(async move {
            while let Some(stalls) = held.upgrade() {
                stalls.just_ended();
                drop(stalls);
                tokio::time::sleep(BEAT).await;
            }
        });
        stalls
    }

    /// The stall during which something that is read now may have arrived.
    pub fn just_ended(&self) -> Option<Stall> {
        locked(&self.0).beat(Moment::now())
    }
}

impl Pulse {
    fn beat(&mut self, now: Moment) -> Option<Stall> {
        if now.since(self.last_beat) > LONGEST_INTERVAL {
            // What waited through one stall may not have been read before the next began.
            let earlier = self.stall_before(self.last_beat);
            self.last_stall = Some(Stall {
                from: earlier.map_or(self.last_beat, |earlier| earlier.from),
                until: now,
            });
        }
        self.last_beat = now;
        self.stall_before(now)
    }

    fn stall_before(&self, moment: Moment) -> Option<Stall> {
        self.last_stall
            .filter(|stall| moment.since(stall.until) <= AFTERMATH)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: u64) -> Moment {
        Moment::default() + Duration::from_millis(millis)
    }

    /// What the last of these beats says.
    fn after(beats: impl IntoIterator<Item = u64>) -> Option<Stall> {
        let mut pulse = Pulse {
            last_beat: at(0),
            last_stall: None,
        };
        let mut said = None;
        for millis in beats {
            said = pulse.beat(at(millis));
        }
        said
    }

    #[test]
    fn a_steady_pulse_has_no_stall() {
        assert_eq!(after([25, 50, 100, 125]), None);
    }

    #[test]
    fn a_stall_begins_at_the_last_beat_and_is_soon_forgotten() {
        let stall = Stall {
            from: at(25),
            until: at(4_000),
        };
        assert_eq!(after([25, 4_000, 4_025]), Some(stall));
        assert_eq!(after((4_000..4_300).step_by(25)), None);
    }

    #[test]
    fn stalls_that_follow_each_other_closely_are_one() {
        assert_eq!(after([25, 1_000, 1_025, 2_000]).unwrap().from, at(25));
    }
}
