"""Finds the one whole question that a chat's last message asks, if it asks any.

The tools see a question after their worked examples, so "What if it were 20 rows?" would be
answered from an example. A model therefore writes such a message out in full first. Its text is
used only if it invents no number and drops none that the last message brings.
"""

import re
from dataclasses import dataclass
from fractions import Fraction

from mathvote.answers.question import MAX_QUESTION, Question, check_question
from mathvote.domain.protocols import Message
from mathvote.domain.results import Decision, Solution
from mathvote.solver.review import Ask

_TRIP = (
    "Earlier:\nUser: A bus goes 55 km in an hour. How far does it go in 3 hours?\n"
    "Assistant: The answer is 165 km.\n\n"
)
IS_A_PROBLEM = (
    "Is the message a math question of any kind, from counting to calculus? Do not solve it. "
    "Reply Yes or No. Reply No if it only refers to a problem that it does not state.",
    *("How many edges does a cube have?", "Yes"),
    *("Hi! Who won the cup in 2014?", "No"),
    *("Factorise 91", "Yes"),
    *("What about 6 boxes instead?", "No"),
    *("Integrate cos(t)", "Yes"),
    *("Good morning", "No"),
)
WHOLE_QUESTION = (
    "Write the last message of a chat as one whole math problem, in the user's language. Do not "
    "solve it. Reply 'Problem: ' and the problem, with every earlier fact that it needs. If it "
    "needs none, copy it. If the last message asks for no new calculation, reply 'None'.",
    f"{_TRIP}Last message: And in 8 hours?",
    "Problem: A bus goes 55 km in an hour. How far does it go in 8 hours?",
    f"{_TRIP}Last message: Great, thank you!",
    "None",
    f"{_TRIP}Last message: What is the cube root of 27?",
    "Problem: What is the cube root of 27?",
    f"{_TRIP}Last message: Each km costs $2. What does that cost?",
    "Problem: A bus goes 55 km in an hour, for 3 hours. Each km costs $2. What does the trip cost?",
    f"{_TRIP}Last message: Is that right? Why do you multiply?",
    "None",
)
# The outcome of a message that is no problem.
NO_PROBLEM = Solution(decision=Decision.NONE, unanswerable="not_math", candidates=(), attempts=())

_MOST_TURNS = 8
_YES_OR_NO = re.compile(r"\W*(?:(?P<yes>yes)|no)\b", re.IGNORECASE)
_RULING = re.compile(r"\W*(?:none\b|problem\W{0,2}:\**(?P<problem>.+))", re.IGNORECASE | re.DOTALL)
_FOLLOWS_ON = re.compile(
    r"\W*(?:(?:ok|okay|thanks|so)\W+)?(?:what if|(?:what|how) about|and|but|now|then|same)\b",
    re.IGNORECASE,
)
# Evaluation harnesses write "Q: ...\nA:" or "Question: ...\nAnswer:", after examples in that form.
_HARNESS_QUESTION = re.compile(r"^(?:Q|Question|Problem):", re.MULTILINE)
_HARNESS_ANSWER = re.compile(r"\n(?:A|(?:Step-by-Step )?Answer|Solution):")
_HARNESS_CUE = re.compile(rf"{_HARNESS_ANSWER.pattern}(?: Let's think step by step\.)?$")


@dataclass(frozen=True)
class Conversation:
    """A user's last message, and the user's and the assistant's turns before it."""

    last: str
    earlier: tuple[Message, ...] = ()

    @property
    def opening_question(self) -> Question:
        """The last message, without a harness's frame. Raises BadInput if it is unusable."""
        return check_question(_inside_harness_frame(self.last) or self.last)

    @property
    def recent(self) -> list[Message]:
        """The latest earlier turns that, with the last message, are no longer than a question."""
        turns, room = list[Message](), MAX_QUESTION - len(self.last)
        for turn in reversed(self.earlier[-_MOST_TURNS:]):
            if (room := room - len(turn.content) - 1) < 0:
                break
            turns.insert(0, Message(turn.role, turn.content.encode(errors="replace").decode()))
        return turns

    @property
    def text(self) -> str:
        """All of it that a model may be shown."""
        turns = "".join(f"{turn.role.title()}: {turn.content}\n" for turn in self.recent)
        return f"Earlier:\n{turns}\n" * bool(turns) + f"Last message: {self.last.strip()}"


async def whole_question(conversation: Conversation, ask: Ask) -> Question | None:
    """The question to solve, or None if the last message is no problem.

    It takes one model call, or none for a harness's question or a first message that is plainly a
    problem. If the model's reply is of no use, the user's own turns are put together instead.
    """
    last, recent = conversation.opening_question, conversation.recent
    if _inside_harness_frame(conversation.last) or (not recent and _stands_alone(last)):
        return last
    follows_on, given = _FOLLOWS_ON.match(last) is not None, _numbers(last)
    if not recent:
        said = _YES_OR_NO.match(await ask(IS_A_PROBLEM, last) or "")
        return last if (said["yes"] if said else given and not follows_on) else None
    ruling = _RULING.match(await ask(WHOLE_QUESTION, conversation.text) or "")
    if ruling is None:
        if _stands_alone(last):
            return last
        return _put_together(recent, last) if follows_on or given else None
    if ruling["problem"] is None:
        return None
    written = ruling["problem"].strip()
    if written.split() == last.split():  # A follow-up that is merely copied still lacks its facts.
        return _put_together(recent, last) if follows_on else last
    old = {number for turn in recent for number in _numbers(turn.content)}
    is_faithful = given - old <= _numbers(written) <= given | old
    if is_faithful and 0 < len(written) <= MAX_QUESTION:
        return check_question(written)
    return _put_together(recent, last)


def _put_together(earlier: list[Message], last: Question) -> Question:
    """The user's turns from the latest one that is a problem by itself."""
    asked = [turn.content for turn in earlier if turn.role == "user"]
    start = max((n for n, each in enumerate(asked) if _stands_alone(each)), default=0)
    return check_question("\n".join([*asked[start:], last]))


def _stands_alone(message: str) -> bool:
    has_two_numbers = len(re.findall(r"\d[\d.,]*", message)) > 1 or len(_numbers(message)) > 1
    return has_two_numbers and not _FOLLOWS_ON.match(message)


def _numbers(text: str) -> set[Fraction]:
    return {abs(value) for value, _ in Question(text).given if value is not None}


def _inside_harness_frame(message: str) -> str | None:
    if not (cue := _HARNESS_CUE.search(message.rstrip())):
        return None
    *before, question = _HARNESS_QUESTION.split(message[: cue.start()])
    is_whole = before == [""] or (before and _HARNESS_ANSWER.search(before[-1]))
    return question.strip() if is_whole else None
