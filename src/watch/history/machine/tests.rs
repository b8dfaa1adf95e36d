//! The machine against a model of a server, on a clock of its own.

mod server;
mod steps;

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;

use super::{Demand, Fate, Machine, Service, Step};
use crate::clock::Moment;
use crate::object::{Change, KubeObject};
use crate::timeline::{Entry, Gap, Version};
use crate::watch::Start;
use server::{Conditions, Kind, Server, TICK};

const RENEWAL: Duration = Duration::from_secs(15);
/// A version with no `earliest` was stored no longer than this before it arrived.
const ON_TIME: Duration = Duration::from_millis(100);

/// Does for the machine what the history's task does.
struct Driver {
    server: Server,
    machine: Machine,
    demand: Demand,
    entries: Vec<Entry>,
    /// Writes up to this revision came before the history's start.
    first_revision: Option<u64>,
}

impl Driver {
    fn new(seed: u64, conditions: Conditions, replays: bool) -> Self {
        let mut server = Server::new(seed, conditions);
        server.pass(Duration::from_secs(1));
        let from = server.now;
        let revision = server.revision;
        let mut start = Start::Now;
        if replays {
            let is_empty = server.objects_at(revision).is_empty();
            start = Start::Since { revision, is_empty };
            server.pass(Duration::from_secs(2));
        }
        Self {
            machine: Machine::new(start, from, RENEWAL, conditions.has_cache),
            server,
            demand: Demand::default(),
            entries: Vec::new(),
            first_revision: replays.then_some(revision),
        }
    }

    fn run_for(&mut self, time: Duration) {
        let end = self.server.now + time;
        while self.server.now < end {
            self.machine.demand(self.demand);
            self.take_step();
            self.collect();
        }
    }

    fn collect(&mut self) {
        self.entries.extend(self.machine.take_entries());
        if self.machine.progress().is_ready && self.first_revision.is_none() {
            let position = self.machine.progress().position;
            self.first_revision = Some(position.unwrap_or(self.server.revision));
        }
    }

    /// What a reader does to catch up. Says whether the open watch gives way.
    fn ask_to_catch_up(&mut self) -> bool {
        if self.server.kind == Kind::Served {
            self.demand.revision = Some(self.server.revision);
        } else {
            self.demand.absence = Some(self.server.now);
        }
        self.machine.demand(self.demand)
    }

    fn take_step(&mut self) {
        let asked = self.server.now;
        if self.server.has_fault(0.05) {
            // An outage, which the request rides out.
            let outage = self.server.some_time(Duration::from_secs(8));
            self.server.pass(outage);
        }
        self.server.pass(TICK);
        let step = self.machine.step();
        let server = &mut self.server;
        let now = server.now;
        let is_served = server.kind == Kind::Served;
        match step {
            Step::Discover | Step::AwaitKind if is_served => self.machine.served(),
            Step::Discover | Step::AwaitKind => {
                self.machine.absent(now);
                if self.server.chance(0.05) {
                    self.ask_to_catch_up();
                }
            }
            Step::NoteRevision => self.machine.noted(Some(server.revision)),
            Step::Locate => {
                let fate = match server.kind {
                    Kind::Served | Kind::Terminating => Fate::Unchanged,
                    Kind::Retired => Fate::Retired,
                    Kind::Absent => Fate::Removed(Some(server.revision)),
                };
                self.machine.located(fate, now);
            }
            Step::CheckDefinition(since) => {
                let stayed_away = server.redefinition_after(since).is_none();
                self.machine.checked_definition(stayed_away, now);
            }
            _ if !server.is_routed() || server.has_fault(0.03) => self.machine.not_found(now),
            Step::FindOrigin(since) => {
                let origin = match server.redefinition_after(since) {
                    Some((installation, Kind::Absent)) => installation,
                    _ => since,
                };
                self.machine.found_origin(Some(origin), true);
            }
            Step::ListAt(revision) => self.machine.listed_at(revision, server.list_at(revision)),
            Step::List => {
                let objects = server.objects_at(server.revision);
                self.machine.listed(server.revision, objects, asked, now);
            }
            Step::Verify(candidate) => {
                let objects = server.objects_at(server.revision);
                self.machine.verified(candidate, &objects);
            }
            Step::Bridge(revisions) => {
                let lists = revisions.clone().map(|it| server.list_at(it)).collect();
                self.machine.bridged(revisions, lists, now);
            }
            Step::Watch => self.watch(),
        }
    }

