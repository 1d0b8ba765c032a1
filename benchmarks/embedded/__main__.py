"""The embedded engine against the latest release's, llama.cpp and OpenVINO.

Each engine makes the same calls: those of 40 development problems in a batch, and those of 6 more,
one problem at a time. The peers need `uv pip install --group peers`, and llama.cpp needs a
`llama-server` on the path that was built for this CPU.
"""

import argparse
import asyncio
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.embedded import calls
from benchmarks.embedded.fidelity import checkpoint_of, top_token_shares
from mathvote.models.embedded import cache, catalog
from tests.compatibility.versions import RELEASES, TODAY, released
from tests.support.needs import DATA
from tests.support.processes import ROOT

ENGINES = ("ours", "release", "llama_cpp:Q8_0", "llama_cpp:Q4_0", "openvino:int8", "openvino:int4")
BATCH, SINGLES = 40, 6
# The problems whose first replies are checked against the unquantised weights.
CHECKED = 12


def recorded_calls(model: str) -> Path:
    """The file of the problems' calls, which is made on first use."""
    file = kept(model, "calls.json")
    if not file.exists():
        rows = (DATA / "numglue/task4_dev.jsonl").read_bytes().splitlines()[: BATCH + SINGLES]
        asyncio.run(calls.record(model, [json.loads(row)["question"] for row in rows], file))
    return file


def kept(model: str, name: str) -> Path:
    """Where a file that is made for this model stays between runs."""
    folder = cache.root() / "peers" / cache.locate(model).name
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def measure(engine: str, options: argparse.Namespace) -> dict[str, Any]:
    """An engine is NAME, or NAME:PRECISION for a peer. With @N, N problems run at once."""
    engine, _, at_once = engine.partition("@")
    name, _, precision = engine.partition(":")
    job = vars(options) | {"peer": precision and name, "at_once": int(at_once or 0)}
    job["calls"] = str(recorded_calls(options.model))
    if precision:
        source, converted = checkpoint_of(options.model), kept(options.model, f"{name}-{precision}")
        if not converted.exists():
            peer = importlib.import_module(f"benchmarks.peers.{name}")
            peer.convert(source, converted, precision)
        job |= {"checkpoint": str(source), "converted": str(converted)}
    with tempfile.TemporaryDirectory() as folder:
        version = released(RELEASES[-1], Path(folder)) if name == "release" else TODAY
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.embedded.replay"],
            input=json.dumps(job).encode(),
            env=os.environ | version.environment,
            cwd=ROOT,
            stdout=subprocess.PIPE,
            check=True,
        )
    figures: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=ENGINES, help=measure.__doc__)
    parser.add_argument("--model", default=catalog.DEFAULT)
    parser.add_argument("--batch", type=int, default=BATCH, help="fewer problems, for a trial")
    parser.add_argument("--singles", type=int, default=SINGLES)
    parser.add_argument("--speed-only", action="store_true", help="leave out the check of replies")
    options = parser.parse_args()

    print("| Engine | Problems an hour | Seconds for one | Tokens written | Peak GB |")
    print("|---|---|---|---|---|")
    results: dict[str, dict[str, Any]] = {}
    for engine in options.engines:
        own = results[engine] = measure(engine, options)
        first = results[options.engines[0]]
        rate, seconds = (own[key] / (first[key] or 1) for key in ("an hour", "seconds alone"))
        print(
            f"| {engine} | {own['an hour']:,.0f} ({rate:.2f}) | {own['seconds alone']:.1f} "
            f"({seconds:.2f}) | {own['tokens']:,} | {own['peak GB']:.1f} |",
            flush=True,
        )
    if not options.speed_only:
        problems = calls.load(recorded_calls(options.model))[: min(CHECKED, options.batch)]
        replies = {engine: figures["replies"] for engine, figures in results.items()}
        for engine, (share, count) in top_token_shares(options.model, problems, replies).items():
            print(f"{engine}: {share:.1%} of {count:,} tokens are the unquantised model's top one")


if __name__ == "__main__":
    main()
