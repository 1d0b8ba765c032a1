"""The values that a cell can hold beyond plain text and numbers, and tests on any cell."""

from dataclasses import dataclass
from typing import Any, Self


class Formatted(float):
    """A number whose format gives it a meaning: 0.25 shown as 25%, or as 1/4."""

    text: str
    number_format: str

    def __new__(cls, value: float, text: str, number_format: str) -> Self:
        number = super().__new__(cls, value)
        number.text, number.number_format = text, number_format
        return number

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class UnsavedFormula:
    """A formula whose result is not in the file, because no spreadsheet has calculated it."""

    formula: str

    def __str__(self) -> str:
        return f"={self.formula}"

    @property
    def fault(self) -> str:
        """What is wrong and how to mend it, to follow the name of the cell."""
        return (
            "is a formula with no saved value. "
            "Open the workbook in a spreadsheet, recalculate it and save it"
        )


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: list[Any]) -> list[Any]:
    """The cells that are not blank."""
    return [cell for cell in cells if not is_blank(cell)]


def trimmed(cells: list[Any]) -> list[Any]:
    """The cells up to the last one that is not blank."""
    last = max((index for index, cell in enumerate(cells) if not is_blank(cell)), default=-1)
    return cells[: last + 1]


def is_prose(cell: object) -> bool:
    """Whether a cell reads like a problem rather than like a column's name."""
    if not isinstance(cell, str):
        return False
    return len(cell.split()) > 4 or len(cell.encode(errors="replace")) > 40 or "?" in cell[3:]
