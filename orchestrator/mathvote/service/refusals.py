"""Errors as callers get them: a standard code, ErrorInfo, and RetryInfo where waiting helps."""

from datetime import timedelta
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2

from mathvote.errors import MathvoteError

Context = grpc.aio.ServicerContext[Any, Any]

_CODES = {
    "INVALID_REQUEST": grpc.StatusCode.INVALID_ARGUMENT,
    "API_KEY_INVALID": grpc.StatusCode.UNAUTHENTICATED,
    "RATE_LIMIT": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "CONCURRENCY_LIMIT": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "TOKEN_LIMIT": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "SERVER_BUSY": grpc.StatusCode.RESOURCE_EXHAUSTED,
    "MODEL_UNAVAILABLE": grpc.StatusCode.UNAVAILABLE,
    "EXECUTOR_UNAVAILABLE": grpc.StatusCode.UNAVAILABLE,
}


def code_of(error: MathvoteError) -> grpc.StatusCode:
    return _CODES.get(error.reason, grpc.StatusCode.INTERNAL)


async def refuse(context: Context, error: MathvoteError, request_id: str = "") -> NoReturn:
    code = code_of(error)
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
    await context.abort(
        code, str(error), (("grpc-status-details-bin", status.SerializeToString()),)
    )
