"""All use of DBOS: which replica does which piece of a job, and who takes over from a dead one.

A job is three kinds of workflow: reading its file, a slice of its rows, and writing its output.
Their names and arguments are part of the stored format. They have no DBOS steps, whose order
would tie a job to the release that began it.
"""

import asyncio
import contextvars
import logging
import math
import threading
import uuid
from collections import Counter
from collections.abc import Coroutine
from typing import Any, Protocol

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions

from mathvote.jobs.durable import schema
from mathvote.jobs.durable.database import Database, insert_new, take_turn
from mathvote.jobs.durable.records import store_unavailable
from mathvote.jobs.durable.schema import REPLICAS

BEAT_SECONDS = 1.0
# A replica is dead once we have beaten this many times in a row and it has not. No clocks are
# compared, and an outage of the store makes nobody look dead.
_MISSED_BEATS = 12
_QUEUE = "jobs"
_POLL_SECONDS, _RECONNECT_SECONDS = 0.25, 1.0
# A workflow costs about 5 ms, so rows go in slices. This many slices of a job are queued at first,
# and each queues one more as it ends, so the queue is short however long the job is.
_SLICE_ROWS, _SLICES_QUEUED = 8, 128
_FORGOTTEN_AT_ONCE = 500


class Work(Protocol):
    """What the workflows do. Each returns once its work is stored, and is safe to repeat."""

    async def read_file(self, job_id: str) -> None: ...

    async def work_on_slice(self, job_id: str, first: int, count: int, stride: int) -> None: ...

    async def write_output(self, job_id: str) -> None: ...


_running: tuple[Work, asyncio.AbstractEventLoop]  # DBOS is one to a process, and so is this.


async def _on_the_servers_loop(work: Coroutine[Any, Any, None]) -> None:
    """DBOS has a loop of its own, so that its calls to the store never hold up the server's."""
    # In the workflow's own context, DBOS would record our calls to it as steps.
    begun = contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, _running[1])
    await asyncio.wrap_future(begun)


@DBOS.workflow(name="read_file", max_recovery_attempts=None)
async def _read_file(job_id: str) -> None:
    await _on_the_servers_loop(_running[0].read_file(job_id))


@DBOS.workflow(name="work_on_slice", max_recovery_attempts=None)
async def _work_on_slice(job_id: str, first: int, count: int, stride: int) -> None:
    await _on_the_servers_loop(_running[0].work_on_slice(job_id, first, count, stride))


@DBOS.workflow(name="write_output", max_recovery_attempts=None)
async def _write_output(job_id: str) -> None:
    await _on_the_servers_loop(_running[0].write_output(job_id))


