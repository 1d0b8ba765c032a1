"""The tenants' file: who may call, and how much. docs/tenants.md describes the format."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import filelock
import pydantic
from pydantic import Field

from mathvote.domain.documents import validate
from mathvote.domain.errors import BadInput
from mathvote.gateway import audit
from mathvote.system.atomic import replacing

FORMAT_VERSION: Final = 4
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"

_Limit = Annotated[int, Field(ge=0, le=10**14, strict=True)] | None


class _Record(pydantic.BaseModel, extra="forbid"):
    """A part of the file. Unknown fields are errors, lest a misspelt limit pass for none."""


class Limits(_Record):
    """A tenant's limits on solving. None is no limit."""

    requests_per_minute: _Limit = None
    concurrent_requests: _Limit = None
    tokens_per_day: _Limit = None


class SandboxLimits(_Record):
    """A tenant's limits on its own programs. None is no limit."""

    runs_per_minute: _Limit = None
    cpu_seconds_per_day: Annotated[int, Field(ge=0, le=10**11, strict=True)] | None = None


class _Sparse(_Record):
    """A record that is written without the fields that are None."""

    @pydantic.model_serializer(mode="wrap")
    def _without_unused_fields(self, write: pydantic.SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in write(self).items() if value is not None}


class Key(_Sparse):
    """What is kept of an API key."""

    id: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    created: str
    label: str | None = Field(default=None, max_length=200)
    expires: pydantic.AwareDatetime | None = None


class Entry(_Sparse):
    """One tenant. With `sandbox`, it may run programs. `storage_mb` overrides the server's."""

    limits: Limits = Limits()
    sandbox: SandboxLimits | None = None
    storage_mb: _Limit = None
    keys: list[Key] = []


class TenantsFile(_Record):
    """The whole file. Each version adds only optional fields, so one model reads them all."""

    version: Literal[1, 2, 3, 4]
    tenants: dict[Annotated[str, Field(pattern=NAME_PATTERN)], Entry]

    @pydantic.model_validator(mode="after")
    def _check_keys_differ(self) -> "TenantsFile":
        digests = [key.sha256 for entry in self.tenants.values() for key in entry.keys]
        if len(set(digests)) < len(digests):
            raise ValueError("the same key is listed twice")
        return self

    def entries(self) -> dict[str, dict[str, Any]]:
        return {name: entry.model_dump(mode="json") for name, entry in self.tenants.items()}

    def entry(self, name: str) -> Entry:
        if name not in self.tenants:
            raise BadInput(f"there is no tenant {name!r}. See `mathvote tenants list`")
        return self.tenants[name]

    def issue(self, name: str, label: str | None = None, expires: datetime | None = None) -> str:
        """Returns the new key, which is not kept."""
        key_id = secrets.token_hex(4)
        key = f"mv_{key_id}_{secrets.token_hex(32)}"
        created = datetime.now(UTC).isoformat(timespec="seconds")
        self.entry(name).keys.append(
            Key(id=key_id, sha256=digest(key), created=created, label=label, expires=expires)
        )
        return key

    def revoke(self, key_id: str) -> str:
        """Takes the key's id, or the key itself. Returns the name of its tenant."""
        for name, entry in self.tenants.items():
            for key in entry.keys:
                if key.id == key_id or key.sha256 == digest(key_id):
                    entry.keys.remove(key)
                    return name
        raise BadInput("there is no such key. See `mathvote keys list`")


def digest(key: str) -> str:
    """A key's hash. A key is 256 random bits, so a slow or salted one would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise BadInput(f"there is no file {path}. Start one with `mathvote tenants add`") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def parse(content: bytes, path: Path) -> TenantsFile:
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
        version = document.get("version") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise BadInput(f"a newer mathvote wrote {path}. Upgrade to read it")
        return validate(TenantsFile, document, path)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}") from None


@contextmanager
def editing(path: Path, *, create: bool = False) -> Iterator[TenantsFile]:
    """Gives the file to change, and saves and audits it if the block ends well. One at a time."""
    try:
        with filelock.FileLock(path.with_name(f".{path.name}.lock")):
            fresh = create and not path.exists()
            file = (
                TenantsFile(version=FORMAT_VERSION, tenants={})
                if fresh
                else parse(read(path), path)
            )
            before = file.entries()
            yield file
            file.version = FORMAT_VERSION
            with replacing(path) as draft:
                draft.write_text(file.model_dump_json(indent=2) + "\n", "utf-8")
                audit.append(path, before, file.entries())  # No change takes effect without it.
    except OSError as error:
        raise BadInput(f"cannot write {error.filename or path}: {error.strerror}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names: set[str] = set()
    for name, _ in pairs:
        if name in names:
            raise ValueError(f"{name!r} is given twice")
        names.add(name)
    return dict(pairs)
