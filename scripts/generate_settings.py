"""Writes the settings page, and the keywords that editors complete, from the settings models."""

import typing
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from mathvote.cli.flags import flag_of, shown_default
from mathvote.domain.options import Options
from mathvote.domain.settings import Settings
from mathvote.server.settings import ServeSettings
from scripts.generated import publish

PAGE = """\
# Settings

A setting comes from its flag (`--max-tokens`), else its variable (`MATHVOTE_MAX_TOKENS`), else the
TOML file that `--config` or `MATHVOTE_CONFIG` names. Keys have no flags, so that they stay out of
process lists. `scripts/generate` writes this page.

## The options of a solve

One call may change these. Through a server, only those that you set are sent.

{options}

## Models, the executor and the server to call

Through a server, the models and the executor are its operator's.

{others}

## For `mathvote serve`

These go under `[serve]` in the file.

{serve}

## For the executor

`mathvote-executor --help` lists the executor's options. Each has a variable, such as
`MATHVOTE_EXECUTOR_MAX_MEMORY`.
"""
KEYWORDS = '''\
"""The settings as keyword arguments, for editors and type checkers. Made by scripts/generate."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from pydantic import SecretStr

from mathvote.domain.protocols import Tool


class MethodKeywords(TypedDict, total=False):
    """The settings that one call may change."""

{options}


class RemoteKeywords(MethodKeywords, total=False):
    """Every setting but `server`, which a client takes as its first argument."""

{others}


class Keywords(RemoteKeywords, total=False):
    """Every setting. docs/settings.md describes each."""

{server}
'''
# What a caller may pass for a field of each type, before it is validated.
ACCEPTED = {
    Path: "str | PathLike[str]",
    SecretStr: "str | SecretStr",
    dict: "Mapping[str, Any] | str",
    tuple: "Sequence[str]",
    type(None): "None",
}
ACCEPTED_BY_NAME = {"tools": "Sequence[str | Tool]", "profile": "str | PathLike[str] | None"}


def accepted(kind: typing.Any) -> str:
    origin = typing.get_origin(kind)
    if origin is typing.Annotated:
        return accepted(typing.get_args(kind)[0])
    if origin is None or origin in ACCEPTED:
        return ACCEPTED.get(origin or kind) or kind.__name__
    return " | ".join(map(accepted, typing.get_args(kind)))


def keywords(names: Iterable[str]) -> str:
    kinds = {name: Settings.model_fields[name].annotation for name in names}
    return "\n".join(
        f"    {name}: {ACCEPTED_BY_NAME.get(name) or accepted(kind)}"
        for name, kind in kinds.items()
    )


def row(name: str, field: FieldInfo) -> Iterator[str]:
    flag, default = flag_of(field), shown_default(field)
    yield f"`{name}`"
    yield default and f"`{default}`"
    yield " ".join((field.description or "").split()) + (
        f" Its flag is `{flag.name}`." if flag.name else "" if flag.offered else " It has no flag."
    )


def table(names: Iterable[str]) -> str:
    rows = (" | ".join(row(name, ServeSettings.model_fields[name])) for name in names)
    return "\n".join(
        ["| Setting | Default | Meaning |", "|---|---|---|", *map("| {} |".format, rows)]
    )


if __name__ == "__main__":
    options = list(Options.model_fields)
    others = [name for name in Settings.model_fields if name not in options]
    serve = [name for name in ServeSettings.model_fields if name not in Settings.model_fields]
    page = PAGE.format(options=table(options), others=table(others), serve=table(serve))
    publish("docs/settings.md", page)
    remote = keywords(name for name in others if name != "server")
    module = KEYWORDS.format(options=keywords(options), others=remote, server=keywords(["server"]))
    publish("orchestrator/mathvote/domain/keywords.py", module)
