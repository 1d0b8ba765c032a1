"""Tenants' files, kept in pieces so that none is ever whole in memory, and the storage quota.

Each function that takes a connection is one transaction.
"""

import io
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.jobs.durable.database import Database, take_turn
from mathvote.jobs.durable.records import File, new_id, not_found, now
from mathvote.jobs.durable.schema import FILES, JOBS, PIECES

PIECE_BYTES = 2**18
# What a file or a job counts for beside its content, so that the quota bounds their number too.
RECORD_BYTES = 2**14
# A file that is not whole after this long without a new piece was left by a replica that died.
_ABANDONED_SECONDS = 3_600
_DELETED_AT_ONCE = 20

_IS_IN_USE = sa.exists().where(JOBS.c.forget_at.is_(None), JOBS.c.input_file_id == FILES.c.id)


def check_room(connection: sa.Connection, tenant: str, size: int, quota: int) -> None:
    """Raises Unavailable unless `size` more bytes fit. They go on fitting until the commit."""
    take_turn(connection, f"storage of {tenant}")
    used = 0
    for table in (FILES, JOBS):
        total = sa.select(sa.func.sum(table.c.size + RECORD_BYTES)).where(table.c.tenant == tenant)
        used += int(connection.scalar(total) or 0)
    if used + size > quota:
        raise Unavailable(
            f"this needs {size / 2**20:,.2f} MiB, and this tenant has used {used / 2**20:,.2f} of "
            f"its {quota / 2**20:,.0f} MiB of storage. Delete files, or ask the operator for more",
            reason="STORAGE_LIMIT",
            permanent=True,
        )


def begin(connection: sa.Connection, tenant: str, quota: int | None, expected: int = 0) -> str:
    """Starts a hidden file, if `expected` bytes fit the quota, and returns its id."""
    if quota is not None:
        check_room(connection, tenant, RECORD_BYTES + expected, quota)
    file_id, times = (
        new_id("file-"),
        {"created_at": now(), "expires_at": now() + _ABANDONED_SECONDS},
    )
    values = {"id": file_id, "tenant": tenant, "name": "", "purpose": "", "size": 0, **times}
    connection.execute(FILES.insert().values(**values, is_whole=False))
    return file_id


def append(
    connection: sa.Connection, tenant: str, file_id: str, content: bytes, quota: int | None
) -> None:
    """Adds a piece to a file that was begun."""
    if quota is not None:
        check_room(connection, tenant, len(content), quota)
    longer = {"size": FILES.c.size + len(content), "expires_at": now() + _ABANDONED_SECONDS}
    update = FILES.update().where(FILES.c.id == file_id).values(longer).returning(FILES.c.size)
    start = connection.execute(update).scalar_one() - len(content)
    connection.execute(PIECES.insert().values(file_id=file_id, start=start, content=content))


def publish(connection: sa.Connection, file_id: str, name: str, purpose: str, seconds: int) -> File:
    """Makes the file whole, and keeps it for `seconds` from now."""
    created = now()
    values = {"name": name, "purpose": purpose, "is_whole": True}
    values |= {"created_at": created, "expires_at": created + seconds}
    update = FILES.update().where(FILES.c.id == file_id).values(values).returning(FILES)
    return File(**connection.execute(update).one()._asdict())


def discard(connection: sa.Connection, file_id: str) -> None:
    """Deletes a file that was begun, unless it has been published."""
    connection.execute(FILES.delete().where(FILES.c.id == file_id, ~FILES.c.is_whole))


def find(connection: sa.Connection, tenant: str, file_id: str) -> File:
    """The tenant's file, which nobody else can delete until the commit."""
    query = _visible_to(tenant).where(FILES.c.id == file_id).with_for_update(of=FILES)
    if (row := connection.execute(query).first()) is None:
        raise not_found("file")
    return File(**row._asdict())


def page(
    connection: sa.Connection,
    tenant: str,
    *,
    purpose: str | None,
    after: str | None,
    newest_first: bool,
    limit: int,
) -> list[File]:
    """Up to `limit` of the tenant's files, from the one that follows `after`."""
    query = _visible_to(tenant).order_by(FILES.c.id.desc() if newest_first else FILES.c.id)
    if purpose:
        query = query.where(FILES.c.purpose == purpose)
    if after:
        query = query.where(FILES.c.id < after if newest_first else FILES.c.id > after)
    return [File(**row._asdict()) for row in connection.execute(query.limit(limit))]


def piece(connection: sa.Connection, file_id: str, start: int) -> bytes:
    """The piece that begins at the byte `start`, or nothing at the end of the file."""
    query = sa.select(PIECES.c.content).where(PIECES.c.file_id == file_id, PIECES.c.start == start)
    return connection.scalar(query) or b""


def delete(connection: sa.Connection, tenant: str, file_id: str) -> None:
    """Deletes the file and its content. An unfinished job has a copy of its rows, so it objects."""
    find(connection, tenant, file_id)
    users = sa.select(JOBS.c.id).where(JOBS.c.forget_at.is_(None), JOBS.c.input_file_id == file_id)
    if job_id := connection.scalar(users.limit(1)):
        raise BadInput(f"{job_id} is working on this file. Cancel it, or wait for it to end")
    connection.execute(FILES.delete().where(FILES.c.id == file_id))


def delete_expired(connection: sa.Connection) -> int:
    """Deletes some of the files whose time is up, and returns how many."""
    expired = sa.select(FILES.c.id).where(FILES.c.expires_at <= now(), ~_IS_IN_USE)
    ids: Sequence[str] = connection.scalars(expired.limit(_DELETED_AT_ONCE)).all()
    return connection.execute(FILES.delete().where(FILES.c.id.in_(ids))).rowcount


def _visible_to(tenant: str) -> sa.Select[Any]:
    is_kept = (FILES.c.expires_at > now()) | _IS_IN_USE
    return FILES.select().where(FILES.c.tenant == tenant, FILES.c.is_whole, is_kept)


def open_for_reading(database: Database, file_id: str) -> io.BufferedReader:
    """A stored file as an ordinary one. Reading it blocks."""
    return io.BufferedReader(_Reader(database, file_id), PIECE_BYTES)


class _Reader(io.RawIOBase):
    def __init__(self, database: Database, file_id: str) -> None:
        self._database, self._file_id = database, file_id
        self._next, self._unread = 0, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = self._database.call_blocking(piece, self._file_id, self._next)
            self._next += len(self._unread)
        given, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)


class Draft:
    """A job's output while a thread writes it. `id` is None as long as it is empty.

    It counts against the storage quota but is never refused, since its rows are paid for.
    """

    def __init__(self, database: Database, tenant: str) -> None:
        self._database, self._tenant, self._unsaved = database, tenant, bytearray()
        self.id: str | None = None

    def write(self, content: bytes) -> None:
        self._unsaved += content
        if len(self._unsaved) >= PIECE_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._unsaved:
            self.id = self.id or self._database.call_blocking(begin, self._tenant, None)
            self._database.call_blocking(append, self._tenant, self.id, bytes(self._unsaved), None)
            self._unsaved.clear()
