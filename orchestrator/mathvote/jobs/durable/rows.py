"""A job's rows, their results, and the model replies of those that have not ended.

Each function that takes a connection is one transaction, and safe to repeat.
"""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from mathvote.jobs.durable import states
from mathvote.jobs.durable.database import Database, insert_new
from mathvote.jobs.durable.records import Result, Row
from mathvote.jobs.durable.schema import JOBS, REPLIES, ROWS

_READ_AT_ONCE = 100


def _of_row(table: sa.Table) -> sa.ColumnElement[bool]:
    return (table.c.job_id == sa.bindparam("job")) & (table.c.number == sa.bindparam("row"))


# These run for every row, and building a statement costs more than running it.
_JOB = JOBS.c.id == sa.bindparam("job")
_IS_UNFINISHED = sa.select(JOBS.c.forget_at.is_(None)).where(_JOB)
_STILL_TO_DO = (
    sa.select(ROWS.c.url, ROWS.c.body, REPLIES.c.call, REPLIES.c.reply)
    .join_from(ROWS, JOBS)
    .outerjoin(REPLIES, _of_row(REPLIES))
    .where(_of_row(ROWS), ROWS.c.result.is_(None), JOBS.c.status == "in_progress")
)
_SET_RESULT = ROWS.update().where(_of_row(ROWS), ROWS.c.result.is_(None))
_DROP_REPLIES = REPLIES.delete().where(_of_row(REPLIES))
_COUNTS = ("completed", "failed", "input_tokens", "output_tokens")
_COUNT = (
    JOBS.update()
    .where(_JOB)
    .values({name: JOBS.c[name] + sa.bindparam(f"more_{name}") for name in _COUNTS})
    .values(waiting=sa.null())
    .returning(JOBS.c.total - JOBS.c.completed - JOBS.c.failed)
)


def add(connection: sa.Connection, job_id: str, first: int, rows: list[Row]) -> bool:
    """Stores rows under the numbers from `first`. False if the job has been closed meanwhile."""
    job = states.load(connection, job_id, to_change=True)
    if job is None or job.status != "validating":
        return False
    values = [
        vars(row) | {"job_id": job_id, "number": number, "result": row.result and vars(row.result)}
        for number, row in enumerate(rows, first)
    ]
    insert_new(connection, ROWS, values)
    return True


def clear(connection: sa.Connection, job_id: str) -> None:
    """Drops what an earlier reading of the file left, which another release may have made."""
    job = states.load(connection, job_id, to_change=True)
    if job and job.status == "validating":
        connection.execute(ROWS.delete().where(ROWS.c.job_id == job_id))


def pending(connection: sa.Connection, job_id: str, first: int, count: int) -> list[int]:
    """The numbers of the rows with no result, among `count` from `first`."""
    query = sa.select(ROWS.c.number).where(ROWS.c.job_id == job_id, ROWS.c.result.is_(None))
    query = query.where(ROWS.c.number.between(first, first + count - 1)).order_by(ROWS.c.number)
    return list(connection.scalars(query))


def take_up(
    connection: sa.Connection, job_id: str, number: int
) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
    """A row's URL, its body and its replies so far by call. None if it is not to be run."""
    found = connection.execute(_STILL_TO_DO, {"job": job_id, "row": number}).all()
    if not found:
        return None
    return found[0].url, found[0].body, {each.call: each.reply for each in found if each.call}


def save_reply(connection: sa.Connection, job_id: str, number: int, call: str, reply: Any) -> None:
    """Keeps a model's reply until the row has its result."""
    if connection.scalar(_IS_UNFINISHED, {"job": job_id}):
        values = {"job_id": job_id, "number": number, "call": call, "reply": reply}
        insert_new(connection, REPLIES, [values])


def save_result(
    connection: sa.Connection, queue: states.Queue, job_id: str, number: int, result: Result
) -> None:
    """Stores and counts the row's result, unless it has one. The last row closes the job."""
    row = {"job": job_id, "row": number}
    if not connection.execute(_SET_RESULT, row | {"result": vars(result)}).rowcount:
        return
    connection.execute(_DROP_REPLIES, row)
    has_failed = int(result.fault is not None)
    amounts = (1 - has_failed, has_failed, result.input_tokens, result.output_tokens)
    more = {f"more_{name}": amount for name, amount in zip(_COUNTS, amounts, strict=True)}
    if not connection.execute(_COUNT, {"job": job_id, **more}).scalar_one():
        states.close(connection, queue, job_id, "completed")


def in_order(database: Database, job_id: str, total: int) -> Iterator[Row]:
    """Every row with its result, if it has one, and without its request. Reading them blocks."""

    def some(connection: sa.Connection, first: int) -> list[Row]:
        query = sa.select(ROWS.c.line, ROWS.c.custom_id, ROWS.c.url, ROWS.c.result).where(
            ROWS.c.job_id == job_id, ROWS.c.number.between(first, first + _READ_AT_ONCE - 1)
        )
        return [
            Row(line=line, custom_id=custom_id, url=url, result=result and Result(**result))
            for line, custom_id, url, result in connection.execute(query.order_by(ROWS.c.number))
        ]

    for first in range(1, total + 1, _READ_AT_ONCE):
        yield from database.call_blocking(some, first)
