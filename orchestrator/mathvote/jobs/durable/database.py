"""The connection to the job store. Its transactions run in threads, never on the event loop."""

import asyncio
import logging
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from mathvote.jobs.durable.records import store_unavailable

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
Work = Callable[Concatenate[sa.Connection, _Arguments], _Result]

_CONNECTIONS, _ENGINE_CONNECTIONS = 4, 6
_SQLITE_SETTINGS = (
    *("auto_vacuum = FULL", "secure_delete = ON"),  # A deleted file leaves the disk.
    *("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"),
)
# A server that vanishes must not hold a caller, nor a replica that vanishes its locks.
_POSTGRES_CONNECTION = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
_POSTGRES_SETTINGS = "SET idle_in_transaction_session_timeout = '20s'"

log = logging.getLogger(__name__)


class Database:
    """`location` is an SQLite file, or the URL of a Postgres database. Nothing connects yet."""

    def __init__(self, location: Path | str) -> None:
        self.is_shared = isinstance(location, str)
        if isinstance(location, Path):
            self.url = sa.URL.create("sqlite", database=str(location))
        else:
            self.url = sa.make_url(location).set(drivername="postgresql+psycopg")
        connections = _CONNECTIONS if self.is_shared else 1  # SQLite has one writer at a time.
        self._pool = self.new_pool(connections)
        self._threads = ThreadPoolExecutor(connections, "job-store")
        self.is_away = False

    def new_pool(self, size: int = _ENGINE_CONNECTIONS) -> sa.Engine:
        """Connections to the store, set up as all must be."""
        arguments = {"timeout": 30}
        if self.is_shared:
            arguments = {n: v for n, v in _POSTGRES_CONNECTION.items() if n not in self.url.query}
        pool = sa.create_engine(
            self.url,
            pool_size=size,
            max_overflow=0,
            pool_pre_ping=self.is_shared,
            hide_parameters=True,
            connect_args=arguments,
        )

        @sa.event.listens_for(pool, "connect")
        def set_up(connection: Any, _: object) -> None:
            pragmas = (f"PRAGMA {setting}" for setting in _SQLITE_SETTINGS)
            for statement in [_POSTGRES_SETTINGS] if self.is_shared else pragmas:
                connection.execute(statement)
            connection.commit()

        return pool

    async def call(
        self, work: Work[_Arguments, _Result], *args: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Result:
        """Runs `work(connection, ...)` in one transaction. Raises Unavailable in an outage."""
        return await asyncio.wrap_future(self._threads.submit(self._run, work, args, named))

    def call_blocking(
        self, work: Work[_Arguments, _Result], *args: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Result:
        """The same from a thread, in its turn with everyone else."""
        return self._threads.submit(self._run, work, args, named).result()

    async def erase_deleted(self) -> None:
        """Empties SQLite's log, which still has the bytes of what was deleted."""

        def empty_log() -> None:
            with self._pool.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

        if not self.is_shared:
            await asyncio.wrap_future(self._threads.submit(empty_log))

    def close(self) -> None:
        """Drops the transactions that wait, and does not wait for those that have begun."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._pool.dispose()

    def _run(self, work: Callable[..., _Result], args: Any, named: Any) -> _Result:
        try:
            with self._pool.begin() as connection:
                if not self.is_shared:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                result = work(connection, *args, **named)
        except sa.exc.DBAPIError as error:
            if not (isinstance(error, sa.exc.OperationalError) or _is_refused(error)):
                raise
            if not self.is_away:
                log.error("the job store cannot be used: %s", str(error.orig).partition("\n")[0])
            self.is_away = True
            raise store_unavailable() from None
        if self.is_away:
            self.is_away = False
            log.info("the job store is back")
        return result


def _is_refused(error: sa.exc.DBAPIError) -> bool:
    """The connection was ended, or it leads to a primary that has become a standby."""
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) == "25006"


def take_turn(connection: sa.Connection, name: str) -> None:
    """Holds the lock `name` until the transaction ends. In SQLite every transaction is alone."""
    if connection.dialect.name == "postgresql":
        key = zlib.crc32(f"mathvote {name}".encode())
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.cast(key, sa.BigInteger))))


def insert_new(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Inserts those of `rows` that are not there yet."""
    insert = postgresql.insert if connection.dialect.name == "postgresql" else sqlite.insert
    connection.execute(insert(table).on_conflict_do_nothing(), rows)
