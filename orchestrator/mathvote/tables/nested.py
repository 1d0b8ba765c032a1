"""Gives each nested field a name of its own, such as `reward_model.ground_truth`."""

from collections.abc import Iterator, Mapping
from typing import Any

from mathvote.tables import columns

_DEEPEST, _MOST_ITEMS = 4, 8
# A mapping under one of these names is one value: options, their scores, or a table.
_KEPT_WHOLE = (*columns.OPTION_LISTS, "targetscores", "tableforpd")
_ANSWER_OF_DROP = {"number", "spans", "date"}


def flatten(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields with no nesting. A conversation stands for its last message from the user."""
    if not any(isinstance(value, dict | list) for value in fields.values()):
        return dict(fields)
    return dict(pair for name, value in fields.items() for pair in _leaves(name, value, _DEEPEST))


def _leaves(name: str, value: object, depth: int) -> Iterator[tuple[str, Any]]:
    if not depth or columns.canonical(columns.last_part(name)) in _KEPT_WHOLE:
        yield name, value
    elif isinstance(value, dict) and value and not value.keys() >= _ANSWER_OF_DROP:
        for key, inner in value.items():
            yield from _leaves(f"{name}.{key}", inner, depth - 1)
    elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        asked = [each.get("content") for each in value if each.get("role") == "user"]
        yield name, asked[-1] if asked else value
        for place, inner in enumerate(value[:_MOST_ITEMS]):
            yield from _leaves(f"{name}.{place}", inner, depth - 1)
    else:
        yield name, value
