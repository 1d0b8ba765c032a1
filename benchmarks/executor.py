"""The executor over gRPC, beside `python -I -c` and other sandboxes. Run it as root.

The peers are left out unless they are installed: bubblewrap, and `uv pip install --group peers`.
"""

import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.measures import p99, pss_mib, timed
from tests.compatibility.versions import RELEASES, released
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox

TWO_LINES = "a = 6\nresult = a * 7"
SOLVE = "import sympy\nx = sympy.Symbol('x')\nresult = sympy.solve(7 * x - 294, x)[0]"
BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--die-with-parent"]
# Lets each way finish its cleaning up, as between the requests of a service that is not saturated.
PAUSE = 0.02

Runner = Callable[[str], None]
# Milliseconds for two lines and for sympy.solve, and runs a second.
Figures = tuple[float, float, float]


def over_grpc(sandbox: Sandbox) -> Runner:
    def run(code: str) -> None:
        assert sandbox.run(code, tenant="calm").value.text == "42"

    return run


def as_process(*prefix: str) -> Runner:
    def run(code: str) -> None:
        command = [*prefix, sys.executable, "-I", "-c", f"{code}\nprint(result)"]
        assert subprocess.check_output(command) == b"42\n"

    return run


def under_sandlock(code: str) -> None:
    import sandlock

    sandbox = sandlock.Sandbox(fs_readable=["/usr", "/lib", "/etc", sys.prefix, sys.base_prefix])
    done = sandbox.run([sys.executable, "-I", "-c", f"{code}\nprint(result)"])
    assert done.stdout == b"42\n", done


def sandlock_forks() -> Figures:
    def forks(code: str, times: int, at_once: int, pause: float) -> list[float]:
        script = Path(__file__).with_name("peers") / "sandlock_fork.py"
        command = [sys.executable, "-I", str(script), code, str(times), str(at_once), str(pause)]
        found: list[float] = json.loads(subprocess.check_output(command))
        return found

    short, solve = (median(forks(code, 60, 1, PAUSE)) for code in (TWO_LINES, SOLVE))
    return 1000 * short, 1000 * solve, 4 * 200 / sum(forks(TWO_LINES, 200, 4, 0))


def monty() -> Figures:
    """It interprets a subset of Python, with no sympy, in workers that it uses again."""
    import pydantic_monty

    with pydantic_monty.Monty() as pool:

        def run(code: str) -> None:
            with pool.checkout() as session:
                assert session.feed_run(f"{code}\nresult") == 42

        return median(delays(run, TWO_LINES, 150)), float("nan"), runs_a_second(run)


def first_release() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        environment = released(RELEASES[0], Path(folder)).environment
        with start_executor(env=environment) as executor:
            return measure(over_grpc(Sandbox(executor.address)), 60)


def measure(run: Runner, solves: int = 7) -> Figures:
    return (
        median(delays(run, TWO_LINES, 100)),
        median(delays(run, SOLVE, solves)),
        runs_a_second(run),
    )


def delays(run: Runner, code: str, count: int) -> list[float]:
    def once() -> float:
        time.sleep(PAUSE)
        return 1000 * timed(lambda: run(code))

    return [once() for _ in range(count)]


def runs_a_second(run: Runner, seconds: float = 3) -> float:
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
        figures = {
            "executor": measure(over_grpc(sandbox), 60),
            "first release": first_release(),
            "python -I -c": measure(as_process()),
        }
        if shutil.which("bwrap"):
            figures["bubblewrap"] = measure(as_process(*BUBBLEWRAP))
        if importlib.util.find_spec("sandlock"):
            figures |= {"sandlock": measure(under_sandlock), "sandlock, fork": sandlock_forks()}
        if importlib.util.find_spec("pydantic_monty"):
            figures["monty, a subset"] = monty()
        ours = figures["executor"]
        print(
            f"{'':16}{'two lines, ms':>15}{'sympy.solve, ms':>18}{'runs a second':>16}  we lead by"
        )
        for name, (short, solve, rate) in figures.items():
            leads = f"{short / ours[0]:.1f}, {solve / ours[1]:.1f}, {ours[2] / rate:.1f}"
            print(f"{name:16}{short:15.2f}{solve:18.1f}{rate:16.0f}  {leads}")
        assert sandbox.run("import scipy.stats\nresult = 42").value.text == "42"
        time.sleep(1)
        print(f"Idle memory, with every zygote: {pss_mib(executor.process.pid):.0f} MiB (PSS)")
        flooded = p99(under_flood(sandbox))
        print(
            f"p99 beside a flood: {flooded:.1f} ms, {flooded / ours[0]:.1f} times the idle median"
        )


if __name__ == "__main__":
    main()
