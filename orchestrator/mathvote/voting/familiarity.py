"""How far a question is from those that a profile was fitted on."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import pydantic
from pydantic import Field

from mathvote.answers.question import Question

Style = Literal["options", "notation"]

# A language or a style is familiar if this share of the fitted questions had it, or this many.
_COMMON, _MANY = 0.05, 20
# Another language changes both what the model reads and what it writes.
_STEPS_FOR_A_LANGUAGE = 2
# LaTeX, a power or a root, as in \frac{1}{2}, x^2 or √2.
_NOTATION = re.compile(r"\\[a-zA-Z]{2,}|[\^√∫∑]")


@dataclass(frozen=True)
class Traits:
    """What kind of question one is. Its `length` is in characters."""

    length: int
    language: str | None = None
    styles: tuple[Style, ...] = ()

    @classmethod
    def of(cls, question: Question) -> Self:
        found: dict[Style, object] = {
            "options": question.options.offered,
            "notation": _NOTATION.search(question),
        }
        styles = tuple(style for style, is_there in found.items() if is_there)
        return cls(len(question), question.language_code, styles)


class Familiar(pydantic.BaseModel, frozen=True, extra="forbid"):
    """The kind of question that a profile was fitted on.

    Attributes:
        languages: The commonest comes first.
        longest: All but a twentieth of them had at most this many characters.
    """

    languages: tuple[str, ...]
    styles: tuple[Style, ...] = ()
    longest: int = Field(gt=0)

    @classmethod
    def of(cls, questions: Sequence[Traits]) -> Self:
        few = _COMMON * len(questions)
        enough = min(few, _MANY)
        languages = Counter(each.language for each in questions).most_common()
        styles = Counter(style for question in questions for style in question.styles)
        return cls(
            languages=tuple(code for code, count in languages if code and count >= enough),
            styles=tuple(sorted(style for style, count in styles.items() if count >= enough)),
            longest=sorted(each.length for each in questions)[-1 - int(few)],
        )

    def distance(self, question: Traits) -> float:
        """In steps, each of which takes one more agreeing attempt to make up for.

        A new style is one step, and so is each doubling of the length.
        """
        return (
            _STEPS_FOR_A_LANGUAGE * (question.language not in (None, *self.languages))
            + len(set(question.styles).difference(self.styles))
            + math.log2(max(question.length / self.longest, 1))
        )
