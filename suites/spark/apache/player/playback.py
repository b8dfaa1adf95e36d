"""Does for one SparkApplication or SparkCluster what Apache's operator and the kubelet did in a recording."""

from __future__ import annotations

import json
from pathlib import Path

from api import Api, Object

RECORDING = "suites.example.com/recording"
QUEUE = "kueue.x-k8s.io/queue-name"
NAME_LABELS = {"SparkApplication": "spark.operator/spark-app-name", "SparkCluster": "spark.operator/spark-cluster-name"}
RECONCILE_SECONDS = 120


def reference(owner: Object) -> Object:
    name, uid = owner["metadata"]["name"], owner["metadata"]["uid"]
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name, "uid": uid}


def workload(owner: Object) -> Object:
    """The recordings have no Workload. This one has the label that Apache's have, and asks for one small Pod."""
    metadata = owner["metadata"]
    container = {"name": "main", "image": "never-run", "resources": {"requests": {"cpu": "100m"}}}
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    return {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Workload",
        "metadata": {
            "name": f"{owner['kind'].lower()}-{metadata['name']}",
            "namespace": metadata["namespace"],
            "labels": {NAME_LABELS[owner["kind"]]: metadata["name"]},
            "ownerReferences": [reference(owner)],
        },
        "spec": {
            "queueName": metadata.get("labels", {}).get(QUEUE),
            "podSets": [{"name": "main", "count": 1, "template": template}],
        },
    }


def is_admitted(queued: Object) -> bool:
    conditions = queued.get("status", {}).get("conditions", [])
    return any(each["type"] == "Admitted" and each["status"] == "True" for each in conditions)


class Playback:
    def __init__(self, api: Api, owner: Object, fault: str) -> None:
        self.api, self.owner, self.fault = api, owner, fault
        # The objects in the cluster, by the UID that they have in the recording.
        self.played: dict[str, Object] = {}

    def run(self) -> None:
        metadata = self.owner["metadata"]
        file = Path(__file__).parent.parent / "recordings" / f"apache-{metadata['annotations'][RECORDING]}.jsonl"
        first, *events = map(json.loads, file.read_text().splitlines())
        kind, name, uid = (reference(first["object"])[key] for key in ("kind", "name", "uid"))
        if (kind, name) != (self.owner["kind"], metadata["name"]):
            raise ValueError(f"{file.name} is a recording of the {kind} {name}")
        self.played[uid] = self.owner

        if QUEUE in metadata.get("labels", {}):
            self.await_admission()
        elif self.fault == "workload-without-queue":
            self.api.delete(self.api.create(workload(self.owner)))
        for event in events:
            self.write(event["type"], event["object"])

    def await_admission(self) -> None:
        queued = self.api.create(workload(self.owner))
        while not is_admitted(queued):
            # An operator wakes when what it watches changes, or at its next periodic pass.
            watched = self.api.get(self.owner) if self.fault == "periodic-admission" else queued
            next(self.api.watch(watched, RECONCILE_SECONDS, watched["metadata"]["resourceVersion"]), None)
            queued = self.api.get(queued)

    def write(self, change: str, recorded: Object) -> None:
        metadata = recorded["metadata"]
        if recorded["kind"] == "Event":
            return
        if change == "ADDED":
            self.played[metadata["uid"]] = self.add(recorded)
        elif change == "DELETED":
            self.api.delete(self.played[metadata["uid"]])
        # The cluster's own controller keeps a StatefulSet's status.
        elif "status" in recorded and recorded["kind"] != "StatefulSet" and "deletionTimestamp" not in metadata:
            self.api.set_status(self.played[metadata["uid"]], recorded["status"])

    def add(self, recorded: Object) -> Object:
        metadata, spec = recorded["metadata"], recorded["spec"]
        owners = [reference(self.played[owner["uid"]]) for owner in metadata["ownerReferences"]]
        new = {key: recorded[key] for key in ("apiVersion", "kind", "spec")}
        new["metadata"] = {
            "name": metadata["name"],
            "namespace": self.owner["metadata"]["namespace"],
            "labels": metadata["labels"],
            "ownerReferences": owners,
        }
        if owners[0]["kind"] == "StatefulSet":
            for event in self.api.watch(new, RECONCILE_SECONDS):
                created: Object = event["object"]
                return created
            raise TimeoutError(f"the StatefulSet controller did not create {metadata['name']}")
        # No scheduler has this name, so no node runs the Pod and the recorded status stands.
        (spec["template"]["spec"] if "template" in spec else spec)["schedulerName"] = "apache-operator-player"
        return self.api.create(new)
