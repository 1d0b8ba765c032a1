"""Finds columns by their usual names."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mathvote.domain.errors import BadInput

_NESTED = re.compile(r"\w{1,100}(?:\.\w{1,100}){1,4}")

# In order of preference.
QUESTION = (
    *(
        "question",
        "problem",
        "wordproblem",
        "mathproblem",
        "statement1",
        "extrainfoquestion",  # verl's own prompt ends in an instruction about the reply's format.
        "prompt",
        "input",
        "query",
    ),
    *("frage", "aufgabe", "pregunta", "problema", "problème", "问题", "题目", "問題"),
    *("exercise", "task", "text", "stem", "messages", "q"),
)
ANSWER = (
    "rewardmodelgroundtruth",
    *("answer", "finalanswer", "correctanswer", "expectedanswer", "answerkey", "expected"),
    *("groundtruth", "gt", "gold", "target", "solution", "result", "label", "output"),
    *("antwort", "lösung", "ergebnis", "respuesta", "réponse", "答案", "a"),
    *("correct", "correctoption", "correctchoice", "answerindex", "answeridx", "targetscores"),
    "key",
)
OPTION_LISTS = ("options", "choices", "answerchoices", "answeroptions", "alternatives")


class Sought(NamedTuple):
    """The column by which a file's header is recognised.

    Attributes:
        name: What messages call it. The flag that names another is --NAME-column.
        usual: Its usual names. With none, the header is that of a form's export.
        given: The name or the number that the user gave.
    """

    name: str
    usual: Sequence[str]
    given: str | None = None


def last_part(name: str) -> str:
    """A nested field's own name: "stem" of "question.stem"."""
    return name.rpartition(".")[2]


def canonical(name: object) -> str:
    """A name without its case, spacing, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", str(name)[:200]).casefold()


def find(names: Iterable[str], usual: Sequence[str], given: str | None = None) -> str | None:
    """The column that the user named, or else the one with the most usual name."""
    names = list(names)
    if given in names:
        return given
    whole = [canonical(name) for name in names]
    own = [canonical(last_part(name)) if _NESTED.fullmatch(name) else "" for name in names]
    for keys, wanted in itertools.product((whole, own), [canonical(given)] if given else usual):
        forms = (wanted,) if given or len(wanted) < 3 else (wanted, f"{wanted}s", f"{wanted}text")
        found = [name for name, key in zip(names, keys, strict=True) if key and key in forms]
        if len(found) > 1:
            raise BadInput(f"the columns {found} all look alike. Rename one, or name it exactly")
        if found:
            return found[0]
    if given and given.isdecimal() and 1 <= int(given) <= len(names):
        return names[int(given) - 1]
    return None


def lacking(names: Iterable[str], wanted: str, flag: str) -> BadInput:
    """The error for a column that is not among `names`."""
    listed = ", ".join(name[:30] for name in itertools.islice(names, 20))
    return BadInput(
        f"there is no column {wanted!r}, only: {listed}. Name the right one with {flag}"
    )
