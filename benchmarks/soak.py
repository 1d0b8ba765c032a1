"""50,000 mixed runs, as root. Fails on a wrong result, a zombie, a leaked descriptor or growth."""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.measures import family, pss_mib
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox, status

RUNS, ROUNDS = 50_000, 5
# The share of each kind, its program, its time limit, and the status that it must end with.
KINDS = (
    (80, "result = {n} + 1", 30, "ok"),
    (4, "import sympy\nresult = sympy.Integer({n}) + 1", 30, "ok"),
    (5, "1 / 0", 30, "error"),
    (3, "import ctypes\nctypes.string_at(0)", 30, "error"),
    (2, "while True: pass", 0.03, "time_limit"),
    (2, "a = []\nwhile True: a.append(b'x' * 2**20)", 30, "memory_limit"),
    (2, "import os\nwhile True: os.write(1, b'x' * 65536)", 0.03, "time_limit"),
    (2, "print('x' * 10**6)\nresult = {n} + 1", 30, "ok"),
)


def main() -> None:
    with start_executor("--log-level", "error") as executor, ThreadPoolExecutor(6) as pool:
        sandbox, pid = Sandbox(executor.address), executor.process.pid

        def run(number: int) -> str:
            ((_, code, seconds, expected),) = random.Random(number).choices(
                KINDS, [k[0] for k in KINDS]
            )
            result = sandbox.run(
                code.format(n=number), seconds, memory_mib=16, tenant=str(number % 3)
            )
            value = str(number + 1) if expected == "ok" else ""
            return expected if (status(result), result.value.text) == (expected, value) else "WRONG"

        outcomes: Counter[str] = Counter()
        states = []
        for start in range(0, RUNS, RUNS // ROUNDS):
            outcomes.update(pool.map(run, range(start, start + RUNS // ROUNDS)))
            time.sleep(1)
            processes = family(pid)
            zombies = sum(each.status() == psutil.STATUS_ZOMBIE for each in processes)
            held = (len(processes), zombies, sum(each.num_fds() for each in processes))
            states.append((held, pss_mib(pid)))
            print(f"{dict(outcomes)}; processes, zombies, fds: {held}; {states[-1][1]:.1f} MiB")
    (first, first_mib), (last, last_mib) = states[0], states[-1]
    print(f"Memory at the end is {last_mib / first_mib:.3f} times that after the first round")
    sys.exit(bool(outcomes["WRONG"] or last[1] or last != first or last_mib > 1.03 * first_mib))


if __name__ == "__main__":
    main()
