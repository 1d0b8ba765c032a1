"""A question, and what it says about its answer."""

import copy
import re
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from mathvote.answers.language import Language
from mathvote.answers.notation import Notation, normalize
from mathvote.answers.numerals import SCALES, find_numerals
from mathvote.answers.options import Options, find_options
from mathvote.answers.rounding import Rounding, find_rounding
from mathvote.answers.sentences import split_sentences
from mathvote.answers.spelled import with_digits
from mathvote.answers.units import unit_end
from mathvote.domain.errors import BadInput

MAX_QUESTION = 16_000

_LONGEST_REQUEST = 600
_MOST_SEARCHED = 4_000


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_ENGLISH = _words("the|what|how|find|is|are|and|of|solve")
_COMMA_LANGUAGE = _words("wie ?viele?|combien|cuánt[oa]s?|quant[io]s?|hoeveel|сколько")
_DECIMAL_COMMA = re.compile(r"(?<![\d,(\[{])\d{1,9},\d\d?(?![\d)\]}]|,\d)")
_DECIMAL_POINT = re.compile(r"\d\.\d\d?(?!\d)")
_GIVEN_SCALE = re.compile(rf"(?:__|how many|\bin) ?({'|'.join(SCALES)})(?!th)", re.IGNORECASE)
_MONEY_IN_K = re.compile(r"[$€£¥]\d[\d.]{0,9}k\b|\dk (?:dollars|euros|pounds|rupees)", re.I)
_ALGEBRAIC = _words(
    r"simplify|expand|factori[sz]e|in terms of|expression|polynomial|multiply \d+[a-z]"
)
_OTHER_BASE = _words(r"hexadecimal|hex|binary|octal|in base[ -]\w+")
_WANTS_EQUATION = _words(
    r"equation (?:of|for)|(?:find|give|write|state|what is) (?:the|an|its) (?:\w+ ){0,2}"
    "(?:equation|line|asymptote|axis|directrix)"
)
_BEFORE_THE_UNIT = re.compile(
    r"__(?!_) ?|\bhow many (?:more |fewer |total )?|\bwie ?viele? |多少|\bin(?:to)? (?!in\b)",
    re.I,
)
_WANTS_NUMBER = _words(r"how (?:many|much|long|far|old|fast|tall)|wie ?viele?|calculate|total|_+")
_WANTS_NAME = re.compile(
    r"(?:^|, )(?:who|whose|which(?! (?:\w+ )?(?:number|value|integer)))\b", re.I
)
_WANTS_SOLUTIONS = _words("solve|solutions?|roots?|zeros")
_WANTS_SEVERAL = _words("and|each|both|all|respectively|list|und")
_WANTS_ORDER = _words(
    r"order|respectively|first|then|ascending|descending|(?:the|its) (?:\w+ ){1,2}and|many \w+ and"
    "|and (?:how|what)"
)


