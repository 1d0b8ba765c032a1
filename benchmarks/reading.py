"""How today's tools and the first release's read recorded replies.

Right is the answer that a reply states, whether or not it solves the problem. That is found without
our readers: the one number in a reasoning's closing "The answer is", "ans =" or box, and the value
that a program leaves or prints when it runs as it is. `reading_audit.jsonl` has model-labelled
answers for the replies that those rules miss or get wrong. A reply with no label that is given an
answer counts as misread, and --list shows it.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from tests.compatibility.versions import RELEASES, TODAY, Version, released
from tests.support.needs import DATA
from tests.support.processes import start_executor
from tests.support.sandbox import Sandbox

HERE = Path(__file__).parent
DEVELOPMENT_ROWS = 300
CLOSING = re.compile(
    r"(?:answer is|^ans =|^answer =|^final answer:|\\boxed\{)(?P<words>(?:(?!answer is)[^\n?])*)\Z",
    re.IGNORECASE | re.MULTILINE,
)
NUMBER = re.compile(r"-?\$?(?:\d+(?:[, ]\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?")


class Reply(NamedTuple):
    name: str
    tool: str
    question: str
    text: str
    is_development: bool


def recorded() -> Iterator[Reply]:
    for path in sorted((DATA / "recorded").glob("*/*.jsonl")):
        for number, row in enumerate(map(json.loads, path.read_bytes().splitlines())):
            generated = row.get("generated", [])
            programs = row.get("code", [generated] if isinstance(generated, str) else generated)
            # These replies hold a program, and then prose that ends in a box.
            reasonings = programs if path.parent.name == "tora" else row.get("cot", [])
            for tool, texts in (("cot", reasonings), ("code", programs)):
                for place, text in enumerate(texts if "question" in row else ()):
                    name = f"{path.stem} {number} {tool} {place}"
                    yield Reply(name, tool, row["question"], text, number < DEVELOPMENT_ROWS)


def as_number(text: str) -> float | None:
    try:
        return float(Fraction(re.sub(r"[][,$ ]", "", text)))
    except (ValueError, ZeroDivisionError, OverflowError):
        return None


def stated(reply: Reply, sandbox: Sandbox) -> float | None:
    if reply.tool == "cot":
        closing = CLOSING.search(reply.text.strip())
        words = closing["words"].rpartition("=")[2] if closing else ""
        numbers = NUMBER.findall(words.partition("}")[0] if "frac" not in words else words)
        return as_number(numbers[0]) if len(numbers) == 1 else None
    if fenced := re.search(r"```python\n(.*?)(?:```|\Z)", reply.text, re.DOTALL):
        run = sandbox.run(fenced[1] + "\nresult = None")
        return as_number(run.stdout.strip().rpartition("\n")[2]) if not run.error else None
    found = "\nresult = globals().get('ans', globals().get('answer', globals().get('result')))"
    return as_number(sandbox.run("import math\n" + reply.text.strip() + found).value.text)


def read_with(version: Version, address: str, replies: list[Reply]) -> list[dict[str, Any]]:
    done = subprocess.run(
        [sys.executable, "-P", HERE / "recorded_readings.py", address],
        input=json.dumps([[each.tool, each.question, each.text] for each in replies]).encode(),
        env=os.environ | version.environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    readings: list[dict[str, Any]] = json.loads(done.stdout)
    return readings


def judge(reading: dict[str, Any], label: float | str | None) -> str:
    if reading["outcome"] != "answered":
        return (
            "no answer stated"
            if label is None and reading["outcome"] == "failed"
            else str(reading["outcome"])
        )
    if isinstance(label, int | float) and reading["number"] is not None:
        return (
            "right"
            if math.isclose(reading["number"], label, rel_tol=1e-9, abs_tol=1e-11)
            else "misread"
        )
    return "right" if reading["text"] == label else "misread"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="each file's first rows alone")
    parser.add_argument("--tool", choices=["cot", "code"], help="one tool's replies alone")
    parser.add_argument("--list", type=Path, help="write each reply that is not read right here")
    options = parser.parse_args()
    replies = [r for r in recorded() if r.is_development or not options.development]
    replies = [r for r in replies if options.tool in (None, r.tool)]
    audit = map(json.loads, (HERE / "reading_audit.jsonl").read_bytes().splitlines())
    audited = {row["reply"]: row["states"] for row in audit}
    with (
        start_executor() as executor,
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(3) as pool,
    ):
        sandbox = Sandbox(executor.address)
        labels = list(pool.map(lambda r: audited.get(r.name, stated(r, sandbox)), replies))
        versions = released(RELEASES[0], Path(folder)), TODAY
        before, now = pool.map(lambda each: read_with(each, executor.address, replies), versions)

    counts: Counter[tuple[str, ...]] = Counter()
    listed = []
    for reply, label, old, new in zip(replies, labels, before, now, strict=True):
        rows = "development" if reply.is_development else "reporting"
        was, verdict = judge(old, label), judge(new, label)
        counts.update([(rows, reply.tool, "release", was), (rows, reply.tool, "today", verdict)])
        counts[rows, reply.tool, "today", "newly misread"] += (was, verdict) == ("right", "misread")
        if verdict not in ("right", "no answer stated"):
            listed.append(
                {
                    **reply._asdict(),
                    "verdict": verdict,
                    "was": was,
                    "label": label,
                    "release": old,
                    "today": new,
                }
            )
    kinds = ("right", "misread", "second call", "failed", "no answer stated", "newly misread")
    print("rows", "tool", "version", "replies", *kinds, sep=" | ")
    for group in sorted({key[:3] for key in counts}):
        figures = [counts[*group, kind] for kind in kinds]
        total = sum(figures[:-1])
        print(*group, total, *(f"{count} ({count / total:.2%})" for count in figures), sep=" | ")
    if options.list:
        options.list.write_text("".join(json.dumps(each) + "\n" for each in listed), "utf-8")


if __name__ == "__main__":
    main()
