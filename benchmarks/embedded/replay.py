"""Makes recorded calls on one engine, in a process of its own.

Its argument is a job, as JSON. It prints a line of JSON as each call ends and each phase begins,
and last its results. Without a peer, it uses only what the releases have too.
"""

import asyncio
import importlib
import json
import resource
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.embedded.calls import Call, Rounds, load
from mathvote import Settings
from mathvote.models.backend import Reply, trial
from mathvote.models.embedded.chat import ChatFormat
from mathvote.models.embedded.model import Weights
from mathvote.models.embedded.replies import Writer
from mathvote.solver.core import Core


def say(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


async def open_writer(job: dict[str, Any], at_once: int) -> Writer:
    if not job["peer"]:
        return await Weights(job["model"], at_once).loaded()
    module = importlib.import_module(f"benchmarks.peers.{job['peer']}")
    return Writer(ChatFormat(Path(job["checkpoint"])), module.Peer(Path(job["converted"]), at_once))


async def run(job: dict[str, Any]) -> None:
    problems = load(Path(job["calls"]))
    batch, singles = problems[: job["batch"]], problems[len(problems) - job["singles"] :]
    at_once = job["at_once"] or Core(Settings(model=job["model"])).concurrency
    writer, turns = await open_writer(job, at_once), asyncio.Semaphore(at_once)

    async def ask(call: Call) -> Reply:
        reply = await writer.reply(call.request, call.thinking_tokens)
        say(called=True)
        return reply

    async def solve(rounds: Rounds) -> list[Reply]:
        async with turns:
            return [reply for calls in rounds for reply in await asyncio.gather(*map(ask, calls))]

    try:
        # Each kind of call reads its examples before the clock starts.
        calls = (call for rounds in (*batch, *singles) for each in rounds for call in each)
        for request, thinking in {(trial(c.request), c.thinking_tokens): 0 for c in calls}:
            await ask(Call(replace(request, max_tokens=16), thinking))
        say(phase="singles")
        for rounds in singles:
            await solve(rounds)
        say(phase="batch")
        replies = await asyncio.gather(*map(solve, batch))
        say(phase="end")
    finally:
        writer.close()
    peaks = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    say(
        tokens=sum(reply.usage.completion_tokens for each in replies for reply in each),
        peak_bytes=max(peak.ru_maxrss for peak in peaks) * 1024,
        replies=[[reply.text for reply in each] for each in replies],
    )


if __name__ == "__main__":
    asyncio.run(run(json.loads(sys.argv[1])))
