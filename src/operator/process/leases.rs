//! Frees the Leases that a dead process held.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::Process;
use crate::cluster::{Deadline, PatchKind, Target, Write};
use crate::object::ObjectRef;
use crate::value::value;

const TO_FREE_LEASES: Duration = Duration::from_secs(3);

impl Process {
    /// Its successor would otherwise wait until the dead leader's Lease has run out.
    pub(super) async fn free_leases(&self) {
        let deadline = Instant::now() + TO_FREE_LEASES;
        // A renewal may still be on its way.
        let _ = timeout(TO_FREE_LEASES / 3, self.traffic.writes_recorded()).await;
        for (lease, revision) in self.traffic.take_leases() {
            // A Lease that cannot be freed only makes the next start slower.
            let _ = self.free_lease(&lease, revision, deadline).await;
        }
    }

    async fn free_lease(&self, lease: &ObjectRef, revision: u64, deadline: Deadline) -> Option<()> {
        let resource = self
            .cluster
            .resource(&lease.api_version, &lease.kind, deadline);
        let all = Target::all(resource.await.ok()?, lease.namespace.as_deref());
        // With the revision, it is left alone if another process has taken it since.
        let patch = value!({
            "metadata": {"resourceVersion": revision.to_string()},
            "spec": {"holderIdentity": "", "leaseDurationSeconds": 1},
        });
        let target = all.named(&lease.name);
        let write = Write::by(deadline);
        self.cluster
            .patch(&target, PatchKind::Merge, &patch, write)
            .await
            .ok()
            .map(drop)
    }
}
