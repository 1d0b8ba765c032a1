"""What a test needs from the machine. A user gets a skip with the reason.

CI lists what it has set up in REQUIRE_TESTS, and there a lack of it is a failure.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.processes import ROOT

DATA = Path(os.environ.get("BENCHMARK_DATA") or ROOT.parent / "shared" / "data")


def required(what):
    return what in os.environ.get("REQUIRE_TESTS", "").split(",")


def need(what, present, reason):
    if not present:
        (pytest.fail if required(what) else pytest.skip)(reason)


def need_programs(*names):
    for name in names:
        need("programs", shutil.which(name), f"needs {name} on the PATH")


def need_data(name):
    need("data", (DATA / name).exists(), f"needs the public data {name}; set BENCHMARK_DATA")
    return DATA / name


def cases(name):
    lines = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [pytest.param(row, id=row.get("name") or row["kind"]) for row in map(json.loads, lines)]
