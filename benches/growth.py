"""Measures how kerf's CPU time grows with ten times the work. It takes a few minutes.

usage: python3 benches/growth.py KERF
"""

import argparse
import secrets
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import Json, config_map, control_plane, folder_of, row, run, use_own_state

ROUNDS = 3


def median_cpu(command: list[str], folder: Path, exit_code: int = 0) -> float:
    return statistics.median(run(command, folder, exit_code).cpu_seconds for _ in range(ROUNDS))


def masking(kerf: str, count: int) -> float:
    operations: list[Json] = []
    for number in range(count):
        secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": f"login-{number}"},
            "stringData": {f"password-{user}": secrets.token_hex(12) for user in range(6)},
        }
        operations.append({"apply": {"resource": secret, "dryRun": True}})
    with folder_of([operations]) as folder:
        return median_cpu([kerf, "test", "."], folder)


def replaying(kerf: str, count: int) -> float:
    """The replay has to read every object to find that none is broken."""
    creates: list[Json] = [{"create": {"resource": config_map(f"part-{number}", "whole")}} for number in range(count)]
    broken = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"state": "broken"}}
    with folder_of([[*creates, {"never": {"for": "0s", "resource": broken}}]]) as folder:
        run([kerf, "test", ".", "--evidence", "always", "--cleanup-timeout", "10m"], folder)
        return median_cpu([kerf, "replay", "kerf-evidence/test-0"], folder)


def transitions(kerf: str, count: int) -> float:
    large = config_map("dial", "new")
    large["data"]["ballast"] = "x" * 30_000
    dial = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "dial"}}
    operations: list[Json] = [{"create": {"resource": large}}]
    for number in range(count):
        state = f"notch-{number}"
        operations.append({"patch": {"resource": config_map("dial", state)}})
        operations.append({"transition": {"resource": dial, "state": "(data.state)", "through": [state]}})
    with folder_of([operations]) as folder:
        return median_cpu([kerf, "test", "."], folder)


def namesakes(kerf: str, count: int) -> float:
    """Each failure needs an evidence folder with a name of its own."""
    failing: list[Json] = [{"assert": {"resource": {"(length('kerf'))": 5}}}]
    with folder_of([failing] * count, name="twin") as folder:
        return median_cpu([kerf, "test", ".", "--no-cluster"], folder, exit_code=1)


WORKLOADS: list[tuple[str, Callable[[str, int], float], int]] = [
    ("Secrets of six values, to be masked", masking, 100),
    ("Objects under a replayed `never`", replaying, 1000),
    ("Patches of a 30 kB object, each with a `transition`", transitions, 50),
    ("Failing tests of one name", namesakes, 200),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerf", type=Path)
    kerf = str(parser.parse_args().kerf.resolve())
    with tempfile.TemporaryDirectory() as state:
        use_own_state(state)
        row("Work", "Count", "CPU", "CPU for ten times as many", "Ratio")
        row("---", "--:", "--:", "--:", "--:")
        with control_plane(kerf):
            for title, cpu_for, count in WORKLOADS:
                small = cpu_for(kerf, count)
                large = cpu_for(kerf, 10 * count)
                row(title, f"{count:,}", f"{small:.3f} s", f"{large:.2f} s", f"{large / small:.1f}")


if __name__ == "__main__":
    main()
