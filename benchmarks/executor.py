"""The executor over gRPC, beside `python -I` and a warm fork server, on unrehearsed programs.

It needs the recorded programs (BENCHMARK_DATA), and root for its figure of memory. The fork server
is sandlock's, and is left out unless it is installed: `uv pip install --group peers`.
"""

import contextlib
import importlib.util
import itertools
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.measures import p99, pss_mib, timed
from mathvote_executor.run.libraries import REHEARSALS
from tests.executor import recorded
from tests.support.needs import DATA
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox

# Each figure is the median of its rounds, in which the ways take turns on the same programs.
ROUNDS, SHORT_PROGRAMS, SYMPY_PROGRAMS, CALLERS = 5, 40, 3, 4
# Lets each way finish its cleaning up, as between the requests of a service that is not saturated.
PAUSE = 0.02
ON_AN_INPUT = "print(sum(map(int, input().split())))"
UNREHEARSED = (
    "factor(a**4 - 13 * a**2 + 36)",
    "solve([a * b - 24, a - b - 5], [a, b])",
    "Matrix([[2, 7], [1, 8]]).eigenvals()",
    "diff(exp(3 * a) * log(a), a).subs(a, 1)",
    "summation(a**3, (a, 1, b))",
    "limit((1 + 2 / a) ** a, a, oo)",
    "apart(1 / (a**2 + 5 * a + 6))",
    "solve(Eq(Rational(3, 4) * (a + 8), a / 3 + 11))",
    "expand((a + 2 * b) ** 6).coeff(a, 3)",
    "radsimp(1 / (sqrt(7) - sqrt(3)))",
    "solveset(a**2 - 7 * a + 10 < 0, a, S.Reals)",
    "binomial(12, 5) * Rational(1, 3) ** 5",
    "roots(a**3 - 6 * a**2 + 11 * a - 6)",
    "series(tan(a), a, 0, 6)",
    "integrate(a * sqrt(a + 1), (a, 0, 3))",
)

# Each program, with what it must print.
Programs = Sequence[tuple[str, str]]
Runner = Callable[[str], str]


class ForkServer:
    """sandlock's fork mode, with no RPC, warmed on the programs that our runs rehearse."""

    def __init__(self, stack: contextlib.ExitStack, flavour: str) -> None:
        script = Path(__file__).with_name("peers") / "sandlock_fork.py"
        command = [
            sys.executable,
            "-I",
            str(script),
            "import math, fractions",
            *REHEARSALS[flavour],
        ]
        self._process = stack.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        self.delays([("print(1)", "1\n")], 1, 0)

    def delays(self, programs: Programs, at_once: int, pause: float) -> list[float]:
        codes, expected = zip(*programs, strict=True)
        request = json.dumps({"programs": codes, "at_once": at_once, "pause": pause})
        print(request, file=self._process.stdin, flush=True)
        assert self._process.stdout
        delays, outputs = json.loads(self._process.stdout.readline())
        assert tuple(outputs) == expected
        return list(delays)


def in_a_new_python(code: str) -> str:
    return subprocess.check_output([sys.executable, "-I", "-c", code], text=True)


def short_programs(sandbox: Sandbox) -> Iterator[tuple[str, str]]:
    """Recorded programs in a seeded order: those that import nothing, and succeed."""
    codes = [f"{code}print(result)" for code in recorded.programs(DATA / "recorded")]
    random.Random(0).shuffle(codes)
    for code in codes:
        if "import" not in code and not (run := sandbox.run(code, 1)).error:
            yield code, run.stdout


def sympy_programs(sandbox: Sandbox) -> Iterator[tuple[str, str]]:
    """Few recorded programs use sympy, so these are ours, of forms that nothing has warmed."""
    for expression in itertools.cycle(UNREHEARSED):
        code = f"from sympy import *\na, b = symbols('a b')\nprint({expression})"
        run = sandbox.run(code, 30)
        assert not run.error, run.stderr
        yield code, run.stdout


def delays(run: Runner, programs: Programs, pause: float = PAUSE) -> list[float]:
    def once(code: str, expected: str) -> float:
        time.sleep(pause)
        started = time.perf_counter()
        assert run(code) == expected
        return time.perf_counter() - started

    return [once(*program) for program in programs]


def seconds_each(run: Runner, programs: Programs) -> float:
    """With several callers that never pause."""
    with ThreadPoolExecutor(CALLERS) as pool:
        seconds = timed(lambda: list(pool.map(lambda each: delays(run, [each], 0), programs)))
    return seconds / len(programs)


