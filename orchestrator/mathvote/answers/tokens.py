"""Cuts normalized text, plain or LaTeX, into the tokens of the grammar.

What letters mean depends on their neighbours, which a grammar of this kind cannot see. So this is
where the m of "5 m" becomes a unit, that of "5m + 2" a variable, and "pears" a counted noun.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from mathvote.answers import vocabulary
from mathvote.answers.notation import Notation
from mathvote.answers.numerals import CURRENCY, fraction, read_numeral
from mathvote.answers.units import continues, rate_end, read_unit, unit_end
from mathvote.answers.values import Number, TimeOfDay

_TOKEN = re.compile(
    rf"""
    \ *+ (?:
      (?P<date> \d{{4}}-\d\d-\d\d\b | \d\d?/\d\d?/\d{{4}}\b )
    | (?P<time> (?:(?P<turn>(?i:half\ past|(?:a\ )?quarter\ (?:past|to)))\ )? (?P<hour>\d\d?)
        (?: (?:[:.](?P<minute>[0-5]\d))? \ ?(?P<half>[apAP])\.?[mM]\b\.?
          | :(?P<bare_minute>[0-5]\d)(?![\d:]|\.\d) (?:\ Uhr\b)?
          | \ o'?clock\b | (?(turn)\b|(?!)) ) )
    | (?P<feet> \d{{1,3}})\ ?'\ ?(?P<inches>\d\d?(?:\.\d+)?)(?![\d.])\ ?(?:"|'')?
    | (?P<number> (?=(?:(?:{CURRENCY})-?)?\.?\d) . )
    | \\sqrt\ ?\[(?P<index>\w{{1,9}})\] | (?<![\w)}}])\^\{{?(?P<raised_index>\d{{1,3}})\}}?√
    | (?P<sign> {vocabulary.SIGN_PATTERN} )
    | \\(?P<environment>begin|end)\{{(?:[pbB]?matrix|array)\}} (?:\{{[lcr]+\}})?
    | (?P<command> \\[A-Za-z]+ )
    | (?P<letters> [A-Za-zÀ-ÖØ-öø-ÿА-я]+(?:'[a-z]{{1,2}}\b)? | [α-ωΑ-Ω] | [^\W\d_A-Za-z]+ )
    | (?P<other> [^\ ] )
    )
    """,
    re.VERBOSE,
)
# A shortcut for most words of a sentence: one that is followed by another, and means nothing to us.
_PLAIN_WORD = re.compile(
    rf" *+(?=[A-Za-z]{{2}})(?!(?i:{'|'.join(vocabulary.WORDS)}|half|quarter) )"
    r"(?<![^ ])([A-Z][a-z]{2,}+|[a-z]{4,}+|the|is|of|in|he)(?= [a-z]{2})"
)
_PROSE = re.compile(r"(?: [A-Za-z']++,?(?= [A-Za-z']{2,}+ [A-Za-z']{2}))++")
_PLAIN_NUMBER = re.compile(r"\d*\.\d+|\d+")
_SUBSCRIPT = re.compile(r"_(?:\{([^{}]{1,20})\}|(\d+|[A-Za-z]))|'+(?=\(| ?=)")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_REMAINDER = re.compile(
    r"""  # After the 3: R 4; r4; boxes, with a remainder of 4; Rest 4
    (?: \ ?r\.?\ ? | (?:\ [a-z]{2,20}s)?,?\ (?:(?:with|and)\ (?:a\ )?)?
      (?:remainder|rem\.?|rest)\ (?:of\ |is\ )? | \ ?余\ ? ) (?=\d+(?![\w/]|\.\d))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OUT_OF = re.compile(r" (?:out of|in|(?P<over>over)) (?P<bottom>[1-9]\d{0,8})\b(?![.,]\d)")
_NOUN = re.compile(
    r"""
    \ ?(?P<noun> (?:square\ |cubic\ |sq\.?\ )?units?(?:\^[23])?\b | [^\W\d_]{3,30} )
    (?= \ ?(?:[.,;!)]|and\b|or\b|$) )
    | (?P<measure>[个棵只本人件张辆条名次块岁页])
    """,
    re.VERBOSE,
)
_IN_AS_A_WORD = re.compile(r"in (?!tall|long|wide|high|deep|and\b|or\b|by\b)[^\s=]", re.IGNORECASE)
_OPERATOR_FOLLOWS = re.compile(r" ?(?:[-+*/×÷·^_=<>≤≥±}|]|\\(?!\\|end|\}))|[(!]| [a-z]\b(?! [a-z])")
_ENDS_A_FORMULA = re.compile(r" ?(?:[-+*/×÷·^_=<>≤≥±})\]|,;\\]|$)|[(!]")
_NEGATIVE_NUMBER = re.compile(r" -[\d$.]| ?-[A-Za-z]{3}")
_JOINS_A_COMPOUND = re.compile(r"\.?,? ?(?:and |und )?(?=\d)")
_BINDS_TIGHTLY = {"CARET", "ROOT", "SUBSCRIPT"}
_OPERANDS = {"NUMBER", "SYMBOL", "CLOSE", "POSTFIX"}
_OPERATORS = {"SIGN", "OPERATOR", "CARET", "RELATION", "OPEN", "ROOT", "FRACTION", "FUNCTION"}
_LONGEST_PRODUCT = 4


class Token(NamedTuple):
    """A terminal of the grammar, or a "WORD" of prose. `meaning` is the same for synonyms."""

    kind: str
    meaning: Any
    start: int
    end: int


def tokenize(text: str, notation: Notation, *, skips_prose: bool = False) -> Iterator[Token]:
    """The tokens, as they are needed. This takes linear time, and never raises.

    With `skips_prose`, words that are far from any mathematics are left out.
    """
    return _Lexer(text, notation).tokens(skips_prose)


class _Lexer:
    def __init__(self, text: str, notation: Notation) -> None:
        self._text, self._notation = text, notation
        self._tokens: list[Token] = []
        self._last = Token("START", None, 0, 0)
        self._place = 0
        self._open: list[str] = []
        self._has_variable = False  # In the formula that is being read.
        # In (12,102) the comma separates, unless something else does.
        self._spaces_its_lists = ", " in text or ";" in text

    def tokens(self, skips_prose: bool) -> Iterator[Token]:
        while True:
            count = len(self._tokens)
            is_in_prose = self._last.kind in ("WORD", "START")
            if word := is_in_prose and _PLAIN_WORD.match(self._text, self._place):
                self._add("WORD", word[1], *word.span(1))
            elif match := _TOKEN.match(self._text, self._place):
                self._read(match, match.end() - len(match[0].lstrip(" ")))
            else:
                return
            if self._last.kind in _OPERANDS and self._last.end == self._place:
                self._read_unit()
            elif skips_prose and self._last.kind == "WORD":
                prose = _PROSE.match(self._text, self._place)
                self._place = prose.end() if prose else self._place
            yield from self._tokens[count:]

    def _add(self, kind: str, meaning: Any, start: int, end: int) -> None:
        self._last = Token(kind, meaning, start, end)
        self._tokens.append(self._last)
        self._place = end
        if kind in ("SEPARATOR", "RELATION", "WORD"):
            self._has_variable = False
        elif kind == "SYMBOL" and meaning != "pi":
            self._has_variable = True

    def _read(self, match: re.Match[str], start: int) -> None:
        end = match.end()
        if match["number"] or (match["bare_minute"] and not self._is_time(match)):
            self._read_number(start)
        elif match["time"]:
            self._add("WHOLE", _time(match), start, end)
        elif match["feet"]:
            for group, unit in (("feet", "ft"), ("inches", "in")):
                self._add("NUMBER", _plain_number(match[group]), *match.span(group))
                self._add("UNIT", unit, match.end(group), max(end, match.end(group)))
        elif match["environment"]:
            self._add_sign(
                "OPEN" if match["environment"] == "begin" else "CLOSE", "matrix", start, end
            )
        elif index := match["index"] or match["raised_index"]:
            self._add("ROOT", index, start, end)
        elif known := vocabulary.SIGNS.get(match["sign"] or match["command"]):
            self._add_sign(*known, start, end)
        elif match["letters"]:
            self._read_letters(match["letters"], start, end)
        elif match["other"] == "$":  # One of a pair whose other half is elsewhere.
            self._place = end
        else:
            self._add("WORD", self._text[start:end], start, end)

    def _is_time(self, match: re.Match[str]) -> bool:
        is_an_operand = self._last.kind in ("COLON", "CARET", "ROOT", "OPERATOR")
        return int(match["hour"]) < 24 and not (self._notation.wants_ratio or is_an_operand)

    def _read_number(self, start: int) -> None:
        text, last = self._text, self._last
        reading = None
        # In x^2/3 and x/2/3, the 2 and the 3 are no fraction.
        if last.kind not in _BINDS_TIGHTLY and last[:2] != ("OPERATOR", "/"):
            is_listed = (last.meaning, last.end) == (",", start) or (
                self._open[-1:] not in ([], ["{"]) and not self._spaces_its_lists
            )
            reading = None if is_listed else read_numeral(text, start, self._notation)
            reading = reading or read_numeral(text, start, self._notation, has_commas=False)
            if reading is None and not text[start].isdecimal():
                self._add("WORD", text[start], start, start + 1)
                return
        if reading is None:
            plain = _PLAIN_NUMBER.match(text, start)
            if plain and len(plain[0]) <= vocabulary.LONGEST_NUMBER:
                self._add("NUMBER", _plain_number(plain[0]), *plain.span())
            else:
                end = plain.end() if plain else start + 1
                self._add("WORD", text[start:end], start, end)
            return
        number, end = reading.number, reading.end
        if number.form == "whole" and not number.is_percentage:
            share = _OUT_OF.match(text, end)
            if share and (self._notation.wants_share or share["over"]):
                number, end = fraction(0, int(number.value), int(share["bottom"])), share.end()
            elif ordinal := _ORDINAL.match(text, end):
                end = ordinal.end()
            elif remainder := _REMAINDER.match(text, end):
                self._add("NUMBER", number, start, end)
                self._add("REMAINDER", "R", end, remainder.end())
                return
        self._add("NUMBER", number, start, end)
        if reading.currency:
            after = end + text.startswith(" ", end)
            named = read_unit(text[after : unit_end(text, after)])
            if named and named.family == "money":  # The sign of "$5 dollars" says it all.
                self._add("UNIT", reading.currency, end, unit_end(text, after))
            else:
                self._add(
                    "UNIT",
                    reading.currency + text[end : rate_end(text, end)],
                    end,
                    rate_end(text, end),
                )
            self._join_compound()

    def _read_unit(self) -> None:
        """The unit or counted noun after an operand, if there is one."""
        text, last = self._text, self._last
        if self._has_variable or (last.kind == "CLOSE" and last.meaning not in ")}"):
            return
        if last.end == len(text) or (last.kind == "NUMBER" and last.meaning.is_percentage):
            return
        start = last.end + text.startswith((" ", "-"), last.end)
        end = unit_end(text, start)
        unit = text[start:end]
        if unit in ("°", "in") or (len(unit) <= 2 and unit.isalpha() and unit.isascii()):
            unit = unit if self._is_short_unit(unit, start, end) else ""
        elif re.fullmatch(r"[a-zA-Z](?:\^.*|/[a-zA-Z])", unit):
            unit = unit if self._is_short_unit(unit[0], start, end) else ""
        if unit:
            follows_hours = len(self._tokens) > 1 and self._tokens[-2][:2] == ("UNIT", "h")
            self._add("UNIT", "min" if unit == "m" and follows_hours else unit, start, end)
            self._join_compound()
        elif (noun := _NOUN.match(text, last.end)) and self._is_noun(noun):
            self._add("UNIT", noun["noun"] or noun["measure"], last.end, noun.end())

    def _is_short_unit(self, letters: str, start: int, end: int) -> bool:
        text, notation = self._text, self._notation
        if letters == "°":  # In sin 30° + 1 it is an operator.
            return len(self._tokens) < 2 or self._tokens[-2].kind not in ("FUNCTION", "OPERATOR")
        is_touching = start == self._last.end
        if text[start - 1] == "-" or _IN_AS_A_WORD.match(text, start) or self._open[-1:] == ["{"]:
            return False
        if len(letters) > 1:
            return not (set(letters) <= notation.variables or text.startswith("^", end))
        if letters in notation.variables or (notation.algebraic and is_touching):
            return False
        before = self._tokens[-3:-1]
        is_in_a_sum = [each.kind in _OPERANDS for each in before] == [True, False] and (
            before[1].kind in ("SIGN", "OPERATOR", "CARET")
        )
        return not (_OPERATOR_FOLLOWS.match(text, end) or (is_touching and is_in_a_sum))

    def _is_noun(self, noun: re.Match[str]) -> bool:
        word = noun["noun"] or noun["measure"]
        if noun["measure"] or "unit" in word:
            return True
        is_short = len(word) <= _LONGEST_PRODUCT
        is_product = is_short and (
            noun[0][0] != " " or set(word) <= self._notation.variables or word in ("abc", "xyz")
        )
        is_known = word.lower() in vocabulary.NOT_NOUNS or word.lower() in vocabulary.WORDS
        is_chinese = word[0] > "\u2e7f"
        return not (is_product or is_known or is_chinese)

    def _join_compound(self) -> None:
        """Passes over the "and" of "2 hours and 15 minutes"."""
        gap = _JOINS_A_COMPOUND.match(self._text, self._place)
        reading = gap and read_numeral(self._text, gap.end(), self._notation)
        if gap and reading and self._tokens[-2].kind == "NUMBER":
            start = reading.end + self._text.startswith(" ", reading.end)
            larger = read_unit(self._last.meaning)
            smaller = read_unit(self._text[start : unit_end(self._text, start)])
            if larger and smaller and continues(larger, smaller):
                self._place = gap.end()

    def _add_sign(self, kind: str, meaning: Any, start: int, end: int) -> None:
        follows_operand = self._last.kind in (*_OPERANDS, "WHOLE", "UNIT")
        innermost = self._open[-1] if self._open else ""
        if kind == "BAR":
            kind = "OPEN"
            if follows_operand and innermost in ("|", "{", "\\{"):
                kind = "CLOSE" if innermost == "|" else "SUCH_THAT"
        elif kind == "COLON" and innermost in ("{", "\\{") and self._last.kind != "NUMBER":
            kind = "SUCH_THAT"
        if kind == "OPEN":
            self._open.append(meaning)
        elif kind == "CLOSE" and self._open:
            self._open.pop()
        elif kind == "SUCH_THAT" and self._open:
            self._open[-1] = "such that"
        elif kind == "SYMBOL" and (subscript := _SUBSCRIPT.match(self._text, end)):
            index = subscript[1] or subscript[2]
            meaning += f"_{index.replace(' ', '')}" if index else subscript[0]
            end = subscript.end()
        self._add(kind, meaning, start, end)

    def _read_letters(self, letters: str, start: int, end: int) -> None:
        text, last = self._text, self._last
        known = vocabulary.WORDS.get(letters) or vocabulary.WORDS.get(letters.lower())
        if known and self._is_meant(letters.lower(), known[0], end):
            self._add_sign(*known, start, end)
        elif (
            letters in "xX"
            and last.kind in ("NUMBER", "UNIT")
            and re.match(r"\d| [$\d(]" if last.end < start else r"\d", text[end : end + 2])
        ):
            self._add("OPERATOR", "*", start, end)
        elif letters == "I" and (last[:2] == ("OPERATOR", "*") or last.kind == "SIGN"):
            self._add("SYMBOL", "i", start, end)  # As sympy prints it.
        elif self._is_product(letters, start, end):
            function = vocabulary.FUNCTION_WITHIN.match(letters)  # As in sinx or 2pir.
            name = function[0] if function else letters[0]
            kind, meaning = vocabulary.WORDS[name] if function else ("SYMBOL", name)
            self._add_sign(kind, meaning, start, start + len(name))
        else:
            self._add("WORD", letters, start, end)

    def _is_meant(self, word: str, kind: str, end: int) -> bool:
        """Whether a word that can be mathematics is so here, as "to" is between numbers."""
        follows_operand = self._last.kind in (*_OPERANDS, "UNIT")
        leads_on = re.match(r" ?[-+\d$(\\{^_√π|]| [a-z]\b(?! [a-z]{2})", self._text[end : end + 5])
        if word in vocabulary.INFIX_WORDS:
            return follows_operand and leads_on is not None
        if kind == "POSTFIX":
            return follows_operand
        return kind not in ("FUNCTION", "SIGN", "ROOT") or leads_on is not None

    def _is_product(self, letters: str, start: int, end: int) -> bool:
        """Whether the letters are variables, and not a word."""
        text, last = self._text, self._last
        if "α" <= letters[0].lower() <= "ω":
            return not text[end : end + 1].isalpha() or text[end].isascii()
        if not (letters.isascii() and letters.isalpha()):
            return False
        is_touching = last.end == start and last.kind in _OPERANDS
        after_operator = last.kind in _OPERATORS
        if len(letters) == 1:
            is_word = letters in "aAI" and re.match(r" (?:[\d$]|[A-Za-z]{2})", text[end : end + 3])
            return (
                not is_word
                or is_touching
                or (after_operator and last.kind != "OPEN")
                or (re.match(r" (?:and|or) ", text[end : end + 5]) is not None)
            )
        if len(vocabulary.FUNCTION_WITHIN.sub("", letters)) > _LONGEST_PRODUCT - (not is_touching):
            return False
        ends_formula = _ENDS_A_FORMULA.match(text, end) is not None
        if is_touching or (after_operator and ends_formula):
            return last.kind != "SIGN" or last.end < start or letters not in vocabulary.SHORT_WORDS
        if letters.lower() in vocabulary.SHORT_WORDS:
            return False
        if _OPERATOR_FOLLOWS.match(text, end) and not _NEGATIVE_NUMBER.match(text, end):
            return len(letters) == 2 or text[end : end + 2].strip()[:1] not in ("=", "")
        is_a_factor = last.kind in _OPERANDS or after_operator
        return is_a_factor and (len(letters) == 2 or letters in ("abc", "xyz"))


def _plain_number(digits: str) -> Number:
    whole, _, places = digits.partition(".")
    value = Fraction(int(whole + places), 10 ** len(places))
    return Number(value, "decimal" if places else "whole", len(places), text=digits)


def _time(match: re.Match[str]) -> TimeOfDay:
    hour, minute = int(match["hour"]), int(match["minute"] or match["bare_minute"] or 0)
    is_dial = not match["half"] and 1 <= hour <= 12 and not match["hour"].startswith("0")
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] in "pP")
    if turn := (match["turn"] or "").lower():
        minute = 30 if "half" in turn else 15 if "past" in turn else 45
        hour = (hour - (minute == 45)) % 24 or 12 * is_dial
    return TimeOfDay(hour, minute, is_dial, text=match["time"].removesuffix("."))
