"""The output of `solve --file`: every row and column of the input, and the answers beside them."""

import codecs
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mathvote.answers.values import with_unit
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Attempt
from mathvote.evaluation.marking import Marked, mark_all
from mathvote.evaluation.store import Store
from mathvote.system.atomic import replacing
from mathvote.tables import writers
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import Row
from mathvote.voting.vote import Vote

_FORMATS = (".jsonl", ".json", ".csv", ".tsv", ".xlsx")
_LONGEST_WORK = 30_000  # A cell of a sheet holds 32,767 characters.


def check_target(source: Path, target: Path) -> None:
    if target.suffix.lower() not in _FORMATS:
        raise BadInput(f"--out must end in one of {', '.join(_FORMATS)}")
    if target.exists() and target.samefile(source):
        raise BadInput(f"--out is the input file, {source}. Choose another name")
    if target.exists() and not target.is_file():
        raise BadInput(f"{target} is not a file. Choose another --out")


class Output:
    """`counts` holds the rows by their check, or else their decision, once they are written."""

    def __init__(self, source: ProblemFile, store: Store, vote: Vote, *, checking: bool) -> None:
        self._source, self._store, self._vote, self._checking = source, store, vote, checking
        self.counts: Counter[str] = Counter()
        table = source.table
        self._columns = table.columns or list(
            dict.fromkeys(name for row in table.rows() for name in row.fields or ())
        )
        names = ["answer", "decision", *(["check", "work"] if checking else [])]
        solutions = (marked.solution for _, marked in mark_all(store, vote) if marked)
        self._has_units = any(solution.unit for solution in solutions)
        names += ["unit"] * self._has_units
        # A file that is itself an output keeps the answers that it has.
        suffixes = itertools.chain([""], (f"_{count}" for count in itertools.count(2)))
        choices = ([f"mathvote_{name}{suffix}" for name in names] for suffix in suffixes)
        self._added = next(each for each in choices if not set(each) & set(self._columns))

    def write(self, target: Path) -> None:
        with replacing(target) as draft:
            match target.suffix.lower():
                case ".xlsx":
                    writers.write_sheet(draft, self._grid())
                case ".tsv":
                    writers.write_delimited(draft, self._grid(), "\t", self._encoding())
                case ".csv":
                    delimiter = ";" if self._source.table.delimiter == ";" else ","
                    writers.write_delimited(draft, self._grid(), delimiter, self._encoding())
                case suffix:
                    writers.write_records(draft, self._records(), as_list=suffix == ".json")

    def _encoding(self) -> str:
        """UTF-8, with the mark that Excel needs if the input looks as if it came from there."""
        with self._source.path.open("rb") as file:
            unmarked = self._source.encoding == "utf-8" and file.read(3) != codecs.BOM_UTF8
        return "utf-8" if unmarked else "utf-8-sig"

    def _records(self) -> Iterator[dict[str, Any]]:
        for row, added in self._rows():
            if row.fields is not None:
                yield row.fields | dict(itertools.zip_longest(self._added, added))

    def _grid(self) -> Iterator[list[Any]]:
        width = len(self._columns)
        if self._source.table.columns is None:
            yield [*self._columns, *self._added]
        for row, added in self._rows():
            if row.cells is None:
                yield [*map((row.fields or {}).get, self._columns), *added]
            elif row.is_header:
                yield [*(row.cells + [None] * width)[:width], *self._added]
            else:
                yield [*row.cells, *added]

    def _rows(self) -> Iterator[tuple[Row, list[str | None]]]:
        results = mark_all(self._store, self._vote)
        for row in self._source.table.rows():
            if self._source.has_question(row):
                # Past --limit, there are no more results.
                result = next(results, None)
                yield row, self._cells(result[1]) if result else [None] * len(self._added)
            else:
                yield row, [None] * len(self._added) if row.fields else []

    def _cells(self, marked: Marked | None) -> list[str | None]:
        if marked is None:
            self.counts["pending"] += 1
            return [None, "pending", *["pending", None] * self._checking, *[None] * self._has_units]
        solution = marked.solution
        self.counts[marked.check if self._checking else solution.decision.value] += 1
        unit = [solution.unit] * self._has_units
        if not self._checking:
            return [solution.answer, solution.decision.value, *unit]
        shown = solution.attempts if marked.check != "confirmed" else ()
        work = "\n\n".join(map(_work, shown))[:_LONGEST_WORK]
        return [solution.answer, solution.decision.value, marked.check, work or None, *unit]


def _work(attempt: Attempt) -> str:
    outcome = with_unit(attempt.value) if attempt.value else f"no answer ({attempt.error})"
    return "\n".join([f"{attempt.tool}: {outcome}", *(step.text for step in attempt.work)])
