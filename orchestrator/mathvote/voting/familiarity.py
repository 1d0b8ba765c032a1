"""How far a question is from those that a profile was fitted on."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

import pydantic
from pydantic import Field

from mathvote.answers.question import Question

Style = Literal["options", "notation"]

# A language or a style is familiar if this share of the fitted questions had it.
_COMMON = 0.05
# Another language changes both what the model reads and what it writes.
_STEPS_FOR_A_LANGUAGE = 2
# LaTeX, a power or a root, as in \frac{1}{2}, x^2 or √2.
_NOTATION = re.compile(r"\\[a-zA-Z]{2,}|[\^√∫∑]")


class Familiar(pydantic.BaseModel, frozen=True, extra="forbid"):
    """The kind of question that a profile was fitted on.

    Attributes:
        longest: All but a twentieth of them had at most this many characters.
    """

    languages: tuple[str, ...]
    styles: tuple[Style, ...] = ()
    longest: int = Field(gt=0)

    @classmethod
    def of(cls, questions: Sequence[Question]) -> Self:
        enough = _COMMON * len(questions)
        languages = Counter(map(_language, questions))
        styles = Counter(style for question in questions for style in _styles(question))
        lengths = sorted(map(len, questions))
        return cls(
            languages=tuple(sorted(code for code, n in languages.items() if code and n >= enough)),
            styles=tuple(sorted(style for style, n in styles.items() if n >= enough)),
            longest=lengths[-1 - int(enough)],
        )

    def distance(self, question: Question) -> float:
        """In steps, each of which takes one more agreeing attempt to make up for.

        A new style is one step, and so is each doubling of the length.
        """
        language = _language(question)
        return (
            _STEPS_FOR_A_LANGUAGE * (language is not None and language not in self.languages)
            + len(_styles(question).difference(self.styles))
            + math.log2(max(len(question) / self.longest, 1))
        )


def _language(question: Question) -> str | None:
    return question.language and question.language.code


def _styles(question: Question) -> set[Style]:
    found: dict[Style, object] = {
        "options": question.options.offered,
        "notation": _NOTATION.search(question),
    }
    return {style for style, is_there in found.items() if is_there}
