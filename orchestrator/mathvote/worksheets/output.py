"""The output of `solve --file`: every row and column of the input, and the answers beside them."""

import codecs
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mathvote.answers.values import with_unit
from mathvote.checking.verdict import why_no_answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.system.atomic import replacing
from mathvote.tables import workbook_copy, writers
from mathvote.tables.collection import Problems
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import Problem, Row

_WORKBOOKS, _RECORDS = (".xlsx", ".xlsm"), (".jsonl", ".json")
_FORMATS = (*_RECORDS, ".csv", ".tsv", *_WORKBOOKS)
_LONGEST_CELL = 30_000  # A cell of a sheet holds 32,767 characters.
# These columns follow the fixed ones, each only if some row has something in it.
_OPTIONAL = (
    "unit",
    "confidence",
    "unanswerable",
    "reason",
    "wrong_step",
    "step_fault",
    "explanation",
)

_Cells = dict[str, str | float | None]


def check_target(source: Problems, target: Path) -> list[str]:
    """Returns what the output cannot keep of a workbook."""
    suffix = target.suffix.lower()
    if suffix not in _FORMATS:
        raise BadInput(f"--out must end in one of {', '.join(_FORMATS)}")
    if suffix == ".xlsm" and source.path.suffix.lower() != ".xlsm":
        raise BadInput("--out can end in .xlsm only if the input does")
    if target.exists() and target.samefile(source.path):
        raise BadInput(f"--out is the input file, {source.path}. Choose another name")
    if target.exists() and not target.is_file():
        raise BadInput(f"{target} is not a file. Choose another --out")
    if len(source.parts) > 1 and suffix not in (*_WORKBOOKS, *_RECORDS):
        raise BadInput(f"a {suffix} file holds one sheet. Give an --out that ends in .xlsx")
    if not source.is_workbook:
        return []
    if suffix in _WORKBOOKS:
        return workbook_copy.losses(source.parts[0].content, target)
    return ["its formats, formulas and other sheets (an .xlsx would)"]


