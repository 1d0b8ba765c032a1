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
WHOLE_QUESTION = (
    "You sort the last message of a chat with a math solver. Do not solve anything. Reply with "
    "one line. If the last message is a math problem that needs no earlier message, reply "
    "'Unchanged'. If it changes or continues an earlier problem, reply 'Problem: ' and the whole "
    "new problem, with every fact that it needs, in the user's language. If it asks for no "
    "calculation, or refers to a problem that is not there, reply 'None'.",
    f"{_TRIP}Last message: And in 8 hours?",
    "Problem: A bus goes 55 km in an hour. How far does it go in 8 hours?",
    f"{_TRIP}Last message: Great, thank you!",
    "None",
    f"{_TRIP}Last message: Kim has 31 stamps and gives 9 away. How many are left?",
    "Unchanged",
    "Last message: How many edges does a cube have?",
    "Unchanged",
    "Last message: Hi! Who won the cup in 2014?",
    "None",
    "Last message: What about 6 boxes instead?",
    "None",
    f"{_TRIP}Last message: Each km costs $2. What does that trip cost?",
    "Problem: A bus goes 55 km in an hour, for 3 hours. Each km costs $2. What does the trip cost?",
    f"{_TRIP}Last message: Why do you multiply?",
    "None",
)
# The outcome of a message that is no problem.
NO_PROBLEM = Solution(decision=Decision.NONE, unanswerable="not_math", candidates=(), attempts=())

_MOST_TURNS = 8
_RULING = re.compile(
    r"\W*(?:(?P<unchanged>unchanged)\b|(?P<none>none)\b|problem\W{0,2}:\**(?P<problem>.+))",
    re.IGNORECASE | re.DOTALL,
)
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
    ruling = _RULING.match(await ask(WHOLE_QUESTION, conversation.text) or "")
    follows_on = _FOLLOWS_ON.match(last) is not None
    if ruling and ruling["none"]:
        return None
    if not recent:
        is_problem = bool(ruling and ruling["unchanged"]) or (_numbers(last) and not follows_on)
        return last if is_problem else None
    if ruling and ruling["problem"]:
        written = ruling["problem"].strip()
        old, given = {n for turn in recent for n in _numbers(turn.content)}, _numbers(last)
        if 0 < len(written) <= MAX_QUESTION and given - old <= _numbers(written) <= given | old:
            return check_question(written)
    elif (ruling and not follows_on) or _stands_alone(last):
        return last
    elif not (follows_on or _numbers(last)):
        return None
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
