"""Which columns of a row make up its question, and how they are put together."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mathvote.answers.options import LETTERS
from mathvote.domain.errors import BadInput
from mathvote.tables import columns
from mathvote.tables.cells import UnsavedFormula, is_blank

_BEFORE = ("passage", "context", "body")
_TABLE = {"tabletitle": "Table title: ", "table": "Table:\n"}
_SHARED_BEFORE = ("taskprefix", "instruction", "instructions", "prefix")
_NUMBERED = re.compile(r"(statement|option|choice)(\d|[a-j])")
_LOOKS_LIKE_A_PART = re.compile(
    r"(?:passage|context|body|table|instructions?|input|prefix|taskprefix|premise|hypothesis|story"
    r"|stem|scenario|figure|image|diagram|numbers|question|problem|statement|options?|choices?"
    r"|distractors?|answerchoices)(?:\d|[a-j])?"
)
_PLACEHOLDER = re.compile(r"\bnumber(\d{1,3})\b")
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\0")
_LONGEST_LIST_AS_TEXT = 16_000


class UnsavedQuestion(BadInput):
    """A part of a question is a formula with no saved value."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The columns of a row, by name.

    Attributes:
        parts: Those of the question's text, in order, each with the label that goes before it.
        options: One that holds a list of options, or one for each option.
        numbers: Holds what fills number0, number1... in the question.
        label: Holds the key of a row that has options and nothing under `answer`, as in AGIEval.
        unused: Those that look like a part of the question, and are left out.
    """

    question: str | None
    answer: str | None
    parts: tuple[tuple[str, str], ...] = ()
    options: tuple[str, ...] = ()
    numbers: str | None = None
    label: str | None = None
    unused: tuple[str, ...] = ()

    def key(self, fields: Mapping[str, Any]) -> Any:
        """The cell that holds the row's key. A list of one stands for its item."""
        cell = fields.get(self.answer or "")
        if is_blank(cell) and self.label and self.option_texts(fields):
            cell = fields[self.label]
        return cell[0] if isinstance(cell, list) and len(cell) == 1 else cell

    def text(self, fields: Mapping[str, Any], shared: Mapping[str, str]) -> str:
        """The whole question. `shared` is the text that the file has outside its rows."""
        for name in (*(name for _, name in self.parts), *self.options, self.numbers or ""):
            if isinstance(cell := fields.get(name), UnsavedFormula):
                raise UnsavedQuestion(f"the question {cell.fault}")
        lines = [
            _text(text)
            for name, text in shared.items()
            if columns.canonical(name) in _SHARED_BEFORE
        ]
        lines += [label + text for label, name in self.parts if (text := _text(fields[name]))]
        text = "\n".join(filter(None, [*lines, *self._option_lines(fields)]))
        return _filled(text, fields[self.numbers]) if self.numbers else text

    def option_texts(self, fields: Mapping[str, Any]) -> list[str]:
        """The row's options, in order."""
        if len(self.options) == 1:
            return _as_list(fields[self.options[0]])
        texts = [_text(fields[name]) for name in self.options]
        return texts[: max((n for n, text in enumerate(texts, 1) if text), default=0)]

    @property
    def used(self) -> set[str | None]:
        """The columns that make up the question and the key."""
        parts = (name for _, name in self.parts)
        return {self.answer, self.label, self.numbers, *self.options, *parts}

    @property
    def counts_from_one(self) -> bool:
        """Whether the options' columns are numbered, as option1 is."""
        return len(self.options) > 1 and columns.canonical(self.options[0]).endswith("1")

    def _option_lines(self, fields: Mapping[str, Any]) -> list[str]:
        texts = self.option_texts(fields)
        if len(texts) < 2 or len(texts) > len(LETTERS):
            return texts
        if len(self.options) > 1 and len(columns.canonical(self.options[0])) > 1:
            keys = (columns.canonical(name)[-1].upper() for name in self.options)
            return [f"Option {key}: {text}" for key, text in zip(keys, texts, strict=False) if text]
        lettered = list(zip(LETTERS, texts, strict=False))
        if all(re.match(rf"(?i)(?:option )?\(?{key} ?[).:]", text) for key, text in lettered):
            return texts
        return [f"({key}) {text}" for key, text in lettered]


