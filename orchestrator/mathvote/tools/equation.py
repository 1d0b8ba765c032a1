"""Reads the Math Tool's reply into symbols and a pattern, and evaluates them."""

import re
from dataclasses import dataclass

from mathvote.answers.numerals import Notation, find_numerals, simplify
from mathvote.tools.calculator import CalculatorError, Quantity, TooLarge, calculate, percentage

MAX_SYMBOLS = 64

_LONGEST_REPLY = 20_000
_LONGEST_CHAIN = 8
_NAME = r"[^\W\d][\w' ]{0,60}"
_SYMBOLS = re.compile(r"symbols? ?[:=]?\s*(?:\{([^{}]*)\}|([^{}]*?)(?=\n\W*patterns?\b))", re.I)
_ENTRY = re.compile(rf"(?:^|[,;\n])[\s\"'-]*({_NAME})[\"']? ?[:=]")
_PATTERN = re.compile(r"\bpatterns? ?[:=]\s*(.+)", re.IGNORECASE)
_DEFINITION = re.compile(r"^[ -]*([^\W\d]\w*) ?= ?(.+)", re.MULTILINE)
_EMPHASIS = re.compile(
    r"\*\*(?=symbols?|patterns?)|(?:(?<=symbols)|(?<=pattern)|(?<=patterns))(:?)\*\*", re.I
)
_OPERATORS = {"\\times": "*", "\\cdot": "*", "\\div": "/", "\\_": "_", "`": "", "$": ""}
_UNIT = re.compile(r"(?: ?[^\W\d]++(?:/[^\W\d]++|\^\d)?\.?| ?[°€£¥]| \([^()]*\))*+")
_REMARK = re.compile(r"#| \((?=[a-z]+ [a-z]+ [a-z]+)")
_FRACTION = re.compile(r"\\frac\{([^{}]*)\}\{([^{}]*)\}")


@dataclass(frozen=True)
class Equation:
    symbols: dict[str, str]
    pattern: str

    def __str__(self) -> str:
        given = ", ".join(f"{name} = {text}" for name, text in self.symbols.items())
        return f"{self.pattern}\nwhere {given}" if given else self.pattern


def read_equation(reply: str) -> Equation | None:
    text = _EMPHASIS.sub(r"\1", simplify(reply[:_LONGEST_REPLY]))
    text = _FRACTION.sub(r"((\1)/(\2))", text)
    for written, plain in _OPERATORS.items():
        text = text.replace(written, plain)
    block = _SYMBOLS.search(text)
    pattern = _PATTERN.search(text, block.end() if block else 0) or _PATTERN.search(text)
    if pattern is None:
        return None
    symbols: dict[str, str] = {}
    if block:
        _, *entries = _ENTRY.split(block[1] or block[2] or "")
        for name, value in zip(entries[::2], entries[1::2], strict=True):
            name, value = name.strip(" '"), value.strip(" \n\"',;")
            if symbols.setdefault(name, value) != value:
                symbols[name] += f" or {value}"  # Two values: using the symbol is an error.
    # Steps on lines of their own, such as "left = A - B". What follows a second "=" is the
    # model's own arithmetic.
    for name, value in _DEFINITION.findall(text[: pattern.start()]):
        if not name.lower().startswith("symbol"):
            symbols.setdefault(name, value.partition("=")[0].strip())
    return Equation(symbols, _formula(pattern[1], symbols))


def evaluate(equation: Equation, notation: Notation) -> Quantity:
    if len(equation.symbols) > MAX_SYMBOLS:
        raise TooLarge(f"there are more than {MAX_SYMBOLS} symbols")
    texts = {_joined(name): text for name, text in equation.symbols.items()}
    folded = {name.casefold(): name for name in texts}
    values: dict[str, Quantity] = {}
    chain: list[str] = []

    def look_up(written: str) -> Quantity | None:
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

    def formula(text: str) -> Quantity:
        for name in sorted(equation.symbols, key=len, reverse=True):
            text = text.replace(name, _joined(name))
        if "(" not in text:  # Or the comma could separate arguments.
            text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
        return calculate(text.partition("=")[0], look_up)

    return formula(equation.pattern)


def _formula(line: str, symbols: dict[str, str]) -> str:
    """Picks `A - B` from `left = A - B = 9 - 4 = 5`."""
    parts = [part.strip().rstrip(".;") for part in _REMARK.split(line)[0].split("=")]
    if len(parts) > 1 and re.fullmatch(_NAME, parts[0]) and parts[0] not in symbols:
        return parts[1]
    return parts[0]


def _joined(name: str) -> str:
    return re.sub(r"[ ']", "_", name)


def _literal(text: str, notation: Notation) -> Quantity | None:
    """A number with at most a currency before it and a unit after it."""
    numeral = next(find_numerals(text, notation), None)
    if numeral is None or numeral.answer.value is None or text[: numeral.start].strip("€£¥+ "):
        return None
    if not _UNIT.fullmatch(text[numeral.end :]):
        return None
    value = numeral.answer.value
    return percentage(value) if numeral.answer.is_percentage else Quantity(value)
