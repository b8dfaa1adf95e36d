//! Cuts a recording down to what has to do with one test, and notes which streams that leaves
//! partial.

use std::collections::HashSet;

use crate::evidence::{About, Narrowed};
use crate::object::KubeObject;
use crate::timeline::diagnosis::{Lives, is_crash_looping, relevance};
use crate::timeline::{Entry, Stream};

/// A stream as one watch or one read gave it.
pub struct Part {
    /// Set if it is of a single object.
    pub name: Option<String>,
    pub stream: Stream,
}

/// One stream for each scope.
pub fn join(mut parts: Vec<Part>, narrowed: &mut Vec<Narrowed>) -> Vec<Stream> {
    // A part for a whole scope makes those for its single objects needless, so it goes first.
    parts.sort_by_key(|part| part.name.is_some());
    let mut streams: Vec<Stream> = Vec::new();
    for Part { name, stream } in parts {
        let Some(known) = streams.iter_mut().find(|known| known.scope == stream.scope) else {
            if let Some(name) = name {
                narrowed.push(Narrowed {
                    scope: stream.scope.clone(),
                    names: [name].into(),
                });
            }
            streams.push(stream);
            continue;
        };
        if let Some(name) = name
            && let Some(partial) = narrowed.iter_mut().find(|it| it.scope == stream.scope)
            && partial.names.insert(name)
        {
            known.entries.extend(stream.entries);
            known.entries.sort_by_key(Entry::at);
        }
    }
    streams
}

/// In a namespace that others use too, drops the objects that have nothing to do with the test.
pub fn drop_strangers(streams: &mut Vec<Stream>, about: &mut About, own_namespace: Option<&str>) {
    let kept = uids_to_keep(streams, about, own_namespace);
    for stream in streams.iter_mut() {
        let is_own = own_namespace.is_some() && stream.scope.namespace.as_deref() == own_namespace;
        if !is_own {
            narrow(stream, &kept, about);
        }
    }
    // A kind that was only listed at the end, and has no objects, is not worth a place.
    streams.retain(|stream| {
        let mut subjects = about.subjects.iter();
        !matches!(stream.entries[..], [Entry::Gap(_)])
            || subjects.any(|subject| subject.scope == stream.scope)
    });
    about
        .narrowed
        .retain(|narrowed| streams.iter().any(|stream| stream.scope == narrowed.scope));
}

/// The test's objects, what they own, and the Events about those. A Pod in a crash loop is kept
/// too, since it may be the operator's.
fn uids_to_keep(streams: &[Stream], about: &About, own_namespace: Option<&str>) -> HashSet<String> {
    let lives = Lives::of(streams);
    let relevant = relevance(&lives, &about.subjects, own_namespace);
    let mut kept = HashSet::new();
    for life in lives.iter() {
        if relevant.contains_key(life.uid()) || is_crash_looping(life) {
            kept.insert(life.uid().to_owned());
            let events = lives.events_about(life);
            kept.extend(events.iter().map(|event| event.uid().to_owned()));
        }
    }
    kept
}

fn narrow(stream: &mut Stream, kept: &HashSet<String>, about: &mut About) {
    let subjects = about.subjects.iter();
    let named: Option<Vec<String>> = subjects
        .filter(|subject| subject.scope == stream.scope)
        .map(|subject| subject.name.clone())
        .collect();
    // A check that named no object may have been about any.
    let Some(named) = named else {
        return;
    };
    let length = stream.entries.len();
    stream.entries.retain(|entry| {
        let version = entry.version();
        version.is_none_or(|version| kept.contains(version.object.uid()))
    });
    let is_noted = about.narrowed.iter().any(|it| it.scope == stream.scope);
    if stream.entries.len() < length && !is_noted {
        let versions = stream.entries.iter().filter_map(Entry::version);
        let present = versions.map(|version| version.object.name().to_owned());
        about.narrowed.push(Narrowed {
            scope: stream.scope.clone(),
            names: present.chain(named).collect(),
        });
    }
}
