//! A model of an API server with one kind, in which things happen at random as time passes.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::clock::Moment;
use crate::object::Change;
use crate::value::{Value, value};

pub const TICK: Duration = Duration::from_millis(40);
/// etcd forgets what is older. A real one keeps five minutes.
const RETENTION: Duration = Duration::from_secs(10);
/// A definition that is being deleted takes no new objects for this long before it goes.
const TERMINATING: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    /// With no watch cache, there are no bookmarks, and watches are served by etcd.
    pub has_cache: bool,
    pub has_faults: bool,
    /// The kind is installed, retired and removed now and then.
    pub is_redefined: bool,
    pub writes_per_second: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent,
    Served,
    Terminating,
    /// Its objects are written through another API version.
    Retired,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub revision: u64,
    pub at: Moment,
    pub change: Change,
    pub object: Value,
    /// That of the watch cache which told of it.
    generation: u32,
}

/// A 410.
pub struct Refusal {
    pub oldest: Option<u64>,
}

pub struct Server {
    pub conditions: Conditions,
    pub now: Moment,
    pub revision: u64,
    pub kind: Kind,
    /// It goes up when the kind's watch cache is torn down, which ends its watches.
    pub generation: u32,
    pub writes: Vec<Write>,
    random: fastrand::Rng,
    /// The UIDs of the objects that exist.
    live: Vec<u64>,
    /// The revision of each change to the definition, and how the kind was before it.
    redefinitions: Vec<(u64, Kind)>,
    terminating_since: Moment,
    /// The revision at each recent tick. etcd has forgotten all before the first.
    retained: VecDeque<(Moment, u64)>,
    /// The cache can replay what came after this. `None` until it is first used.
    cache_start: Option<u64>,
}

impl Server {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let is_absent = conditions.is_redefined && random.bool();
        Self {
            conditions,
            now: Moment::default(),
            revision: 1,
            kind: if is_absent {
                Kind::Absent
            } else {
                Kind::Served
            },
            generation: 0,
            writes: Vec::new(),
            random,
            live: Vec::new(),
            redefinitions: Vec::new(),
            terminating_since: Moment::default(),
            retained: VecDeque::from([(Moment::default(), 1)]),
            cache_start: (!is_absent).then_some(1),
        }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    pub fn has_fault(&mut self, probability: f64) -> bool {
        self.conditions.has_faults && self.chance(probability)
    }

    pub fn some_time(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.random.f64()).max(TICK)
    }

    pub fn make_peace(&mut self) {
        self.conditions.has_faults = false;
        self.conditions.is_redefined = false;
        self.conditions.writes_per_second = 0.0;
    }

    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.now = self.now + TICK;
            self.tick();
        }
    }

    fn tick(&mut self) {
        // Other kinds use up revisions too.
        if self.chance(0.1) {
            self.revision += 1;
        }
        let is_writable = matches!(self.kind, Kind::Served | Kind::Retired);
        if is_writable && self.chance(self.conditions.writes_per_second * TICK.as_secs_f64()) {
            self.write_something();
        }
        if self.kind == Kind::Terminating && self.now.since(self.terminating_since) >= TERMINATING {
            self.redefine(Kind::Absent);
        }
        if self.conditions.is_redefined && self.chance(0.006) {
            self.redefine_at_random();
        }
        if self.has_fault(0.003) {
            // The cache has overflowed.
            self.cache_start = Some(self.revision);
        }
        self.retained.push_back((self.now, self.revision));
        while self.now.since(self.retained[0].0) > RETENTION {
            self.retained.pop_front();
        }
    }

    fn write_something(&mut self) {
        let existing = self.random.choice(self.live.clone());
        match (existing, self.random.u8(..4)) {
            (Some(uid), 0) => self.write(Change::Modified, uid),
            (Some(uid), 1 | 2) => self.write(Change::Deleted, uid),
            _ => {
                let uid = self.revision;
                self.write(Change::Added, uid);
                // Lists never show an object that lasts for one write.
                if self.random.bool() {
                    self.write(Change::Deleted, uid);
                }
            }
        }
    }

    fn write(&mut self, change: Change, uid: u64) {
        self.revision += 1;
        self.live.retain(|other| *other != uid);
        if change != Change::Deleted {
            self.live.push(uid);
        }
        let version = self.revision.to_string();
        self.writes.push(Write {
            revision: self.revision,
            at: self.now,
            change,
            object: value!({"metadata": {"uid": uid.to_string(), "resourceVersion": version}}),
            generation: self.generation,
        });
    }

    fn redefine_at_random(&mut self) {
        let retires = self.chance(0.2);
        match self.kind {
            Kind::Absent | Kind::Retired => self.redefine(Kind::Served),
            Kind::Served if retires => self.redefine(Kind::Retired),
            Kind::Served => {
                for uid in self.live.clone() {
                    self.write(Change::Deleted, uid);
                }
                self.kind = Kind::Terminating;
                self.terminating_since = self.now;
            }
            Kind::Terminating => {}
        }
    }

    fn redefine(&mut self, kind: Kind) {
        self.revision += 1;
        self.redefinitions.push((self.revision, self.kind));
        self.kind = kind;
        self.generation += 1;
        self.cache_start = None;
    }

    /// Whether the kind's path gets anything but a 404.
    pub fn is_routed(&self) -> bool {
        matches!(self.kind, Kind::Served | Kind::Terminating)
    }

    /// The first after this revision, with how the kind was before it.
    pub fn redefinition_after(&self, since: u64) -> Option<(u64, Kind)> {
        let mut all = self.redefinitions.iter().copied();
        all.find(|(revision, _)| *revision > since)
    }

    pub fn refuse_watch(&mut self, from: u64) -> Option<Refusal> {
        if !self.conditions.has_cache {
            return (from < self.retained[0].1).then_some(Refusal { oldest: None });
        }
        let oldest = *self.cache_start.get_or_insert(self.revision);
        (from < oldest).then_some(Refusal {
            oldest: Some(oldest),
        })
    }

    /// What a watch that was opened on this generation of the cache has to send.
    pub fn writes_after(&self, revision: u64, generation: u32) -> Vec<Write> {
        let first = self.writes.partition_point(|it| it.revision <= revision);
        let later = self.writes[first..].iter();
        later
            .take_while(|write| write.generation == generation)
            .cloned()
            .collect()
    }

    pub fn write_at(&self, revision: u64) -> &Write {
        let index = self
            .writes
            .binary_search_by_key(&revision, |it| it.revision);
        &self.writes[index.expect("a version was recorded that was never stored")]
    }

    /// `None` once etcd has forgotten the revision.
    pub fn list_at(&self, revision: u64) -> Option<Vec<Value>> {
        (revision >= self.retained[0].1).then(|| self.objects_at(revision))
    }

    pub fn objects_at(&self, revision: u64) -> Vec<Value> {
        let mut objects = BTreeMap::new();
        for write in self.writes.iter().take_while(|it| it.revision <= revision) {
            let uid = write.object["metadata"]["uid"].text();
            if write.change == Change::Deleted {
                objects.remove(uid);
            } else {
                objects.insert(uid, &write.object);
            }
        }
        objects.into_values().cloned().collect()
    }
}
