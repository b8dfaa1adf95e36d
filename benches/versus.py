#!/usr/bin/env python3
"""Measures kerf against Chainsaw, which must be on PATH, and prints docs/performance.md's tables.

Both runners get the same files, flags and local control plane, which `kerf cluster up` starts.
Keep the machine quiet. It takes about five minutes.
"""

import argparse
import json
import os
import re
import shutil
import ssl
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from harness import Json, Usage, config_map, control_plane, folder_of, row, run, use_own_state

REPOSITORY = Path(__file__).resolve().parent.parent
QUICKSTART = ["deployment", "garbage", "job", "quota"]
WAITING_TESTS = 40
WAITING_SECONDS = 8


@dataclass
class Workload:
    title: str
    # The operations of each test.
    tests: list[list[Json]]
    flags: list[str] = field(default_factory=list)
    rounds: int = 3
    # Runs before each round, and beside it.
    before: Callable[[], None] = lambda: None
    meanwhile: Callable[[], None] = lambda: None


def apply_and_assert(name: str, state: str) -> list[Json]:
    resource = {"resource": config_map(name, state)}
    return [{"apply": resource}, {"assert": resource}]


def kubectl(*words: str, stdin: str = "") -> str:
    command = ["kubectl", *words]
    return subprocess.run(command, input=stdin, text=True, check=True, capture_output=True).stdout


def set_gates(state: str) -> None:
    gates = [config_map(f"gate-{number}", state) for number in range(WAITING_TESTS)]
    manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": gates})
    kubectl("apply", "--server-side", "--namespace", "default", "--filename", "-", stdin=manifest)


def open_gates_later() -> None:
    time.sleep(WAITING_SECONDS)
    set_gates("open")


def workloads() -> dict[str, Workload]:
    small = [
        *apply_and_assert("door", "closed"),
        *apply_and_assert("door", "open"),
        {"delete": {"ref": {"apiVersion": "v1", "kind": "ConfigMap", "name": "door"}}},
        {"error": {"resource": config_map("door", "open")}},
    ]
    chain = [step for number in range(100) for step in apply_and_assert(f"link-{number}", "made")]
    waits: list[list[Json]] = [
        [{"assert": {"resource": config_map(f"gate-{number}", "open")}}] for number in range(WAITING_TESTS)
    ]
    patient = ["--cleanup-timeout", "10m"]
    return {
        "start": Workload(
            "One expression, with no cluster",
            [[{"assert": {"resource": {"(length('kerf'))": 4}}}]],
            ["--no-cluster"],
            rounds=9,
        ),
        "small": Workload("One test of six operations", [small], rounds=5),
        "chain": Workload("One test that applies and asserts 100 objects", [chain], patient, rounds=1),
        "suite": Workload(
            "100 tests of six operations, 8 at a time",
            [small] * 100,
            ["--parallel", "8", *patient],
            rounds=1,
        ),
        "waiting": Workload(
            f"{WAITING_TESTS} tests that wait {WAITING_SECONDS} s for a change",
            waits,
            ["--namespace", "default", "--parallel", str(WAITING_TESTS)],
            rounds=1,
            before=lambda: set_gates("closed"),
            meanwhile=open_gates_later,
        ),
    }


def requests_so_far() -> float:
    """The API server's own count of requests for ConfigMaps."""
    counter = r'^apiserver_request_total\{.*resource="configmaps".*\} (\S+)$'
    counts = re.findall(counter, kubectl("get", "--raw", "/metrics"), re.MULTILINE)
    return sum(float(count) for count in counts)