class Output:
    """`counts` holds the rows by their check, or else their decision."""

    def __init__(
        self,
        source: Problems,
        results: Iterable[tuple[Problem, Solution | Check | None]],
        *,
        checking: bool,
    ) -> None:
        """`results` are in the file's order. A pending problem has None."""
        self._source, self._checking = source, checking
        self._results = [self._cells(*each) for each in results]
        self.counts = Counter(
            str(cells["check" if checking else "decision"]) for cells in self._results
        )
        self._names = ["answer", "decision", *(["check", "work"] if checking else [])]
        self._names += [n for n in _OPTIONAL if any(c.get(n) is not None for c in self._results)]
        self._columns = [_columns_of(part) for part in source.parts]
        # A file that is itself an output keeps the answers that it has.
        taken = {name for each in self._columns for name in each}
        suffixes = itertools.chain([""], (f"_{count}" for count in itertools.count(2)))
        choices = ([f"mathvote_{name}{suffix}" for name in self._names] for suffix in suffixes)
        self._added = next(each for each in choices if taken.isdisjoint(each))

    def write(self, target: Path) -> None:
        first = self._source.parts[0]
        with replacing(target) as draft:
            match target.suffix.lower():
                case ".xlsx" | ".xlsm" if self._source.is_workbook:
                    workbook_copy.copy_with(first.content, draft, target, self._additions())
                case ".xlsx" | ".xlsm":
                    writers.write_sheet(draft, self._grid())
                case ".tsv":
                    writers.write_delimited(draft, self._grid(), "\t", _encoding_for(first))
                case ".csv":
                    delimiter = ";" if first.table.delimiter == ";" else ","
                    writers.write_delimited(draft, self._grid(), delimiter, _encoding_for(first))
                case suffix:
                    writers.write_records(draft, self._records(), as_list=suffix == ".json")

    def _additions(self) -> dict[str, dict[int, workbook_copy.Addition]]:
        sheets: dict[str, dict[int, workbook_copy.Addition]] = {}
        for part, row, cells in self._rows():
            rows = sheets.setdefault(getattr(part.table, "name", ""), {})
            if row.is_header:
                rows[row.line] = workbook_copy.Addition(self._added, is_header=True)
            elif cells:
                is_disputed = cells.get("check") == "disputed"
                rows[row.line] = workbook_copy.Addition(self._listed(cells), False, is_disputed)
        return sheets

    def _records(self) -> Iterator[dict[str, Any]]:
        for part, row, cells in self._rows():
            sheet = {"mathvote_sheet": part.options.sheet} if len(self._source.parts) > 1 else {}
            if row.fields is not None:
                yield row.fields | sheet | dict(zip(self._added, self._listed(cells), strict=True))

    def _grid(self) -> Iterator[list[Any]]:
        (columns,) = self._columns
        if self._source.parts[0].table.columns is None:
            yield [*columns, *self._added]
        for _, row, cells in self._rows():
            added = self._listed(cells) if row.fields else []
            if row.cells is None:
                yield [*map((row.fields or {}).get, columns), *added]
            elif row.is_header:
                yield [*(row.cells + [None] * len(columns))[: len(columns)], *self._added]
            else:
                yield [*row.cells, *added]

    def _rows(self) -> Iterator[tuple[ProblemFile, Row, _Cells]]:
        results = iter(self._results)
        for part in self._source.parts:
            for row in part.table.rows():
                # Past --limit, there are no more results.
                yield part, row, next(results, {}) if part.has_question(row) else {}

    def _listed(self, cells: _Cells) -> list[str | float | None]:
        return [cells.get(name) for name in self._names]

    def _cells(self, problem: Problem, result: Solution | Check | None) -> _Cells:
        if not problem.question:
            return {"decision": "none", "check": "unsure", "reason": problem.fault}
        if result is None:
            return {"decision": "pending", "check": "pending"}
        solution = result.solution if isinstance(result, Check) else result
        cells: _Cells = {
            "answer": solution.answer,
            "decision": solution.decision.value,
            "unit": solution.unit,
            "confidence": solution.confidence,
            "unanswerable": solution.unanswerable,
            "reason": solution.unanswerable_detail,
            "explanation": solution.explanation and solution.explanation[:_LONGEST_CELL],
        }
        if not self._checking:
            return cells
        check = result if isinstance(result, Check) else _unchecked(problem, solution)
        cells |= {"check": check.verdict, "wrong_step": check.first_wrong_step}
        if check.step_fault:
            opinion = "In the model's opinion: " * (check.step_found_by == "model")
            cells["step_fault"] = opinion + check.step_fault
        if check.verdict != "confirmed":
            work = "\n\n".join(map(_work, solution.attempts))[:_LONGEST_CELL]
            cells |= {"reason": check.reason, "work": work or None}
        return cells


def _unchecked(problem: Problem, solution: Solution) -> Check:
    lack = "There is no answer to check." if solution.value else why_no_answer(solution)
    return Check(verdict="unsure", reason=problem.fault or lack, solution=solution)


def _columns_of(part: ProblemFile) -> list[str]:
    names = (name for row in part.table.rows() for name in row.fields or ())
    return part.table.columns or list(dict.fromkeys(names))


def _encoding_for(part: ProblemFile) -> str:
    """UTF-8, with the mark that Excel needs if the input looks as if it came from there."""
    with part.content.open("rb") as file:
        unmarked = part.encoding == "utf-8" and file.read(3) != codecs.BOM_UTF8
    return "utf-8" if unmarked else "utf-8-sig"


def _work(attempt: Attempt) -> str:
    outcome = with_unit(attempt.value) if attempt.value else f"no answer ({attempt.error})"
    return "\n".join([f"{attempt.tool}: {outcome}", *(step.text for step in attempt.work)])
