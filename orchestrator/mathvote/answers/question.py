"""A question, and what it says about its answer."""

import copy
import re
from dataclasses import replace
from fractions import Fraction
from typing import Self

from mathvote.answers.caching import cached
from mathvote.answers.forms import Form, find_forms
from mathvote.answers.language import Detection, Language, detect
from mathvote.answers.notation import Notation, normalize
from mathvote.answers.numerals import SCALES, find_numerals
from mathvote.answers.options import Options, find_options
from mathvote.answers.parsing import find_values
from mathvote.answers.rounding import Rounding, find_rounding
from mathvote.answers.sentences import before_headings, split_headed, split_sentences
from mathvote.answers.spelled import with_digits
from mathvote.answers.units import Unit, read_unit, unit_end
from mathvote.answers.values import Quantity, Value
from mathvote.answers.vocabulary import PARTS
from mathvote.domain.errors import BadInput

MAX_QUESTION = 16_000

_LONGEST_REQUEST = 600
_MOST_SEARCHED = 4_000


def _words(pattern: str) -> re.Pattern[str]:
    """A pattern for whole words of text in lower case."""
    return re.compile(rf"\b(?:{pattern})\b")


_DECIMAL_COMMA = re.compile(r"(?<![\d,(\[{])\d{1,9},\d\d?(?![\d)\]}]|,\d)")
_DECIMAL_POINT = re.compile(r"\d\.\d\d?(?!\d)")
_GIVEN_SCALE = re.compile(rf"(?:__|how many|\bin) ?({'|'.join(SCALES)})(?!th)")
_MONEY_IN_K = re.compile(r"[$€£¥]\d[\d.]{0,9}k\b|\dk (?:dollars|euros|pounds|rupees)")
_ALGEBRAIC = _words(
    r"simplify|expand|factori[sz](?:e|ation)|in terms of|expression|polynomial|multiply \d+[a-z]"
    "|product of|as a power"
)
_VARIABLE = re.compile(
    r"""  # x + 1; = 3m; $k$; and not the metres of 5 m + 3 m
    (?<![A-Za-z\\']) (?<!\d\ ) ([A-Za-z]) (?=\ ?[+=<>]|\ -\ |\^|\$) | [+=]\ ?\d*+([A-Za-z])\b
    """,
    re.VERBOSE,
)
_LETTERS = re.compile(
    r"(?<![A-Za-z])(?:(?<=[\d+*/=^(-])[A-Za-z]{1,3}|[b-zA-Z]|a(?! [a-z]{2}))(?![A-Za-z])"
)
_COUNTS_PARTS = re.compile(
    r"(?:__ ?|\bhow many |\bnumber of )(?:(?:more|fewer|total|whole) )?"
    rf"({'|'.join(PARTS)})\b(?! of)"
)
_WANTS_SHARE = _words("chances?|probability|fraction|proportion|likelihood|likely")
_WANTS_RATIO = re.compile(r"\bratios?\b|verhältnis|rapport|razón|比值|之比|的比")
_OTHER_BASE = _words(r"hexadecimal|hex|binary|octal|in base[ -]\w+")
_WANTS_EQUATION = _words(
    r"equation (?:of|for)|(?:find|give|write|state|what is) (?:the|an|its) (?:\w+ ){0,2}"
    "(?:equation|line|asymptote|axis|directrix)"
)
_BEFORE_THE_UNIT = re.compile(
    # In "_____ in all" and "how many in each box", "in" is no inch.
    r"(?:__(?!_) ?|\bhow many (?:more |fewer |total )?|\bwie ?viele? |多少)(?! ?in \w)"
    r"|\bin(?:to)? (?!in\b|second )|(?<=\w) to (?=\w\w[\w/^ ]{0,20}[.?]?$)",
    re.I,
)
_WANTS_NUMBER = _words(r"how (?:many|much|long|far|old|fast|tall)|wie ?viele?|calculate|total|_+")
_WANTS_NAME = re.compile(
    r"(?:^|, )(?:who|whose|which(?! (?:\w+ )?(?:number|value|integer)))\b", re.I
)
_WANTS_SOLUTIONS = _words("solve|solutions?|roots?|zeros")
_WANTS_SEVERAL = _words("and|each|both|all|respectively|list|und")
_WANTS_ALL = _words("all|solve|solutions|roots|zeros|possible")
_SETS_AN_ORDER = _words(
    r"order(?! to)|respectively|ascending|descending|(?:small|larg|great)e(?:r|st) (?:first|to)"
)
_IMPLIES_AN_ORDER = _words(
    r"and then|(?:the|its) (?:\w+ ){1,2}and|many \w+ and|and (?:how|what)"
    "|[b-z] and [a-z]|a and b"
)
# A calculation in words, and the same in signs. Each # is a number.
_IN_SIGNS = tuple(
    (re.compile(words.replace("#", r"(-?\d[\d.,/]{0,20}(?<=\d)%?)"), re.IGNORECASE), signs)
    for words, signs in (
        (r"(?:multiply|product of) # (?:by|and) #", r"\1 × \2"),
        (r"# (?:multiplied by|of) \$?#", r"\1 × \2"),
        (r"(?:add|sum of) # (?:and|to) #", r"\1 + \2"),
        (r"(?:subtract|take) # from #", r"\2 - \1"),
        (r"(?:divide )?# (?:divided )?by #(?=[.?]?$)", r"\1 ÷ \2"),
        (r"square root of #", r"√\1"),
        (r" ?= ?(?:[?□]|_+|$)", "?"),
    )
)
_INSTRUCTION = re.compile(r"(?i)\W*(?:round|express|give|leave|write) (?:your|all) answers?\b")
_ASKS = re.compile(
    r"\?|__|\b(?:find|work out|calculate|compute|determine|solve|write|give)\b", re.I
)


