"""What a framework such as controller-runtime gives an operator: a client, caches that watches fill, and a queue."""

from __future__ import annotations

import base64
import http.client
import json
import logging
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

Object = dict[str, Any]

log = logging.getLogger(__name__)


class Key(NamedTuple):
    """Names an object within its kind. A cluster-scoped object has an empty namespace."""

    namespace: str
    name: str

    @staticmethod
    def of(item: Object) -> Key:
        return Key(item["metadata"].get("namespace", ""), item["metadata"].get("name", ""))


class Refused(Exception):
    """The API server answered with an error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


# All that can go wrong with a request. After any but a refusal, nobody knows whether a write was stored.
FAILURES = (Refused, OSError, http.client.HTTPException, json.JSONDecodeError)


class Api:
    """A client for a kubeconfig that has one cluster, with the CA's data, and one user, with a token."""

    def __init__(self, kubeconfig: Path) -> None:
        text = kubeconfig.read_text()

        # Python has no YAML parser of its own, and these three values are plain words.
        def field(name: str) -> str:
            found = re.search(rf"""\b{name}"?:\s*["']?([^\s"',}}]+)""", text)
            if found is None:
                raise SystemExit(f"{kubeconfig} has no `{name}`")
            return found[1]

        self.host = urlsplit(field("server")).netloc
        self.headers = {"Authorization": f"Bearer {field('token')}", "Content-Type": "application/json"}
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.tls.load_verify_locations(cadata=base64.b64decode(field("certificate-authority-data")).decode())

    def lines(self, method: str, path: str, body: Object | None = None) -> Iterator[bytes]:
        connection = http.client.HTTPSConnection(self.host, context=self.tls, timeout=90)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), self.headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise Refused(response.status, f"{method} {path}: {response.read().decode().strip()}")
            yield from response
        finally:
            connection.close()

    def send(self, method: str, path: str, body: Object | None = None) -> Object:
        answer: Object = json.loads(b"".join(self.lines(method, path, body)))
        return answer


class Cache:
    """The objects of one kind that match `selector`, as last heard of. It may be behind the server at any time."""

    def __init__(self, api: Api, root: str, plural: str, selector: str = "") -> None:
        self.api = api
        self.root = root
        self.plural = plural
        self.selector = selector
        self.items: dict[Key, Object] = {}
        self.version = 0
        self.changed = threading.Condition()

    def start(self, on_change: Callable[[Object | None, Object], None]) -> None:
        """Fills the cache and keeps it filled. `on_change` gets each object's former version, if any, and its last."""
        self.on_change = on_change
        threading.Thread(target=self._keep_current, daemon=True).start()

    def wait_until_filled(self) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.version > 0)

    def get(self, key: Key) -> Object | None:
        return self.items.get(key)

    def list_from_server(self, namespace: str, selector: str) -> list[Object]:
        query = urlencode({"labelSelector": selector})
        items: list[Object] = self.api.send("GET", f"{self._collection(namespace)}?{query}")["items"]
        return items

    def create(self, item: Object) -> Object:
        return self._write("POST", self._collection(Key.of(item).namespace), item)

    def update(self, item: Object, subresource: str = "") -> Object:
        """Fails with a conflict unless `item` has the latest resourceVersion."""
        return self._write("PUT", f"{self._path(Key.of(item))}/{subresource}".rstrip("/"), item)

    def delete(self, key: Key, uid: str | None = None) -> None:
        """With `uid`, fails with a conflict if the name has since passed to another object."""
        try:
            self.api.send("DELETE", self._path(key), {"preconditions": {"uid": uid}})
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def _collection(self, namespace: str) -> str:
        return f"{self.root}/namespaces/{namespace}/{self.plural}" if namespace else f"{self.root}/{self.plural}"

    def _path(self, key: Key) -> str:
        return f"{self._collection(key.namespace)}/{key.name}"

    def _write(self, method: str, path: str, item: Object) -> Object:
        stored = self.api.send(method, path, item)
        log.info("%s %s", method, path)
        # A short wait for the watch spares the next pass a write that would only be refused. Nothing relies on it.
        with self.changed:
            self.changed.wait_for(lambda: self.version >= int(stored["metadata"]["resourceVersion"]), timeout=0.5)
        return stored

    def _keep_current(self) -> None:
        while True:
            try:
                self._list()
                while True:
                    self._watch()
            except FAILURES as failure:
                log.warning("listing %s again: %s", self.plural, failure)
                time.sleep(0.1)

    def _list(self) -> None:
        listed = self.api.send("GET", f"{self._collection('')}?{urlencode({'labelSelector': self.selector})}")
        former = self.items
        self.items = {Key.of(item): item for item in listed["items"]}
        for key, item in {**former, **self.items}.items():
            self.on_change(former.get(key), item)
        self._reach(listed)

    def _watch(self) -> None:
        query = {"watch": "true", "labelSelector": self.selector, "resourceVersion": self.version, "timeoutSeconds": 60}
        for line in self.api.lines("GET", f"{self._collection('')}?{urlencode(query)}"):
            event = json.loads(line)
            item = event["object"]
            if event["type"] == "ERROR":
                raise Refused(item["code"], item["message"])
            former = self.items.get(Key.of(item))
            if event["type"] == "DELETED":
                self.items.pop(Key.of(item), None)
            else:
                self.items[Key.of(item)] = item
            self.on_change(former, item)
            self._reach(item)

    def _reach(self, seen: Object) -> None:
        with self.changed:
            self.version = int(seen["metadata"]["resourceVersion"])
            self.changed.notify_all()


class Queue:
    """The keys that need a look. One that is added twice comes out once."""

    def __init__(self) -> None:
        self.due: dict[Key, float] = {}
        self.changed = threading.Condition()

    def add(self, key: Key, delay: float = 0.02) -> None:
        """The short default delay lets a burst of events cause a single pass."""
        with self.changed:
            when = time.monotonic() + delay
            self.due[key] = min(when, self.due.get(key, when))
            self.changed.notify()

    def take(self) -> Key:
        with self.changed:
            while True:
                self.changed.wait_for(lambda: self.due)
                key = min(self.due, key=self.due.__getitem__)
                remaining = self.due[key] - time.monotonic()
                if remaining <= 0:
                    del self.due[key]
                    return key
                self.changed.wait(remaining)