def seconds_each_in_forks(servers: list[ForkServer], programs: Programs) -> float:
    """With a server for each of two cores, and the better of one and several clones a call."""

    def with_clones(at_once: int) -> float:
        with ThreadPoolExecutor(len(servers)) as pool:
            return timed(lambda: list(pool.map(lambda s: s.delays(programs, at_once, 0), servers)))

    return min(map(with_clones, (1, CALLERS))) / (len(servers) * len(programs))


def one_round(
    sandbox: Sandbox, forks: list[ForkServer], short: Programs, algebra: Programs
) -> dict[tuple[str, str], tuple[float, float]]:
    """By the row of the table, our seconds and the other way's."""

    def ours(code: str) -> str:
        return str(sandbox.run(code).stdout)

    def in_session(code: str) -> str:
        alone = f"globals().clear()\n{code}"  # The programs were not written to share names.
        return str(sandbox.run(alone, session="a", create_session=True).stdout)

    brief, solving = median(delays(ours, short)), median(delays(ours, algebra))
    each, python = seconds_each(ours, [*short] * 8), "python -I"
    rows = {
        ("A short program", python): (brief, median(delays(in_a_new_python, short[:15]))),
        ("A sympy program", python): (solving, median(delays(in_a_new_python, algebra))),
        ("Each of many runs", python): (each, seconds_each(in_a_new_python, [*short] * 2)),
    }
    if forks:
        *plain, scientific = forks
        rows |= {
            ("A short program", "sandlock"): (brief, median(plain[0].delays(short, 1, PAUSE))),
            ("A sympy program", "sandlock"): (
                solving,
                median(scientific.delays(algebra, 1, PAUSE)),
            ),
            ("Each of many runs", "sandlock"): (each, seconds_each_in_forks(plain, [*short] * 2)),
        }
    inputs = [f"{number} 2" for number in range(100)]
    rows["100 inputs in a call", "100 calls"] = (
        timed(lambda: sandbox.run_many(ON_AN_INPUT, inputs)),
        timed(lambda: [sandbox.run(ON_AN_INPUT, stdin=stdin) for stdin in inputs]),
    )
    rows["In a session", "a fresh run"] = (
        median(delays(in_session, short, 0)),
        median(delays(ours, short, 0)),
    )
    rows["The same, after a pause", "a fresh run"] = (median(delays(in_session, short)), brief)
    return rows


def beside_a_flood(sandbox: Sandbox, programs: Programs) -> list[float]:
    """Delays while another tenant keeps 32 endless loops running or queued."""
    is_flooding = True

    def flood() -> None:
        while is_flooding:
            sandbox.start("while True: pass", 0.2, tenant="flood").exception()

    with ThreadPoolExecutor(32) as pool:
        for _ in range(32):
            pool.submit(flood)
        try:
            return delays(lambda code: str(sandbox.run(code).stdout), programs)
        finally:
            is_flooding = False


def main() -> None:
    with start_executor() as executor, contextlib.ExitStack() as stack:
        sandbox, forks = Sandbox(executor.address), []
        if importlib.util.find_spec("sandlock"):
            forks = [ForkServer(stack, flavour) for flavour in ("plain", "plain", "scientific")]
        short, algebra = short_programs(sandbox), sympy_programs(sandbox)
        table = defaultdict(list)
        for _ in range(ROUNDS):
            programs = [next(short) for _ in range(SHORT_PROGRAMS)]
            rows = one_round(
                sandbox, forks, programs, [next(algebra) for _ in range(SYMPY_PROGRAMS)]
            )
            for row, pair in rows.items():
                table[row].append(pair)
        print(f"{'':25}{'against':13}{'ours, ms':>9}{'theirs, ms':>12}{'ratio':>7}  (least, most)")
        for (what, against), pairs in table.items():
            ours, theirs = (1000 * median(column) for column in zip(*pairs, strict=True))
            ratios = [other / own for own, other in pairs]
            spread = f"{median(ratios):7.1f}  ({min(ratios):.1f}, {max(ratios):.1f})"
            print(f"{what:25}{against:13}{ours:9.2f}{theirs:12.2f}{spread}")

        idle = median(own for own, _ in table["A short program", "python -I"])
        flooded = p99(beside_a_flood(sandbox, programs * 5))
        print(f"p99 beside a flood: {1000 * flooded:.1f} ms, {flooded / idle:.1f} times the median")
        for package in ("scipy.stats", "pandas"):
            sandbox.run(f"import {package}")
        time.sleep(1)  # For the last runs to be replaced.
        print(f"Idle memory, with every zygote: {pss_mib(executor.process.pid):.0f} MiB (PSS)")


if __name__ == "__main__":
    main()
