"""The fitted vote on four models' replies to GSM8K and MultiArith, beside other ways to vote.

Each model has two reasonings and two programs for a problem. They are read by the real tools and
run in the real sandbox. Profiles are fitted on the first 300 problems. With --develop, the figures
are cross-validated on those, and otherwise they are for the rest. "no labels" is the fit of
`calibrate --unlabelled`.
"""

import argparse
import asyncio
import contextlib
import functools
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mathvote import Attempt, AttemptFailed, Cause, Context, Message, Settings, Step, Usage
from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer
from mathvote.calibration.fitting import Fitter
from mathvote.calibration.unlabelled import with_estimated_truth
from mathvote.calibration.validation import Attempted, Trial, cross_validate, describe
from mathvote.evaluation.intervals import describe_change
from mathvote.executors.choice import open_executor
from mathvote.executors.client import ExecutorClient
from mathvote.marking.marker import mark
from mathvote.tools.registry import Toolbox
from mathvote.voting.profile import Conditions, ModelName
from mathvote.voting.strategies import Planning
from tests.support.needs import DATA

SETS = ("gsm8k", "multiarith")
MODELS = ("code001", "text003", "gpt-3.5-turbo", "gpt4")
TOOLS, FITTED_ON = ("code", "cot"), 300


class SecondCall(Exception):
    """A tool asked for a reply that was not recorded."""


class Recording:
    """A model with one reply."""

    def __init__(self, reply: str) -> None:
        self._replies = [reply.strip("\r\n").rstrip()]

    async def ask(self, messages: Sequence[Message]) -> str:
        if not self._replies:
            raise SecondCall
        return self._replies.pop()


async def attempt(tool: str, question: Question, reply: str, executor: ExecutorClient) -> Attempt:
    work: list[Step] = []
    context = Context(
        model=Recording(reply),
        executor=executor,
        shots=0,
        faithful=False,
        show=lambda label, text: work.append(Step(label, text)),
    )
    made = Attempt(tool=tool, cause=Cause.UNREADABLE, usage=Usage(1))
    try:
        made = replace(
            made, value=await Toolbox().find(tool).attempt(question, context), cause=None
        )
    except SecondCall:  # No second call was recorded, so the reasoning is read as best it can be.
        value = read_answer(reply, question)
        made = replace(made, value=value, cause=None if value else made.cause)
    except AttemptFailed:  # No repair was recorded either, so the next turn is a plain repeat.
        made = replace(made, cause=Cause.TRUNCATED)
    return replace(made, work=tuple(work))


async def read_problems(name: str, count: int | None) -> list[Attempted]:
    lines = (DATA / f"recorded/faithful/{name}.jsonl").read_bytes().splitlines()
    problems = []
    async with contextlib.AsyncExitStack() as stack:
        executor = open_executor(Settings())
        stack.push_async_callback(executor.close)
        for row in map(json.loads, lines[:count]):
            question = Question(row["question"])
            attempts = (
                attempt(tool, question, each, executor) for tool in TOOLS for each in row[tool]
            )
            problems.append(labelled(await asyncio.gather(*attempts), question, row["answer"]))
    return problems


def labelled(attempts: Sequence[Attempt], question: Question, key: str) -> Attempted:
    is_right = functools.cache(lambda answer: mark(answer, key, question).verdict == "correct")
    return Attempted(attempts, Agreement(question), is_right)


def with_stronger(problems: Sequence[Attempted], stronger: Sequence[Attempted]) -> list[Attempted]:
    """The stronger model's first attempt with each tool joins those of the weaker."""
    return [
        Attempted(
            [*own.attempts, *(replace(each, escalated=True) for each in other.attempts[::2])],
            own.agreement,
            own.is_right,
        )
        for own, other in zip(problems, stronger, strict=True)
    ]


def measure(problems: Sequence[Attempted], target: float) -> list[dict[str, Any]]:
    sources = list(problems[0].example.places)
    planning = Planning(
        tools=TOOLS,
        in_reserve=frozenset(),
        temperature=0,
        max_calls=len(problems[0].attempts),
        min_agreement=1,
        can_escalate=sources[-1].escalated,
    )
    models = dict.fromkeys(TOOLS, ModelName(model="recorded"))
    conditions = Conditions(models=models, prompts="", shots=0, temperature=0, as_published=False)
    fitted_on, others = problems[:FITTED_ON], problems[FITTED_ON:]
    table = [each.example for each in fitted_on]
    fitter, trial = Fitter(table, conditions, "recorded"), Trial(planning, "code", target)
    estimated = with_estimated_truth(table)
    blind = Fitter(estimated, conditions, "recorded", "estimated").fit(estimated)
    if not others:
        outcomes = [(each, trial.fitted(blind, each).solution, 1.0) for each in fitted_on]
        return [
            *cross_validate(fitter, fitted_on, trial),
            {"name": "no labels", **describe(outcomes)},
        ]
    profile = fitter.fit(table)
    ways = {str(s): [trial.single(s, each).solution for each in others] for s in sources}
    ways["unfitted vote"] = [trial.unfitted(each).solution for each in others]
    ways["fitted vote"] = fitted = [trial.fitted(profile, each).solution for each in others]
    ways["no labels"] = [trial.fitted(blind, each).solution for each in others]
    rows = []
    for name, solutions in ways.items():
        pairs = [
            (each.is_solved_by(ours), each.is_solved_by(theirs))
            for each, ours, theirs in zip(others, fitted, solutions, strict=True)
        ]
        gain = describe_change(pairs.count((True, False)), pairs.count((False, True)), len(pairs))
        outcomes = [(each, solution, 1.0) for each, solution in zip(others, solutions, strict=True)]
        rows.append({"name": name, **describe(outcomes), "gain": gain})
    return rows


def show(title: str, rows: Sequence[dict[str, Any]]) -> None:
    print(title)
    for row in rows:
        line = f"  {row['name']:14} {row['accuracy']:6.1%} in {row['calls']:.2f} calls"
        line += f", {row['stronger_calls']:.2f} of them stronger" * bool(row["stronger_calls"])
        if reliability := row["confidence"]:
            line += f"; calibration error {reliability['calibration_error']:.3f}"
            for level in (each for each in reliability["levels"] if each["at_least"] == 0.9):
                line += f"; at 0.9: {level['accuracy']:.1%} right, {level['coverage']:.0%} of all"
        elif gain := row.get("gain"):
            low, high = (100 * end for end in gain["interval"])
            line += f"; the fitted vote gains {100 * gain['difference']:+.1f}"
            line += f" ({low:+.1f} to {high:+.1f})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--target", type=float, default=0.9)
    options = parser.parse_args()
    count = FITTED_ON if options.develop else None
    names = (f"{data}_{model}" for data in SETS for model in MODELS)
    read = {name: asyncio.run(read_problems(name, count)) for name in names}
    read["gsm8k_gpt-3.5-turbo, then gpt4"] = with_stronger(
        read["gsm8k_gpt-3.5-turbo"], read["gsm8k_gpt4"]
    )
    for title, problems in read.items():
        show(title, measure(problems, options.target))


if __name__ == "__main__":
    main()
