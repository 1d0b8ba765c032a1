"""A job's record, and the steps from one status to the next.

    validating -> in_progress -> finalizing -> completed or expired
         |             `-------> cancelling -> cancelled
         `-> failed

Each function is one transaction, and safe to repeat. The work that a step calls for is queued in
the same transaction, so a crash cannot come between the two.
"""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any, Protocol

import sqlalchemy as sa

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.jobs.durable import files
from mathvote.jobs.durable.records import CLOSING, OPEN, Ending, Job, not_found, now
from mathvote.jobs.durable.schema import JOBS, REPLIES, ROWS

MOST_UNFINISHED = 100


class Queue(Protocol):
    """Hands work to whichever replica is free, if the transaction commits."""

    def read_file(self, connection: sa.Connection, job_id: str) -> None: ...

    def work_on_rows(self, connection: sa.Connection, job_id: str, total: int) -> None: ...

    def write_output(self, connection: sa.Connection, job_id: str) -> None: ...


def create(connection: sa.Connection, queue: Queue, job: Job, quota: int) -> Job:
    """Until it ends, a job holds a copy of its file's rows, which counts against `quota`."""
    file = files.find(connection, job.tenant, job.input_file_id)
    files.check_room(connection, job.tenant, files.RECORD_BYTES + file.size, quota)
    unfinished = sa.select(sa.func.count()).where(
        JOBS.c.tenant == job.tenant, JOBS.c.forget_at.is_(None)
    )
    if connection.execute(unfinished).scalar_one() >= MOST_UNFINISHED:
        message = f"this tenant has {MOST_UNFINISHED} unfinished batches. Wait for one to end"
        raise Unavailable(message, reason="JOB_LIMIT", retry_after=30)
    job = replace(job, filename=file.name, size=file.size)
    connection.execute(JOBS.insert().values(asdict(job)))
    queue.read_file(connection, job.id)
    return job


def load(connection: sa.Connection, job_id: str, *, to_change: bool = False) -> Job | None:
    """The job, whoever's it is. With `to_change`, nobody else can change it until the commit."""
    query = JOBS.select().where(JOBS.c.id == job_id)
    # Without key_share, this would also wait for everyone who is adding a row or a reply.
    row = connection.execute(query.with_for_update(key_share=True) if to_change else query).first()
    return None if row is None else Job(**row._asdict())


def find(connection: sa.Connection, tenant: str, job_id: str) -> Job:
    """The tenant's job."""
    job = load(connection, job_id)
    if job is None or job.tenant != tenant:
        raise not_found("batch")
    return job


def page(connection: sa.Connection, tenant: str, *, after: str | None, limit: int) -> list[Job]:
    """Up to `limit` of the tenant's jobs, newest first, from the one that follows `after`."""
    query = JOBS.select().where(JOBS.c.tenant == tenant).order_by(JOBS.c.id.desc()).limit(limit)
    if after:
        query = query.where(JOBS.c.id < after)
    return [Job(**row._asdict()) for row in connection.execute(query)]


def start(connection: sa.Connection, /, queue: Queue, job_id: str, **found: Any) -> None:
    """Begins work on the rows. `found` has the fields that reading the file has filled in."""
    job = load(connection, job_id, to_change=True)
    if job and job.status == "validating":
        job = _move(connection, job, status="in_progress", **found)
        queue.work_on_rows(connection, job_id, job.total)


def close(connection: sa.Connection, queue: Queue, job_id: str, ending: Ending) -> None:
    """Lets no more rows begin, and has the output written once those in flight have ended."""
    job = load(connection, job_id, to_change=True)
    if job and job.status in OPEN:
        status = "cancelling" if ending == "cancelled" else "finalizing"
        _move(connection, job, status=status, ending=ending, waiting=None)
        queue.write_output(connection, job_id)


def cancel(connection: sa.Connection, queue: Queue, tenant: str, job_id: str) -> Job:
    """Raises BadInput if the tenant's job has come to another end."""
    find(connection, tenant, job_id)
    close(connection, queue, job_id, "cancelled")
    job = find(connection, tenant, job_id)
    if job.ending != "cancelled":
        raise BadInput(f"this batch is {job.status}, so it cannot be cancelled")
    return job


def fail(
    connection: sa.Connection, job_id: str, errors: list[dict[str, Any]], retention: int
) -> None:
    """Ends a job whose file cannot be used."""
    job = load(connection, job_id, to_change=True)
    if job and job.status == "validating":
        _end(connection, job, retention, status="failed", ending="failed", errors=errors)


def finish(
    connection: sa.Connection,
    /,
    job_id: str,
    outputs: dict[str, tuple[str, str]],
    retention: int,
    **found: Any,
) -> None:
    """Ends a job. `outputs` has each new file's id and name, by the job's field for it."""
    job = load(connection, job_id, to_change=True)
    if job and job.status in CLOSING:
        for field, (file_id, name) in outputs.items():
            found[field] = files.publish(
                connection, file_id, name, "batch_output", job.kept_seconds
            ).id
        _end(
            connection, job, retention, status=job.ending, failed=job.total - job.completed, **found
        )


def note_waiting(connection: sa.Connection, job_id: str, waiting: dict[str, str]) -> None:
    """Records what holds the job up. The next row that ends takes the note away."""
    is_running = (JOBS.c.id == job_id) & (JOBS.c.status == "in_progress")
    connection.execute(JOBS.update().where(is_running).values(waiting=waiting))


def still_running(connection: sa.Connection, job_ids: Collection[str]) -> set[str]:
    """Those of the jobs whose rows may still begin."""
    query = sa.select(JOBS.c.id).where(JOBS.c.id.in_(job_ids), JOBS.c.status == "in_progress")
    return set(connection.scalars(query))


def enforce_times(connection: sa.Connection, queue: Queue) -> None:
    """Closes the jobs whose window has passed, and forgets those that ended long enough ago."""
    late = sa.select(JOBS.c.id).where(
        JOBS.c.forget_at.is_(None), JOBS.c.status.in_(OPEN), JOBS.c.expires_at <= now()
    )
    for job_id in connection.scalars(late.order_by(JOBS.c.id)).all():
        close(connection, queue, job_id, "expired")
    connection.execute(JOBS.delete().where(JOBS.c.forget_at <= now()))


def _move(connection: sa.Connection, job: Job, **changes: Any) -> Job:
    changes["reached"] = job.reached | {changes["status"]: now()}
    connection.execute(JOBS.update().where(JOBS.c.id == job.id).values(changes))
    return replace(job, **changes)


def _end(connection: sa.Connection, job: Job, retention: int, **changes: Any) -> None:
    """From here on, only the job's files hold anything of what was asked or answered."""
    _move(connection, job, forget_at=now() + retention, size=0, **changes)
    for table in (ROWS, REPLIES):
        connection.execute(table.delete().where(table.c.job_id == job.id))
