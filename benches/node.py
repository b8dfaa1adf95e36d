"""Times the simulated node against a bare client that makes the same writes.

usage: python3 benches/node.py KERF [--pods 500] [--rounds 3]

Each side starts from Pods that exist and are not bound, and ends when all are Ready. The node's time is that of one
`simulate`, so it includes watching the Pods and noticing that they are Ready. The bare client watches nothing.
"""

from __future__ import annotations

import argparse
import base64
import http.client
import json
import os
import shlex
import ssl
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import use_own_state

Object = dict[str, Any]
CONNECTIONS = 16


class Client:
    """Keeps one connection open for each thread."""

    def __init__(self, folder: Path) -> None:
        config = json.loads(subprocess.check_output(["kubectl", "config", "view", "--raw", "--output", "json"]))
        cluster = config["clusters"][0]["cluster"]
        user = config["users"][0]["user"]
        identity = folder / "identity.pem"
        identity.write_bytes(b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.tls.load_verify_locations(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self.tls.load_cert_chain(identity)
        self.host = cluster["server"].removeprefix("https://")
        self.local = threading.local()
        self.threads = ThreadPoolExecutor(CONNECTIONS)

    def send(self, method: str, path: str, body: Object | None = None) -> Object:
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPSConnection(self.host, context=self.tls)
        self.local.connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
        response = self.local.connection.getresponse()
        answer: Object = json.load(response)
        if response.status >= 300:
            raise SystemExit(f"{method} {path}: {answer['message']}")
        return answer

    def timed(self, work: Callable[[Object], object], pods: list[Object]) -> float:
        started = time.monotonic()
        list(self.threads.map(work, pods))
        return time.monotonic() - started


def make_pods(client: Client, namespace: str, count: int, scheduler: str) -> list[Object]:
    def create(number: int) -> Object:
        spec = {"schedulerName": scheduler, "containers": [{"name": "main", "image": "app"}]}
        pod = {"metadata": {"name": f"pod-{number}"}, "spec": spec}
        return client.send("POST", f"/api/v1/namespaces/{namespace}/pods", pod)

    return list(client.threads.map(create, range(count)))


def time_node(kerf: str, client: Client, folder: Path, namespace: str, count: int) -> float:
    """The test holds the Pods back as Unschedulable until all are made, and then lets them run."""
    operations = [
        {"simulate": {"becomes": "Unschedulable"}},
        {"script": {"timeout": "5m", "content": "touch held; until [ -e made ]; do sleep 0.1; done; rm held made"}},
        {"simulate": {"becomes": "Unschedulable"}},
        {"simulate": {"becomes": "Running", "timeout": "5m"}},
    ]
    test = {
        "apiVersion": "chainsaw.kyverno.io/v1alpha1",
        "kind": "Test",
        "metadata": {"name": "node"},
        "spec": {"namespace": namespace, "steps": [{"try": operations}]},
    }
    (folder / "kerf-test.yaml").write_text(json.dumps(test))
    command = [kerf, "test", "--quiet", "--report-format", "JSON", "--report-name", "report"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as run:
        while not (folder / "held").exists() and run.poll() is None:
            time.sleep(0.05)
        make_pods(client, namespace, count, "default-scheduler")
        (folder / "made").touch()
    if run.returncode != 0:
        raise SystemExit("the test failed")
    last = json.loads((folder / "report.json").read_text())["tests"][0]["steps"][0]["operations"][3]
    return (datetime.fromisoformat(last["endTime"]) - datetime.fromisoformat(last["startTime"])).total_seconds()


def time_bare(client: Client, namespace: str, count: int, ready: Object) -> tuple[float, float]:
    """Gives the seconds for the bindings, and those for the two status writes that follow each."""
    pods = make_pods(client, namespace, count, "bare")
    waiting = {"name": "main", "image": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}
    creating = {**ready, "phase": "Pending", "containerStatuses": [waiting]}

    def path(pod: Object) -> str:
        return f"/api/v1/namespaces/{namespace}/pods/{pod['metadata']['name']}"

    def bind(pod: Object) -> None:
        binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": "bare"}}
        client.send("POST", f"{path(pod)}/binding", binding)

    def write_statuses(pod: Object) -> None:
        for status in (creating, ready):
            bound = {"metadata": {"name": pod["metadata"]["name"]}, "spec": {**pod["spec"], "nodeName": "bare"}}
            client.send("PUT", f"{path(pod)}/status", {**bound, "status": status})

    return client.timed(bind, pods), client.timed(write_statuses, pods)


def measure(kerf: str, folder: Path, count: int, rounds: int) -> None:
    client = Client(folder)
    node_times, binding_times, status_times = [], [], []
    for number in range(rounds):
        simulated, bare = f"node-{number}", f"bare-{number}"
        for namespace in (simulated, bare):
            client.send("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
            wait = ["kubectl", "wait", "--for=create", "serviceaccount/default", "--namespace", namespace]
            subprocess.run(wait, check=True, stdout=subprocess.DEVNULL)
        node_times.append(time_node(kerf, client, folder, simulated, count))
        pods = client.send("GET", f"/api/v1/namespaces/{simulated}/pods")["items"]
        if sum(pod["status"]["containerStatuses"][0]["ready"] for pod in pods) != count:
            raise SystemExit("some simulated Pods are not Ready")
        bindings, statuses = time_bare(client, bare, count, pods[0]["status"])
        binding_times.append(bindings)
        status_times.append(statuses)
        for namespace in (simulated, bare):
            client.send("DELETE", f"/api/v1/namespaces/{namespace}/pods?gracePeriodSeconds=0")

    node, bindings, statuses = map(statistics.median, (node_times, binding_times, status_times))
    print(f"{count} Pods, the median of {rounds} rounds")
    print(f"simulated node                    {node:.2f} s")
    print(f"bare bindings and status writes   {bindings + statuses:.2f} s   ratio {node / (bindings + statuses):.2f}")
    print(f"bare status writes alone          {statuses:.2f} s   ratio {node / statuses:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerf", type=Path)
    parser.add_argument("--pods", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    kerf = str(arguments.kerf.resolve())
    with tempfile.TemporaryDirectory() as name:
        use_own_state(name)
        try:
            exports = subprocess.check_output([kerf, "cluster", "up", "--nodes", "simulated"], text=True)
            for line in exports.splitlines():
                variable, value = shlex.split(line)[1].split("=", 1)
                os.environ[variable] = value.replace("$PATH", os.environ["PATH"])
            measure(kerf, Path(name), arguments.pods, arguments.rounds)
        finally:
            subprocess.run([kerf, "cluster", "down"], check=False, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
