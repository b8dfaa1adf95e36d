//! Random checks, and their right verdicts, worked out naively from the whole history.

use fastrand::Rng;

use super::world::{History, Kind, NAMES, Object, STATES};

/// An assertion tree.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub kind: Kind,
    pub name: Option<&'static str>,
    pub state: Option<&'static str>,
    /// It selects by the label.
    pub is_chosen: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Appears(Pattern),
    Disappears(Pattern),
}

#[derive(Clone, Debug)]
pub enum Check {
    Invariant {
        /// `always`, or else `never`.
        is_always: bool,
        pattern: Pattern,
        until: Option<Pattern>,
    },
    Transition {
        pattern: Pattern,
        through: Vec<&'static str>,
    },
    Sequence([Change; 2]),
    Assert(Pattern),
    Error(Pattern),
}

impl Pattern {
    fn random(random: &mut Rng, history: &History) -> Self {
        let index = random.usize(..NAMES.len());
        Self {
            kind: history.kinds[index],
            name: Some(NAMES[index]).filter(|_| random.bool()),
            state: random.choice(STATES).filter(|_| random.bool()),
            is_chosen: random.bool(),
        }
    }

    fn matches(&self, object: &Object) -> bool {
        object.kind == self.kind
            && self.name.is_none_or(|name| name == object.name)
            && self.state.is_none_or(|state| state == object.state)
            && (object.is_chosen || !self.is_chosen)
    }

    fn is_in(&self, world: &[Object]) -> bool {
        world.iter().any(|object| self.matches(object))
    }

    fn count_in(&self, world: &[Object]) -> usize {
        world.iter().filter(|object| self.matches(object)).count()
    }
}

impl Change {
    fn random(random: &mut Rng, history: &History) -> Self {
        let pattern = Pattern::random(random, history);
        if random.bool() {
            Self::Appears(pattern)
        } else {
            Self::Disappears(pattern)
        }
    }

    /// The indexes of the writes with which it happened. Each write changes one object.
    fn occurrences(self, worlds: &[Vec<Object>]) -> impl Iterator<Item = usize> {
        (1..worlds.len()).filter(move |&after| match self {
            Self::Appears(it) => it.count_in(&worlds[after]) > it.count_in(&worlds[after - 1]),
            Self::Disappears(it) => it.count_in(&worlds[after]) < it.count_in(&worlds[after - 1]),
        })
    }
}

impl Check {
    pub fn random_invariant(random: &mut Rng, history: &History, may_have_until: bool) -> Self {
        let until = Pattern::random(random, history);
        Self::Invariant {
            is_always: random.u8(..3) == 0,
            pattern: Pattern::random(random, history),
            until: Some(until).filter(|_| may_have_until && random.u8(..3) == 0),
        }
    }

    pub fn random_transition(random: &mut Rng, history: &History) -> Self {
        let index = random.usize(..NAMES.len());
        let mut through = STATES.to_vec();
        random.shuffle(&mut through);
        through.truncate(random.usize(1..=2));
        let pattern = Pattern {
            kind: history.kinds[index],
            name: Some(NAMES[index]),
            state: None,
            is_chosen: false,
        };
        Self::Transition { pattern, through }
    }

    pub fn random_sequence(random: &mut Rng, history: &History) -> Self {
        Self::Sequence([(); 2].map(|()| Change::random(random, history)))
    }

    pub fn random_on_the_present(random: &mut Rng, history: &History) -> Self {
        let pattern = Pattern::random(random, history);
        if random.u8(..3) == 0 {
            Self::Assert(pattern)
        } else {
            Self::Error(pattern)
        }
    }

    /// An invariant's window opens on `worlds[opening]`. `None` where the verdict turns on a finer
    /// point than order: an `until` that is met at the outset, or in the very write of the breach.
    pub fn holds(&self, worlds: &[Vec<Object>], opening: usize) -> Option<bool> {
        let present = &worlds[worlds.len() - 1];
        match self {
            Self::Invariant {
                is_always,
                pattern,
                until,
            } => {
                let window = &worlds[opening..];
                let is_broken = |world: &Vec<Object>| pattern.is_in(world) != *is_always;
                let breach = window.iter().position(is_broken);
                let end = until.and_then(|until| window.iter().position(|it| until.is_in(it)));
                match (breach, end) {
                    (_, Some(0)) => None,
                    (Some(breach), Some(end)) if breach == end => None,
                    (Some(breach), Some(end)) => Some(end < breach),
                    (breach, _) => Some(breach.is_none()),
                }
            }
            Self::Transition { pattern, through } => {
                let versions = || worlds.iter().flatten().filter(|it| pattern.matches(it));
                let newest = versions().map(|version| version.incarnation).max();
                let mut life = versions().filter(|version| Some(version.incarnation) == newest);
                Some(
                    through
                        .iter()
                        .all(|state| life.any(|it| it.state == *state)),
                )
            }
            Self::Sequence([first, second]) => {
                let earliest = first.occurrences(worlds).min();
                let latest = second.occurrences(worlds).max();
                Some(earliest.is_some() && earliest < latest)
            }
            Self::Assert(pattern) => Some(pattern.is_in(present)),
            Self::Error(pattern) => Some(!pattern.is_in(present)),
        }
    }
}
