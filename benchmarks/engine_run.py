"""Solves problems with one engine, and prints its figures as JSON. `embedded` runs it.

It takes a JSON job on standard input, and stops when the job's seconds are up. Without a peer, it
uses only what the latest release has too.
"""

import asyncio
import importlib
import json
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

from mathvote import Settings, Solution
from mathvote.solver.core import Caller, Core, verdict

WARM_UP = "A shelf has 19 books, and gets 23 more. How many has it now?"


async def run(job: dict[str, Any]) -> None:
    core, caller = (
        Core(Settings(model=job["model"], seed=1, max_tokens=512, **job["settings"])),
        Caller(),
    )
    if job["peer"]:
        module = importlib.import_module(f"benchmarks.peers.{job['peer']}")
        peer = module.Peer(Path(job["source"]), Path(job["converted"]))
        caller = Caller(wrap=lambda backend, tool: peer)
    method, turns = core.method, asyncio.Semaphore(core.concurrency)

    async def solve(question: str) -> Solution:
        async with turns:
            return await verdict(core.begin(question, method, caller).stream())

    # Every tool reads its examples before the clock starts.
    _, every_tool = core.for_one_call({"min_agreement": 3, "max_calls": 3})
    await verdict(core.begin(WARM_UP, every_tool, caller).stream())
    started = time.perf_counter()
    keys = {asyncio.create_task(solve(question)): key for question, key in job["problems"]}
    done, _ = await asyncio.wait(keys, timeout=job["seconds"])
    seconds = time.perf_counter() - started
    solutions = [task.result() for task in done]
    answers = ((task.result().number, keys[task]) for task in done)
    figures = {
        "seconds": round(seconds),
        "solved": len(solutions),
        "an hour": round(3_600 * len(solutions) / seconds),
        "right": sum(n is not None and abs(n - key) < 0.00501 for n, key in answers),
        "calls": sum(each.usage.model_calls for each in solutions),
        "tokens written": sum(each.usage.completion_tokens for each in solutions),
        "peak GB": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, 1),
    }
    print(json.dumps(figures), flush=True)
    if len(done) < len(keys):
        os._exit(0)  # A peer cannot be interrupted in a batch. The executor ends with its parent.
    await core.close()


if __name__ == "__main__":
    asyncio.run(run(json.load(sys.stdin)))
