"""The embedded engine against the latest release's and against other libraries, and its start-up.

Each engine solves the same development problems through the real solver, once it has read the
worked examples. The peers need `uv pip install --group peers`, and cover SmolLM2-1.7B only.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import huggingface_hub

from benchmarks.measures import measure_command, timed
from mathvote import Solver
from mathvote.models.embedded import cache, catalog
from tests.compatibility.versions import RELEASES, TODAY, released
from tests.support.needs import DATA
from tests.support.processes import MATHVOTE, ROOT

ENGINES = ("ours", "release", "llama_cpp:Q4_0", "ctranslate:int8", "genai:int4")
STARTS = 7


def problems(count: int) -> list[tuple[str, float]]:
    rows = map(json.loads, (DATA / "numglue/task4_dev.jsonl").read_bytes().splitlines()[:count])
    return [(row["question"], float(row["answer"])) for row in rows]


def measure(engine: str, model: str, count: int, seconds: float | None) -> dict[str, Any]:
    """`engine` is NAME, or NAME:PRECISION for a peer. NAME@N has N problems in progress at once."""
    engine, _, concurrency = engine.partition("@")
    name, _, precision = engine.partition(":")
    job: dict[str, Any] = {"model": model, "problems": problems(count), "peer": precision and name}
    job["seconds"] = seconds
    job["settings"] = {"concurrency": int(concurrency)} if concurrency else {}
    if precision:
        files = ["*.json", "*.txt", "model.safetensors"]
        revision = catalog.revision_of(model)
        source = huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=files)
        converted = cache.root() / "peers" / f"{name}-{precision}"
        if not converted.exists():
            converted.parent.mkdir(parents=True, exist_ok=True)
            importlib.import_module(f"benchmarks.peers.{name}").convert(
                Path(source), converted, precision
            )
        job |= {"source": source, "converted": str(converted)}
    with tempfile.TemporaryDirectory() as folder:
        version = released(RELEASES[-1], Path(folder)) if name == "release" else TODAY
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.engine_run"],
            input=json.dumps(job).encode(),
            env=os.environ | version.environment,
            cwd=ROOT,
            stdout=subprocess.PIPE,
            check=True,
        )
    figures: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return figures


def start_up(model: str) -> None:
    """A fresh command against a warm solver. Neither holds anything of the question."""
    first, *questions = (question for question, _ in problems(STARTS + 1))
    solve = [*MATHVOTE, "solve", "--model", model]
    for question in (first, *questions):  # Leaves on disk the examples of every tool they call.
        measure_command([*solve, question])
    # Before the solver is loaded, whose memory would count in their peaks.
    fresh, peaks, _ = zip(*(measure_command([*solve, each]) for each in questions), strict=True)
    with Solver(model=model) as solver:
        solver.solve(first)
        warm = [timed(lambda q=question: solver.solve(q)) for question in questions]  # type: ignore[misc]
    ratio = statistics.median(one / other for one, other in zip(fresh, warm, strict=True))
    print(
        f"A fresh command takes {ratio:.2f} times a warm solve ({statistics.median(fresh):.1f} s "
        f"against {statistics.median(warm):.1f} s), and at most {max(peaks) / 1e9:.1f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=ENGINES, help=measure.__doc__)
    parser.add_argument("--model", default=catalog.SMALL)
    parser.add_argument("--problems", type=int, default=40)
    parser.add_argument("--start-up", action="store_true", help="measure only the start-up")
    parser.add_argument(
        "--patience", type=float, help="stop an engine at this many times the first one's seconds"
    )
    options = parser.parse_args()
    if options.start_up:
        return start_up(options.model)
    first = None
    for engine in options.engines:
        allowed = first and options.patience and options.patience * first["seconds"]
        figures = measure(engine, options.model, options.problems, allowed)
        first = first or figures
        bound = "more than " * (figures["solved"] < options.problems)
        ratio = figures["seconds"] / first["seconds"]
        print(f"{engine}: {figures}; the first is {bound}{ratio:.2f} times as fast", flush=True)
    return None


if __name__ == "__main__":
    main()
