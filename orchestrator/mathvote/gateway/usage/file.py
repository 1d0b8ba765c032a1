"""Usage records in a SQLite file, for a server without Valkey."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from mathvote.domain.errors import BadInput
from mathvote.gateway.usage.records import (
    COUNTS,
    MODEL_COUNTS,
    RUN_COUNTS,
    Account,
    Record,
    log_unsaved,
)
from mathvote.telemetry import metrics

# Each step makes one version of the format. Never edit a step.
_STEPS = (
    [
        "CREATE TABLE usage (day TEXT, tenant TEXT, key TEXT, model TEXT, "
        + "".join(f"{name} INTEGER NOT NULL, " for name in MODEL_COUNTS)
        + "last_used INTEGER NOT NULL, PRIMARY KEY (day, tenant, key, model))"
    ],
    [f"ALTER TABLE usage ADD COLUMN {name} INTEGER NOT NULL DEFAULT 0" for name in RUN_COUNTS],
)
_COLUMNS = (*Account._fields, *COUNTS, "last_used")
_ADD = f"""
INSERT INTO usage ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" for _ in _COLUMNS)})
ON CONFLICT DO UPDATE SET {", ".join(f"{name} = {name} + excluded.{name}" for name in COUNTS)},
    last_used = excluded.last_used
"""

_PATIENCE_SECONDS, _RETRY_SECONDS = 1, 1
# The file and its write-ahead log each take this much disk ahead of need: some 10,000 records.
_ROOM_BYTES, _CHECKPOINT_PAGES = 2**20, 200

_Result = TypeVar("_Result")

log = logging.getLogger(__name__)


class UsageFile:
    """A `UsageBook` that calls SQLite only on a thread of its own. `open` makes one.

    What is added while one write goes on is saved together in the next. What cannot be saved waits
    in memory, and `keep_saving` tries it again.
    """

    _db: sqlite3.Connection

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "usage")
        self._unsaved: defaultdict[Account, Counter[str]] = defaultdict(Counter)
        self._last_used: dict[Account, int] = {}
        self._next_write: asyncio.Task[None] | None = None
        self._one_write = asyncio.Lock()
        self._is_failing = False

    @classmethod
    async def open(cls, path: Path) -> Self:
        """Opens the file, and makes or migrates it if need be."""
        usage = cls()
        try:
            await usage._in_thread(usage._connect, path)
        except sqlite3.Error as error:
            raise BadInput(f"cannot keep usage records in {path}: {error}") from None
        return usage

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        self._unsaved[account].update(counts)
        self._last_used[account] = int(time.time())
        if not self._is_failing:
            self._next_write = self._next_write or asyncio.create_task(self._save())
            await asyncio.wait([self._next_write], timeout=_PATIENCE_SECONDS)

    async def keep_saving(self) -> None:
        """Takes room on the disk while there is some, and then repeats any write that fails."""
        metrics.USAGE_UNSAVED.set_function(lambda: len(self._unsaved) * self._is_failing)
        with contextlib.suppress(sqlite3.Error):
            await self._in_thread(self._take_room)
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            if self._is_failing:
                await asyncio.shield(self._save())

    async def close(self) -> None:
        await self._save()
        log_unsaved(self._unsaved)
        await self._in_thread(self._db.close)

    async def records(self, day: str | None = None) -> list[Record]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM usage" + (" WHERE day = :day" if day else "")
        try:
            rows = await self._in_thread(lambda: self._db.execute(query, {"day": day}).fetchall())
        except sqlite3.Error as error:
            raise BadInput(f"the file holds no usage records: {error}") from None
        return [
            Record(Account(*r[:4]), dict(zip(COUNTS, r[4:-1], strict=True)), r[-1]) for r in rows
        ]

    async def _save(self) -> None:
        async with self._one_write:
            batch, self._unsaved, self._next_write = self._unsaved, defaultdict(Counter), None
            rows = [
                (*account, *(counts[name] for name in COUNTS), self._last_used[account])
                for account, counts in batch.items()
            ]
            if not rows:
                return
            try:
                await self._in_thread(self._write, rows)
            except sqlite3.Error as error:
                for account, counts in batch.items():
                    self._unsaved[account].update(counts)
                if not self._is_failing:
                    log.error("usage records are held in memory until they can be saved: %s", error)
                self._is_failing = True
            else:
                if self._is_failing:
                    log.warning("the usage records that were held in memory are saved")
                self._is_failing = False
                self._last_used = {account: self._last_used[account] for account in self._unsaved}

    async def _in_thread(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def _connect(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=_PATIENCE_SECONDS)
        if self._version() > len(_STEPS):
            raise BadInput(f"a newer mathvote wrote {path}. Upgrade to open it")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")
        if self._version() < len(_STEPS):
            self._migrate()

    def _write(self, rows: list[tuple[object, ...]]) -> None:
        with self._db:
            self._db.executemany(_ADD, rows)

    def _take_room(self) -> None:
        """SQLite keeps the pages of a dropped table, and writes its log over itself."""
        self._db.executescript(
            f"CREATE TABLE IF NOT EXISTS room AS SELECT zeroblob({_ROOM_BYTES}); DROP TABLE room"
        )

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self) -> None:
        self._db.execute("PRAGMA journal_mode = WAL")
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")  # Another process may be doing the same.
            for step in _STEPS[self._version() :]:
                for statement in step:
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {len(_STEPS)}")
