"""An example operator. For each Site it publishes a page. `--bug` plants one mistake for `kerf explore` to find."""

from __future__ import annotations

import argparse
import logging
import os
from pathlib import Path

from controller import Bug, Controller
from kube import Api

parser = argparse.ArgumentParser(prog="sites", description=__doc__)
parser.add_argument("--bug", choices=[bug.value for bug in Bug], default=Bug.NONE.value)
arguments = parser.parse_args()
if "KUBECONFIG" not in os.environ:
    parser.error("KUBECONFIG is not set: kerf's `operator` operation sets it")

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
Controller(Api(Path(os.environ["KUBECONFIG"])), Bug(arguments.bug)).run()
