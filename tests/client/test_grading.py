"""`mathvote.grade`, from wherever a trainer or a server may call it."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import mathvote

HOSTILE = [
    "9^9^9^9",
    "99999999!",
    "9" * 50_000,
    "(" * 900 + "1",
    "-" * 900 + "1",
    "2^" * 400 + "2",
    "√" * 900 + "2",
    r"\boxed{" * 5_000,
    "e^e^e^e^e^e",
    "sin(10^9999)",
    "1e9999 1e9999",
    ", ".join(map(str, range(200))),
    "\ud800",
    None,
    float("nan"),
]


@pytest.mark.parametrize("answer", HOSTILE, ids=lambda answer: ascii(answer)[:16])
def test_no_answer_raises_or_passes(answer):
    assert mathvote.grade(answer, "84").verdict in ("incorrect", "unsure")


@pytest.mark.parametrize("key", [0.75, Fraction(3, 4), np.float64(0.75), np.array(["3/4"])])
def test_a_key_may_be_a_number(key):
    assert mathvote.grade(r"\boxed{\frac34}", key).verdict == "correct"


def test_it_works_from_threads_and_within_an_event_loop():
    def verdict(n):
        return mathvote.grade(rf"\sqrt{{{n * n * 2}}} + 10^{{-{n}}}", f"{n}√2 + 1/10^{n}").verdict

    async def within_a_loop():
        return verdict(2)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(verdict, range(3, 60))) == {"correct"}
    assert asyncio.run(within_a_loop()) == "correct"


PROGRAM = r"""
import os, sys
import psutil
import mathvote

print(mathvote.grade("(x+1)^2", "x^2+2x+1").verdict, len(psutil.Process().children()))
print(mathvote.grade(r"\sum_{n=1}^{4} n", "10").verdict, flush=True)
if not os.fork():
    print(mathvote.grade(r"\sum_{n=1}^{3} n", "6").verdict, flush=True)
    os._exit(0)
os.wait()
print(sorted({"grpc", "sympy", "math_verify"} & set(sys.modules)))
"""


def test_the_sandbox_starts_on_first_need_and_serves_a_forked_worker():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["correct 0", "correct", "correct", "[]"], run.stderr
