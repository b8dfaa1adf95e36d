//! `error`: waits until no object matches a tree. Absence needs proof, so a read that fails is never
//! a pass.

use super::Checked;
use super::op::OperationRun;
use super::present::{PresentCheck, discard};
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
    let mut check = PresentCheck::begin(op, &presence, TimeoutKind::Error)?;
    check.watch = check.watch.impatient();
    check.open(op, &presence).await?;
    let trouble = loop {
        let advanced = check.watch.advance(&mut [&mut presence]).await;
        // To wait an expression's error out would pass the check, unread, as soon as the object went.
        // Only a failed read of the cluster may mend.
        if let Some(error) = presence.error()
            && !presence.tree().reads_cluster()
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
    Err(check.failure(&presence, trouble.as_ref(), Vec::new()))
}