class Engine:
    """The queue of work. Its methods that use the store block.

    Args:
        places: How many rows this replica works on at once.
    """

    def __init__(self, database: Database, places: int) -> None:
        self._database, self._places = database, places
        # A server that has its store to itself takes up its own work again as it starts.
        self._id = uuid.uuid4().hex if database.is_shared else "alone"
        self._pool, self._is_launched = database.new_pool(), False
        self._is_stopping = threading.Event()
        if database.is_shared:
            sa.event.listen(self._pool, "do_connect", self._connect_when_possible)
        self._client = DBOSClient(
            system_database_engine=self._pool,
            serializer=DBOSPortableJSONSerializer(),
            application_name="mathvote",
            lazy=True,
        )
        self._beats: dict[str, int] = {}
        self._missed: Counter[str] = Counter()

    def launch(self, work: Work, loop: asyncio.AbstractEventLoop) -> None:
        """Makes the store's tables if it has none, and starts to take work from the queue."""
        global _running
        _running = work, loop
        self._database.call_blocking(_prepare)
        self._database.call_blocking(self._beat)
        # Its messages go through our handler, or nowhere: it adds none if it finds one.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        config: DBOSConfig = {
            "name": "mathvote",
            "system_database_url": self._database.url.render_as_string(),
            "system_database_engine": self._pool,
            "application_version": "1",  # The same in every release, so that each goes on.
            "executor_id": self._id,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "log_level": "ERROR",
        }
        try:
            DBOS(config=config)
            DBOS.launch()
            DBOS.register_queue(
                _QUEUE,
                # Of each job, enough slices that a place is never short of a row.
                partition_worker_concurrency=2 * math.ceil(self._places / _SLICE_ROWS),
                polling_interval_sec=_POLL_SECONDS,
                on_conflict="always_update",
            )
        except sa.exc.OperationalError:
            DBOS.destroy()
            raise store_unavailable() from None
        self._is_launched = True

    def stop(self) -> None:
        """Takes no more work, and lets other replicas have what is unfinished at once."""
        self._is_stopping.set()
        if self._is_launched:
            self._is_launched = False
            DBOS.destroy()
            self._database.call_blocking(_forget_replica, self._id)
        self._pool.dispose()

    def wake(self) -> None:
        """Looks for work now, and not at the next poll."""
        if self._is_launched:
            DBOS.wake_queue(_QUEUE)

    def read_file(self, connection: sa.Connection, job_id: str) -> None:
        self._enqueue(connection, "read_file", f"{job_id}/read", f"{job_id}/files", job_id)

    def work_on_rows(self, connection: sa.Connection, job_id: str, total: int) -> None:
        stride = _SLICE_ROWS * _SLICES_QUEUED
        for first in range(1, min(total, stride) + 1, _SLICE_ROWS):
            self.work_on_slice(connection, job_id, first, _SLICE_ROWS, stride)

    def work_on_slice(
        self, connection: sa.Connection, job_id: str, first: int, count: int, stride: int
    ) -> None:
        workflow_id = f"{job_id}/rows/{first}"
        self._enqueue(
            connection, "work_on_slice", workflow_id, job_id, job_id, first, count, stride
        )

    def write_output(self, connection: sa.Connection, job_id: str) -> None:
        self._enqueue(connection, "write_output", f"{job_id}/write", f"{job_id}/files", job_id)

    def has_slices_at_work(self, job_id: str) -> bool:
        """Whether any replica is on a slice of the job. Queued ones of a closed job do nothing."""
        return bool(self._workflows("PENDING", prefix=f"{job_id}/rows/", limit=1))

    def forget_finished(self) -> None:
        """Deletes the engine's records of finished work."""
        while ended := self._workflows("SUCCESS", limit=_FORGOTTEN_AT_ONCE):
            DBOS.delete_workflows(list(ended))

    def keep_watch(self) -> list[str]:
        """Shows that this replica lives, and queues the work of dead ones again. Names those."""
        if not self._database.is_shared:
            return []
        # In this order, since a replica beats before it takes any work.
        busy = set(self._workflows("PENDING").values()) - {self._id}
        beats = self._database.call_blocking(self._beat)
        still = [name for name in beats if beats[name] == self._beats.get(name)]
        self._beats, self._missed = beats, Counter({name: self._missed[name] + 1 for name in still})
        silent = {name for name, missed in self._missed.items() if missed >= _MISSED_BEATS}
        for name in silent:
            self._database.call_blocking(_forget_replica, name)
        if dead := sorted(busy & silent | busy - beats.keys()):
            DBOS.recover_workflows(dead)
        return dead

    def begin_watch_anew(self) -> None:
        """Call it after an outage, in which no replica could show that it lives."""
        self._missed.clear()

    def _connect_when_possible(
        self, dialect: sa.Dialect, record: object, args: Any, named: Any
    ) -> Any:
        """Waits out an outage here. DBOS would back off, and go on up to a minute after its end."""
        while True:
            try:
                return dialect.connect(*args, **named)
            except dialect.loaded_dbapi.OperationalError:
                if self._is_stopping.wait(_RECONNECT_SECONDS):
                    raise

    def _beat(self, connection: sa.Connection) -> dict[str, int]:
        beat = REPLICAS.update().where(REPLICAS.c.id == self._id).values(beats=REPLICAS.c.beats + 1)
        if not connection.execute(beat).rowcount:
            insert_new(connection, REPLICAS, [{"id": self._id, "beats": 0}])
        return {row.id: row.beats for row in connection.execute(REPLICAS.select())}

    def _workflows(
        self, status: str, *, prefix: str | None = None, limit: int | None = None
    ) -> dict[str, str]:
        """The replica of each workflow that has `status`, by the workflow's id."""
        try:
            found = DBOS.list_workflows(
                status=status,
                workflow_id_prefix=prefix,
                limit=limit,
                load_input=False,
                load_output=False,
            )
        except sa.exc.OperationalError:
            raise store_unavailable() from None
        return {each.workflow_id: each.executor_id or "" for each in found}

    def _enqueue(
        self, connection: sa.Connection, name: str, workflow_id: str, partition: str, *args: object
    ) -> None:
        options: EnqueueOptions = {
            "workflow_name": name,
            "workflow_id": workflow_id,
            "queue_name": _QUEUE,
            "queue_partition_key": partition,
            "app_version": "1",
        }
        self._client.enqueue_in_transaction(connection, options, *args)


def _prepare(connection: sa.Connection) -> None:
    take_turn(connection, "tables")
    schema.prepare(connection)


def _forget_replica(connection: sa.Connection, name: str) -> None:
    connection.execute(REPLICAS.delete().where(REPLICAS.c.id == name))
