"""Errors as callers get them: a standard code, ErrorInfo, and RetryInfo where waiting helps."""

from datetime import timedelta
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.refusals import status_of

Context = grpc.aio.ServicerContext[Any, Any]

Status = tuple[grpc.StatusCode, str, tuple[tuple[str, bytes]]]


def status_for(error: MathvoteError, request_id: str = "") -> Status:
    """The arguments of `context.abort`."""
    code = grpc.StatusCode[status_of(error)]
    info = error_details_pb2.ErrorInfo(
        reason=error.reason,
        domain="mathvote",
        metadata={"request_id": request_id} if request_id else None,
    )
    status = status_pb2.Status(code=code.value[0], message=str(error))
    status.details.add().Pack(info)
    if error.retry_after is not None:
        delay = timedelta(seconds=error.retry_after)
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay=delay))
    return code, str(error), (("grpc-status-details-bin", status.SerializeToString()),)


async def refuse(context: Context, error: MathvoteError, request_id: str) -> NoReturn:
    await context.abort(*status_for(error, request_id))