class Question(str):
    """The text of a question. Each thing that it says about its answer is worked out only once.

    It is a `str`, so that it passes through the `attempt` of any tool as it is.
    """

    @classmethod
    def of(cls, text: str) -> Self:
        """The question itself if it is one already, with all that is known about it."""
        return text if isinstance(text, cls) else cls(text)

    @cached_property
    def language(self) -> Language | None:
        """None if the question has too few words to tell."""
        return Language("en", "English") if self.is_english else None

    @cached_property
    def is_english(self) -> bool:
        text = self._normalized
        return _ENGLISH.search(text) is not None and not _COMMA_LANGUAGE.search(text)

    @cached_property
    def notation(self) -> Notation:
        text, is_english = self._normalized, self.is_english
        shows_comma = _DECIMAL_COMMA.search(text) and not _DECIMAL_POINT.search(text)
        scale = _GIVEN_SCALE.search(text)
        return Notation(
            decimal_comma=not is_english and bool(shows_comma or _COMMA_LANGUAGE.search(text)),
            comma_separates=is_english and not shows_comma,
            given_scale=SCALES.get(scale[1].lower(), 0) if scale else 0,
            k_is_thousand=_MONEY_IN_K.search(text) is not None,
            algebraic=_ALGEBRAIC.search(text) is not None,
            other_base=_OTHER_BASE.search(text) is not None,
            wants_equation=_WANTS_EQUATION.search(self.request) is not None,
        )

    def in_notation(self, *, decimal_comma: bool, comma_separates: bool) -> Self:
        """The same question, for answers that are written with another decimal mark."""
        other = copy.copy(self)
        other.notation = replace(
            self.notation, decimal_comma=decimal_comma, comma_separates=comma_separates
        )
        return other

    @cached_property
    def as_printed(self) -> Self:
        """The same question, for answers that Python printed: always with a decimal point."""
        if not self.notation.decimal_comma:
            return self
        return self.in_notation(decimal_comma=False, comma_separates=False)

    @cached_property
    def options(self) -> Options:
        return find_options(self._normalized, self.notation)

    @cached_property
    def request(self) -> str:
        """The part that asks: from the last sentence with a question mark, or else the last one."""
        sentences = split_sentences(self._normalized) or [""]
        asking = [n for n, each in enumerate(sentences) if "?" in each or "__" in each]
        is_instruction = re.match(r"(?i)\W*(?:round|express|give your)", sentences[-1])
        start = asking[-1] if asking else -2 if is_instruction else -1
        return " ".join(sentences[start:])[:_LONGEST_REQUEST]

    @cached_property
    def unit(self) -> str | None:
        """The unit in which the answer is wanted, if just one is named."""
        request = self.request
        spans = ((m.end(), unit_end(request, m.end())) for m in _BEFORE_THE_UNIT.finditer(request))
        units = [(start, end) for start, end in spans if end > start]
        if not units or re.match(r" and \w", request[units[0][1] :]):
            return None
        return request[slice(*units[0])]

    @cached_property
    def rounding(self) -> Rounding | None:
        return None if self.options.offered else find_rounding(self.request, self.unit)

    @cached_property
    def given(self) -> set[tuple[Fraction | None, str]]:
        """Each number of the question, with the start of the word after it."""
        text = with_digits(self._normalized[-_MOST_SEARCHED:])
        numerals = find_numerals(text, self.notation)
        return {(each.answer.value, word_after(text, each.end)) for each in numerals}

    @property
    def wants_number(self) -> bool:
        return _WANTS_NUMBER.search(self.request) is not None

    @property
    def wants_name(self) -> bool:
        return _WANTS_NAME.search(self.request) is not None and not self.wants_number

    @property
    def wants_solutions(self) -> bool:
        """Whether it asks to solve an equation, which may then have no solution."""
        return _WANTS_SOLUTIONS.search(self) is not None and "=" in self

    @property
    def wants_several(self) -> bool:
        return _WANTS_SEVERAL.search(self.request) is not None or self.count("?") > 1

    @property
    def wants_order(self) -> bool:
        """Whether the order of an answer's parts matters, as in "the area and the perimeter"."""
        return _WANTS_ORDER.search(self.request) is not None or self.count("?") > 1

    @cached_property
    def _normalized(self) -> str:
        return normalize(self).strip()


def word_after(text: str, place: int) -> str:
    """Enough of the next word to know it again in the singular or the plural."""
    word = re.match(r"[ -]?([^\W\d]{0,4})", text[place : place + 5])
    return word[1].lower().removesuffix("s")[:3] if word else ""


def check_question(question: str) -> Question:
    """Returns the question as the model will see it. Raises BadInput if it is unusable."""
    if not isinstance(question, str):
        raise BadInput(f"the question must be text, not {type(question).__name__}")
    text = question.strip()
    if not text:
        raise BadInput("the question is empty. Give a math problem in words")
    if len(text) > MAX_QUESTION:
        raise BadInput(f"the question has {len(text):,} characters. Shorten it to {MAX_QUESTION:,}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadInput("the question is not valid Unicode. Send it as UTF-8") from None
    return Question.of(question if text == question else text)
