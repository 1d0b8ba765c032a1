"""The executor over gRPC, beside `python -I -c` and bubblewrap. Run it as root."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.measures import p99, pss_mib, timed
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox

TWO_LINES = "a = 6\nresult = a * 7"
SOLVE = "import sympy\nx = sympy.Symbol('x')\nresult = sympy.solve(7 * x - 294, x)[0]"
BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--die-with-parent"]
# Lets each way finish its cleaning up, as between the requests of a service that is not saturated.
PAUSE = 0.02

Runner = Callable[[str], None]


def over_grpc(sandbox: Sandbox) -> Runner:
    def run(code: str) -> None:
        assert sandbox.run(code, tenant="calm").value.text == "42"

    return run


def as_process(*prefix: str) -> Runner:
    def run(code: str) -> None:
        command = [*prefix, sys.executable, "-I", "-c", f"{code}\nprint(result)"]
        assert subprocess.check_output(command) == b"42\n"

    return run


def delays(run: Runner, code: str, count: int) -> list[float]:
    def once() -> float:
        time.sleep(PAUSE)
        return 1000 * timed(lambda: run(code))

    return [once() for _ in range(count)]


def runs_a_second(run: Runner, seconds: float = 5) -> float:
    def call(deadline: float) -> int:
        count = 0
        while time.monotonic() < deadline:
            run(TWO_LINES)
            count += 1
        return count

    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(call, [time.monotonic() + seconds] * 4)) / seconds


def under_flood(sandbox: Sandbox) -> list[float]:
    """Another tenant keeps 32 endless loops running or queued."""
    flooding = True

    def flood() -> None:
        while flooding:
            sandbox.start("while True: pass", 0.5, tenant="flood").exception()

    with ThreadPoolExecutor(32) as pool:
        for _ in range(32):
            pool.submit(flood)
        samples = delays(over_grpc(sandbox), TWO_LINES, 500)
        flooding = False
    return samples


def main() -> None:
    with start_executor() as executor:
        sandbox = Sandbox(executor.address)
        ways = {"executor": over_grpc(sandbox), "python -I -c": as_process()}
        if shutil.which("bwrap"):
            ways["bubblewrap"] = as_process(*BUBBLEWRAP)
        figures = {
            name: (
                median(delays(run, TWO_LINES, 150)),
                median(delays(run, SOLVE, 15)),
                runs_a_second(run),
            )
            for name, run in ways.items()
        }
        print(f"{'':14}{'two lines, ms':>15}{'sympy.solve, ms':>18}{'runs a second':>16}")
        for name, (short, solve, rate) in figures.items():
            print(f"{name:14}{short:15.2f}{solve:18.1f}{rate:16.0f}")
        ours, plain = figures["executor"], figures["python -I -c"]
        short, solve, rate = plain[0] / ours[0], plain[1] / ours[1], ours[2] / plain[2]
        print(f"{'times better':14}{short:15.1f}{solve:18.1f}{rate:16.1f}")
        time.sleep(1)
        print(f"Idle memory: {pss_mib(executor.process.pid):.0f} MiB (PSS)")
        flooded = p99(under_flood(sandbox))
        print(
            f"p99 beside a flood: {flooded:.1f} ms, {flooded / ours[0]:.1f} times the idle median"
        )


if __name__ == "__main__":
    main()
