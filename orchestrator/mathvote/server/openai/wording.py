"""The text of a chat reply: the question if it was rewritten, each tool's work, and the answer.

Evaluation harnesses look for "The answer is", "Answer:", "####", a box or the last number. So only
the closing has those marks, and its number is the last.
"""

import math
import re
from collections.abc import Sequence

from mathvote.answers.display import with_unit
from mathvote.checking.verdict import why_no_answer
from mathvote.domain.results import Attempt, Solution, StepKind
from mathvote.models.backend import estimate_tokens
from mathvote.voting.sources import Source

_AS_PROSE = (StepKind.REASONING, StepKind.FINAL_ANSWER)
_QUESTION, _ANSWER = "**Whole question**: ", "The answer is "
_NO_PROBLEM = "I solve math problems, and found none in that message. Send one with all its facts."
# What is kept back of a limit on tokens, for the closing.
_CLOSING_TOKENS = 64
_LONGEST_FOREIGN_TURN = 2_000
_ANSWER_MARKS = (
    # "answer is" and "**Answer**:", but not Python's "answer is None".
    (re.compile(r"\banswer(?=\**(?: ?:|\s+is\b(?! None| not)))", re.IGNORECASE), "result"),
    (re.compile(r"#{4,}"), "###"),
    (re.compile(r"\\(?:boxed|fbox)\b"), ""),
)


class Wording:
    """The pieces of one reply, each of which may be empty.

    A piece that a stop string or the token limit would cut is left out. So the reply still ends in
    the answer, where a model's would break off before it.
    """

    def __init__(self, stops: Sequence[str], max_tokens: int | None) -> None:
        self._stops, self._room = stops, max_tokens or math.inf

    def question(self, whole: str) -> str:
        """The question that a conversation was taken to ask."""
        return self._if_it_fits(f"{_QUESTION}{_unmarked(' '.join(whole.split()))}\n\n")

    def work(self, attempt: Attempt) -> str:
        """What one attempt gave, and its steps."""
        outcome = with_unit(attempt.value) if attempt.value else f"no result ({attempt.error})"
        steps = (s.text if s.kind in _AS_PROSE else _as_code(s.text) for s in attempt.work)
        lines = [f"**{Source.of(attempt)}**: {outcome}", *steps, "\n"]
        return self._if_it_fits(_unmarked("\n".join(lines)))

    def closing(self, solution: Solution) -> str:
        """The voted answer and how it was decided, or why there is none."""
        if solution.unanswerable == "not_math":
            return _NO_PROBLEM
        if solution.value is None:
            return f"There is no answer. {_unmarked(why_no_answer(solution))}"
        # A harness would not read past "$", and would take the 2 of "cm^2" for the last number.
        is_worded = re.fullmatch(r"[^\W\d]([^\d.$]*[^\W\d])?", solution.unit or "")
        answer = with_unit(solution.value) if is_worded else solution.answer
        aside = "" if solution.display in (None, answer) else f" ({solution.display})"
        tools = ", ".join(solution.candidates[0].tools)
        how = f"Decision: {solution.decision.replace('_', ' ')} ({tools})."
        if solution.confidence is not None:
            how += f" Confidence: {min(solution.confidence, 0.99):.0%}."
        last = f"{_ANSWER}{answer}."
        return self._if_it_fits(f"#### {answer}{aside}\n{how}\n", estimate_tokens(last)) + last

    def _if_it_fits(self, piece: str, kept_back: int = _CLOSING_TOKENS) -> str:
        size = estimate_tokens(piece)
        if size + kept_back > self._room or any(each and each in piece for each in self._stops):
            return ""
        self._room -= size
        return piece


def gist(reply: str) -> str:
    """What a later turn needs of an earlier reply that a client sends back, without its work."""
    first, *_ = lines = reply.strip().splitlines() or [""]
    if not lines[-1].startswith(_ANSWER):
        return reply[-_LONGEST_FOREIGN_TURN:]
    return f"{first.removeprefix(_QUESTION)} " * first.startswith(_QUESTION) + lines[-1]


def _unmarked(text: str) -> str:
    """The text without the marks by which a harness would take it for the answer."""
    for mark, replacement in _ANSWER_MARKS:
        text = mark.sub(replacement, text)
    return text


def _as_code(text: str) -> str:
    """The text as an indented block of Markdown, which no text can break out of."""
    return "\n" + "".join(f"    {line}\n" for line in text.splitlines())
