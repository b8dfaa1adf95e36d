//! Cuts a recording down to what has to do with one test, and notes which streams that leaves
//! partial.

use std::collections::{BTreeSet, HashSet};

use crate::evidence::{About, Narrowed};
use crate::object::KubeObject;
use crate::timeline::diagnosis::{Lives, relevance};
use crate::timeline::{Entry, Stream};

/// One stream for each scope. A part that is for a single object comes with its name.
pub fn join(mut parts: Vec<(Option<String>, Stream)>, narrowed: &mut Vec<Narrowed>) -> Vec<Stream> {
    parts.sort_by_key(|(name, _)| name.is_some());
    let mut streams: Vec<Stream> = Vec::new();
    for (name, part) in parts {
        let known = streams.iter_mut().find(|stream| stream.scope == part.scope);
        match (
            known,
            name,
            narrowed
                .iter_mut()
                .find(|narrowed| narrowed.scope == part.scope),
        ) {
            (None, name, _) => {
                narrowed.extend(name.map(|name| Narrowed {
                    scope: part.scope.clone(),
                    names: [name].into(),
                }));
                streams.push(part);
            }
            (Some(stream), Some(name), Some(narrowed)) if !narrowed.names.contains(&name) => {
                narrowed.names.insert(name);
                stream.entries.extend(part.entries);
                stream.entries.sort_by_key(Entry::at);
            }
            _ => {}
        }
    }
    streams
}

/// In a namespace that others use too, keeps the test's objects, what they own, and the Events
/// about those.
pub fn drop_strangers(streams: &mut Vec<Stream>, about: &mut About, sole: Option<&str>) {
    let lives = Lives::of(streams);
    let relevant = relevance(&lives, &about.subjects, sole);
    let events = lives
        .iter()
        .filter(|life| relevant.contains_key(life.uid()))
        .flat_map(|life| lives.events_about(life));
    let kept: HashSet<String> = relevant
        .keys()
        .copied()
        .chain(events.map(KubeObject::uid))
        .map(str::to_owned)
        .collect();
    for stream in streams
        .iter_mut()
        .filter(|stream| sole.is_none() || stream.scope.namespace.as_deref() != sole)
    {
        let subjects = || {
            about
                .subjects
                .iter()
                .filter(|subject| subject.scope == stream.scope)
        };
        // A check that named no object may have been about any.
        if subjects().any(|subject| subject.name.is_none()) {
            continue;
        }
        let before = stream.entries.len();
        stream.entries.retain(|entry| {
            entry
                .version()
                .is_none_or(|version| kept.contains(version.object.uid()))
        });
        if stream.entries.len() < before
            && !about
                .narrowed
                .iter()
                .any(|narrowed| narrowed.scope == stream.scope)
        {
            let present = stream
                .entries
                .iter()
                .filter_map(Entry::version)
                .map(|version| version.object.name().to_owned());
            let names: BTreeSet<String> = present
                .chain(subjects().filter_map(|subject| subject.name.clone()))
                .collect();
            about.narrowed.push(Narrowed {
                scope: stream.scope.clone(),
                names,
            });
        }
    }
    // A kind that was only looked at in the end, and has nothing, is not worth a place.
    streams.retain(|stream| {
        !matches!(stream.entries[..], [Entry::Gap(_)])
            || about
                .subjects
                .iter()
                .any(|subject| subject.scope == stream.scope)
    });
    about
        .narrowed
        .retain(|narrowed| streams.iter().any(|stream| stream.scope == narrowed.scope));
}
