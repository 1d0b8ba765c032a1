"""A file whose rows each have a key and an answer to mark, and perhaps a question."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from mathvote.answers.question import Question, check_question
from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.cells import is_blank
from mathvote.tables.files import TableFile
from mathvote.tables.keys import as_key, find_key_form
from mathvote.tables.layout import Layout, find_layout
from mathvote.tables.nested import flatten
from mathvote.tables.rows import ReadOptions, as_sentence
from mathvote.tables.written import UnreadableCell, Writing

# In order of preference.
RESPONSE = (
    *("response", "modelresponse", "completion", "modeloutput", "modelanswer", "prediction"),
    *("predicted", "predictedanswer", "pred", "generation", "generated", "reply", "resps"),
)
_ANSWER = (
    *("studentanswer", "pupilanswer", "givenanswer", "submittedanswer", "studentresponse"),
    *RESPONSE,
    *("answer", "antwort", "respuesta", "réponse", "output"),
)
_KEY = ("correctanswer", "expectedanswer", "answerkey", "referenceanswer", "rightanswer", "key")


@dataclass(frozen=True)
class Answered:
    """One row to mark.

    Attributes:
        line: Its row in the file.
        question: Empty if the file has none.
        answers: More than one where the cell lists several samples of a model.
        fault: Why the row cannot be marked, as a sentence.
        columns: The row's other cells.
    """

    line: int
    question: Question
    key: str = ""
    answers: tuple[str, ...] = ()
    fault: str | None = None
    columns: dict[str, Any] = field(default_factory=dict)


class AnsweredFile(TableFile):
    """A file of answers with their keys. A cell that cannot be read is a fault of its row alone.

    `options.answer_column` names the column of the keys, as it does for any file of problems, and
    `given` that of the answers to mark. `flags` are the options for the two, for messages.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        given: str | None,
        flags: tuple[str, str] = ("--key-column", "--answer-column"),
    ) -> None:
        super().__init__(path, options, columns.Sought("answer", _ANSWER, given))
        self._given, self._flags = given, flags
        self._columns = lru_cache(maxsize=64)(self._find_columns)
        with self.naming_errors():
            if next(self._laid_out_rows(), None) is None:
                raise BadInput("it has no answers")

    def answered(self) -> Iterator[Answered]:
        """Reads the file anew. There is one for each row that has fields."""
        with self.naming_errors():
            form = self.options.key_form or find_key_form(
                (layout, fields) for _, fields, layout, _ in self._laid_out_rows()
            )
            cells = (
                cell
                for _, fields, layout, answer in self._laid_out_rows()
                for cell in (layout.key(fields), fields[answer])
            )
            writing = Writing.of(self, cells)
            for line, fields, layout, answer in self._laid_out_rows():
                used = {*layout.used, answer}
                others = {n: c for n, c in fields.items() if n not in used and type(c) is not bytes}
                row = Answered(line, Question(""), columns=others)
                try:
                    row = replace(row, question=writing.question(self._question(fields, layout)))
                    key = _read("key", as_key(form, layout, fields), row.question, writing)
                    row = replace(row, key=key)
                    samples = _samples(fields[answer])
                    answers = (_read("answer", each, row.question, writing) for each in samples)
                    yield replace(row, answers=tuple(answers))
                except BadInput as error:
                    yield replace(row, fault=as_sentence(error))

    def _laid_out_rows(self) -> Iterator[tuple[int, dict[str, Any], Layout, str]]:
        """Each row's line, fields and layout, and its column of answers."""
        for row in self.data_rows():
            fields = flatten(row.fields or {})
            try:
                yield row.line, fields, *self._columns(tuple(fields))
            except BadInput as error:
                raise BadInput(f"row {row.line}: {error}") from None

    def _find_columns(self, names: tuple[str, ...]) -> tuple[Layout, str]:
        key, (key_flag, answer_flag) = self.options.answer_column, self._flags
        taken = key and columns.find(names, (), key)
        usual = ("answer",) if {"key", "answer"} <= set(map(columns.canonical, names)) else _ANSWER
        answer = columns.find([name for name in names if name != taken], usual, self._given)
        if answer is None:
            raise columns.lacking(names, self._given or "answer", answer_flag)
        others = [name for name in names if name != answer]
        question = self.options.question_column
        question = question and (columns.find(names, (), question) or question)
        key = taken or key or columns.find(others, _KEY)
        layout = find_layout(others, question, key, wants_answer=True, alone=bool(question))
        if layout.answer is None:
            layout = replace(layout, answer=None if key else columns.find(others, ["reference"]))
        if layout.answer is None:
            raise columns.lacking(names, key or "key", key_flag)
        if question and not layout.question:
            raise columns.lacking(names, question, "--question-column")
        return layout, answer

    def _question(self, fields: dict[str, Any], layout: Layout) -> str:
        if layout.question is None or is_blank(fields[layout.question]):
            return ""
        return check_question(layout.text(fields, self.table.shared))


def find_response_column(path: Path, options: ReadOptions) -> str | None:
    """The column with a usual name for a model's responses, if the file has one and a key too."""
    try:
        file = TableFile(path, options, columns.Sought("response", RESPONSE))
        rows = (flatten(row.fields or {}) for row in file.data_rows())
        fields = next(rows, {})
        response = columns.find(fields, RESPONSE)
        others = [name for name in fields if name != response]
        key = columns.find(others, (*_KEY, *columns.ANSWER, "reference"), options.answer_column)
        cells = (each.get(response or "") for each in itertools.chain([fields], rows))
        return response if key and response and not all(map(is_blank, cells)) else None
    except (BadInput, OSError):  # Reading it as a file of problems will name any real fault.
        return None


def _samples(cell: object) -> Sequence[object]:
    """The replies in a cell: one, the last of a conversation, or each of a list of texts."""
    match cell:
        case [*_, {"content": content}]:
            return [content]
        case [list() as only]:
            return _samples(only)
        case [str(), *_] if isinstance(cell, list):
            return cell
    return [cell]


def _read(what: str, cell: object, question: Question, writing: Writing) -> str:
    try:
        text = (writing.key if what == "key" else writing.text)(cell, question)
    except UnreadableCell as error:
        raise BadInput(f"the {what} {error}") from None
    if text is None and what == "key":
        raise BadInput("the key is empty")
    return text or ""
