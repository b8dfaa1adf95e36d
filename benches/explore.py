"""Times the plans of `kerf explore` on the example operator, beside the same test with no fault.

usage: python3 benches/explore.py KERF

A plan's time runs from the end of the plan before it to its own end, so it includes restarting the
operator, waiting for it to go quiet, and cleaning up.
"""

import argparse
import json
import statistics
import tempfile
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from harness import Json, row, run

SUITE = Path(__file__).resolve().parent.parent / "suites/quickstart/operator"
FAULTS = ["crashBefore", "crashAfter", "error", "conflict", "lostReply", "down", "lag", "miss"]


def events_of(kerf: Path, subcommand: str, *flags: str) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder, "events.jsonl")
        command = [str(kerf), subcommand, str(SUITE), "--only", "edit", "--on", "local", "--events", str(events)]
        run([*command, *flags], Path(folder))
        return [json.loads(line) for line in events.read_text().splitlines()]


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def undisturbed(kerf: Path) -> tuple[float, float]:
    """Gives the seconds of the test with its cleanup, and those of the operator's start."""
    tests, starts = [], []
    for event in events_of(kerf, "test", "--repeat-count", "9", "--parallel", "1"):
        if event["event"] == "testFinished":
            attempt = event["result"]["attempts"][0]
            tests.append(seconds_between(attempt["started"], attempt["ended"]))
        elif event["event"] == "operationFinished" and event["operation"]["kind"] == "operator":
            starts.append(seconds_between(event["operation"]["started"], event["operation"]["ended"]))
    return statistics.median(tests), statistics.median(starts)


def plan_seconds(kerf: Path, fault: str) -> list[float]:
    ends: list[str] = []
    for event in events_of(kerf, "explore", "--faults", fault):
        if event["event"] == "planned" or (ends and event["event"] == "testFinished"):
            ends.append(event["at"])
    return [seconds_between(earlier, later) for earlier, later in pairwise(ends)]


def print_row(title: str, plans: list[float]) -> None:
    row(title, str(len(plans)), f"{statistics.mean(plans):.2f} s", f"{max(plans):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerf", type=Path)
    kerf = parser.parse_args().kerf.resolve()
    test, start = undisturbed(kerf)
    print(f"The test takes {test:.2f} s with no fault, and the operator starts in {start:.2f} s.\n")
    print("| Fault | Plans | Mean | Longest |\n|---|--:|--:|--:|")
    every_plan: list[float] = []
    for fault in FAULTS:
        plans = plan_seconds(kerf, fault)
        every_plan.extend(plans)
        print_row(f"`{fault}`", plans)
    print_row("All", every_plan)


if __name__ == "__main__":
    main()