    fn watch(&mut self) {
        let mut sent = self.machine.progress().position.unwrap();
        let ends = self.server.now + self.machine.watch_length();
        let generation = self.server.generation;
        self.machine.opened(self.server.now);
        if let Some(refusal) = self.server.refuse_watch(sent) {
            return self.machine.expired(refusal.oldest);
        }
        self.machine.accepted();
        self.collect();
        if self.server.has_fault(0.1) {
            return self.stay_silent(ends);
        }
        let mut bookmark_at = Some(ends - Duration::from_secs(2))
            .filter(|at| self.server.conditions.has_cache && *at > self.server.now);
        loop {
            let mut earliest = self.server.now;
            if self.server.has_fault(0.002) {
                let stall = self.server.some_time(Duration::from_secs(4));
                self.server.pass(stall);
                self.machine.held_up(earliest);
            } else {
                self.server.pass(TICK);
                earliest = self.server.now;
            }
            let now = self.server.now;
            // What happens in a watch's last moment is not sent.
            if now >= ends {
                self.machine.ended(earliest);
                return;
            }
            if self.machine.wants_revision() && self.server.chance(0.5) {
                self.machine.peeked(self.server.revision, now);
            }
            for write in self.server.writes_after(sent, generation) {
                if self.server.has_fault(0.03) {
                    return self.machine.cut();
                }
                sent = write.revision;
                self.machine.changed(write.change, write.object, sent, now);
            }
            if self.server.generation != generation {
                self.machine.ended(earliest);
                return;
            }
            if bookmark_at.take_if(|at| *at <= now).is_some() {
                self.machine.bookmarked(self.server.revision, now);
            }
            if self.server.has_fault(0.001) {
                // A load balancer ends it.
                self.machine.ended(earliest);
                return;
            }
            if self.server.chance(0.003) && self.ask_to_catch_up() {
                return self.machine.cut();
            }
        }
    }

    fn stay_silent(&mut self, ends: Moment) {
        while self.server.now < ends + Duration::from_secs(3) {
            self.server.pass(TICK);
            if self.server.chance(0.003) && self.ask_to_catch_up() {
                break;
            }
        }
        self.machine.cut();
    }

    fn gaps(&self) -> Vec<&Gap> {
        let gaps = self.entries.iter().filter_map(|entry| match entry {
            Entry::Gap(gap) => Some(gap),
            Entry::Version(_) => None,
        });
        gaps.collect()
    }

    /// The versions that claim a place in the server's order. A list after a gap makes no such
    /// claim.
    fn ordered(&self) -> Vec<&Version> {
        let lists: BTreeSet<Moment> = self.gaps().iter().map(|gap| gap.until).collect();
        let versions = self.entries.iter().filter_map(Entry::version);
        versions
            .filter(|version| version.change != Change::Listed && !lists.contains(&version.at))
            .collect()
    }

    #[track_caller]
    fn assert_the_invariant(&self) {
        let Some(first_revision) = self.first_revision else {
            return;
        };
        let mut recorded = BTreeSet::new();
        for version in self.ordered() {
            let revision = version.object.revision().unwrap();
            if revision <= first_revision {
                continue;
            }
            assert!(
                recorded.last() < Some(&revision),
                "{revision} is out of order"
            );
            recorded.insert(revision);
            let write = self.server.write_at(revision);
            assert_eq!(version.change, write.change);
            assert_eq!(version.object.uid(), write.object.uid());
            let earliest = version.earliest.unwrap_or(version.at - ON_TIME);
            assert!(
                (earliest..=version.at).contains(&write.at),
                "{version:?} was stored at {:?}",
                write.at
            );
        }
        let progress = self.machine.progress();
        let gaps = self.gaps();
        for write in &self.server.writes {
            let is_claimed = Some(write.revision) <= progress.position
                || Some(write.at) <= progress.absent_through;
            let is_in_a_gap = |gap: &&Gap| (gap.from - ON_TIME..=gap.until).contains(&write.at);
            assert!(
                write.revision <= first_revision
                    || !is_claimed
                    || recorded.contains(&write.revision)
                    || gaps.iter().any(is_in_a_gap),
                "{write:?} is neither recorded nor in one of {gaps:?}"
            );
        }
    }

    /// Once the server is at peace, a reader must get an answer.
    #[track_caller]
    fn assert_that_it_catches_up(&mut self) {
        self.server.make_peace();
        self.run_for(2 * RENEWAL);
        self.ask_to_catch_up();
        let asked = self.demand;
        self.run_for(RENEWAL);
        let progress = self.machine.progress();
        match self.server.kind {
            Kind::Served => assert!(progress.position >= asked.revision),
            _ if progress.service == Service::Removed => {
                assert!(progress.absent_through >= asked.absence);
            }
            _ => assert_ne!(progress.service, Service::Served),
        }
    }
}

fn check(mut driver: Driver) -> Driver {
    for _ in 0..4 {
        driver.run_for(RENEWAL);
        driver.assert_the_invariant();
    }
    driver.assert_that_it_catches_up();
    driver.assert_the_invariant();
    driver
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn every_version_is_recorded_or_lies_in_a_gap(
        seed: u64,
        has_cache: bool,
        is_redefined: bool,
        replays: bool,
        writes_per_second in prop::sample::select(vec![0.1, 1.0, 4.0]),
    ) {
        let conditions = Conditions {
            has_cache,
            has_faults: true,
            is_redefined: is_redefined && has_cache,
            writes_per_second,
        };
        check(Driver::new(seed, conditions, replays));
    }

    /// The server compacts all the while, and Events may be quiet for longer than etcd remembers.
    #[test]
    fn a_healthy_server_leaves_no_gap(
        seed: u64,
        has_cache: bool,
        replays: bool,
        writes_per_second in prop::sample::select(vec![0.0, 0.02, 1.0]),
    ) {
        let conditions = Conditions {
            has_cache,
            has_faults: false,
            is_redefined: false,
            writes_per_second,
        };
        let driver = check(Driver::new(seed, conditions, replays));
        prop_assert!(driver.gaps().is_empty(), "{:?}", driver.gaps());
    }
}
