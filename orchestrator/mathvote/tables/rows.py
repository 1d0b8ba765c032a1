"""What every kind of file is read into, and the limits on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from mathvote.answers.question import Question
from mathvote.checking.check import Submission
from mathvote.domain.answer import Answer

MAX_FILE_BYTES = 2**30
MAX_ROWS = 1_000_000
MAX_ROW_CHARACTERS = 2**20
TOO_LARGE = "it unpacks to more than 1 GiB. Split it"
TOO_MANY_ROWS = f"it has more than {MAX_ROWS:,} rows. Split it"
# The key of a question that has no answer.
UNANSWERABLE = "unanswerable"

# A row of a sheet or a CSV file: its number, and its cells in order.
Cells = tuple[int, list[Any]]


@dataclass(frozen=True)
class Row:
    """One row of a file.

    Attributes:
        line: Where a person would look for it: its line, its row, or its place in a list.
        fields: The cells by column name. None for a row that holds no data, such as a title.
        cells: The cells in order, if the file is a grid.
    """

    line: int
    fields: dict[str, Any] | None
    cells: list[Any] | None = None
    is_header: bool = False


@dataclass(frozen=True)
class Problem:
    """One problem of a file.

    Attributes:
        number: Its place among the problems, from 1.
        line: Its row in the file.
        question: Empty if the fault is in it.
        sheet: Named only where several are read.
        fault: Why a cell of the row could not be read.
        columns: The row's other cells.
    """

    number: int
    line: int
    question: str
    expected: Answer | None
    sheet: str | None = None
    working: str | None = None
    fault: str | None = None
    columns: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def expects_no_answer(self) -> bool:
        """Whether the key says that the question cannot be answered."""
        return self.expected is not None and self.expected.written.casefold() == UNANSWERABLE

    def submission(self) -> Submission | None:
        """The row's answer and working, if it has an answer."""
        if self.expected is None:
            return None
        return Submission.of(Question(self.question), self.expected, self.working)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user said about the file. None means: work it out."""

    question_column: str | None = None
    answer_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    key_form: str | None = None
    working: str | None = None


class Table(Protocol):
    """The rows of a file, in any format."""

    @property
    def delimiter(self) -> str | None:
        """The separator, if this is delimited text."""

    @property
    def columns(self) -> list[str] | None:
        """The names, if this is a grid. Without a header, they are "1", "2" and so on."""

    @property
    def shared(self) -> Mapping[str, str]:
        """The text that the file has outside its rows, by name."""

    def rows(self) -> Iterator[Row]:
        """Reads the file anew, a row at a time."""


def as_sentence(fault: object) -> str:
    """An error's message as a sentence, for a cell of the output."""
    return f"{str(fault)[0].upper()}{str(fault)[1:]}."
