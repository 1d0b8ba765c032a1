"""Reads what a workbook's formatting says: superscripts in text, and the formats of numbers."""

import datetime
import functools
import itertools
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

from mathvote.tables.cells import Formatted

_RAISED = dict(zip("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻", strict=True))
_LOWERED = dict(zip("0123456789", "₀₁₂₃₄₅₆₇₈₉", strict=True))
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "er", "re", "ème")
# A percent sign or a slash inside any of these is only shown, and means nothing.
_LITERAL_IN_A_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
# As in "# ?/?", "?/8" or "# ??/??".
_FRACTION_FORMAT = re.compile(r"(?P<whole>[#0] *)?\?+/(?:(?P<denominator>[1-9]\d{0,3})|\?+)")
_DAY_AND_MONTH = re.compile(r"dd?/mm?|mm?/dd?")


def join_runs(runs: Iterable[tuple[str, str]]) -> str:
    """The text of a cell whose runs are each a text and its alignment, such as "superscript"."""
    merged = [
        ("".join(text for text, _ in group), alignment)
        for alignment, group in itertools.groupby(runs, lambda run: run[1])
    ]
    pieces: list[str] = []
    place = 0
    while place < len(merged):
        match merged[place : place + 3]:
            case [(top, "superscript"), ("/" | "⁄", _), (bottom, "subscript")]:
                gap = " " if pieces and pieces[-1][-1:].isdigit() else ""
                pieces.append(f"{gap}{top}/{bottom}")
                place += 2
            case [(text, alignment), *_]:
                pieces.append(_aligned(text, alignment, pieces[-1] if pieces else ""))
        place += 1
    return "".join(pieces)


def _aligned(text: str, alignment: str, before: str) -> str:
    core = text.strip()
    if not core or alignment not in ("superscript", "subscript"):
        return text
    glyphs, sign = (_RAISED, "^") if alignment == "superscript" else (_LOWERED, "_")
    if all(character in glyphs for character in core):
        written = "".join(glyphs[character] for character in core)
    elif sign == "^" and core in ("o", "O", "°", "º"):
        written = "°"
    elif sign == "^" and core in _ORDINAL_ENDINGS and before[-1:].isdigit():
        written = core
    else:
        written = f"{sign}({core})"
    return written + text[len(text.rstrip()) :]


def read_number(value: int | float, number_format: str, epoch: datetime.datetime) -> object:
    """The number, or the date, time, percentage or fraction that its format makes of it."""
    shown, is_date = _analysed(number_format)
    if is_date:
        try:
            moment = from_excel(value, epoch, timedelta=is_timedelta_format(number_format))
        except (OverflowError, ValueError):
            return "#VALUE!"
        if isinstance(moment, datetime.date) and _DAY_AND_MONTH.fullmatch(shown):
            # Google Sheets makes a date of 3/4, in a format that still shows what was typed.
            parts = (moment.day, moment.month)
            return "{}/{}".format(*(parts if shown[0] == "d" else reversed(parts)))
        return moment
    if "%" in shown:
        percent = (Decimal(f"{value:.12g}") * 100).normalize()
        return Formatted(value, f"{percent:f}%", number_format)
    if (form := _FRACTION_FORMAT.search(shown)) and (text := _as_fraction(value, form)):
        return Formatted(value, text, number_format)
    return value


@functools.lru_cache(maxsize=256)
def _analysed(number_format: str) -> tuple[str, bool]:
    """The format without its literal text, and whether it is one of a date or time."""
    shown = _LITERAL_IN_A_FORMAT.sub("", number_format.replace("\\/", "/"))
    return shown.lower(), is_date_format(number_format)


def _as_fraction(value: float, form: re.Match[str]) -> str | None:
    """The fraction as the format shows it, or None if that is whole or only an approximation."""
    size = abs(value)
    denominator = int(form["denominator"] or Fraction(size).limit_denominator(999).denominator)
    numerator = round(size * denominator)
    if abs(numerator / denominator - size) > 1e-11 or not numerator % denominator:
        return None
    whole, numerator = divmod(numerator, denominator) if form["whole"] else (0, numerator)
    return f"{'-' * (value < 0)}{f'{whole} ' * bool(whole)}{numerator}/{denominator}"
