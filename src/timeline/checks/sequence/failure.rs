//! Says why a `sequence` has not passed, with the occurrences that it saw.

use std::time::Duration;

use super::{Event, Occurrence, Proof, Sequence};
use crate::clock::brief;
use crate::object::KubeObject;
use crate::source::Diagnostic;
use crate::timeline::checks::describe::gap_line;
use crate::timeline::checks::order::{ARRIVAL_MARGIN, Order};

const SHOWN_OCCURRENCES: usize = 4;

/// An occurrence, with the index of its event.
type Shown<'a> = (usize, &'a Occurrence);

impl Sequence {
    /// Why it has not passed.
    pub fn failure(&self, waited: Duration) -> Diagnostic {
        let chains = self.chains(Proof::Sure);
        let stuck = chains.len().min(self.events.len() - 1);
        let event = &self.events[stuck];
        // It came in the right order, so only its `within` can have stood in the way.
        let is_in_order = stuck.checked_sub(1).is_some_and(|before| {
            let same_domain = self.events[before].revision_domain == event.revision_domain;
            let has_predecessor = |next| {
                event
                    .predecessor(next, &chains[before], same_domain, Proof::Sure)
                    .is_some()
            };
            event.occurrences.iter().any(has_predecessor)
        });
        let gaps = self.events.iter().flat_map(|event| &event.gaps);
        let mut gap_lines: Vec<String> = gaps.map(|gap| gap_line(gap, self.began)).collect();
        gap_lines.sort();
        gap_lines.dedup();

        let failure = if self.chains(Proof::Possible).len() == self.events.len() {
            too_close_to_tell(stuck + 1, is_in_order)
        } else if !gap_lines.is_empty() {
            Diagnostic::undecided("the sequence was not seen, and the recording has a gap")
                .label("not seen")
        } else {
            event.breach(is_in_order, waited)
        };
        failure
            .at(&event.span)
            .details(self.story())
            .details(gap_lines)
            .details(event.hints())
    }

    /// The last occurrences of each event, in the order in which they happened.
    fn story(&self) -> Vec<String> {
        let mut shown: Vec<Shown<'_>> = Vec::new();
        let mut omitted = 0;
        for (index, event) in self.events.iter().enumerate() {
            let skipped = event.occurrences.len().saturating_sub(SHOWN_OCCURRENCES);
            shown.extend(
                event.occurrences[skipped..]
                    .iter()
                    .map(|occurrence| (index, occurrence)),
            );
            omitted += skipped;
        }
        let one_domain = self
            .events
            .iter()
            .all(|event| event.revision_domain == self.events[0].revision_domain);
        shown.sort_by_key(|(_, Occurrence { point, .. })| {
            (point.revision.filter(|_| one_domain), point.at)
        });

        let mut lines = Vec::new();
        if omitted > 0 {
            lines.push(format!("({omitted} earlier occurrences)"));
        }
        for (position, &(index, occurrence)) in shown.iter().enumerate() {
            let event = &self.events[index];
            let offset = occurrence.point.offset(self.began);
            let kind = &event.tree.selection.kind;
            let mut line = format!(
                "{offset}  event {}: {kind} {} {}",
                index + 1,
                occurrence.name,
                event.verb()
            );
            if let Some(&neighbour) = shown[..position]
                .iter()
                .rfind(|(other, _)| other.abs_diff(index) == 1)
            {
                line += &self.delay_after(neighbour, (index, occurrence));
            }
            lines.push(line);
        }
        lines
    }

    /// Such as `, 2s after event 1`.
    fn delay_after(
        &self,
        (earlier_event, earlier): Shown<'_>,
        (event, later): Shown<'_>,
    ) -> String {
        let number = earlier_event + 1;
        let same_domain =
            self.events[earlier_event].revision_domain == self.events[event].revision_domain;
        let (least, most) = later.point.delay(&earlier.point);
        if earlier.point.order(&later.point, same_domain) == Order::Together {
            format!(", in the same write as event {number}")
        } else if least == most {
            format!(", {} after event {number}", brief(most))
        } else {
            format!(", {} to {} after event {number}", brief(least), brief(most))
        }
    }
}

fn too_close_to_tell(number: usize, is_in_order: bool) -> Diagnostic {
    let failure = if is_in_order {
        Diagnostic::undecided(format!(
            "it cannot be told whether event {number} was within its limit, as it was replayed late"
        ))
    } else {
        Diagnostic::undecided(format!("it cannot be told whether event {number} came after the one before")).help(format!(
            "Events, aggregated APIs and different clusters are ordered by arrival, which takes {} between them",
            brief(ARRIVAL_MARGIN)
        ))
    };
    failure.label("undecided")
}

impl Event {
    fn breach(&self, is_in_order: bool, waited: Duration) -> Diagnostic {
        let happened = format!("{} {}", self.tree.selection, self.verb());
        if is_in_order && let Some(limit) = self.within {
            Diagnostic::error(format!(
                "{happened}, but not within {} of the event before",
                brief(limit)
            ))
            .label("too late")
        } else if self.occurrences.is_empty() {
            Diagnostic::error(format!("no {happened} within {}", brief(waited)))
                .label("never happened")
        } else {
            Diagnostic::error(format!("{happened}, but not after the event before"))
                .label("out of order")
        }
    }

    fn hints(&self) -> Vec<String> {
        if let Some(error) = &self.error {
            return vec![format!(
                "an object that matched could not be evaluated: {}",
                error.message
            )];
        }
        if !self.occurrences.is_empty() {
            return Vec::new();
        }
        if !self.appears && !self.matching.is_empty() {
            return vec!["it still matches".to_owned()];
        }
        if let Some(title) = &self.old_match {
            return vec![format!(
                "{title} matched when the test began, so it has not appeared"
            )];
        }
        let Some(object) = &self.near_miss else {
            return Vec::new();
        };
        let mut lines = vec![format!("{} differs:", object.title())];
        lines.extend(self.tree.differences(object));
        lines
    }
}
