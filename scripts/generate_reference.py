"""Writes docs/python.md from the public names and their docstrings."""

import dataclasses
import enum
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from typing import Any

import mathvote
from mathvote.domain.serialised import Serialised, adapter
from scripts.generated import publish

OPENING = """\
# Python reference

These are all the public names of `mathvote`. [Usage](usage.md#python) has examples, and
[settings](settings.md) lists the keywords. `scripts/generate` writes this page.
"""
GROUPS = {
    "Solving": (
        "solve",
        "check",
        "grade",
        "Solver",
        "AsyncSolver",
        "Client",
        "AsyncClient",
        "Settings",
    ),
    "Results": (
        "Solution",
        "Check",
        "Grade",
        "Decision",
        "Candidate",
        "Attempt",
        "Cause",
        "Answer",
        "Step",
        "StepKind",
        "Usage",
    ),
    "Errors": ("MathvoteError",),
    "Writing a tool": ("Tool", "Context", "AttemptFailed", "Model", "Message", "Executor", "Run"),
}


def without_modules(annotation: object) -> str:
    text = annotation.__name__ if type(annotation) in (type, enum.EnumType) else str(annotation)  # type: ignore[attr-defined]
    return re.sub(r"<class '|'>|\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", text)


def signature(name: str, function: Any) -> str:
    text = re.sub(r"(?<=\()self(?:, )?", "", without_modules(inspect.signature(function)))
    text = re.sub(r"\*\*\w+: (?:\*\w+|Unpack\[\w+\])", "**keywords", text)
    return f"{'async ' * inspect.iscoroutinefunction(function)}{name}{text}"


def description(value: object) -> str:
    """The docstring, with its sections as lists."""
    text = inspect.getdoc(value) or ""
    text = re.sub(r"\n {8,}", " ", text)
    return re.sub(r"(?m)^ {4}(\w+): ", r"- `\1`: ", text)


def members(kind: type) -> Iterator[tuple[str, str]]:
    """Each member as it is written, and what its docstring says."""
    schema = (
        adapter(kind).json_schema(mode="serialization")["properties"]
        if issubclass(kind, Serialised)
        else {}
    )
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        said = schema.get(field.name, {}).get("description", "")
        yield f"{field.name}: {without_modules(typing.get_type_hints(kind)[field.name])}", said
    ours = [each for each in reversed(kind.__mro__) if each.__module__.startswith("mathvote")]
    for name in dict.fromkeys(name for each in ours for name in vars(each) if name[0] != "_"):
        member = getattr(kind, name)
        if getter := getattr(member, "fget", None) or getattr(member, "func", None):
            yield (
                f"{name}: {without_modules(getter.__annotations__['return'])}",
                description(getter),
            )
        elif inspect.isroutine(member):
            yield signature(name, member), description(member)


def entry(name: str) -> Iterator[str]:
    value = getattr(mathvote, name)
    yield f"### {name}"
    if not inspect.isclass(value):
        yield f"`{signature(name, value)}`"
    elif name in GROUPS["Solving"] or name == "AttemptFailed":
        yield f"`{signature(name, value.__init__).removesuffix(' -> None')}`"
    yield description(value)
    if isinstance(value, enum.EnumType):
        yield ", ".join(f"`{member}`" for member in value.__members__)
    elif inspect.isclass(value) and value is not mathvote.Settings:
        lines = (
            f"`{written}` {' '.join(said.replace('- `', '`').split())}"
            for written, said in members(value)
        )
        yield "\n".join(f"- {line.strip()}" for line in lines)


def page() -> str:
    if missing := set(mathvote.__all__).difference(*GROUPS.values()):
        sys.exit(f"put {', '.join(missing)} into a group")
    parts = [OPENING.strip()]
    for title, names in GROUPS.items():
        parts += [f"## {title}", *(part for name in names for part in entry(name) if part)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    publish("docs/python.md", page())
