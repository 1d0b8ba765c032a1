"""The options of a multiple-choice question, and which of them an answer names."""

import itertools
import re
from collections.abc import Collection

from mathvote.answers.agreement import Pairs, agree
from mathvote.answers.kinds import MAX_TEXT, Answer
from mathvote.answers.numerals import Notation
from mathvote.answers.reading import notation_of, read_value

_HEADING = re.compile(r"(?:^|(?<=\s))(?:[Oo]ption ?([1-5A-E]) ?[:.)]|\(([A-Ea-e])\)|([A-E])[.):] )")
_NAMING = re.compile(r"(?:option|choice) ?\(?(\w)\)?|\(?([a-e])\)?", re.IGNORECASE)


def same_option(question: str, answers: Collection[Answer]) -> Pairs:
    """The pairs in which one answer names an option and the other gives its content."""
    options = _options(question) if any(answer.kind == "text" for answer in answers) else {}
    return frozenset(
        frozenset((label, content))
        for label, content in itertools.permutations(answers, 2)
        if (named := _NAMING.fullmatch(label.written))
        and (option := options.get((named[1] or named[2]).lower()))
        and agree(option, content)
    )


def _options(question: str) -> dict[str, Answer]:
    headings = list(_HEADING.finditer(question))[-5:]
    ends = [heading.start() for heading in headings[1:]] + [len(question)]
    options = {
        (heading[1] or heading[2] or heading[3]).lower(): _content(text, notation_of(question))
        for heading, end in zip(headings, ends, strict=False)
        if (text := question[heading.end() : end].strip(" \n,;.").partition("\n")[0][:MAX_TEXT])
    }
    return options if len(options) > 1 else {}


def _content(text: str, notation: Notation) -> Answer:
    return read_value(text, notation) or Answer.text(text.strip() or "?")
