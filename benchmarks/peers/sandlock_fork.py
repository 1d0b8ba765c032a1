"""sandlock's fork mode, in a process that holds nothing else. `benchmarks.executor` runs it.

It reads one JSON request a line: `programs`, `at_once` and `pause`. It forks a clone for each
program, `at_once` at a time, and prints how long each such fork took. Like the executor's
zygotes, it has first run the programs in its arguments, so every clone finds its imports warm.
"""

import contextlib
import gc
import json
import os
import sys
import tempfile
import time

import sandlock


def main(*warming: str) -> None:
    for code in warming * 3:
        exec(code, {})
    gc.collect()
    gc.freeze()
    current: list[str] = []
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:

        def work(clone: int) -> None:
            with open(f"{folder}/{clone}", "w") as file, contextlib.redirect_stdout(file):
                exec(current[clone], {"__name__": "__main__"})

        readable = ["/usr", "/lib", sys.prefix, sys.base_prefix]
        sandbox = sandlock.Sandbox(
            fs_readable=readable, fs_writable=[folder], init_fn=lambda: None, work_fn=work
        )
        for request in map(json.loads, sys.stdin):
            programs, at_once, delays, outputs = request["programs"], request["at_once"], [], []
            for start in range(0, len(programs), at_once):
                current[:] = programs[start : start + at_once]
                time.sleep(request["pause"])
                started = time.perf_counter()
                sandbox.fork(len(current))
                for clone in range(len(current)):
                    with open(f"{folder}/{clone}") as file:
                        outputs.append(file.read())
                    os.unlink(file.name)
                delays.append(time.perf_counter() - started)
            print(json.dumps([delays, outputs]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
