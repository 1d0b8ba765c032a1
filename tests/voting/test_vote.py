from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote import Answer, Attempt, Decision
from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key
from mathvote.voting.vote import Vote
from tests.support.needs import cases

TOOLS = ("math", "code", "cot")


def take(attempts, priority="code", min_agreement=1, question=""):
    return Vote(priority, min_agreement).take(attempts, Agreement(Question(question)), TOOLS)


NEAR = ["1/8", "0.12", "0.13", "0.125", "12.5%", "12.5", "1/3", "0.33", "33%", "33", "7", "12:30"]
NEAR += ["7 m", "7 cm", "700 cm", "0.13 m"]
answers = st.sampled_from(NEAR).map(lambda text: read_key(text, Question()))
ballots = st.lists(st.builds(Attempt, tool=st.sampled_from(TOOLS), value=answers), max_size=7)
priorities = st.sampled_from([*TOOLS, "none"])


def as_given_by(tool, text):
    if tool == "cot":
        return read_key(text, Question())
    return Answer.from_float(Decimal(text)) if "." in text else Answer.exact(Fraction(text))


def attempts(*pairs):
    return [Attempt(tool=tool, value=Answer.exact(value)) for tool, value in pairs]


@pytest.mark.parametrize("case", cases("votes"))
def test_case(case):
    cast = [Attempt(tool=t, value=case[t] and as_given_by(t, case[t])) for t in TOOLS]
    assert take(cast, case["priority"]).answer == case["answer"]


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
    assert take(attempts(*zip(TOOLS, values, strict=False))).decision is decision


def test_two_tools_outweigh_two_samples_of_one():
    assert take(attempts(("code", 1), ("code", 1), ("math", 2), ("cot", 2))).answer == "2"


def test_too_little_agreement_leaves_only_candidates():
    solution = take(attempts(("code", 1), ("code", 1), ("cot", 2)), min_agreement=2)
    assert (solution.answer, [c.answer for c in solution.candidates]) == (None, ["1", "2"])


@pytest.mark.parametrize("values", [[9, 1, 5], [1, 9, 5], [9, 1, 1, 9]])
def test_of_one_tools_answers_that_tie_the_earliest_wins(values):
    assert take(attempts(*(("cot", value) for value in values))).number == values[0]


@given(st.permutations(TOOLS), ballots, priorities)
def test_which_tool_ends_first_never_changes_the_verdict(order, cast, priority):
    arrived = sorted(cast, key=lambda ballot: order.index(ballot.tool))
    assert take(arrived, priority) == take(cast, priority)


@given(ballots.filter(bool), st.sampled_from(TOOLS))
def test_the_winner_is_an_answer_that_was_given(cast, priority):
    winner = take(cast, priority).value
    assert {winner, winner.with_unit(None)} & {attempt.value for attempt in cast}


@pytest.mark.parametrize(
    ("question", "given", "verdict"),
    [
        ("", ["50", "50 cm", "50"], ("50", "cm", "unanimous")),
        ("", ["50 m", "50", "50 cm"], ("50", "m", "tie_break")),
        ("", ["25/6", "4.17 kg", "25/6"], ("25/6", "kg", "unanimous")),
        ("", ["84 pears", "84 fruits", "84"], ("84", "pears", "unanimous")),
        ("How many minutes?", ["1.5 hours", "90", "90 minutes"], ("90", "minutes", "unanimous")),
        (
            "",
            ["135 min", "(2, 15)", "2 hours 15 minutes"],
            ("2 hours 15 minutes", None, "unanimous"),
        ),
        ("", ["2", "2", "2 hours 15 minutes"], ("2", None, "majority")),
    ],
)
def test_units_in_the_vote(question, given, verdict):
    cast = [
        Attempt(tool=t, value=read_key(text, Question()))
        for t, text in zip(TOOLS, given, strict=True)
    ]
    solution = take(cast, question=question)
    assert (solution.answer, solution.unit, solution.decision) == verdict
