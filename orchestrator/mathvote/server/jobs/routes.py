"""`/v1/files` and `/v1/batches`."""

import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from mathvote.gateway.gateway import Gateway
from mathvote.gateway.keyring import Tenant
from mathvote.gateway.memory import MIB
from mathvote.server.http.policy import Policy
from mathvote.server.http.refusals import Json
from mathvote.server.jobs.schemas import BatchRequest, batch_object, file_object, list_object
from mathvote.server.jobs.service import Jobs
from mathvote.server.openai.errors import error_shape

if TYPE_CHECKING:
    from mathvote.server.jobs.operations import Operations

LARGEST_FILE = 200 * MIB
POLICIES = {
    "/v1/files": Policy(body="stream", largest_body=LARGEST_FILE + MIB // 16, shape=error_shape),
    **dict.fromkeys(["/v1/files/*", "/v1/batches", "/v1/batches/*"], Policy(shape=error_shape)),
}

# A longer page would hold up the event loop. OpenAI's clients go on to the next by themselves.
_LONGEST_PAGE = 1_000
# What a request has in memory at once, such as a piece of a file or a page of a list.
_TRANSFER_BYTES, _UPLOAD_BYTES = MIB, 2 * MIB
_Word = Annotated[str | None, Query(pattern=r"^[\w.-]{0,64}$")]
_UPLOAD: dict[str, Any] = {
    "type": "object",
    "required": ["file", "purpose"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "purpose": {"type": "string", "enum": ["batch"]},
        "expires_after[seconds]": {"type": "integer"},
    },
}


def job_routes(gateway: Gateway, jobs: Jobs) -> APIRouter:
    """Each route acts for the caller's tenant, and sees nothing of any other's."""
    router = APIRouter(prefix="/v1")

    @contextlib.asynccontextmanager
    async def acting(
        request: Request, action: str, size: int = _TRANSFER_BYTES
    ) -> AsyncIterator[tuple["Operations", Tenant]]:
        async with gateway.as_tenant(request.state.record, action) as tenant:
            with gateway.memory.hold(tenant.name, size):
                yield await jobs.operations(), tenant

    @router.post(
        "/files",
        openapi_extra={"requestBody": {"content": {"multipart/form-data": {"schema": _UPLOAD}}}},
    )
    async def upload_file(request: Request) -> Response:
        """Stores a file of requests, a workbook or a CSV, for a batch."""
        async with acting(request, "upload file", _UPLOAD_BYTES) as (operations, tenant):
            file = await operations.upload(tenant, request.headers, request.stream())
        return Json(file_object(file))

    @router.get("/files")
    async def list_files(
        request: Request,
        after: _Word = None,
        purpose: _Word = None,
        order: Literal["asc", "desc"] = "desc",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
    ) -> Response:
        """The tenant's uploads and its batches' outputs."""
        limit = min(limit, _LONGEST_PAGE)
        async with acting(request, "list files") as (operations, tenant):
            found = await operations.list_files(tenant, purpose, after, order == "desc", limit + 1)
        return Json(list_object(list(map(file_object, found)), limit))

    @router.get("/files/{file_id}")
    async def get_file(file_id: str, request: Request) -> Response:
        """A file's name, size and expiry."""
        async with acting(request, "get file") as (operations, tenant):
            return Json(file_object(await operations.find_file(tenant, file_id)))

    @router.get("/files/{file_id}/content")
    async def download_file(file_id: str, request: Request) -> Response:
        """A file's bytes."""
        async with acting(request, "download file") as (operations, tenant):
            file = await operations.find_file(tenant, file_id)

        async def content() -> AsyncIterator[bytes]:
            with gateway.memory.hold(tenant.name) as hold:
                hold.resize(_TRANSFER_BYTES, force=True)
                async for piece in operations.content(file):
                    yield piece

        headers = {
            "content-length": str(file.size),
            "content-disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        }
        return StreamingResponse(content(), headers=headers, media_type="application/octet-stream")

    @router.delete("/files/{file_id}")
    async def delete_file(file_id: str, request: Request) -> Response:
        """Deletes a file, unless an unfinished batch is working on it."""
        async with acting(request, "delete file") as (operations, tenant):
            await operations.delete_file(tenant, file_id)
        return Json({"id": file_id, "object": "file", "deleted": True})

    @router.post("/batches")
    async def create_batch(body: BatchRequest, request: Request) -> Response:
        """Starts a job on an uploaded file."""
        async with acting(request, "create batch") as (operations, tenant):
            return Json(batch_object(await operations.create_job(tenant, body)))

    @router.get("/batches")
    async def list_batches(
        request: Request, after: _Word = None, limit: Annotated[int, Query(ge=1, le=100)] = 20
    ) -> Response:
        """The tenant's batches, newest first."""
        async with acting(request, "list batches") as (operations, tenant):
            found = await operations.list_jobs(tenant, after, limit + 1)
        return Json(list_object(list(map(batch_object, found)), limit))

    @router.get("/batches/{batch_id}")
    async def get_batch(batch_id: str, request: Request) -> Response:
        """A batch's status and counts, and what it waits for."""
        async with acting(request, "get batch") as (operations, tenant):
            return Json(batch_object(await operations.find_job(tenant, batch_id)))

    @router.post("/batches/{batch_id}/cancel")
    async def cancel_batch(batch_id: str, request: Request) -> Response:
        """Begins no more rows. Those that are done or in flight are in the output."""
        async with acting(request, "cancel batch") as (operations, tenant):
            return Json(batch_object(await operations.cancel_job(tenant, batch_id)))

    return router
