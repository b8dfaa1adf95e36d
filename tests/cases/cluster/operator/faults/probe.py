"""Counts a ConfigMap up to 2, and notes what it is told on the way, in a file named after the fault."""

from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path

from kube import FAILURES, Api, Refused

FAULT = sys.argv[1]
COLLECTION = f"/api/v1/namespaces/{os.environ['NAMESPACE']}/configmaps"
api = Api(Path(os.environ["KUBECONFIG"]))


def note(text: str) -> None:
    with open(f"{FAULT}.txt", "a") as notes:
        print(text, file=notes)


def count_up() -> None:
    while (counter := api.send("GET", f"{COLLECTION}/counter"))["data"]["n"] < "2":
        counter["data"]["n"] = str(int(counter["data"]["n"]) + 1)
        try:
            api.send("PUT", f"{COLLECTION}/counter", counter)
            note(f"wrote {counter['data']['n']}")
        except Refused as refusal:
            note(f"got {refusal.status}")
        except FAILURES:
            note("got no answer")


note(f"started at {api.send('GET', f'{COLLECTION}/counter')['data']['n']}")
events = api.lines("GET", f"{COLLECTION}?watch=true&fieldSelector=metadata.name=counter")
next(events)
count_up()
if FAULT in ("lag", "miss"):
    for line in events:
        told = json.loads(line)["object"]
        note(f"was told {told.get('code') or told['data']['n']}")
        if told.get("data") == {"n": "2"}:
            break
print("done", flush=True)
signal.pause()
