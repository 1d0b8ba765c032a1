"""From a chat's turns to the one question that is solved, whatever the model makes of them."""

import asyncio

import pytest

from mathvote import Message
from mathvote.domain.errors import BadInput
from mathvote.solver.conversation import Conversation, whole_question

CRATE = "A crate holds 12 rows of 7 pears. How many pears does it hold?"
SOLVED = (Message("user", CRATE), Message("assistant", "The answer is 84."))
FOLLOW_UP, WHOLE = "What if it were 20 rows?", CRATE.replace("12", "20")
JOINED = f"{CRATE}\n{FOLLOW_UP}"


def question_of(last, earlier=(), reply=None):
    """The question, and what the model was asked."""
    asked = []

    async def ask(prompt, request):
        asked.append(request)
        return reply

    return asyncio.run(whole_question(Conversation(last, earlier), ask)), asked


@pytest.mark.parametrize(
    ("last", "reply", "expected"),
    [
        (FOLLOW_UP, f"Problem: {WHOLE}", WHOLE),
        (FOLLOW_UP, f"**Problem:** {WHOLE}", WHOLE),
        ("What if it were twenty rows?", f"Problem: {WHOLE}", WHOLE),
        ("And with 20 rows instead of 12?", f"Problem: {WHOLE}", WHOLE),
        ("Halve that.", "Problem: What is 84 halved?", "What is 84 halved?"),
        (FOLLOW_UP, "Problem: A bus goes 55 km in an hour. How far in 20 hours?", JOINED),
        (FOLLOW_UP, f"Problem: {CRATE}", JOINED),
        (FOLLOW_UP, f"Problem: {FOLLOW_UP}", JOINED),
        (FOLLOW_UP, "The answer is 140.", JOINED),
        (FOLLOW_UP, None, JOINED),
        ("What is 5\ntimes 6?", "Problem: What is 5 times 6?", "What is 5\ntimes 6?"),
        ("What is 5 times 6?", "Problem: What is 5 times 6?", "What is 5 times 6?"),
        ("What is 5 times 6?", "30", "What is 5 times 6?"),
        ("Thanks!", "None", None),
        ("Thanks!", "You are welcome.", None),
    ],
)
def test_a_later_message(last, reply, expected):
    question, (asked,) = question_of(last, SOLVED, reply)
    assert (question, CRATE in asked, asked.endswith(last)) == (expected, True, True)


@pytest.mark.parametrize(
    ("last", "reply", "is_solved"),
    [
        ("Hello", "No", False),
        ("Hello", "Hello! How can I help?", False),
        ("Hello", "Problem: What is 1 + 1?", False),
        (FOLLOW_UP, "No.", False),
        (FOLLOW_UP, "Problem: A bus goes 55 km in an hour. How far in 20 hours?", False),
        ("How many sides has a hexagon?", "Yes", True),
        ("What is the square root of 144?", None, True),
    ],
)
def test_a_first_message_is_solved_as_it_is_or_not_at_all(last, reply, is_solved):
    assert question_of(last, reply=reply)[0] == (last if is_solved else None)


@pytest.mark.parametrize(
    ("last", "earlier"),
    [
        (CRATE, ()),
        (f"Q: {CRATE}\nA:", SOLVED),
        (f"Q: {CRATE}\nA: Let's think step by step.", ()),
        ("Question: 1 and 1?\nAnswer: 2\n\n" * 2_000 + f"Question: {CRATE}\nAnswer:", ()),
    ],
    ids=["plain", "after examples", "with a cue", "examples in one message"],
)
def test_a_plain_problem_or_a_harnesss_takes_no_call(last, earlier):
    assert question_of(last, earlier) == (CRATE, [])


@pytest.mark.parametrize(
    "facts", ["Problem: A crate holds 12 rows of 7.", "A crate holds 12 rows of 7."]
)
def test_facts_before_a_labelled_question_are_no_example(facts):
    assert "12 rows of 7" in question_of(f"{facts}\nQuestion: How many?\nAnswer:")[0]


def test_a_long_chat_is_cut_to_its_latest_whole_turns():
    earlier = (Message("user", "5 and 6 " * 3_000), *SOLVED, Message("user", "ok \ud800"))
    question, (asked,) = question_of(FOLLOW_UP, earlier * 500)
    assert (question, asked.count(CRATE)) == (f"{CRATE}\nok ?\n{FOLLOW_UP}", 1)


def test_an_empty_message_is_refused():
    with pytest.raises(BadInput, match="empty"):
        question_of(" ", SOLVED)
