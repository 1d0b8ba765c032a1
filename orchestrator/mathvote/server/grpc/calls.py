"""What every method of SolverService does around its work."""

import contextlib
from collections.abc import AsyncIterator

from mathvote.domain.errors import MathvoteError
from mathvote.gateway.record import Record
from mathvote.server.grpc.guard import RECORD
from mathvote.server.grpc.refusals import Context, refuse


@contextlib.asynccontextmanager
async def recorded(context: Context) -> AsyncIterator[Record]:
    """Gives the call's record, and ends the call with the status of any MathvoteError."""
    record = RECORD.get()
    await context.send_initial_metadata((("x-request-id", record.request_id),))
    try:
        yield record
    except MathvoteError as error:
        await refuse(context, error, record.request_id)
