"""Makes the same requests through kerf's proxy and past it, in turn, and stores their medians in a ConfigMap."""

from __future__ import annotations

import base64
import http.client
import json
import os
import signal
import ssl
import statistics
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

ROUNDS = 1000
COLLECTION = f"/api/v1/namespaces/{os.environ['NAMESPACE']}/configmaps"


class Client:
    """Keeps one connection open, as client-go does."""

    def __init__(self, cluster: dict[str, str], token: str) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self.connection = http.client.HTTPSConnection(urlsplit(cluster["server"]).netloc, context=tls)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.milliseconds: dict[str, list[float]] = {"GET": [], "PUT": [], "POST": []}

    def send(self, method: str, path: str, body: Any = None) -> Any:
        encoded = None if body is None else json.dumps(body).encode()
        started = time.perf_counter()
        self.connection.request(method, path, encoded, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        self.milliseconds[method].append(1000 * (time.perf_counter() - started))
        if response.status >= 300:
            raise SystemExit(answer.decode())
        return json.loads(answer)


config = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
proxied = Client(config["clusters"][0]["cluster"], config["users"][0]["user"]["token"])
cluster, token = os.environ["DIRECT"].splitlines()
direct = Client(json.loads(cluster), token)

direct.send("POST", COLLECTION, {"metadata": {"name": "subject"}, "data": {"padding": "x" * 4000}})
for number in range(2 * ROUNDS):
    client = proxied if number % 2 else direct
    subject = client.send("GET", f"{COLLECTION}/subject")
    subject["data"]["number"] = str(number)
    client.send("PUT", f"{COLLECTION}/subject", subject)

table = ""
added = []
for method in ("GET", "PUT"):
    past = statistics.median(direct.milliseconds[method])
    through = statistics.median(proxied.milliseconds[method])
    table += f"{method}: {past:.2f} ms directly, {through:.2f} ms through the proxy, {through - past:.2f} ms more\n"
    added.append(through - past)
direct.send("POST", COLLECTION, {"metadata": {"name": "result"}, "data": {"table": table, "addedMs": str(max(added))}})
print("measured", flush=True)
signal.pause()
