"""Makes a command's flags from the fields of a settings model."""

import re
import typing
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import annotated_types
import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mathvote.domain.options import Flag

_Command = TypeVar("_Command", bound=Callable[..., Any])
Decorator = Callable[[_Command], _Command]

_LINK = re.compile(r"\[(?P<text>[^]]+)]\([^)]+\)")  # [tools](method.md)


def group(*options: Decorator[Any]) -> Decorator[Any]:
    """One decorator that applies several options, which the help lists in this order."""

    def apply(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def flags_for(model: type[BaseModel], names: Iterable[str]) -> Decorator[Any]:
    """The flags of these fields. One that is not given is None, and leaves its setting alone."""
    fields = ((name, model.model_fields[name]) for name in names)
    return group(*(_option(name, field) for name, field in fields if flag_of(field).offered))


def flag_of(field: FieldInfo) -> Flag:
    return next((each for each in field.metadata if isinstance(each, Flag)), Flag())


def shown_default(field: FieldInfo) -> str:
    """The default as a user would write it, or "" if there is nothing to show."""
    match field.default:
        case bool():
            return "on" if field.default else ""
        case int() | float():
            return f"{field.default:g}"
        case tuple():
            return ",".join(field.default)
        case str():
            return field.default
    return ""


def _option(name: str, field: FieldInfo) -> Decorator[Any]:
    flag, kinds = flag_of(field), typing.get_args(field.annotation) or (field.annotation,)
    written = flag.name or f"--{name.replace('_', '-')}"
    said = _LINK.sub(r"\g<text>", " ".join((field.description or "").split())).replace("`", "")
    details: dict[str, Any] = {"metavar": flag.metavar}
    if default := shown_default(field):
        said += f" Default: {default}."
    if flag.repeatable:
        is_table = typing.get_origin(field.annotation) is dict
        details |= {"multiple": True, "callback": _pairs if is_table else _items}
    elif bool in kinds:
        details |= {"is_flag": True, "default": None}
        written += "" if field.default is False else f"/--no-{written.removeprefix('--')}"
    elif typing.get_origin(field.annotation) is typing.Literal:
        details |= {"type": click.Choice(kinds)}
    elif int in kinds:
        details |= {"type": _within(field, click.IntRange, click.INT), "metavar": "N"}
    elif float in kinds:
        details |= {"type": _within(field, click.FloatRange, click.FLOAT)}
        details["metavar"] = flag.metavar or "NUMBER"
    return click.option(written, name, help=said, **details)


def _within(field: FieldInfo, ranged: Callable[..., Any], plain: object) -> Any:
    least = next((each.ge for each in field.metadata if isinstance(each, annotated_types.Ge)), None)
    most = next((each.le for each in field.metadata if isinstance(each, annotated_types.Le)), None)
    return plain if least is None else ranged(least, most)


def _items(_: click.Context, __: click.Parameter, items: tuple[str, ...]) -> object:
    return items or None


def _pairs(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> object:
    if not all(all(pair.partition("=")) for pair in pairs):
        raise click.BadParameter(f"expected {option.metavar}")
    return {key: value for key, _, value in (pair.partition("=") for pair in pairs)} or None
