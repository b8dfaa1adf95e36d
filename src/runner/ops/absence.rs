//! `error`: waits until no object matches a tree. Absence needs proof, so a read that fails is
//! never a pass.

use tokio::time::Instant;

use super::Checked;
use super::assert::{begin, discard, open, unread};
use super::op::OperationRun;
use crate::spec::{Absence, TimeoutKind};
use crate::timeline::checks::{Goal, Presence};
use crate::yaml::Node;

pub async fn run(op: &mut OperationRun<'_>, absence: &Absence) -> Checked {
    let documents = op.documents(&absence.documents, TimeoutKind::Error).await?;
    for (index, document) in documents.iter().enumerate() {
        op.select_document(index);
        let outcome = check(op, document).await;
        op.record(outcome);
    }
    op.name_by_documents(&documents)
}

async fn check(op: &mut OperationRun<'_>, document: &Node) -> Checked {
    let mut presence = Presence::new(op.scope.query(document)?, &op.scope.bindings, Goal::Absent);
    let (presence_watch, limit, deadline) = begin(op, &presence, TimeoutKind::Error)?;
    let mut presence_watch = presence_watch.impatient();
    open(op, &mut presence_watch, &presence)
        .await
        .map_err(|error| unread(&presence, &error, limit))?;
    let trouble = loop {
        let advanced = presence_watch.advance(&mut [&mut presence]).await;
        // Waiting an error out would pass the check as soon as the object went, unread. A failed
        // read may mend.
        if let Some(error) = presence
            .error()
            .filter(|_| !presence.tree().reads_cluster())
        {
            return Err(error);
        }
        match advanced {
            Ok(_) if presence.holds() => {
                discard(presence);
                return Ok(());
            }
            Ok(true) => {}
            ended => break ended.err(),
        }
    };
    let has_waited = op.report.failures.is_empty() && Instant::now() >= deadline;
    let mut failure = presence.failure(&if has_waited {
        limit.after()
    } else {
        String::new()
    });
    match trouble {
        Some(error) if !presence.has_read() => return Err(unread(&presence, &error, limit)),
        Some(error) => {
            failure.message += &format!("; and then the cluster could not be read: {error}")
        }
        None => {}
    }
    Err(failure.details(has_waited.then(|| limit.explain())))
}
