"""What a tenant can do with its files and jobs."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Mapping
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MIB
from mathvote.jobs.durable import files, states
from mathvote.jobs.durable.formats import Format
from mathvote.jobs.durable.pacing import Places
from mathvote.jobs.durable.records import File, Job, new_id, not_found, now, store_unavailable
from mathvote.jobs.durable.replica import Replica
from mathvote.server.jobs import worksheets
from mathvote.server.jobs.endpoints import Endpoints
from mathvote.server.jobs.lines import Lines
from mathvote.server.jobs.schemas import DAY, BatchRequest, Worksheet
from mathvote.server.jobs.upload import Form
from mathvote.server.settings import ServeSettings

_Result = TypeVar("_Result")

_STORE_SECONDS = 20
_ID = re.compile(r"[a-z]+[_-][0-9a-f]{32}")  # batch_0656..., file-0656...
_FEW_PLACES = 16


class Operations:
    """Each method raises Unavailable if the store is away, or if the tenant has no such thing."""

    def __init__(self, gateway: Gateway, settings: ServeSettings, location: Path | str) -> None:
        self._settings, self._retention = settings, round(settings.retention_days * DAY)
        usual = gateway.concurrency // (2 if gateway.concurrency <= _FEW_PLACES else 4)
        places = Places(settings.job_concurrency or max(usual, 1), gateway.seconds_idle)
        self.replica = Replica(location, places, Endpoints(gateway), _format_of, self._retention)
        self._database, self._engine = self.replica.database, self.replica.engine
        # A tenant stores one piece at a time, so that its uploads cannot crowd others out.
        self._upload_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def upload(
        self, tenant: Tenant, headers: Mapping[str, str], body: AsyncIterator[bytes]
    ) -> File:
        """Stores a multipart form's file as it arrives."""
        database, quota = self._database, self._quota(tenant)
        form = Form(headers.get("content-type", ""))
        turn = self._upload_turns.setdefault(tenant.name, asyncio.Lock())
        declared = int(headers.get("content-length", 0))
        file_id = await _in_time(database.call(files.begin, tenant.name, quota, declared))
        try:
            async for piece in form.pieces_of_file(body):
                async with turn:
                    await _in_time(database.call(files.append, tenant.name, file_id, piece, quota))
            name, seconds = form.details()
            seconds = min(seconds or self._retention, self._retention)
            return await _in_time(database.call(files.publish, file_id, name, "batch", seconds))
        except BaseException:
            with contextlib.suppress(Unavailable):  # It then expires.
                await asyncio.shield(_in_time(database.call(files.discard, file_id)))
            raise

    async def find_file(self, tenant: Tenant, file_id: str) -> File:
        return await _in_time(self._database.call(files.find, tenant.name, _id(file_id, "file")))

    async def list_files(
        self, tenant: Tenant, purpose: str | None, after: str | None, newest_first: bool, limit: int
    ) -> list[File]:
        return await _in_time(
            self._database.call(
                files.page,
                tenant.name,
                purpose=purpose,
                after=after,
                newest_first=newest_first,
                limit=limit,
            )
        )

    async def content(self, file: File) -> AsyncIterator[bytes]:
        """It ends early if the file is deleted or the store goes. The length then shows that."""
        start = 0
        with contextlib.suppress(Unavailable):
            while piece := await _in_time(self._database.call(files.piece, file.id, start)):
                start += len(piece)
                yield piece

    async def delete_file(self, tenant: Tenant, file_id: str) -> None:
        await _in_time(self._database.call(files.delete, tenant.name, _id(file_id, "file")))
        await self._database.erase_deleted()

    async def create_job(self, tenant: Tenant, request: BatchRequest) -> Job:
        file, worksheet = await self.find_file(tenant, request.input_file_id), request.worksheet
        if worksheet is None and worksheets.is_always_a_worksheet(file.name):
            worksheet = Worksheet()
        if worksheet and request.endpoint not in ("/v1/solve", "/v1/check"):
            raise BadInput("the endpoint for a worksheet is /v1/solve or /v1/check")
        if worksheet and file.size > worksheets.LARGEST:
            raise BadInput(
                f"the worksheet is larger than {worksheets.LARGEST // MIB} MiB. Split it"
            )
        expiry, created = request.output_expires_after, now()
        job = Job(
            id=new_id("batch_"),
            tenant=tenant.name,
            key_id=tenant.key_id,
            endpoint=request.endpoint,
            input_file_id=file.id,
            worksheet=worksheet.model_dump(mode="json", exclude_defaults=True)
            if worksheet
            else None,
            completion_window=request.completion_window,
            metadata=request.metadata,
            created_at=created,
            expires_at=created + request.window_seconds,
            kept_seconds=min(expiry.seconds if expiry else self._retention, self._retention),
        )
        quota = self._quota(tenant)
        job = await _in_time(self._database.call(states.create, self._engine, job, quota))
        self._engine.wake()
        return job

    async def find_job(self, tenant: Tenant, job_id: str) -> Job:
        return await _in_time(self._database.call(states.find, tenant.name, _id(job_id, "batch")))

    async def list_jobs(self, tenant: Tenant, after: str | None, limit: int) -> list[Job]:
        return await _in_time(
            self._database.call(states.page, tenant.name, after=after, limit=limit)
        )

    async def cancel_job(self, tenant: Tenant, job_id: str) -> Job:
        job = await _in_time(
            self._database.call(states.cancel, self._engine, tenant.name, _id(job_id, "batch"))
        )
        self.replica.runner.close(job.id)
        self._engine.wake()
        return job

    def _quota(self, tenant: Tenant) -> int:
        return MIB * (self._settings.storage_mb if tenant.storage_mb is None else tenant.storage_mb)


def _format_of(job: Job) -> Format:
    return Lines() if job.worksheet is None else worksheets.Worksheets()


def _id(given: str, kind: str) -> str:
    """What could not be an id never reaches the store."""
    if not _ID.fullmatch(given):
        raise not_found(kind)
    return given


async def _in_time(transaction: Awaitable[_Result]) -> _Result:
    try:
        return await asyncio.wait_for(transaction, _STORE_SECONDS)
    except TimeoutError:
        raise store_unavailable() from None
