"""sandlock's fork mode, in a process that holds nothing else. `benchmarks.executor` runs it.

Usage: sandlock_fork.py PROGRAM TIMES AT_ONCE PAUSE. It prints how long each fork of AT_ONCE clones
took. The program has run here before, so every clone finds its imports and caches warm.
"""

import json
import os
import sys
import tempfile
import time

import sandlock


def main(code: str, times: str, at_once: str, pause: str) -> None:
    warming = code.replace("7", "3")
    for _ in range(3):
        exec(warming, {})
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:

        def work(clone: int) -> None:
            names: dict[str, object] = {}
            exec(code, names)
            with open(f"{folder}/{clone}", "w") as file:
                file.write(str(names["result"]))

        readable = ["/usr", "/lib", sys.prefix, sys.base_prefix]
        sandbox = sandlock.Sandbox(
            fs_readable=readable, fs_writable=[folder], init_fn=lambda: None, work_fn=work
        )
        delays = []
        for _ in range(int(times)):
            time.sleep(float(pause))
            started = time.perf_counter()
            sandbox.fork(int(at_once))
            for clone in range(int(at_once)):
                with open(f"{folder}/{clone}") as file:
                    assert file.read() == "42"
                os.unlink(file.name)
            delays.append(time.perf_counter() - started)
    print(json.dumps(delays))


if __name__ == "__main__":
    main(*sys.argv[1:])
