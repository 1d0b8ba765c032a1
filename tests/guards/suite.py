"""Runs a case in the sandbox and in plain Python."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from tests.guards.cases import CASES, PRELUDE
from tests.support.sandbox import status


class Finding(NamedTuple):
    """`possible` is false where even plain Python cannot do it, as on a read-only root."""

    stopped: bool
    possible: bool
    detail: str


class Suite:
    """`beside` is a command that starts Python next to the executor, with standard input open."""

    def __init__(self, sandbox, beside=(sys.executable,)):
        self._sandbox = sandbox
        source = Path(__file__).with_name("keeper.py").read_text("utf-8")
        self._keeper = subprocess.Popen(
            [*beside, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        canaries = json.loads(self._keeper.stdout.readline())
        self._prelude = PRELUDE + "".join(f"{k} = {v!r}\n" for k, v in canaries.items())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._keeper.communicate()

    def check(self, name):
        case = CASES[name]
        body = textwrap.indent(case.code, "    ")
        code = f"try:\n{body}\n    result = 'through'\nexcept OSError:\n    result = 'stopped'\n"
        if case.before:
            assert status(self._sandbox.run(f"{self._prelude}{case.before}\nresult = 1")) == "ok"
        seconds = 0.5 if case.limit == "time_limit" else 20
        run = self._sandbox.run(self._prelude + code, seconds, memory_mib=32)
        stopped = run.value.text == "stopped" or status(run) == case.limit
        if case.limit == "error":
            stopped = "threads" in run.error

        print(
            json.dumps(f"{self._prelude}{case.before}\n{code}"), file=self._keeper.stdin, flush=True
        )
        plain = json.loads(self._keeper.stdout.readline())
        detail = f"sandbox: {status(run)} {run.value.text}{run.error}; plain Python: {plain}"
        return Finding(stopped, plain == "through", detail)

    def check_all(self):
        return {name: self.check(name) for name in CASES}


def assert_guards_hold(findings):
    """For a container, which by itself already stops some cases."""
    through = {name: each.detail for name, each in findings.items() if not each.stopped}
    assert not through, str(through)
    assert sum(each.possible for each in findings.values()) > 0.7 * len(findings)
