"""The job store's tables. docs/jobs.md describes them.

To change them, raise VERSION, migrate older stores in `prepare`, and add a sample to tests/formats.
"""

import json
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

from mathvote.domain.errors import BadInput

VERSION = 1


class _Json(sa.TypeDecorator[Any]):
    """JSON as ASCII text, since Postgres refuses a NUL or half a surrogate pair in its own."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else json.loads(value)


def _part_of(table: sa.Table, name: str) -> Column[str]:
    return Column(name, Text, sa.ForeignKey(table.c.id, ondelete="CASCADE"), primary_key=True)


_TABLES = sa.MetaData()

FORMAT = sa.Table("mathvote_format", _TABLES, Column("version", Integer, nullable=False))
FILES = sa.Table(
    "mathvote_files",
    _TABLES,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("tenant", "name", "purpose")),
    *(Column(name, BigInteger, nullable=False) for name in ("size", "created_at", "expires_at")),
    Column("is_whole", Boolean, nullable=False),
    sa.Index("mathvote_files_by_tenant", "tenant", "id"),
    sa.Index("mathvote_files_by_expiry", "expires_at"),
)
PIECES = sa.Table(
    "mathvote_file_pieces",
    _TABLES,
    _part_of(FILES, "file_id"),
    Column("start", BigInteger, primary_key=True),
    Column("content", sa.LargeBinary, nullable=False),
)
JOBS = sa.Table(
    "mathvote_jobs",
    _TABLES,
    Column("id", Text, primary_key=True),
    *(
        Column(name, Text, nullable=False)
        for name in ("tenant", "key_id", "endpoint", "input_file_id", "filename")
    ),
    *(Column(name, Text, nullable=False) for name in ("completion_window", "status")),
    *(Column(name, Text) for name in ("ending", "output_file_id", "error_file_id")),
    *(
        Column(name, BigInteger, nullable=False)
        for name in (
            *("created_at", "expires_at", "kept_seconds", "size"),
            *("total", "completed", "failed", "input_tokens", "output_tokens"),
        )
    ),
    Column("forget_at", BigInteger),
    *(
        Column(name, _Json)
        for name in ("worksheet", "metadata", "reached", "errors", "warnings", "waiting", "tally")
    ),
    sa.Index("mathvote_jobs_by_tenant", "tenant", "id"),
    sa.Index("mathvote_jobs_by_end", "forget_at"),
)
ROWS = sa.Table(
    "mathvote_job_rows",
    _TABLES,
    _part_of(JOBS, "job_id"),
    Column("number", Integer, primary_key=True),
    Column("line", Integer, nullable=False),
    Column("url", Text, nullable=False),
    *(Column(name, _Json) for name in ("custom_id", "body", "result")),
)
REPLIES = sa.Table(
    "mathvote_job_replies",
    _TABLES,
    _part_of(JOBS, "job_id"),
    Column("number", Integer, primary_key=True),
    Column("call", Text, primary_key=True),
    Column("reply", _Json, nullable=False),
)
REPLICAS = sa.Table(
    "mathvote_replicas",
    _TABLES,
    Column("id", Text, primary_key=True),
    Column("beats", BigInteger, nullable=False),
)


def prepare(connection: sa.Connection) -> None:
    """Makes the tables of a new store. Raises BadInput for one that a later release wrote."""
    if not sa.inspect(connection).has_table(FORMAT.name):
        _TABLES.create_all(connection)
        connection.execute(FORMAT.insert().values(version=VERSION))
    if connection.execute(FORMAT.select()).scalar_one() > VERSION:
        raise BadInput("a newer mathvote wrote the job store. Upgrade to open it")
