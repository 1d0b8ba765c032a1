"""How well the first wrong step of a working is found, and how often a right one is faulted.

No model is called. The right attempts at a problem are stood in for by its reference solution or,
where there are any, by GPT-3.5's recorded reasoning and programs that reach the right answer.
Problems are split by the CRC-32 of their text: it reports on three fifths, or with --develop on
the two fifths that are for tuning.
"""

import argparse
import asyncio
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mathvote.answers.question import Question
from mathvote.checking.working import first_fault, first_slip
from mathvote.evaluation.intervals import wilson
from mathvote.marking.arithmetic import find_slips
from mathvote.marking.marker import mark
from mathvote.marking.working.calculations import calculations_of_formulas
from mathvote.marking.working.route import Route
from tests.support.needs import DATA
from tests.support.processes import ROOT


@dataclass(frozen=True)
class Working:
    """A labelled working. `wrong_step` counts from 1, and is None for a right working."""

    question: Question
    reference: str
    steps: Sequence[str]
    wrong_step: int | None
    ends_wrong: bool

    @property
    def key(self) -> str:
        """The answer, which stands alone on the reference solution's last line."""
        return self.reference.splitlines()[-1].strip("# ")


def rows_of(name: str) -> list[dict[str, Any]]:
    """The rows of a file of public data."""
    return [json.loads(line) for line in (DATA / name).read_bytes().splitlines()]


def is_for_tuning(problem: str) -> bool:
    """Two problems in five are for tuning, with all their workings."""
    return zlib.crc32(problem.encode()) % 5 < 2


def show(what: str, outcomes: Iterable[object]) -> None:
    """Prints a row of the table: how many outcomes are true, with a 95% interval."""
    found = list(map(bool, outcomes))
    low, high = wilson(sum(found), len(found))
    share = f"{sum(found) / len(found):.1%} ({low:.1%} to {high:.1%})"
    print(f"| {what} | {sum(found):,} of {len(found):,} | {share} |", flush=True)


def workings(develop: bool) -> dict[str, list[Working]]:
    """The workings of each data set, on one side of the split."""
    solutions = {row["question"].strip(): row["answer"] for row in rows_of("gsm8k/test.jsonl")}

    def chosen(name: str) -> Iterator[tuple[Question, dict[str, Any]]]:
        for row in rows_of(name):
            if is_for_tuning(row["problem"]) == develop:
                yield Question(row["problem"].strip()), row

    pupils = []
    for question, row in chosen("wrong_working/stepwise.jsonl"):
        reference, steps = row["reference_solution"], row["student_incorrect_solution"]
        # Each ends in a line that holds only its answer.
        ends_wrong = mark(steps[-1], reference.splitlines()[-1], question).verdict == "incorrect"
        pupils.append(Working(question, reference, steps, row["incorrect_index"] + 1, ends_wrong))
    models = [
        Working(q, solutions[q], r["steps"], r["label"] + 1 or None, not r["final_answer_correct"])
        for q, r in chosen("processbench/gsm8k.jsonl")
    ]
    return {"wrong_working": pupils, "processbench": models}


def recorded_route(working: Working, row: dict[str, Any] | None) -> Route | None:
    """The route of the recorded attempts that are right and have no slip, if there are any."""
    question, key = working.question, working.key
    if row is None:
        return None
    right = (each for each in row["cot"] if mark(each, key, question).verdict == "correct")
    prose = [each for each in right if not find_slips(each, question)]
    ends = ((each, calculations_of_formulas(each)[-1:]) for each in row["code"])
    formulas = [each for each, last in ends if last and str(last[0].result) == key.replace(",", "")]
    return Route.of(question, prose, formulas) if prose or formulas else None


def named_step(working: Working, route: Route) -> int | None:
    """The step that `check` names, given a sure vote for the key and no model to ask."""
    if working.ends_wrong:
        fault = asyncio.run(first_fault(working.steps, working.steps[-1], route))
    else:
        fault = first_slip(working.steps, working.question)
    return fault.line if fault else None


def steps_named(sets: dict[str, list[Working]], develop: bool) -> None:
    """Shows how often the labelled step is named, with each stand-in for the right attempts."""
    rows = rows_of("recorded/faithful/gsm8k_gpt-3.5-turbo.jsonl")[: 300 if develop else None]
    recorded = {row["question"].strip(): row for row in rows}
    for name, found in sets.items():
        references = [(each, Route.of(each.question, [each.reference])) for each in found]
        replies = [(each, recorded_route(each, recorded.get(each.question))) for each in found]
        paired = [pair for pair, (_, route) in zip(references, replies, strict=True) if route]
        sources: dict[str, Sequence[tuple[Working, Route | None]]] = {
            "the reference": references,
            "recorded replies": replies,
            "the reference, where there are replies": paired,
        }
        for source, routes in sources.items():
            named = [(each.wrong_step, named_step(each, route)) for each, route in routes if route]
            wrong = [(label, step) for label, step in named if label]
            show(f"`{name}`, by {source}: the wrong step is named", (a == b for a, b in wrong))
            if routes is paired:
                continue
            show(f"`{name}`, by {source}: no step is named", (not step for _, step in wrong))
            if right := [step for label, step in named if not label]:
                show(f"`{name}`, by {source}: a right working is faulted", right)
    solutions = {each.question: each for each in sets["wrong_working"]}.values()
    show(
        "`wrong_working`: a reference solution is faulted",
        (first_slip(each.reference.splitlines(), each.question) for each in solutions),
    )


def lines_accused(sets: dict[str, list[Working]], develop: bool) -> list[str]:
    """Shows how many right lines the calculator accuses, and returns what it says of them."""
    cases = map(json.loads, (ROOT / "tests/cases/working.jsonl").read_bytes().splitlines())
    solutions = rows_of("gsm8k/train_first500.jsonl" if develop else "gsm8k/test.jsonl")
    right_lines = {
        "the cases": [(each["line"], Question("")) for each in cases if not each["wrong"]],
        "GSM8K's solutions": [
            (line, Question(row["question"]))
            for row in solutions
            for line in row["answer"].splitlines()[:-1]
        ],
        "`processbench`": [
            (step, each.question)
            for each in sets["processbench"]
            for step in each.steps[: each.wrong_step and each.wrong_step - 1]
        ],
    }
    said = []
    for name, lines in right_lines.items():
        faults = [first_slip([line], question) for line, question in lines]
        show(f"Lines of {name} that the calculator accuses", faults)
        said += [f"{name}: {each.reason}" for each in faults if each]
    return said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--develop", action="store_true")
    develop = parser.parse_args().develop
    sets = workings(develop)
    print("| Measure | Count | Share (95% interval) |\n|---|---|---|")
    steps_named(sets, develop)
    print("\nThe accused lines:", *lines_accused(sets, develop), sep="\n- ")


if __name__ == "__main__":
    main()
