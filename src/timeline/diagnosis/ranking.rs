//! Chooses the findings that are worth telling, and puts the likeliest cause first.

use super::finding::{Finding, Trouble, Weight};
use super::{Inquiry, Life, controllers};
use crate::event::{Cause, Phase};
use crate::object::KubeObject;
use crate::source::Diagnostic;

/// Operators' findings do not count towards this, since each operator is part of every failure.
const MOST_CAUSES: usize = 3;
/// What a failure says further down than this is worth saying again.
const DETAILS_IN_SIGHT: usize = 8;

/// An object with something wrong.
pub struct Suspect<'a> {
    pub life: &'a Life<'a>,
    pub finding: Finding,
}

/// Each of `operators` comes with the words that name it.
pub(super) fn rank(
    inquiry: &Inquiry<'_>,
    mut suspects: Vec<Suspect<'_>>,
    operators: Vec<(String, Finding)>,
) -> Vec<Cause> {
    let failure = inquiry.scene.failure;
    let in_sight = text_in_sight(&failure.diagnostic);
    let is_direct = |suspect: &Suspect<'_>| {
        inquiry.is_blamed(suspect.life) || suspect.finding.trouble == Trouble::Unattended
    };
    let has_direct_cause =
        suspects.iter().any(is_direct) || controllers::refusal(&in_sight).is_some();
    if has_direct_cause {
        suspects.retain(is_direct);
    }
    if failure.phase == Phase::Cleanup {
        suspects
            .retain(|suspect| is_direct(suspect) || suspect.finding.trouble == Trouble::Finalizer);
    }
    suspects.sort_by_key(|suspect| order(&suspect.finding));
    drop_aftermath(&mut suspects);
    drop_repetition(&mut suspects, &in_sight);

    // The object that the failure is about shows nothing wrong, so its link to the others' trouble
    // is not known.
    let is_aside = !has_direct_cause
        && inquiry
            .relevant()
            .any(|life| inquiry.is_blamed(life) && !life.is_gone());
    let mut told = group(suspects);
    told.truncate(MOST_CAUSES);
    if is_aside {
        for (subject, _) in &mut told {
            subject.insert_str(0, "elsewhere in this test, ");
        }
    }
    told.extend(
        operators
            .into_iter()
            .filter(|(_, finding)| finding.adds_to(&in_sight)),
    );
    told.sort_by_key(|(_, finding)| order(finding));
    told.into_iter()
        .map(|(subject, finding)| finding.told_of(&subject))
        .collect()
}

fn order(finding: &Finding) -> impl Ord + use<> {
    let weight = finding.trouble.weight();
    let onset = finding.onset.filter(|_| weight == Weight::Incident);
    (weight, onset.is_none(), onset, finding.trouble)
}

fn text_in_sight(diagnostic: &Diagnostic) -> String {
    let details = diagnostic.details.iter().flat_map(|detail| detail.lines());
    let lines: Vec<&str> = diagnostic
        .message
        .lines()
        .chain(details.take(DETAILS_IN_SIGHT))
        .collect();
    lines.join("\n")
}

/// Once a controller has said that an object failed, it tears the object's Pods down. What they
/// suffer from then on follows from that, and so does a Pod's wait for a node.
fn drop_aftermath(ranked: &mut Vec<Suspect<'_>>) {
    let mut has_failed = false;
    ranked.retain(|Suspect { life, finding }| {
        let is_torn_down = life.is_gone() || (life.is_pod() && life.last().is_being_deleted());
        let is_aftermath = has_failed && (is_torn_down || finding.trouble == Trouble::NoNode);
        has_failed |= finding.trouble == Trouble::Failed && !life.is_pod();
        !is_aftermath
    });
}

/// Drops what the failure has said already. The first is kept if others follow it, because the next
/// one would be taken for the cause.
fn drop_repetition(ranked: &mut Vec<Suspect<'_>>, in_sight: &str) {
    let is_new = |suspect: &Suspect<'_>| suspect.finding.adds_to(in_sight);
    if !ranked.iter().any(is_new) {
        ranked.clear();
        return;
    }
    let others = ranked.split_off(1);
    ranked.extend(others.into_iter().filter(is_new));
}

/// Tells of the objects of one kind with the same complaint once, as `Pod a (and 2 more)`.
fn group(ranked: Vec<Suspect<'_>>) -> Vec<(String, Finding)> {
    let mut groups: Vec<(Suspect<'_>, usize)> = Vec::new();
    for suspect in ranked {
        let alike = groups.iter_mut().find(|(first, _)| {
            first.life.last().kind() == suspect.life.last().kind()
                && first.finding.complaint == suspect.finding.complaint
        });
        match alike {
            Some((_, others)) => *others += 1,
            None => groups.push((suspect, 0)),
        }
    }
    let named = groups.into_iter().map(|(first, others)| {
        let title = first.life.last().title();
        match others {
            0 => (title, first.finding),
            _ => (format!("{title} (and {others} more)"), first.finding),
        }
    });
    named.collect()
}