def measure(runner: str, workload: Workload) -> Usage:
    """The round whose time is the median."""
    rounds = []
    with folder_of(workload.tests) as folder:
        for _ in range(workload.rounds):
            workload.before()
            requests_before = requests_so_far()
            other_side = threading.Thread(target=workload.meanwhile)
            other_side.start()
            usage = run([runner, "test", ".", *workload.flags], folder)
            other_side.join()
            usage.requests = requests_so_far() - requests_before
            rounds.append(usage)
    return sorted(rounds, key=lambda usage: usage.seconds)[len(rounds) // 2]


def compare(kerf: str, workload: Workload) -> None:
    theirs = measure("chainsaw", workload)
    ours = measure(kerf, workload)
    figures = [
        ("Time", "{:.3g} s", theirs.seconds, ours.seconds),
        ("CPU", "{:.3g} s", theirs.cpu_seconds, ours.cpu_seconds),
        ("Memory", "{:.0f} MB", theirs.megabytes, ours.megabytes),
        ("Requests", "{:.0f}", theirs.requests, ours.requests),
    ]
    title = workload.title
    for name, form, their_figure, our_figure in figures:
        if our_figure > 0:
            ratio = f"{their_figure / our_figure:.1f}"
            row(title, name, form.format(their_figure), form.format(our_figure), ratio)
            title = ""


def median_seconds(command: list[str], folder: Path) -> float:
    return statistics.median(run(command, folder).seconds for _ in range(5))


def closing_a_never(kerf: str) -> float:
    """How long a `never` of no length takes, which is the time to prove that nothing was missed."""
    never = {"never": {"for": "0s", "resource": {"apiVersion": "v1", "kind": "Pod"}}}
    with folder_of([[never] * 9]) as folder:
        run([kerf, "test", ".", "--events", "events.jsonl"], folder)
        events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    lengths = []
    for event in events:
        if event["event"] == "operationFinished":
            started = datetime.fromisoformat(event["operation"]["started"])
            ended = datetime.fromisoformat(event["operation"]["ended"])
            lengths.append((ended - started).total_seconds())
    return statistics.median(lengths)


def server_commands(cluster: Path) -> list[list[str]]:
    """The command lines of a running cluster's etcd and API server."""
    group = json.loads((cluster / "cluster.json").read_text())["processes"]["group"]
    listing = subprocess.check_output(["ps", "-ww", "-A", "-o", "pgid=,args="], text=True)
    commands = []
    for line in listing.splitlines():
        its_group, *words = line.split()
        if int(its_group) == group and Path(words[0]).name in ("etcd", "kube-apiserver"):
            commands.append(words)
    return commands


def seconds_until_ready(commands: list[list[str]], files: Path) -> float:
    """Starts etcd and the API server by themselves, with no data, and waits for /readyz."""
    shutil.rmtree(files / "etcd-data", ignore_errors=True)
    port = re.findall(r"--secure-port=(\d+)", " ".join(commands[0] + commands[1]))[0]
    tls = ssl.create_default_context(cafile=files / "ca.crt")
    tls.load_cert_chain(files / "client.pem")
    began = time.monotonic()
    quiet = subprocess.DEVNULL
    servers = [subprocess.Popen(words, cwd=files, stdout=quiet, stderr=quiet) for words in commands]
    try:
        while all(server.poll() is None for server in servers):
            try:
                urllib.request.urlopen(f"https://127.0.0.1:{port}/readyz", context=tls)
                return time.monotonic() - began
            except urllib.error.URLError:
                time.sleep(0.02)
        sys.exit("etcd or the API server ended before it was ready")
    finally:
        for server in servers:
            server.kill()
            server.wait()


def copy_credentials(cluster: Path, files: Path) -> None:
    shutil.copytree(cluster, files, ignore=shutil.ignore_patterns("etcd-data"))
    template = '{{with (index .users 0).user}}{{index . "client-certificate-data" | base64decode}}'
    template += '{{index . "client-key-data" | base64decode}}{{end}}'
    pem = kubectl("config", "view", "--flatten", "--output", f"go-template={template}")
    (files / "client.pem").write_text(pem)


def by_itself(kerf: str, scratch: Path) -> None:
    row("Measure", "kerf")
    row("---", "--:")
    with control_plane(kerf) as cluster:
        quickstart = [str(REPOSITORY / "suites/quickstart" / name) for name in QUICKSTART]
        seconds = median_seconds([kerf, "test", *quickstart], scratch)
        row("Four tests of the quickstart, on a kept cluster", f"{seconds:.2f} s")
        row("Closing a `never` on a quiet kind", f"{1000 * closing_a_never(kerf):.0f} ms")
        commands = server_commands(cluster)
        copy_credentials(cluster, scratch / "bare")
    with folder_of(workloads()["small"].tests) as folder:
        seconds = median_seconds([kerf, "test", ".", "--on", "local"], folder)
    row("One test of six operations, with a new cluster", f"{seconds:.2f} s")
    bare = statistics.median(seconds_until_ready(commands, scratch / "bare") for _ in range(5))
    row("Its etcd and API server alone, until they are ready", f"{bare:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerf", help="a release build, such as target/release/kerf")
    parser.add_argument("--only", nargs="+", choices=[*workloads(), "alone"])
    arguments = parser.parse_args()
    kerf = os.path.abspath(shutil.which(arguments.kerf) or arguments.kerf)
    if not shutil.which("chainsaw"):
        sys.exit("chainsaw is not on PATH: https://kyverno.github.io/chainsaw")

    with tempfile.TemporaryDirectory() as scratch:
        use_own_state(scratch)
        row("Workload", "Measure", "Chainsaw", "kerf", "Ratio")
        row("---", "---", "--:", "--:", "--:")
        with control_plane(kerf):
            for name, workload in workloads().items():
                if not arguments.only or name in arguments.only:
                    compare(kerf, workload)
        if not arguments.only or "alone" in arguments.only:
            print()
            by_itself(kerf, Path(scratch))


if __name__ == "__main__":
    main()
