"""The public problems that the built-in profile is fitted on, and those that it is measured on.

No problem is on both sides, even translated or damaged. `twists.jsonl` makes harder rows out of
Task 4's development rows: each replaces one span of a question. Its answers are model-labelled.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.working import rows_of
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import UNANSWERABLE, ReadOptions
from tests.support.needs import DATA

MISSING = "missing fact"
_TWISTS = Path(__file__).with_name("twists.jsonl")
_PREMISES = "missing_premise/gsm8k_first300.jsonl"
# Where AQuA's and the damaged questions' fitting rows end, and MGSM's begin.
_SPLIT = 150
_SAMPLE = 60
# Model-labelled. These rows' published keys come from fractions that their questions round.
_TASK_4_KEYS = {118: "0.24", 156: "10.66", 193: "0.74", 264: "1.34", 276: "0.88"}


class Row(NamedTuple):
    question: str
    answer: str


Sets = Mapping[str, Sequence[Row]]


def for_fitting() -> Sets:
    task4 = _read("numglue/task4_dev.jsonl")[:280]  # The twists are made of later rows.
    for place, key in _TASK_4_KEYS.items():
        task4[place] = task4[place]._replace(answer=key)
    measured = {row.question for row in _read("gsm8k/test.jsonl")[:_SPLIT]}
    premises = [row for row in rows_of(_PREMISES)[:_SPLIT] if row["question"] not in measured]
    german, chinese = (_read(f"mgsm/mgsm_{code}.tsv")[_SPLIT:] for code in ("de", "zh"))
    # Those with long replies come first, so that a batch is still full near its end.
    return {
        "MATH": _read("math500/other300.jsonl")[:22],
        "AQuA": _read("aqua/dev.jsonl")[:22],
        "German": german[:25],
        "Chinese": chinese[25:40] + _read("cmath/dev.jsonl")[::6],
        MISSING: [Row(row["insufficient_question"], UNANSWERABLE) for row in premises[:40]],
        "GSM8K": _read("gsm8k/train_first500.jsonl")[:80],
        "units": _read("numglue/task1_test.jsonl")[:25],
        "Task 4, twisted": _twisted(),
        "Task 4, not whole": [row for row in task4 if not row.answer.isdigit()],
        "Task 4, whole": [row for row in task4 if row.answer.isdigit()][:155],
    }


def for_measuring() -> Sets:
    premises = rows_of(_PREMISES)[_SPLIT:]
    return {
        "Task 4": _read("numglue/task4_test.jsonl"),
        "GSM8K": _read("gsm8k/test.jsonl")[:_SPLIT],
        "MATH-500": _read("math500/test.jsonl")[:_SAMPLE],
        "German": _read("mgsm/mgsm_de.tsv")[:_SAMPLE],
        "Chinese": _read("mgsm/mgsm_zh.tsv")[_SAMPLE : 2 * _SAMPLE],
        "AQuA": _read("aqua/dev.jsonl")[_SPLIT : _SPLIT + _SAMPLE],
        MISSING: [Row(row["insufficient_question"], UNANSWERABLE) for row in premises[:_SAMPLE]],
    }


def write(sets: Sets, file: Path) -> None:
    """Writes them as one file of problems, with the name of each row's set."""
    lines = (
        json.dumps({"set": name, **row._asdict()}, ensure_ascii=False) + "\n"
        for name, rows in sets.items()
        for row in rows
    )
    file.write_text("".join(lines), "utf-8")


def _read(name: str) -> list[Row]:
    problems = ProblemFile(DATA / name, ReadOptions(), scored=True).problems()
    return [Row(each.question, str(each.expected)) for each in problems]


def _twisted() -> list[Row]:
    questions = [row["question"] for row in rows_of("numglue/task4_dev.jsonl")]
    twists = map(json.loads, _TWISTS.read_bytes().splitlines())
    return [
        Row(
            questions[each["row"]][: each["from"]]
            + each["text"]
            + questions[each["row"]][each["to"] :],
            each["answer"],
        )
        for each in twists
    ]
