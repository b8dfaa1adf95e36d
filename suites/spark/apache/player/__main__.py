"""Stands in for Apache's Spark operator, on every application and cluster that names a recording in an annotation.

usage: python3 -B player [FAULT]

It connects, and then goes on in the background until it is ended or the API server is gone.
"""

from __future__ import annotations

import os
import queue
import shutil
import signal
import sys
from collections.abc import Callable
from threading import Thread

from api import Api, Object, collection
from playback import NAME_LABELS, QUEUE, RECORDING, Playback, reference, workload

KINDS = [{"apiVersion": "spark.apache.org/v1", "kind": kind} for kind in NAME_LABELS]


def in_background(work: Callable[..., None], *arguments: object) -> None:
    Thread(target=work, args=arguments, daemon=True).start()


def play(api: Api, owner: Object, fault: str) -> None:
    try:
        Playback(api, owner, fault).run()
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the test has to hear of it
        # The deletion ends the test's wait, and the Event says why.
        where = {"namespace": owner["metadata"]["namespace"]}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"generateName": "player-", **where}}
        about = {**reference(owner), **where}
        api.create(
            {**event, "involvedObject": about, "type": "Warning", "reason": "PlayerFailed", "message": str(error)}
        )
        api.delete(owner)


def serve(api: Api, kind: Object, fault: str, ended: queue.SimpleQueue[None]) -> None:
    started = set()
    try:
        while True:
            for event in api.watch(kind, 3600):
                owner = event["object"]
                metadata = owner["metadata"]
                if RECORDING not in metadata.get("annotations", {}):
                    continue
                if event["type"] == "DELETED" and QUEUE in metadata.get("labels", {}):
                    api.delete(workload(owner))
                elif metadata["uid"] not in started and "status" not in owner:
                    started.add(metadata["uid"])
                    in_background(play, api, owner, fault)
    finally:
        ended.put(None)


def detach() -> None:
    """Lets the caller go on. The player stays in its process group, which kerf ends when the run is over."""
    if os.fork():
        os._exit(0)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for output in (sys.stdout, sys.stderr):
        os.dup2(nowhere, output.fileno())


def main(fault: str = "none") -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    api = Api()
    try:
        for kind in KINDS:
            api.send("GET", f"{collection(kind)}?limit=1").read()
        detach()
        ended: queue.SimpleQueue[None] = queue.SimpleQueue()
        for kind in KINDS:
            in_background(serve, api, kind, fault, ended)
        ended.get()
    finally:
        shutil.rmtree(api.folder, ignore_errors=True)
        api.proxy.terminate()


main(*sys.argv[1:])
