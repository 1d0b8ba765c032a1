from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote import Answer, Attempt, Decision
from mathvote.answers.agreement import agree
from mathvote.answers.reading import read_value
from mathvote.voting.vote import Vote
from tests.support.needs import cases

TOOLS = ("math", "code", "cot")
VOTE = Vote("code")
NEAR = ["1/8", "0.12", "0.13", "0.125", "12.5%", "12.5", "1/3", "0.33", "33%", "33", "7", "12:30"]
answers = st.sampled_from(NEAR).map(read_value)
ballots = st.lists(st.builds(Attempt, tool=st.sampled_from(TOOLS), value=answers), max_size=7)
priorities = st.sampled_from([*TOOLS, "none"])


def as_given_by(tool, text):
    if tool == "cot":
        return read_value(text)
    return Answer.from_float(Decimal(text)) if "." in text else Answer.exact(Fraction(text))


def attempts(*pairs):
    return [Attempt(tool=tool, value=Answer.exact(value)) for tool, value in pairs]


@pytest.mark.parametrize("case", cases("votes"))
def test_case(case):
    cast = [Attempt(tool=t, value=case[t] and as_given_by(t, case[t])) for t in TOOLS]
    assert Vote(case["priority"]).take(cast).answer == case["answer"]


@pytest.mark.parametrize(
    ("values", "decision"),
    [
        ([4, 4, 4], Decision.UNANIMOUS),
        ([4, 5, 4], Decision.MAJORITY),
        ([4, 5, 6], Decision.TIE_BREAK),
        ([4], Decision.SINGLE),
        ([], Decision.NONE),
    ],
)
def test_decisions(values, decision):
    assert VOTE.take(attempts(*zip(TOOLS, values, strict=False))).decision is decision


def test_two_tools_outweigh_two_samples_of_one():
    assert VOTE.take(attempts(("code", 1), ("code", 1), ("math", 2), ("cot", 2))).answer == "2"


def test_too_little_agreement_leaves_only_candidates():
    solution = Vote("code", 2).take(attempts(("code", 1), ("code", 1), ("cot", 2)))
    assert (solution.answer, [c.answer for c in solution.candidates]) == (None, ["1", "2"])


@pytest.mark.parametrize("values", [[9, 1, 5], [1, 9, 5], [9, 1, 1, 9]])
def test_of_one_tools_answers_that_tie_the_earliest_wins(values):
    assert VOTE.take(attempts(*(("cot", value) for value in values))).number == values[0]


@given(st.permutations(TOOLS), ballots, priorities)
def test_which_tool_ends_first_never_changes_the_verdict(order, cast, priority):
    arrived = sorted(cast, key=lambda ballot: order.index(ballot.tool))
    assert Vote(priority).take(arrived, tools=TOOLS) == Vote(priority).take(cast, tools=TOOLS)


@given(ballots.filter(bool), st.sampled_from(TOOLS))
def test_the_winner_is_an_answer_that_was_given(cast, priority):
    assert Vote(priority).take(cast).value in [attempt.value for attempt in cast]


@given(answers, answers)
def test_agreement_is_reflexive_and_symmetric(first, second):
    assert agree(first, first)
    assert agree(first, second) == agree(second, first)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Option 1", "option (1)", True),
        ("(B)", "b", True),
        ("Option 1", "Option 2", False),
        ("True", "yes", True),
        ("False", "yes", False),
        ("the Patriots", "Patriots.", True),
        ("08:05", "8:05 a.m.", True),
        ("15:00", "3 pm", True),
        ("3:00 am", "3:00 pm", False),
        ("3 : 4", "3:4", True),
        ("3:4", "4:3", False),
        ("(1, 2)", r"\left(1,2\right)", True),
    ],
)
def test_texts(first, second, same):
    assert agree(Answer.text(first), Answer.text(second)) is same
