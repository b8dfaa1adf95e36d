//! Which of two things happened first, when different watches told of them.

use std::time::Duration;

use crate::clock::Moment;
use crate::object::KubeObject;
use crate::timeline::{StreamScope, Version};

/// Arrivals that are closer than this say nothing about order.
pub const ARRIVAL_MARGIN: Duration = Duration::from_millis(250);

/// A counter from which `resourceVersion`s are drawn. Only those of one domain can be compared.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RevisionDomain {
    cluster: String,
    store: Store,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Store {
    /// The API server's own etcd.
    #[default]
    Main,
    /// Events often have an etcd to themselves.
    Events,
    /// That of one kind which another server serves.
    Aggregated { api_version: String, kind: String },
}

impl RevisionDomain {
    pub fn of(scope: &StreamScope, aggregated: bool) -> Self {
        let store = if scope.is_events() {
            Store::Events
        } else if aggregated || scope.api_version == crate::timeline::REQUESTS_API {
            Store::Aggregated {
                api_version: scope.api_version.clone(),
                kind: scope.kind.clone(),
            }
        } else {
            Store::Main
        };
        Self {
            cluster: scope.cluster.clone(),
            store,
        }
    }
}

/// When something happened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub revision: Option<u64>,
    /// Before `at` only for what was replayed late.
    pub earliest: Moment,
    pub at: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Before,
    /// In one write.
    Together,
    After,
    Unknown,
}

impl Point {
    pub fn of(version: &Version) -> Self {
        Self {
            revision: version.object.revision(),
            earliest: version.earliest.unwrap_or(version.at),
            at: version.at,
        }
    }

    pub fn between(earliest: Moment, at: Moment) -> Self {
        Self {
            revision: None,
            earliest,
            at,
        }
    }

    /// Where this stands against `other`.
    pub fn order(&self, other: &Self, same_domain: bool) -> Order {
        match (self.revision, other.revision) {
            (Some(this), Some(that)) if same_domain && this < that => Order::Before,
            (Some(this), Some(that)) if same_domain && this > that => Order::After,
            (Some(_), Some(_)) if same_domain => Order::Together,
            _ if other.earliest.since(self.at) >= ARRIVAL_MARGIN => Order::Before,
            _ if self.earliest.since(other.at) >= ARRIVAL_MARGIN => Order::After,
            _ => Order::Unknown,
        }
    }

    /// The shortest and the longest time that can lie between `earlier` and this.
    pub fn delay(&self, earlier: &Self) -> (Duration, Duration) {
        (
            self.earliest.since(earlier.at),
            self.at.since(earlier.earliest),
        )
    }

    /// Such as `+2.1s`, or `+0.5s to +2.1s` where it was replayed late.
    pub fn offset(&self, start: Moment) -> String {
        let earliest = self.earliest.offset(start);
        let at = self.at.offset(start);
        if earliest == at {
            at
        } else {
            format!("{earliest} to {at}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point(revision: u64, second: u64) -> Point {
        let at = Moment::default() + Duration::from_secs(second);
        Point {
            revision: Some(revision),
            ..Point::between(at, at)
        }
    }

    #[test]
    fn revisions_decide_within_a_domain_and_arrival_across_domains() {
        let middle = point(5, 10);
        let others = [point(4, 20), point(5, 20), point(6, 0), point(6, 10)];
        let order = |same_domain| others.map(|other| other.order(&middle, same_domain));
        assert_eq!(
            order(true),
            [Order::Before, Order::Together, Order::After, Order::After]
        );
        assert_eq!(
            order(false),
            [Order::After, Order::After, Order::Before, Order::Unknown]
        );
    }
}
