"""Reads the Math Tool's reply into symbols and a pattern, and evaluates them."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from mathvote.answers.notation import Notation, normalize
from mathvote.answers.numerals import find_numerals
from mathvote.marking.calculator import CalculatorError, Number, TooLarge, calculate, percentage

MAX_SYMBOLS = 64

_LONGEST_REPLY = 20_000
_MOST_HEADINGS = 8
_LONGEST_CHAIN = 16
_NAME = r"[^\W\d][\w' ]{0,60}"
_SYMBOLS = re.compile(
    r"""  # Symbols:{a: 1, b: 2}, or the same without braces up to the line of the pattern
    symbols? \ ?[:=]? \s? (?: \{ ([^{}]{0,5000}+) \} | ([^{}]{0,5000}?) (?=\n\W{0,9}patterns?\b) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENTRY = re.compile(rf"(?:^|[,;\n])[\s\"'-]{{0,9}}+({_NAME}(?:-\w{{1,30}}){{0,4}})[\"']? ?[:=]")
# An entry whose key is no name, such as "2x + 1: ?", is not part of the value before it.
_NAMELESS = re.compile(r"[,;] [^,;:]{1,60}:.*", re.DOTALL)
_PATTERN = re.compile(r"\bpatterns? ?[:=]\s?(.+)", re.IGNORECASE)
_DEFINITION = re.compile(r"^[ -]*+([^\W\d]\w*+) ?= ?(.+)", re.MULTILINE)
_FACT = re.compile(
    r"""  # equation: x - b = 57; or a bare L + T = 52
    ^[\ -]*+ equations? (?:\ ?\d++)? \ ?: (.+) | ^( [^-+*/=:\n]*+ [-+*/] [^=:\n]*+ = .+ )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_UNKNOWN = ("?", "", "unknown")
_OPERATORS = {"\\times": "*", "\\cdot": "*", "\\div": "/", "\\_": "_", "`": "", "$": ""}
_UNIT = re.compile(
    r"""  # What may follow a symbol's number: km/h; cm^2; €; (the price)
    (?: \ ?[^\W\d]++ (?:/[^\W\d]++|\^\d)? \.? | \ ?[°€£¥] | \ \([^()]*+\) )*+
    """,
    re.VERBOSE,
)
_REMARK = re.compile(r"#| \((?=[a-z]++ [a-z]++ [a-z])")
_COMMENT = re.compile(r"(?<=[\w)%,;?]) # [^{}\n]{0,300}+$", re.MULTILINE)
_FRACTION = re.compile(r"\\frac\{([^{}]{0,300}+)\}\{([^{}]{0,300}+)\}")
_POWER = re.compile(r"\^\{(-?\d{1,4})\}")


@dataclass(frozen=True)
class Equation:
    """`symbols` holds numbers and steps. `facts` are the two sides of each equation."""

    symbols: dict[str, str]
    pattern: str
    facts: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        given = ", ".join(f"{name} = {text}" for name, text in self.symbols.items())
        lines = [self.pattern, *(f"given {left} = {right}" for left, right in self.facts)]
        return "\n".join([*lines, f"where {given}"] if given else lines)

    def with_facts_as_steps(self) -> "Equation":
        """A name that stands alone on the left of just one equation needs no algebra."""
        stated = Counter(left for left, _ in self.facts)
        steps = {
            name: text for name, text in self.facts if name.isidentifier() and stated[name] == 1
        }
        return replace(self, symbols=steps | self.symbols)


def read_equation(reply: str) -> Equation | None:
    text = _POWER.sub(r"^(\1)", normalize(reply[:_LONGEST_REPLY]))
    text = _FRACTION.sub(r"((\1)/(\2))", text)
    for written, plain in _OPERATORS.items():
        text = text.replace(written, plain)
    text = _COMMENT.sub("", text)
    headings = itertools.islice(re.finditer("(?i)symbol", text), _MOST_HEADINGS)
    block = next(filter(None, (_SYMBOLS.match(text, each.start()) for each in headings)), None)
    pattern = _PATTERN.search(text, block.end() if block else 0) or _PATTERN.search(text)
    if pattern is None:
        return None
    symbols: dict[str, str] = {}
    if block:
        _, *entries = _ENTRY.split(block[1] or block[2] or "")
        for name, value in zip(entries[::2], entries[1::2], strict=True):
            name, value = name.strip(" '"), _NAMELESS.sub("", value).strip(" \n\"',;")
            if symbols.setdefault(name, value) != value:
                symbols[name] += f" or {value}"  # Two values: using the symbol is an error.
    # Steps on lines of their own, such as "left = A - B". What follows a second "=" is the
    # model's own arithmetic.
    unknown = {name for name, value in symbols.items() if value.lower() in _UNKNOWN}
    steps = text[block.end() if block and block.end() < pattern.start() else 0 : pattern.start()]
    stated = [one for both in _FACT.findall(steps) for one in "".join(both).split(";")]
    for name, value in _DEFINITION.findall(text[: pattern.start()]):
        if name in unknown:
            stated.append(f"{name} = {value}")
        elif not name.lower().startswith("symbol"):
            symbols.setdefault(name, value.partition("=")[0].strip())
    sides = [one.split("=") for one in stated if "=" in one][:MAX_SYMBOLS]
    known = {name: value for name, value in symbols.items() if name not in unknown}
    facts = _in_stages([(left.strip(), right.strip()) for left, right, *_ in sides])
    return Equation(known, _formula(pattern[1], symbols), facts)


def as_system(equation: Equation, notation: Notation) -> tuple[list[tuple[str, str]], str]:
    """The equations, each symbol's among them, and the formula for the answer."""
    system = [
        (_spaceless(left, equation), _spaceless(right, equation)) for left, right in equation.facts
    ]
    for name, text in equation.symbols.items():
        number = _literal(text, notation)
        system.append((_joined(name), str(number.value) if number else _spaceless(text, equation)))
    return system, _spaceless(equation.pattern, equation)


def evaluate(equation: Equation, notation: Notation) -> Number:
    if len(equation.symbols) > MAX_SYMBOLS:
        raise TooLarge(f"there are more than {MAX_SYMBOLS} symbols")
    texts = {_joined(name): text for name, text in equation.symbols.items()}
    folded = {name.casefold(): name for name in texts}
    values: dict[str, Number] = {}
    chain: list[str] = []

    def look_up(written: str) -> Number | None:
        name = written if written in texts else folded.get(written.casefold())
        if name is None or name in chain:
            return None
        if len(chain) >= _LONGEST_CHAIN:
            raise TooLarge(f"symbols are defined through more than {_LONGEST_CHAIN} others")
        if name not in values:
            chain.append(name)
            try:
                values[name] = _literal(texts[name], notation) or formula(texts[name])
            except CalculatorError as error:
                raise type(error)(f"in {name}, {error}") from None
            finally:
                chain.pop()
        return values[name]

    def formula(text: str) -> Number:
        text = _spaceless(text, equation)
        if "(" not in text:  # Or the comma could separate arguments.
            text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
        return calculate(text.partition("=")[0], look_up)

    try:
        return formula(equation.pattern)
    except RecursionError:  # Deep formulas inside a long chain of symbols.
        raise TooLarge("the formulas are nested too deeply") from None


def _in_stages(facts: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Gives an amount a name of its own for each time before it changes.

    After `money = 16`, both `money = money - 5` and `money = 16 - 5` are changes.
    """
    for place, (name, changed) in enumerate(facts):
        earlier = [right for left, right in facts[:place] if left == name]
        if not earlier or not name.isidentifier():
            continue
        rename = partial(re.compile(rf"\b{name}\b").sub, f"{name}_before_{place + 1}")
        goes_on = changed.startswith(f"{earlier[-1]} ") and not re.search(_NAME, changed)
        if goes_on or rename(changed) != changed:
            facts[:place] = [(rename(left), rename(right)) for left, right in facts[:place]]
            facts[place] = name, rename(changed)
    return tuple(facts)


def _formula(line: str, symbols: dict[str, str]) -> str:
    """Picks `A - B` from `left = A - B = 9 - 4 = 5`."""
    parts = [part.strip().rstrip(".;") for part in _REMARK.split(line)[0].split("=")]
    if len(parts) > 1 and re.fullmatch(_NAME, parts[0]) and parts[0] not in symbols:
        return parts[1]
    return parts[0]


def _spaceless(formula: str, equation: Equation) -> str:
    for name in sorted(equation.symbols, key=len, reverse=True):
        formula = formula.replace(name, _joined(name))
    return formula


def _joined(name: str) -> str:
    return re.sub(r"[ '-]", "_", name)


def _literal(text: str, notation: Notation) -> Number | None:
    """A number with at most a currency before it and a unit after it."""
    numeral = next(find_numerals(text, notation), None)
    if numeral is None or numeral.answer.value is None or text[: numeral.start].strip("+ "):
        return None
    if not _UNIT.fullmatch(text[numeral.end :]):
        return None
    value = numeral.answer.value
    return percentage(value) if numeral.answer.is_percentage else Number(value)
