"""The output of `solve --file`: every row and column of the input, and the answers beside them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from mathvote.answers.display import with_unit
from mathvote.checking.verdict import why_no_answer
from mathvote.domain.results import Attempt, Check, Solution
from mathvote.tables.collection import Problems
from mathvote.tables.rows import Problem
from mathvote.worksheets.copying import Cell, CopiedRow, Copy, check_copy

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

_Cells = dict[str, Cell]


def check_target(source: Problems, target: Path) -> list[str]:
    """Refuses a target that cannot be written. Returns what it cannot keep of a workbook."""
    return check_copy(source.parts, target)


class Output:
    """A file of problems with its results. `counts` has the rows by check, or else by decision."""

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
        if any(cells.get("display") != cells.get("answer") for cells in self._results):
            self._names.append("display")
        self._names += [n for n in _OPTIONAL if any(c.get(n) is not None for c in self._results)]

    def write(self, target: Path) -> None:
        """Replaces `target`, whose suffix chooses the format."""
        parts = self._source.parts
        Copy(parts=parts, rows=self._rows, names=self._names, prefix="mathvote_").write(target)

    def _rows(self) -> Iterator[CopiedRow]:
        results = iter(self._results)
        for part in self._source.parts:
            for row in part.table.rows():
                # Past --limit, there are no more results.
                cells = next(results, {}) if part.has_question(row) else {}
                yield CopiedRow(part, row, cells, cells.get("check") == "disputed")

    def _cells(self, problem: Problem, result: Solution | Check | None) -> _Cells:
        if not problem.question:
            return {"decision": "none", "check": "unsure", "reason": problem.fault}
        if result is None:
            return {"decision": "pending", "check": "pending"}
        solution = result.solution if isinstance(result, Check) else result
        cells: _Cells = {
            "answer": solution.answer,
            "decision": solution.decision.value,
            "display": solution.display,
            "unit": solution.unit,
            "confidence": solution.confidence,
            "unanswerable": solution.unanswerable,
            "reason": solution.unanswerable_detail,
            "explanation": solution.explanation,
        }
        if not self._checking:
            return cells
        check = result if isinstance(result, Check) else _unchecked(problem, solution)
        cells |= {"check": check.verdict, "wrong_step": check.first_wrong_step}
        if check.step_fault:
            opinion = "In the model's opinion: " * (check.step_found_by == "model")
            cells["step_fault"] = opinion + check.step_fault
        if check.verdict != "confirmed":
            work = "\n\n".join(map(_work, solution.attempts))
            cells |= {"reason": check.reason, "work": work or None}
        return cells


def _unchecked(problem: Problem, solution: Solution) -> Check:
    lack = "There is no answer to check." if solution.value else why_no_answer(solution)
    return Check(verdict="unsure", reason=problem.fault or lack, solution=solution)


def _work(attempt: Attempt) -> str:
    outcome = with_unit(attempt.value) if attempt.value else f"no answer ({attempt.error})"
    return "\n".join([f"{attempt.tool}: {outcome}", *(step.text for step in attempt.work)])
