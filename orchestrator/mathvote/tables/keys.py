"""What a number in the answer column means, where the rows have options."""

from collections.abc import Iterable
from typing import Any

from mathvote.answers.options import LETTERS
from mathvote.domain.errors import BadInput
from mathvote.tables.layout import Layout
from mathvote.tables.rows import UNANSWERABLE

_FIRST_PLACE = {"from-0": 0, "from-1": 1}


def find_key_form(rows: Iterable[tuple[Layout, dict[str, Any]]]) -> str:
    """Returns "value", "from-0" or "from-1": the only one that fits every row.

    Raises BadInput if several fit, and no convention settles it.
    """
    fitting, usual = {"value", *_FIRST_PLACE}, None
    for layout, fields in rows:
        options, cell = layout.option_texts(fields), layout.key(fields)
        if len(options) < 2 or cell in (None, ""):
            continue
        if (number := _whole_number(cell)) is None:
            return "value"
        fitting -= {
            form for form, first in _FIRST_PLACE.items() if not 0 <= number - first < len(options)
        }
        if str(number) not in (
            option.split()[-1].rpartition(")")[2] for option in options if option
        ):
            fitting.discard("value")
        # JSON has a whole number beside a list for its index. Numbered columns count from 1.
        is_index = isinstance(cell, int) and isinstance(fields[layout.options[0]], list)
        usual = "from-1" if layout.counts_from_one else "from-0" if is_index else ""
    if usual is None or len(fitting) < 2:
        return fitting.pop() if len(fitting) == 1 else "value"
    if usual in fitting and "value" not in fitting:
        return usual
    choices = " or ".join(f"--key-form {form}" for form in sorted(fitting))
    raise BadInput(f"its answers could be values, or places among the options. Give {choices}")


def as_key(form: str, layout: Layout, fields: dict[str, Any]) -> object:
    """The row's key, with an option's place turned into its name."""
    cell = layout.key(fields)
    if cell == "None" and "perturbation_type" in fields:  # GSM-Plus, where a fact was taken out.
        return UNANSWERABLE
    if isinstance(cell, dict) and layout.options == (layout.answer,):  # BIG-bench's scores.
        return next((text for text, score in cell.items() if score == 1), None)
    options, number = layout.option_texts(fields), _whole_number(cell)
    if form == "value" or number is None or len(options) < 2:
        return cell
    place = number - _FIRST_PLACE[form]
    if not 0 <= place < len(options):
        raise BadInput(f"the answer {number} is no place among {len(options)} options")
    if layout.counts_from_one:
        return f"Option {place + 1}"
    return LETTERS[place] if len(options) <= len(LETTERS) else options[place]


def _whole_number(cell: object) -> int | None:
    text = str(cell).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else None