class Question(str):
    """The text of a question. Each thing that it says about its answer is worked out only once.

    It is a `str`, so that it passes through the `attempt` of any tool as it is.
    """

    @classmethod
    def of(cls, text: str) -> Self:
        """The question itself if it is one already, with all that is known about it."""
        return text if isinstance(text, cls) else cls(text)

    @cached
    def _detection(self) -> Detection:
        return detect(self._normalized)

    @property
    def language(self) -> Language | None:
        """None if the question has too few words to tell."""
        return self._detection.language

    @property
    def language_code(self) -> str | None:
        """The code of its language, or ISO 639's "und" for one that is not recognised."""
        return "und" if self._detection.is_unrecognised else self.language and self.language.code

    @property
    def is_english(self) -> bool:
        """A question with too few words to tell counts as English."""
        return self.language is None or self.language.code == "en"

    @cached
    def notation(self) -> Notation:
        text, request = self._normalized.lower(), self._lower_request
        shows_comma = (
            "," in text and _DECIMAL_COMMA.search(text) and not _DECIMAL_POINT.search(text)
        )
        has_comma = self.language is not None and self.language.has_decimal_comma
        # Lines of algebra with decimal points in them may pass for any language.
        has_comma = has_comma and (bool(shows_comma) or not _DECIMAL_POINT.search(text))
        scale = _GIVEN_SCALE.search(request)
        letters = _VARIABLE.findall(self[-_MOST_SEARCHED:])
        return Notation(
            decimal_comma=has_comma,
            comma_separates=not (has_comma or (shows_comma and not self.wants_solutions)),
            given_scale=scale[1] if scale else "",
            k_is_thousand=_MONEY_IN_K.search(text) is not None,
            algebraic=_ALGEBRAIC.search(request) is not None,
            variables=frozenset(one or other for one, other in letters),
            other_base=_OTHER_BASE.search(text) is not None,
            wants_equation=_WANTS_EQUATION.search(request) is not None,
            wants_share=_WANTS_SHARE.search(request) is not None,
            wants_ratio=_WANTS_RATIO.search(request) is not None,
            prefers_exact="exact" in request or "in terms of" in request,
        )

    def with_notation(self, **changes: bool) -> Self:
        """The same question, for answers that are written another way."""
        other = copy.copy(self)
        vars(other)["notation"] = replace(self.notation, **changes)  # type: ignore[arg-type]
        return other

    def part(self, text: str) -> "Question":
        """One of its lettered parts as a question, whose answer is written in the same way."""
        notation = self.notation
        return Question(text).with_notation(
            decimal_comma=notation.decimal_comma, comma_separates=notation.comma_separates
        )

    def in_notation(self, *, decimal_comma: bool, comma_separates: bool) -> Self:
        """The same question, for answers that are written with another decimal mark."""
        return self.with_notation(decimal_comma=decimal_comma, comma_separates=comma_separates)

    @cached
    def as_printed(self) -> Self:
        """The same question, for answers that Python printed: always with a decimal point."""
        if not self.notation.decimal_comma:
            return self
        return self.in_notation(decimal_comma=False, comma_separates=False)

    @cached
    def options(self) -> Options:
        return Options() if self.parts else find_options(self._normalized, self.notation)

    @cached
    def request(self) -> str:
        """The part that asks: from the last sentence with a question mark, or else the last one."""
        sentences = split_sentences(self._normalized) or [""]
        asking = [n for n, each in enumerate(sentences) if "?" in each or "__" in each]
        is_instruction = re.match(
            r"(?i)\W*(?:round|express|(?:give|leave|write|enter) (?:your|the answer|it|all))",
            sentences[-1],
        )
        start = asking[-1] if asking else -2 if is_instruction else -1
        earlier = [each for each in sentences[:start] if _INSTRUCTION.match(each)]
        return " ".join([*earlier[-1:], *sentences[start:]])[:_LONGEST_REQUEST]

    @cached
    def unit(self) -> str | None:
        """The unit in which the answer is wanted, if just one is named."""
        request = self.request
        spans = ((m.end(), unit_end(request, m.end())) for m in _BEFORE_THE_UNIT.finditer(request))
        units = [(start, end) for start, end in spans if end > start]
        if not units or re.match(r" and \w", request[units[0][1] :]) or self.parts:
            return None
        unit = request[slice(*units[0])]
        return None if len(unit) == 1 and unit in self.notation.variables else unit

    @cached
    def counted_part(self) -> str | None:
        """What it asks to count, if that word elsewhere scales a number: "quarters", "tens"."""
        counted = _COUNTS_PARTS.search(self._lower_request)
        return counted[1] if counted else None

    @cached
    def rounding(self) -> Rounding | None:
        rounding = find_rounding(self.request, self.unit)
        return rounding if rounding and not (self.options.offered or self.parts) else None

    @cached
    def forms(self) -> frozenset[Form]:
        """The forms in which the answer is wanted. With options or parts there are none."""
        forms = find_forms(self.request)
        return frozenset() if forms and (self.options.offered or self.parts) else forms

    @cached
    def parts(self) -> tuple[tuple[str, str], ...]:
        """The letter and the text of each part, if it asks for (a), (b) and so on."""
        headed = split_headed(self._normalized) if ")" in self or "art " in self else []
        if len(headed) < 2:
            return ()
        each_asks = all(_ASKS.search(text) for _, text in headed)
        # "Find (a) the area and (b) the perimeter."
        stem_asks = re.search(
            r"(?i)\b(?:find|calculate|work out|determine|solve|simplify):?$", self.stem
        )
        return tuple(headed) if each_asks or stem_asks else ()

    @cached
    def stem(self) -> str:
        """What comes before the first lettered part."""
        return before_headings(self._normalized).strip()

    @cached
    def stated(self) -> list[Value]:
        """The numbers and formulas of the part that asks."""
        request = self.request
        for words, signs in _IN_SIGNS:
            request = words.sub(signs, request)
        return [each.value for each in find_values(request, self.notation) if each.value]

    @cached
    def letters(self) -> frozenset[str]:
        """Every letter that may be a variable: one that stands alone, or in a short product."""
        text = re.sub(r"\\[A-Za-z]+", " ", self._normalized)
        words = _LETTERS.findall(text)
        return frozenset("".join(words))

    @cached
    def units(self) -> list[Unit]:
        """The unit of each quantity in the question."""
        found = find_values(self._normalized[-_MOST_SEARCHED:], self.notation)
        names = (each.value.unit for each in found if isinstance(each.value, Quantity))
        return [unit for name in names if (unit := read_unit(name))]

    @cached
    def given(self) -> set[tuple[Fraction, str]]:
        """Each number of the question, with the start of the word after it."""
        text = with_digits(self._normalized[-_MOST_SEARCHED:])
        numerals = find_numerals(text, self.notation)
        return {(each.number.value, word_after(text, each.end)) for each in numerals}

    @property
    def wants_number(self) -> bool:
        return _WANTS_NUMBER.search(self._lower_request) is not None

    @property
    def wants_name(self) -> bool:
        return _WANTS_NAME.search(self.request) is not None and not self.wants_number

    @property
    def wants_solutions(self) -> bool:
        """Whether it asks to solve an equation, which may then have no solution."""
        return "=" in self and _WANTS_SOLUTIONS.search(self.lower()) is not None

    @property
    def wants_several(self) -> bool:
        return (
            _WANTS_SEVERAL.search(self._lower_request) is not None
            or bool(self.parts)
            or self.count("?") > 1
        )

    @property
    def wants_order(self) -> bool:
        """Whether the order of an answer's parts matters, as in "the area and the perimeter"."""
        request = self._lower_request
        if _SETS_AN_ORDER.search(request) or self.count("?") > 1 or self.parts:
            return "any order" not in request
        return _IMPLIES_AN_ORDER.search(request) is not None and not _WANTS_ALL.search(request)

    @cached
    def _lower_request(self) -> str:
        return self.request.lower()

    @cached
    def _normalized(self) -> str:
        return normalize(self[-MAX_QUESTION:]).strip()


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
