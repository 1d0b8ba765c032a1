"""The default model's accuracy and confidence, on rows that its profile was not fitted on.

It runs `mathvote eval` with the default settings in FOLDER, where it can resume.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.accuracy import sets
from mathvote.evaluation.intervals import wilson
from mathvote.evaluation.reliability import Judged, describe_reliability
from mathvote.evaluation.report import RESULTS
from mathvote.voting.fitted import SURE

Results = Sequence[dict[str, Any]]
# Twice the usual batch is faster where most problems need a thought, and takes more memory.
_FLAGS = ("--seed=1", "--concurrency=32")
_HEADINGS = (
    "Set",
    "Right",
    "95% interval",
    "Calls for a problem",
    "Sure",
    "Right when sure",
    "Calibration error",
    "Called unanswerable",
)


def solve(problems: sets.Sets, folder: Path) -> Results:
    folder.mkdir(parents=True, exist_ok=True)
    sets.write(problems, file := folder / "problems.jsonl")
    command = ["mathvote", "eval", str(file), f"--out={folder / 'run'}", *_FLAGS]
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=sys.stderr)
    return [json.loads(line) for line in (folder / "run" / RESULTS).read_bytes().splitlines()]


def sure_of(results: Results) -> Results:
    return [each for each in results if each["answer"] and each["confidence"] >= SURE]


def refused(results: Results) -> Results:
    return [each for each in results if each["unanswerable"]]


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "None"


def table_row(name: str, results: Results) -> str:
    right, sure = sum(each["right"] for each in results), sure_of(results)
    low, high = wilson(right, len(results))
    judged = [Judged(each["confidence"], each["right"]) for each in results if each["answer"]]
    cells = (
        name,
        share(right, len(results)),
        f"{100 * low:.0f} to {100 * high:.0f}",
        f"{statistics.fmean(each['usage']['model_calls'] for each in results):.2f}",
        f"{len(sure) / len(results):.0%}",
        share(sum(each["right"] for each in sure), len(sure)),
        f"{describe_reliability(judged)['calibration_error']:.3f}",
        str(len(refused(results))),
    )
    return f"| {' | '.join(cells)} |"


def show(by_set: dict[str, Results]) -> None:
    damaged = by_set.pop(sets.MISSING, ())
    sound = [each for results in by_set.values() for each in results]
    print(f"| {' | '.join(_HEADINGS)} |\n{'|---' * len(_HEADINGS)}|")
    for name, results in (by_set | {"All": sound}).items():
        print(table_row(name, results))
    print(f"With a missing fact, called unanswerable: {share(len(refused(damaged)), len(damaged))}")
    print(f"With a missing fact, given a sure answer: {share(len(sure_of(damaged)), len(damaged))}")


def main() -> None:
    problems = sets.for_measuring()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=problems, default=list(problems))
    options = parser.parse_args()
    results = solve({name: problems[name] for name in options.sets}, options.folder)
    show({name: [e for e in results if e["columns"]["set"] == name] for name in options.sets})


if __name__ == "__main__":
    main()
