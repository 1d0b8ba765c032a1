"""Public benchmarks load as published, and each answer agrees with itself and with no other."""

import asyncio
import json
import re

import pytest

from mathvote import Answer, Settings
from mathvote.answers.agreement import agree
from mathvote.answers.options import as_choice, choices
from mathvote.answers.reading import read_answer
from mathvote.executors.choice import open_executor
from mathvote.solver.comparison import Comparison
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.support.needs import need_data

FILES = [
    *(
        f"numglue/task{name}.jsonl"
        for name in ("1_test", "2_test", "3_test", "4_test", "4_dev", "8_test")
    ),
    *(f"numglue/task{number}_test_first200.jsonl" for number in (6, 7)),
    *("gsm8k/test.jsonl", "gsm8k/train_first500.jsonl", "math500/test.jsonl"),
    *("mgsm/mgsm_de.tsv", "mgsm/mgsm_zh.tsv"),
]


@pytest.mark.parametrize("name", FILES)
def test_every_answer_is_read(name):
    path = need_data(name)
    problems = list(ProblemFile(path, ReadOptions(), scored=True).problems())
    assert len(problems) == len(path.read_bytes().strip().split(b"\n"))
    misread = []
    for expected in (problem.expected for problem in problems):
        restated = read_answer(rf"So the answer is \boxed{{{expected.written}}}.")
        other = (
            Answer.text(f"not {expected}")
            if expected.value is None
            else Answer.exact(abs(expected.value) * 2 + 1)
        )
        if not agree(restated, expected) or agree(other, expected):
            misread.append((expected, restated))
    assert misread == []


@pytest.mark.parametrize("name", [name for name in FILES if "task6" not in name])
def test_options_are_found_in_the_multiple_choice_tasks_and_nowhere_else(name):
    for problem in ProblemFile(need_data(name), ReadOptions(), scored=True).problems():
        options = choices(problem.question)
        assert bool(options) == ("task3" in name or "task7" in name), problem.question
        assert not options or as_choice(problem.expected, options), problem.question


def test_competition_answers_keep_their_meaning(executor):
    """Changing one digit must change the answer, so no part of it was dropped in reading."""
    path = need_data("math500/test.jsonl")
    published = [json.loads(line)["answer"] for line in path.read_text("utf-8").splitlines()]
    problems = ProblemFile(path, ReadOptions(), scored=True).problems()
    pairs = []
    for text, problem in zip(published, problems, strict=True):
        # The last digit that is no part of a unit or a base.
        last = r"(?<![_^])(?<!_\{)\d(?=\D*(?:[_^]\{?\d\}?)?\D*$)"
        changed = re.sub(last, lambda digit: str(int(digit[0]) % 7 + 2), text)
        if changed != text:
            pairs.append((problem.expected, read_answer(rf"\boxed{{{changed}}}")))

    async def wrongly_equal():
        client = open_executor(Settings(executor=executor.address))

        async def check(pair):
            comparison = Comparison("", client.run)
            await comparison.add(pair)
            return agree(*pair, comparison.equal)

        found = [pair for pair in pairs if await check(pair)]
        await client.close()
        return found

    assert len(pairs) > 450
    assert asyncio.run(wrongly_equal()) == []
