"""Usage records in a SQLite file, for a server without Valkey."""

import logging
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from mathvote.domain.errors import BadInput
from mathvote.gateway.usage.records import COUNTS, MODEL_COUNTS, RUN_COUNTS, Account, Record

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

log = logging.getLogger(__name__)


def beside(tenants: Path) -> Path:
    """Where the records go by default."""
    return tenants.with_name(f"{tenants.stem}.usage.sqlite")


class UsageFile:
    """With no path, the records last only as long as the process."""

    def __init__(self, path: Path | None) -> None:
        self._unsaved: defaultdict[Account, Counter[str]] = defaultdict(Counter)
        try:
            self._db = sqlite3.connect(path or ":memory:", timeout=1)
            if self._version() > len(_STEPS):
                raise BadInput(f"a newer mathvote wrote {path}. Upgrade to open it")
            self._db.execute("PRAGMA synchronous = NORMAL")
            if self._version() < len(_STEPS):
                self._migrate()
        except sqlite3.Error as error:
            raise BadInput(f"cannot keep usage records in {path}: {error}") from None

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        was_failing, now = bool(self._unsaved), int(time.time())
        self._unsaved[account].update(counts)
        try:
            with self._db:
                for each, sums in self._unsaved.items():
                    self._db.execute(_ADD, (*each, *(sums[name] for name in COUNTS), now))
            self._unsaved.clear()
        except sqlite3.Error as error:
            if not was_failing:
                log.error("usage records are held in memory until they can be saved: %s", error)

    async def records(self) -> list[Record]:
        try:
            rows = self._db.execute(f"SELECT {', '.join(_COLUMNS)} FROM usage").fetchall()
        except sqlite3.Error as error:
            raise BadInput(f"the file holds no usage records: {error}") from None
        return [
            Record(Account(*r[:4]), dict(zip(COUNTS, r[4:-1], strict=True)), r[-1]) for r in rows
        ]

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
