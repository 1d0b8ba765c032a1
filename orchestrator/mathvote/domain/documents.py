"""Reads the small files that configure mathvote, with errors that name the file and the place."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from mathvote.domain.errors import BadInput

_Model = TypeVar("_Model", bound=pydantic.BaseModel)
_LARGEST = 2**20


def read_small_file(path: Path, kind: str) -> bytes:
    """`kind` says what the file is, such as "profile"."""
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise BadInput(f"cannot read the {kind} {path}: {error.strerror}") from None
    if len(content) > _LARGEST:
        raise BadInput(f"{path} is over 1 MiB, so it is no {kind}")
    return content


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_small_file(path, kind).decode("utf-8-sig"))
    except UnicodeError:
        raise BadInput(f"the {kind} {path} is not valid TOML: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the {kind} {path} is not valid TOML: {error}") from None


def validate(model: type[_Model], document: object, path: Path) -> _Model:
    try:
        return model.model_validate(document)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its content"
        raise BadInput(f"in {path}, {where} is wrong: {first['msg']}") from None
