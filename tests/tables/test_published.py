"""Public benchmarks load as published, and each answer agrees with itself and with no other."""

import functools
import itertools
import json
import re

import pytest

from mathvote.answers.agreement import Agreement
from mathvote.answers.choosing import as_choice
from mathvote.answers.display import written_in_full
from mathvote.answers.question import Question
from mathvote.answers.reading import read_stated
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.support.comparing import agreements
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


@functools.cache
def load(name):
    return list(ProblemFile(need_data(name), ReadOptions(), scored=True).problems())


def boxed(text, question):
    return read_stated(rf"So the answer is \boxed{{{text}}}.", Question.of(question))


@pytest.mark.parametrize("name", FILES)
def test_every_answer_agrees_with_itself(name):
    problems = load(name)
    assert len(problems) == len(need_data(name).read_bytes().strip().split(b"\n"))
    misread = []
    for problem in problems:
        question = Question.of(problem.question).as_printed
        restated = boxed(written_in_full(problem.expected), question)
        if not (restated and Agreement(question).holds(restated, problem.expected)):
            misread.append((problem.expected, restated))
    assert misread == []


@pytest.mark.parametrize("name", FILES)
def test_no_answer_agrees_with_a_different_one_in_its_file(name):
    """Two numbers may agree only as near roundings, and two texts only if their words are alike."""
    answers, holds = {each.expected for each in load(name)}, Agreement().holds
    numbers = sorted((each for each in answers if each.kind != "text"), key=lambda a: a.value)
    pairs = [
        *itertools.combinations(numbers, 2),
        *itertools.product(answers - set(numbers), answers),
    ]

    def words(answer):
        return sorted(re.findall(r"-?\d+|[a-z]+", re.sub(r"_\{?\d+", "", str(answer).lower())))

    def are_alike(first, second):
        if {(each.written, each.unit) for each in (first, second)} == {
            (r"\pi", None),
            ("180", "°"),
        }:
            return True
        if first.value is None or second.value is None:
            return [w for w in words(first) if w != "the"] == [
                w for w in words(second) if w != "the"
            ]
        places = max(first.places, second.places)
        if first.is_percentage != second.is_percentage:
            return first.value in (second.value, second.value * 100, second.value / 100)
        return first.value == second.value or (
            places >= 2 and abs(first.value - second.value) <= 0.0051
        )

    assert [pair for pair in pairs if holds(*pair) and not are_alike(*pair)] == []


@pytest.mark.parametrize("name", [name for name in FILES if "task6" not in name])
def test_options_are_found_in_multiple_choice_questions_and_nowhere_else(name):
    for problem in load(name):
        question = Question.of(problem.question)
        has_options = "task3" in name or "task7" in name or r"\textbf{(E)}" in question
        assert question.options.binding == has_options, question
        assert as_choice(problem.expected, question), question


@pytest.mark.parametrize(
    "name", ["gsm8k/test.jsonl", "gsm8k/train_first500.jsonl", "math500/test.jsonl"]
)
def test_rounding_as_asked_leaves_every_published_answer_right(name):
    for problem in load(name):
        question = Question.of(problem.question)
        if question.rounding:
            assert question.rounding.apply(problem.expected) == problem.expected, question


def test_competition_answers_keep_their_meaning(executor):
    """Changing one digit must change the answer, so no part of it was dropped in reading."""
    lines = need_data("math500/test.jsonl").read_text("utf-8").splitlines()
    pairs = []
    for line, problem in zip(lines, load("math500/test.jsonl"), strict=True):
        text = json.loads(line)["answer"]
        # The last digit that is no part of a unit or a base.
        last = r"(?<![_^])(?<!_\{)\d(?=\D*(?:[_^]\{?\d\}?)?\D*$)"
        changed = re.sub(last, lambda digit: str(int(digit[0]) % 7 + 2), text)
        if changed != text:
            pairs.append(("", [problem.expected, boxed(changed, problem.question)]))
    assert len(pairs) > 450
    found = zip(agreements(executor.address, pairs), pairs, strict=True)
    assert [pair for agreement, (_, pair) in found if agreement.holds(*pair)] == []
