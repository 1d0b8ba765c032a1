"""The recorded programs, and what plain CPython makes of them."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# One fork for each program: a new interpreter each time would take half an hour.
_PLAIN = """
import contextlib, io, json, os, signal, sys, types, numpy, sympy
for code in json.load(sys.stdin):
    if os.fork() == 0:
        signal.alarm(int(sys.argv[1]))
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(compile(code, "program.py", "exec"), main.__dict__)
                ending = main.result
            except BaseException as error:
                ending = type(error).__name__
        print(json.dumps([ending, printed.getvalue()[:65536]]), flush=True)
        os._exit(0)
    if os.wait()[1]:
        print(json.dumps(["time_limit", ""]), flush=True)
"""
_REPORT = "\nresult = 'ans = ' + str(globals().get('ans', globals().get('answer')))\n"


def programs(folder: Path) -> Iterator[str]:
    """The programs of all three collections. Each ends by putting its answer into `result`."""

    def rows(collection: str) -> Iterator[Any]:
        for path in sorted(folder.glob(f"{collection}/*.jsonl")):
            yield from map(json.loads, path.read_bytes().splitlines())

    codes = [code for row in rows("faithful") for code in row["code"]]
    for row in rows("pot"):
        if "question" in row:
            generated = row["generated"]
            codes.append(generated if isinstance(generated, str) else generated[0])
    for row in rows("tora"):
        codes += re.findall(r"```python\n(.*?)(?:```|\Z)", row["code"][0], re.DOTALL)[:1]
    return (code + _REPORT for code in codes if code and code.strip())


def in_plain_python(codes: list[str], seconds: int) -> list[list[str]]:
    """For each program, its `ans` or the name of its exception, and what it printed."""
    command = [sys.executable, "-c", _PLAIN, str(seconds)]
    done = subprocess.run(
        command, input=json.dumps(codes), capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]
