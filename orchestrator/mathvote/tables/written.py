"""Turns the cells that people and models filled in into the text that the marker reads."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.tables.cells import Formatted, UnsavedFormula, is_blank
from mathvote.tables.expected import (
    BECAME_A_DATE,
    decimal_mark,
    has_two_readings,
    is_error_value,
    stands_for_nothing,
)
from mathvote.tables.files import TableFile

_GROUPED_BY_POINTS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+,\d\d?")


class UnreadableCell(ValueError):
    """A cell does not hold what was typed. The message follows the cell's name, as "the key"."""


@dataclass(frozen=True)
class Writing:
    """How the numbers in a file's text are written.

    Attributes:
        decimal: "point" or "comma" if the file settles that, "either" if it leaves it open, and
            None if each question's language decides.
    """

    decimal: str | None = None

    @classmethod
    def of(cls, file: TableFile, cells: Iterable[object]) -> Self:
        """Goes by the user's word, or else by the file's `cells`.

        Without semicolons between the cells, 2,3 can be a pair, so only 1.234,5 shows a comma.
        """
        if file.options.decimal:
            return cls(file.options.decimal)
        if file.table.delimiter == ";":
            return cls(decimal_mark(cells, ";") or "either")
        texts = [cell[:50] for cell in cells if isinstance(cell, str) and "." in cell[:50]]
        is_comma = any(map(_GROUPED_BY_POINTS.fullmatch, texts))
        return cls("comma" if is_comma and decimal_mark(texts, ";") == "comma" else None)

    def question(self, text: str) -> Question:
        """The question, for answers that are written this way."""
        if self.decimal not in ("point", "comma"):
            return Question(text)
        is_comma = self.decimal == "comma"
        return Question(text).in_notation(decimal_comma=is_comma, comma_separates=not is_comma)

    def key(self, cell: object, question: Question) -> str | None:
        """The text of a key, or None if the cell is empty or says that it is missing."""
        text = self.text(cell, question)
        return None if not text or stands_for_nothing(text) else text

    def text(self, cell: object, question: Question) -> str | None:
        """The cell's text, or None if it is empty. Raises UnreadableCell."""
        match cell:
            case _ if is_blank(cell):
                return None
            case str() if is_error_value(cell):
                raise UnreadableCell(f"is the spreadsheet's error {cell.strip()}")
            case str() if self.decimal == "either" and has_two_readings(cell):
                cure = "Give --decimal point or --decimal comma"
                raise UnreadableCell(f"{cell.strip()} has two readings. {cure}")
            case str():
                # A spreadsheet marks text with a quote.
                return cell.strip().removeprefix("'")
            case UnsavedFormula():
                raise UnreadableCell(cell.fault)
            case datetime.date() | datetime.timedelta():
                raise UnreadableCell(BECAME_A_DATE.format(cell))
            case datetime.time():
                return f"{cell.hour}:{cell.minute:02}"
            case list():
                return ", ".join(self.text(each, question) or "" for each in cell)
            case bool() | int():
                return str(cell)
            case float() | Decimal():
                text = str(cell) if isinstance(cell, Formatted) else _digits(cell)
                return text.replace(".", ",") if question.notation.decimal_comma else text
        raise UnreadableCell("is neither a number nor text")


def _digits(number: float | Decimal) -> str:
    try:
        return Answer.from_float(number).written
    except ValueError as error:
        raise UnreadableCell(f"is unusable: {error}") from None
