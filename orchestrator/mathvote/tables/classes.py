"""A class's answers, as a form exports them, and the key to its questions."""

import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.tables import columns, forms
from mathvote.tables.cells import filled, is_blank, is_prose
from mathvote.tables.files import TableFile
from mathvote.tables.rows import ReadOptions, Row
from mathvote.tables.sheets import QUESTIONS_SHEET
from mathvote.tables.workbook import Workbook

_ANY_HEADER = columns.Sought("name", ())
_KEY_NAMES = ("key", "answerkey", "answers", "correctanswers", "markscheme", "solutions", "lösung")
_SUMMARIES = ("total", "totals", "sum", "average", "mean", "median", "summe", "durchschnitt")
_LEADING_NUMBER = re.compile(
    r"(?:q(?:uestion)? ?(\d{1,3}[a-z]?)[.):]?|(\d{1,3}[a-z]?)[.)])\s+", re.I
)


class ClassFile(TableFile):
    """A file with a row for each pupil and a column for each question.

    `key` is a file, or the name under which the teacher filled in the form. Without it, a row
    under a name such as "Answer key" is the key.

    Attributes:
        names: The names of its columns.
        pupils: Their rows, without the key's.
        questions: The text of each question, by its column. It is empty where only a number is.
        key: The key's cell for each column that has one. None if no key was given.
        key_source: Where the key was found, in words.
    """

    def __init__(self, path: Path, options: ReadOptions, key: str | None) -> None:
        super().__init__(path, options, _ANY_HEADER)
        self.key: dict[str, Any] | None = None
        self.key_source: str | None = None
        self.key_file = key_file = Path(key) if key and Path(key).is_file() else None
        with self.naming_errors():
            self.pupils = list(self.data_rows())
            self.names = self.table.columns or list(
                dict.fromkeys(name for row in self.pupils for name in row.fields or ())
            )
            self._refuse_problems()
            # The first column names the pupil, if no other does.
            self._who = [name for name in self.names if forms.names_the_pupil(name)] or [
                name for name in self.names[:1] if not forms.asks_something(name)
            ]
            self._others = [
                name
                for name in self.names
                if name not in self._who and not forms.is_bookkeeping(name)
            ]
            if not key_file and (row := self._key_row(key)):
                self.pupils.remove(row)
                self.key, self.key_source = self._cells_of(row), f"row {row.line}"
            self._unmarked_lines = self._set_aside_other_rows()
        texts: dict[str, str] = {}
        if key_file:
            self.key, texts = self._read_key_file(key_file)
            self.key_source = str(key_file)
        self.questions = {
            name: texts.get(name) or ("" if forms.label_of(name) else _without_number(name))
            for name in self._others
            if name in (self.key or ()) or self._asks_something(name)
        }
        if not (self.questions and self.pupils):
            lack = "no pupil's row" if self.questions else "no column whose name is a question"
            raise BadInput(f"{path}: it has {lack}. It needs a row for each pupil, under a header")

    def warnings(self) -> list[str]:
        others = [n for n in self._others if n not in self.questions and not n.isdecimal()]
        unmarked = f"These columns are not taken for questions: {', '.join(map(repr, others))}."
        lines = ", ".join(map(str, self._unmarked_lines[:20]))
        skipped = f"These rows name no pupil, and are not marked: {lines}."
        return super().warnings() + [unmarked] * bool(others) + [skipped] * bool(lines)

    def pupil_name(self, row: Row) -> str:
        """The pupil's name or, failing that, their address or their row."""
        cells = [
            str(cell).strip() for cell in filled([(row.fields or {}).get(n) for n in self._who])
        ]
        names = dict.fromkeys(each for each in cells if "@" not in each and each != "anonymous")
        return " ".join(names) or next((each for each in cells if "@" in each), f"row {row.line}")

    def _asks_something(self, name: str) -> bool:
        """A column without a name goes by its number, and is no question."""
        return forms.asks_something(name) and name != str(self.names.index(name) + 1)

    def _refuse_problems(self) -> None:
        if columns.find(self.names, ["question", "problem"]):
            raise BadInput(
                "it has a question in each row, not in each column. Mark it with `mathvote grade "
                "--file` if it has keys, or else `mathvote solve --file ... --expected COLUMN`"
            )

    def _set_aside_other_rows(self) -> list[int]:
        """Takes totals, units and notes out of `pupils`, and returns their lines."""
        about = [name for name in self.names if name not in self._others]

        def is_a_pupil(row: Row) -> bool:
            cells = filled([(row.fields or {}).get(name) for name in about])
            return bool(cells) and columns.canonical(cells[0]) not in ("", *_SUMMARIES)

        pupils = list(filter(is_a_pupil, self.pupils)) or self.pupils
        lines = sorted({row.line for row in self.pupils} - {row.line for row in pupils})
        self.pupils = pupils
        return lines

    def _key_row(self, given: str | None) -> Row | None:
        def is_key(row: Row) -> bool:
            name = columns.canonical(self.pupil_name(row))
            if given is None:
                return name in _KEY_NAMES
            own = ((row.fields or {}).get(column) for column in self._who)
            return columns.canonical(given) in (name, *map(columns.canonical, own))

        rows = [row for row in self.pupils if is_key(row)]
        if len(rows) > 1:
            lines = " and ".join(str(row.line) for row in rows[:2])
            raise BadInput(f"rows {lines} could each be the key. Remove or rename one")
        if given and not rows:
            raise BadInput(f"--key {given} is neither a file, nor the name in one of its rows")
        return rows[0] if rows else None

    def _cells_of(self, row: Row) -> dict[str, Any]:
        """The answers in a row that the teacher filled in."""
        cells = {name: (row.fields or {}).get(name) for name in self._others}
        return {
            name: cell
            for name, cell in cells.items()
            if not is_blank(cell) and (self._asks_something(name) or re.search(r"\d", str(cell)))
        }

    def _read_key_file(self, path: Path) -> tuple[dict[str, Any], dict[str, str]]:
        """The keys and the questions' texts that a file gives, by this file's columns."""
        options = ReadOptions(sheet=_sheet_of_questions(path))
        file = TableFile(path, options, _ANY_HEADER)
        with file.naming_errors():
            rows = list(file.data_rows())
            names = file.table.columns or list(rows[0].fields or () if rows else ())
            key = columns.find(names, ["key", *(name for name in columns.ANSWER if len(name) > 1)])
            if key is None and len(rows) == 1 and set(names) & set(self._others):
                return self._cells_of(rows[0]), {}
            if key is None:
                return self._in_order([(None, cell) for cell in _listed_cells(file)])
            question = columns.find(names, (*columns.QUESTION, "number", "no"))
            cells = [row.fields or {} for row in rows]
            return self._matched([(each.get(question or ""), each.get(key)) for each in cells])

    def _matched(self, pairs: Sequence[tuple[Any, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
        """Gives each key to the column that has its question's text or number."""
        by_text = {_comparable(name): name for name in self._others}
        by_number = {_number_of(name): name for name in self._others if _number_of(name)}
        found = [
            by_text.get(_comparable(str(asked))) or by_number.get(_number_of(str(asked)))
            for asked, _ in pairs
        ]
        # Order is a safe guide only if one side has no text that could disagree with the other's.
        has_texts = any(is_prose(asked) for asked, _ in pairs)
        if not any(found) and (not has_texts or not any(map(is_prose, self._others))):
            return self._in_order(pairs)
        for name, (asked, _) in zip(found, pairs, strict=True):
            if name is None or found.count(name) > 1:
                fault = "is given twice" if name else f"is in no column of {self.path}"
                raise BadInput(f"its question {str(asked)[:80]!r} {fault}")
        return _by_column(dict(zip(filter(None, found), pairs, strict=True)))

    def _in_order(self, pairs: Sequence[tuple[Any, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
        asking = [name for name in self._others if self._asks_something(name)]
        for names in (asking, self._others):
            if len(names) == len(pairs):
                return _by_column(dict(zip(names, pairs, strict=True)))
        raise BadInput(
            f"it has {len(pairs)} answers, and {self.path} has {len(asking)} questions. Give it "
            "the columns 'question' and 'key', with each question as its column is named"
        )


def _by_column(pairs: Mapping[str, tuple[Any, Any]]) -> tuple[dict[str, Any], dict[str, str]]:
    keys = {name: key for name, (_, key) in pairs.items() if not is_blank(key)}
    texts = {name: str(asked or "") for name, (asked, _) in pairs.items() if forms.label_of(name)}
    return keys, {name: _without_number(t) for name, t in texts.items() if not forms.label_of(t)}


def _listed_cells(file: TableFile) -> list[Any]:
    """The cells of a file that is one row or one column of answers, with no header."""
    rows = [cells for row in file.table.rows() if (cells := filled(row.cells or []))]
    if len(rows) > 1 and any(len(cells) > 1 for cells in rows):
        raise BadInput("it has no column 'key'. Give it the header: question,key")
    return list(itertools.chain(*rows))


def _sheet_of_questions(path: Path) -> str | None:
    """The latest list of questions in a workbook that was marked before, if this is one."""
    sheets = Workbook(path).sheets if path.suffix.lower() in (".xlsx", ".xlsm") else []
    return next((name for name in reversed(sheets) if name.startswith(QUESTIONS_SHEET)), None)


def _number_of(name: str) -> str | None:
    leading = _LEADING_NUMBER.match(name)
    return forms.label_of(name) or (leading and (leading[1] or leading[2]).lower())


def _without_number(name: str) -> str:
    leading = _LEADING_NUMBER.match(name)
    return name[leading.end() :] if leading else name


def _comparable(question: str) -> str:
    return "".join(_without_number(question.strip()).casefold().split()).rstrip("?.")
