"""What the benchmarks share: generated suites, a control plane, and the cost of one command."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float
    requests: float = 0


def config_map(name: str, state: str) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name},
        "data": {"state": state},
    }


@contextmanager
def folder_of(tests: list[list[Json]], name: str | None = None) -> Iterator[Path]:
    """A temporary suite, from the operations of each test."""
    with tempfile.TemporaryDirectory() as top:
        for number, operations in enumerate(tests):
            test = {
                "apiVersion": "chainsaw.kyverno.io/v1alpha1",
                "kind": "Test",
                "metadata": {"name": name or f"test-{number}"},
                "spec": {"steps": [{"try": operations}]},
            }
            folder = Path(top, f"test-{number}")
            folder.mkdir()
            (folder / "chainsaw-test.yaml").write_text(json.dumps(test))
        yield Path(top)


def run(command: list[str], folder: Path, exit_code: int = 0) -> Usage:
    with tempfile.TemporaryFile("w+") as output:
        began = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.monotonic() - began
        if os.waitstatus_to_exitcode(status) != exit_code:
            output.seek(0)
            sys.exit(f"{shlex.join(command)} did not exit with {exit_code}:\n{output.read()}")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / unit)


def use_own_state(folder: str) -> None:
    """`kerf cluster down` must see no cluster but the benchmark's own. The cache of programs is shared."""
    os.environ.pop("KERF_HOME", None)
    os.environ["XDG_STATE_HOME"] = folder


@contextmanager
def control_plane(kerf: str) -> Iterator[Path]:
    """Points this process at a kept local cluster, and gives that cluster's folder."""
    script = 'eval "$("$0" cluster up --on local)" && echo "$KUBECONFIG" && echo "$PATH"'
    started = subprocess.run(["sh", "-c", script, kerf], text=True, capture_output=True, check=True)
    kubeconfig, path = started.stdout.splitlines()
    os.environ.update(KUBECONFIG=kubeconfig, PATH=path)
    try:
        yield Path(kubeconfig).parent
    finally:
        subprocess.run([kerf, "cluster", "down"], capture_output=True, check=True)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
