"""Makes each Site's children match it. Every line that mentions `Bug` is a planted mistake, and the rest is sound."""

from __future__ import annotations

import enum
import logging
import time

import children
from children import GROUP, SITE, SITE_NAMESPACE
from kube import FAILURES, Api, Cache, Key, Object, Queue

FINALIZER = f"{GROUP}/reader-role"

log = logging.getLogger(__name__)


class Bug(enum.Enum):
    NONE = "none"
    # Makes the Service only in the pass that makes the ConfigMap.
    LOST_CHILD = "lost-child"
    # Believes that there is no Secret unless the status names one.
    DUPLICATE = "duplicate"
    # Removes the finalizer before it deletes the ClusterRole.
    LEAK = "leak"
    # Replaces the page only if it saw the edit happen.
    MISSED_EDIT = "missed-edit"
    # Puts the time into the status, so each pass causes the next.
    HOT_LOOP = "hot-loop"
    # Deletes the outdated ConfigMap by name alone, on the word of its cache.
    STALE_CACHE = "stale-cache"


class Controller:
    def __init__(self, api: Api, bug: Bug) -> None:
        self.bug = bug
        self.queue = Queue()
        self.seen_edited: set[Key] = set()
        self.sites = Cache(api, f"/apis/{GROUP}/v1", "sites")
        self.config_maps = Cache(api, "/api/v1", "configmaps", SITE)
        self.services = Cache(api, "/api/v1", "services", SITE)
        self.secrets = Cache(api, "/api/v1", "secrets", SITE)
        self.deployments = Cache(api, "/apis/apps/v1", "deployments", SITE)
        self.roles = Cache(api, "/apis/rbac.authorization.k8s.io/v1", "clusterroles", SITE)

    def run(self) -> None:
        child_caches = [self.config_maps, self.services, self.secrets, self.deployments, self.roles]
        self.sites.start(self.on_site_change)
        for cache in child_caches:
            cache.start(self.on_child_change)
        for cache in [self.sites, *child_caches]:
            cache.wait_until_filled()
        log.info("watching Sites")

        delays: dict[Key, float] = {}
        while True:
            key = self.queue.take()
            try:
                self.reconcile(key)
                delays.pop(key, None)
            except FAILURES as failure:
                log.warning("Site %s/%s will be tried again: %s", key.namespace, key.name, failure)
                delays[key] = min(2 * delays.get(key, 0.025), 1.0)
                self.queue.add(key, delays[key])

    def on_site_change(self, former: Object | None, site: Object) -> None:
        if former is not None and former["spec"] != site["spec"]:
            self.seen_edited.add(Key.of(site))
        self.queue.add(Key.of(site))

    def on_child_change(self, _former: Object | None, child: Object) -> None:
        labels = child["metadata"]["labels"]
        self.queue.add(Key(labels.get(SITE_NAMESPACE, ""), labels[SITE]))

    def reconcile(self, key: Key) -> None:
        """One pass. It may be cut short after any write, so each pass works out anew what is missing."""
        site = self.sites.get(key)
        if site is None:
            return
        finalizers = site["metadata"].get("finalizers", [])
        if "deletionTimestamp" in site["metadata"]:
            if FINALIZER in finalizers:
                self.finalize(site)
            return
        if FINALIZER not in finalizers:
            site = self.set_finalizers(site, [*finalizers, FINALIZER])

        page = self.config_maps.get(key)
        if page is None:
            self.config_maps.create(children.page(site))
        elif self.is_outdated(page, site):
            self.replace_page(page, site)
            # The status waits for a pass that finds the new page in place.
            self.queue.add(key)
            return
        skips_service = self.bug is Bug.LOST_CHILD and page is not None
        if self.services.get(key) is None and not skips_service:
            self.services.create(children.service(site))
        role = children.reader_role(site)
        if self.roles.get(Key.of(role)) is None:
            self.roles.create(role)
        ready = self.ensure_servers(site)
        self.report(site, ready, self.ensure_upload_key(site))

    def is_outdated(self, page: Object, site: Object) -> bool:
        if self.bug is Bug.MISSED_EDIT and Key.of(site) not in self.seen_edited:
            return False
        return bool(page["data"] != children.page(site)["data"])

    def replace_page(self, outdated: Object, site: Object) -> None:
        """The ConfigMap is immutable. The UID keeps a cache that is behind from having its successor deleted."""
        uid = None if self.bug is Bug.STALE_CACHE else outdated["metadata"]["uid"]
        self.config_maps.delete(Key.of(outdated), uid)
        self.config_maps.create(children.page(site))

    def ensure_upload_key(self, site: Object) -> str:
        """Gives the Secret's name. The server does not refuse a second generated name, so it is asked first."""
        key = Key.of(site)
        recorded: str | None = site.get("status", {}).get("uploadKey")
        if recorded is not None and self.secrets.get(Key(key.namespace, recorded)) is not None:
            return recorded
        if self.bug is Bug.DUPLICATE and recorded is None:
            existing = []
        else:
            existing = self.secrets.list_from_server(key.namespace, f"{SITE}={key.name}")
        return Key.of(existing[0] if existing else self.secrets.create(children.upload_key(site))).name

    def ensure_servers(self, site: Object) -> int:
        """Gives the number that are ready. A Site that never asked for any has no Deployment."""
        wanted = site["spec"]["replicas"]
        deployment = self.deployments.get(Key.of(site))
        if deployment is None:
            if wanted > 0:
                self.deployments.create(children.servers(site))
            return 0
        if deployment["spec"]["replicas"] != wanted:
            self.deployments.update({**deployment, "spec": {**deployment["spec"], "replicas": wanted}})
        return int(deployment["status"].get("readyReplicas", 0))

    def report(self, site: Object, ready: int, upload_key: str) -> None:
        status = {
            "phase": "Serving" if ready > 0 else "Published",
            "observedGeneration": site["metadata"]["generation"],
            "readyReplicas": ready,
            "uploadKey": upload_key,
        }
        if self.bug is Bug.HOT_LOOP:
            status["checkedAt"] = str(time.time())
        if site.get("status") != status:
            self.sites.update({**site, "status": status}, "status")

    def finalize(self, site: Object) -> None:
        role = Key.of(children.reader_role(site))
        others = [name for name in site["metadata"]["finalizers"] if name != FINALIZER]
        if self.bug is Bug.LEAK:
            self.set_finalizers(site, others)
            self.roles.delete(role)
        else:
            self.roles.delete(role)
            self.set_finalizers(site, others)
        self.seen_edited.discard(Key.of(site))

    def set_finalizers(self, site: Object, finalizers: list[str]) -> Object:
        return self.sites.update({**site, "metadata": {**site["metadata"], "finalizers": finalizers}})
