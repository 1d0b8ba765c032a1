"""The embedded engine against that of mathvote 0.2.0, llama.cpp and OpenVINO.

Each engine makes the same calls: those of 40 development problems in a batch, and those of 6 more,
one problem at a time. All are in memory together, and take turns on the CPUs. The peers need
`uv pip install --group peers`, and a `llama-server` on the path that was built for this CPU.
"""

import argparse
import asyncio
import contextlib
import importlib
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.embedded import calls
from benchmarks.embedded.fidelity import checkpoint_of, top_token_shares
from benchmarks.embedded.turns import Contender, take_turns
from mathvote.models.embedded import cache, catalog
from tests.compatibility.versions import TODAY, Version, released
from tests.support.needs import DATA

# llama.cpp is bound by arithmetic long before its 16 slots are full, and more would not fit.
ENGINES = ("ours", "release", "llama_cpp:Q8_0@8", "openvino:int8")
BATCH, SINGLES = 40, 6
# The problems whose first replies are checked against the unquantised weights.
CHECKED = 12
RELEASE = "b656d11"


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


def accurate_release(folder: Path) -> Version:
    """Unpacks the release, with the option that keeps ONNX Runtime's products from saturating.

    It changes nothing on a CPU with VNNI.
    """
    version = released(RELEASE, folder)
    file = folder / "orchestrator/mathvote/models/embedded/sessions.py"
    before, after = file.read_text("utf-8").split('"use_env_allocators"')
    file.write_text(f'{before}"x64quantprecision", "use_env_allocators"{after}', "utf-8")
    return version


def start(engine: str, options: argparse.Namespace, stack: contextlib.ExitStack) -> Contender:
    """An engine is NAME, or NAME:PRECISION for a peer.

    With @N after it, N problems run at once. Each +VARIABLE=VALUE after that is set for it.
    """
    engine, *variables = engine.split("+")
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
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    version = accurate_release(folder) if name == "release" else TODAY
    command = [sys.executable, "-m", "benchmarks.embedded.replay", json.dumps(job)]
    environment = version.environment | dict(each.split("=", 1) for each in variables)
    return stack.enter_context(Contender(command, os.environ | environment))


def print_table(contenders: dict[str, Contender], batch: int, singles: int) -> None:
    print("| Engine | Problems an hour | Seconds for one | Tokens written | Peak GB |")
    print("|---|---|---|---|---|")
    first = next(iter(contenders.values()))
    for engine, own in contenders.items():
        together, alone = own.seconds("batch", "end"), own.seconds("singles", "batch")
        print(
            f"| {engine} | {3_600 * batch / together:,.0f} "
            f"({first.seconds('batch', 'end') / together:.2f}) "
            f"| {alone / singles:.1f} ({alone / first.seconds('singles', 'batch'):.2f}) "
            f"| {own.results['tokens']:,} | {own.results['peak_bytes'] / 1e9:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=ENGINES, help=start.__doc__)
    parser.add_argument("--model", default=catalog.DEFAULT)
    parser.add_argument("--batch", type=int, default=BATCH, help="fewer problems, for a trial")
    parser.add_argument("--singles", type=int, default=SINGLES)
    parser.add_argument("--speed-only", action="store_true", help="leave out the check of replies")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        contenders = {engine: start(engine, options, stack) for engine in options.engines}
        take_turns(list(contenders.values()))
    for engine in [name for name, each in contenders.items() if "failed" in each.results]:
        print(f"{engine} failed after {contenders.pop(engine).calls} calls")
    print_table(contenders, options.batch, options.singles)
    if not options.speed_only:
        problems = calls.load(recorded_calls(options.model))[: min(CHECKED, options.batch)]
        replies = {engine: each.results["replies"] for engine, each in contenders.items()}
        for engine, (share, count) in top_token_shares(options.model, problems, replies).items():
            print(f"{engine}: {share:.1%} of {count:,} tokens are the unquantised model's top one")


if __name__ == "__main__":
    main()
