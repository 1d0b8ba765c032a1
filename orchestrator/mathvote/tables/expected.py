"""Reads a published or expected answer as it is written."""

import datetime
import re
from collections.abc import Iterable
from decimal import Decimal

from mathvote.answers.notation import normalize
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer, read_key
from mathvote.answers.stored import to_answer, to_value
from mathvote.answers.values import Text
from mathvote.domain.answer import MAX_TEXT, Answer
from mathvote.domain.errors import BadInput
from mathvote.marking import marker
from mathvote.tables.cells import Formatted, UnsavedFormula, is_blank
from mathvote.tables.rows import UNANSWERABLE

_LONGEST_CELL = 20_000
_NUMBER = r"[-+]?[$€£]? ?(%s)(?: ?[^\d,.]*)?"
# Could be a thousand and more, or one and a bit.
_EITHER = re.compile(_NUMBER % r"[1-9]\d{0,2}[.,]\d{3}")
_SHOWS = {
    "point": re.compile(_NUMBER % r"[\d, ']*\.(?:\d\d?|\d{4,})|0\.\d+|\d+(?:,\d{3}){2,}|\d+,000"),
    "comma": re.compile(_NUMBER % r"[\d. ']*,(?:\d\d?|\d{4,})|0,\d+|\d+(?:\.\d{3}){2,}"),
}
_ERROR_VALUE = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|ERROR!)", re.IGNORECASE)
_MISSING = re.compile(r"n/?a|nan|null|-+|\?", re.IGNORECASE)

UNSHOWN = "unshown"
BECAME_A_DATE = (
    "is the date or duration {}, which spreadsheets make of fractions and ratios. "
    "Format the column as text, and type it again"
)


def is_error_value(text: str) -> bool:
    """Whether a text is one that a spreadsheet shows for a formula that failed."""
    return bool(_ERROR_VALUE.fullmatch(text.strip()))


def stands_for_nothing(text: str) -> bool:
    """Whether a text is one that people and programs write for a missing value, such as n/a."""
    return bool(_MISSING.fullmatch(text))


def has_two_readings(text: str) -> bool:
    """Whether a text is a number such as 1.250, whose value depends on the decimal mark."""
    return len(text) < 50 and bool(_EITHER.fullmatch(text.strip()))


def decimal_mark(cells: Iterable[object], delimiter: str | None) -> str | None:
    """The decimal mark of a column: "point", "comma", or None if it is in doubt.

    It is `UNSHOWN` if no cell has one, and nothing in the file speaks against a point.
    """
    texts = (_final_part(cell) for cell in cells if isinstance(cell, str))
    shown = {mark for text in texts for mark, form in _SHOWS.items() if form.fullmatch(text[:50])}
    if delimiter is None and "point" in shown:
        return "point"  # Beside decimal points in JSON, "2,3" is a pair.
    if len(shown) == 1:
        return shown.pop()
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    return None if shown or delimiter == ";" else UNSHOWN


def read_expected(cell: object, mark: str | None, question: Question) -> Answer | None:
    """The key in a cell, or None if it is empty. `mark` is the column's decimal mark."""
    try:
        return _read(cell, mark, question)
    except ValueError as error:
        raise BadInput(f"the answer is unusable: {error}") from None


def answer_in_sentence(written: Answer | None, question: Question) -> Answer | None:
    """The 84 of "There are 84 pears", as people write it. A benchmark's key is taken whole."""
    if written is None or not isinstance(to_value(written, question.notation), Text):
        return written
    value = marker.read(written.written, question)
    try:
        return written if value is None else to_answer(value, question.notation)
    except ValueError:  # It is longer than an answer may be.
        return written


def _read(cell: object, mark: str | None, question: Question) -> Answer | None:
    if is_blank(cell):
        return None
    match cell:
        case bool():
            return Answer.text(str(cell))
        case int():
            return Answer.exact(cell)
        case Formatted():
            return read_key(
                str(cell), question.in_notation(decimal_comma=False, comma_separates=True)
            )
        case UnsavedFormula():
            raise ValueError(f"it {cell.fault}")
        case float() | Decimal():
            return Answer.from_float(cell)
        case datetime.time():
            return Answer.text(f"{cell.hour}:{cell.minute:02}")
        case datetime.date() | datetime.timedelta():
            raise ValueError(f"it {BECAME_A_DATE.format(cell)}")
        case {"number": number, "spans": list(spans), "date": dict(date)}:  # DROP, in NumGLUE.
            return _read(
                number or spans or " ".join(map(str, filter(None, date.values()))), mark, question
            )
        case list():
            return _read(cell[0] if len(cell) == 1 else ", ".join(map(str, cell)), mark, question)
        case str():
            return _read_text(cell, mark, question)
    raise ValueError("it is neither a number nor text")


def _final_part(cell: str) -> str:
    """GSM8K gives a worked solution, then "#### 18". A spreadsheet marks text with a quote."""
    return normalize(cell.rpartition("####")[2][-_LONGEST_CELL:]).strip().removeprefix("'")


def _read_text(cell: str, mark: str | None, question: Question) -> Answer | None:
    text = _final_part(cell)
    if not text or stands_for_nothing(text) or is_error_value(text):
        return None
    if text.casefold() == UNANSWERABLE:
        return Answer.text(text)
    if re.fullmatch(r"\([$€£]?[\d.]+\)", text):
        raise ValueError(f"{text} could be negative, or an option. Write -N, or Option N")
    text = re.sub(r"^([\d.,]+)-$", r"-\1", text)
    if mark == UNSHOWN:  # Beside a German question, 1.200 is as likely twelve hundred.
        mark = None if has_two_readings(text) and question.notation.decimal_comma else "point"
    if mark is None and has_two_readings(text):
        raise ValueError(f"{text} has two readings. Give --decimal point or --decimal comma")
    if "\\boxed{" in text:
        return read_answer(text, question)
    if len(text) > MAX_TEXT or "\n" in text:
        raise ValueError(
            "it looks like a worked solution. Name another column with --answer-column"
        )
    marks = question.in_notation(decimal_comma=mark == "comma", comma_separates=mark == "point")
    return read_key(text, marks)
