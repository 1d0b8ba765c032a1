"""What every gRPC method does around its work."""

import contextlib
from collections.abc import AsyncIterator

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.record import Record
from mathvote.server.grpc.keys import ARRIVED, headers_of
from mathvote.server.grpc.refusals import Context, refuse


@contextlib.asynccontextmanager
async def recorded(context: Context) -> AsyncIterator[Record]:
    record = Record(headers_of(context.invocation_metadata()), ARRIVED.get())
    await context.send_initial_metadata((("x-request-id", record.request_id),))
    try:
        yield record
    except MathvoteError as error:
        await refuse(context, error, record.request_id)
