"""A small Kubernetes client. It talks through `kubectl proxy`, so any kubeconfig that kubectl can use will do."""

from __future__ import annotations

import http.client
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import Any

Object = dict[str, Any]


class Refused(Exception):
    """The API server answered with an error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def collection(of: Object) -> str:
    """The path of the objects of this kind: those in its namespace, or all if it has none."""
    root = "/api/v1" if of["apiVersion"] == "v1" else f"/apis/{of['apiVersion']}"
    namespace = of.get("metadata", {}).get("namespace")
    return root + (f"/namespaces/{namespace}" if namespace else "") + f"/{of['kind'].lower()}s"


def path(of: Object) -> str:
    return f"{collection(of)}/{of['metadata']['name']}"


class Api:
    def __init__(self) -> None:
        # A socket in a private folder, as a port would lend the kubeconfig's rights to every user of the machine.
        self.folder = tempfile.mkdtemp(prefix="kerf-player-")
        self.proxy = subprocess.Popen(
            ["kubectl", "proxy", "--unix-socket", f"{self.folder}/api"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self.proxy.stdout is not None
        said = []
        for line in self.proxy.stdout:
            if line.startswith(b"Starting to serve"):
                return
            said.append(line.decode())
        raise SystemExit(f"kubectl proxy did not start: {''.join(said)}")

    def send(self, method: str, target: str, body: object = None) -> http.client.HTTPResponse:
        deadline = time.monotonic() + 10
        while True:
            connection = http.client.HTTPConnection("localhost")
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(f"{self.folder}/api")
            content = "application/json-patch+json" if method == "PATCH" else "application/json"
            headers = {"Content-Type": content, "User-Agent": "apache-operator-player"}
            connection.request(method, target, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            if response.status < 300:
                return response
            # A kind that has just been installed gets 429 until the server's cache is ready.
            if response.status != 429 or time.monotonic() > deadline:
                raise Refused(response.status, f"{method} {target}: {response.read().decode()}")

    def get(self, wanted: Object) -> Object:
        found: Object = json.load(self.send("GET", path(wanted)))
        return found

    def create(self, new: Object) -> Object:
        created: Object = json.load(self.send("POST", collection(new), new))
        return created

    def set_status(self, of: Object, status: Object) -> None:
        self.send("PATCH", f"{path(of)}/status", [{"op": "add", "path": "/status", "value": status}]).read()

    def delete(self, old: Object) -> None:
        try:
            self.send("DELETE", path(old)).read()
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def watch(self, like: Object, seconds: int, since: str = "0") -> Iterator[Object]:
        """Events of one object, or of its kind if it has no name. Without `since`, they start with what exists."""
        name = like.get("metadata", {}).get("name")
        query = f"watch=true&timeoutSeconds={seconds}&resourceVersion={since}"
        query += f"&fieldSelector=metadata.name%3D{name}" if name else ""
        with self.send("GET", f"{collection(like)}?{query}") as response:
            yield from map(json.loads, response)