def find_layout(
    names: Sequence[str],
    question: str | None,
    answer: str | None,
    *,
    wants_answer: bool,
    alone: bool,
) -> Layout:
    """The layout of rows that have these columns.

    `question` and `answer` are the names that the user gave. With `alone`, the question's column
    is the whole question.
    """
    question = columns.find(names, columns.QUESTION, question)
    # The fields beside a nested question go by their own names.
    parent = (question or "").removesuffix(columns.last_part(question or ""))
    keyed = {columns.canonical(name.removeprefix(parent)): name for name in names}
    options = _option_columns(keyed)
    label = keyed.get("label") if wants_answer and options and not answer else None
    if wants_answer:
        others = names if answer else [n for n in names if n != question and n not in options]
        answer = columns.find(others, columns.ANSWER, answer)
    if answer and columns.canonical(answer) == "targetscores":
        options = (answer,)
    parts = [("", question)] if question else []
    if question and not alone:
        matches = ((_NUMBERED.fullmatch(key), name) for key, name in keyed.items())
        after = [
            (f"{m[1].title()} {m[2].upper()}: ", name)
            for m, name in matches
            if m and name not in options
        ]
        before = [("", keyed[key]) for key in _BEFORE if key in keyed]
        before += [(title, keyed[key]) for key, title in _TABLE.items() if key in keyed]
        # Only in TabMWP is it the unit of the answer. A teacher's "Unit" is one of the course.
        if keyed.keys() >= {*_TABLE, "unit"}:
            after.append(("Unit of the answer: ", keyed["unit"]))
        parts = [*before, *(each for each in parts if question not in dict(after).values()), *after]
    options, numbers = ((), None) if alone else (options, keyed.get("numbers"))
    layout = Layout(
        question=question,
        answer=answer,
        parts=tuple(parts),
        options=options,
        numbers=numbers,
        label=label,
    )
    alike = [name for key, name in keyed.items() if _LOOKS_LIKE_A_PART.fullmatch(key)]
    likely = dict.fromkeys([*alike, *_option_columns(keyed)])
    return replace(layout, unused=tuple(name for name in likely if name not in layout.used))


def _option_columns(keyed: Mapping[str, str]) -> tuple[str, ...]:
    for stem in ("option", "choice", "answer", ""):
        for keys in (LETTERS.lower(), "123456789")[: 2 if stem in ("option", "choice") else 1]:
            count = next((n for n, key in enumerate(keys) if stem + key not in keyed), len(keys))
            if count >= (2 if stem in ("option", "choice") else 3):
                return tuple(keyed[stem + key] for key in keys[:count])
    return next(((keyed[key],) for key in columns.OPTION_LISTS if key in keyed), ())


def _as_list(cell: object) -> list[str]:
    """The options of a list, of a mapping, or of the text that a CSV file makes of either."""
    if isinstance(cell, str) and cell[:1] in ("[", "{") and len(cell) <= _LONGEST_LIST_AS_TEXT:
        try:
            cell = ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return [_text(cell)]
    if isinstance(cell, dict):
        is_lettered = "".join(map(str, cell)).upper() in LETTERS
        cell = cell.get("text") or list(cell.values() if is_lettered else cell)
    if isinstance(cell, list):
        return [_text(each.get("text", each) if isinstance(each, dict) else each) for each in cell]
    return [text] if (text := _text(cell)) else []


def _filled(text: str, cell: object) -> str:
    numbers = [
        each.removesuffix(".0") for each in _text(cell).strip("[]").replace(", ", " ").split()
    ]

    def number(placeholder: re.Match[str]) -> str:
        if int(placeholder[1]) >= len(numbers):
            raise BadInput(f"the question has {placeholder[0]}, and only {len(numbers)} numbers")
        return numbers[int(placeholder[1])]

    if numbers and not _PLACEHOLDER.search(text) and not re.search(r"\d", text):
        return f"{text}\nNumbers: {', '.join(numbers)}"
    return _PLACEHOLDER.sub(number, text)


def _text(cell: object) -> str:
    if isinstance(cell, list):
        rows = (" | ".join(map(str, row)) if isinstance(row, list) else str(row) for row in cell)
        return "\n".join(rows)
    return "" if cell is None else str(cell).translate(_INVISIBLE).strip()
