"""`mathvote.grade`: marking in one call, with no model and nothing to open or close."""

import functools
import json
import os
import subprocess
import sys
import threading
from decimal import Decimal
from fractions import Fraction

from mathvote.answers.equivalence import Pairs
from mathvote.answers.question import MAX_QUESTION, Question
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Grade
from mathvote.marking.marker import UNREADABLE, Marker


def grade(answer: str | float, key: str | float, question: str | None = None) -> Grade:
    """Marks a bare answer or a whole reply against a key, with no model.

    The question, if given, sets the unit, the rounding and the form that count. It works from any
    thread or forked worker, and no answer makes it raise.
    """
    if not isinstance(question, str | None):
        raise BadInput(f"the question must be text, not {type(question).__name__}")
    given, right = as_markable(answer), as_markable(key)
    if given is None or right is None:
        return UNREADABLE
    marker = Marker(_analysed(question or ""))
    result = marker.mark(given, right)
    if result.verdict != "unsure" or not marker.open_pairs:
        return result
    equal = _algebra.find_equal(marker.open_pairs)
    return Marker(marker.question, equal=equal).mark(given, right)


@functools.lru_cache(maxsize=256)
def _analysed(question: str) -> Question:
    """A class or a trainer asks about one question many times in a row."""
    return Question(question[-MAX_QUESTION:])


def as_markable(given: object) -> Answer | str | None:
    """Text as it is, and a number as an answer. None for anything else, and for NaN."""
    try:
        match given:
            case str() | bool():
                return str(given)
            case int() | Fraction():
                return Answer.exact(given)
            case float() | Decimal():
                return Answer.from_float(given)
            case list() | tuple():
                return ", ".join(map(str, given))
            case _ if hasattr(given, "tolist"):  # One of numpy's.
                return as_markable(given.tolist())
    except ValueError:
        pass
    return None


class _Algebra:
    """A child process that has the executor compare formulas. It starts on first need.

    gRPC does not survive a fork, so it stays out of the caller's process, which may fork workers.
    The child stops when its standard input closes, however this process ends.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """After a fork, the parent's child and lock are not ours."""
        self._lock = threading.Lock()
        self._child: subprocess.Popen[str] | None = None

    def find_equal(self, pairs: list[tuple[Answer, Answer]]) -> Pairs:
        """It finds none equal if there is no sandbox to be had."""
        request = json.dumps([[each.written for each in pair] for pair in pairs])
        with self._lock:
            try:
                if self._child is None or self._child.poll() is not None:
                    self._child = subprocess.Popen(
                        [sys.executable, "-P", "-m", "mathvote.client.grading_child"],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        text=True,
                        start_new_session=True,
                    )
                assert self._child.stdin
                assert self._child.stdout
                print(request, file=self._child.stdin, flush=True)
                found = json.loads(self._child.stdout.readline())
            except (OSError, ValueError):
                return frozenset()
        return frozenset(frozenset(map(Answer.text, pair)) for pair in found)


_algebra = _Algebra()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_algebra.forget)
