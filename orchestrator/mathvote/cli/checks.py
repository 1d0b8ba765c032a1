"""The checks behind `mathvote doctor`. Each uses the part for real."""

import asyncio
from collections.abc import Awaitable
from typing import NamedTuple

from mathvote.client.connection import Connection
from mathvote.domain.errors import MathvoteError, executor_unavailable
from mathvote.domain.protocols import Message
from mathvote.domain.settings import Settings
from mathvote.executors.choice import open_executor
from mathvote.models.backend import Request
from mathvote.models.catalog import Backends, choose
from mathvote.models.embedded.model import describe_state
from mathvote.solver.method import Method
from mathvote.system.addresses import without_credentials

_PROGRAM = "import numpy, sympy\nresult = sympy.sqrt(int(numpy.square(42)))"


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


async def check_all(settings: Settings) -> list[Check]:
    if settings.server:
        return [await _check("server", _server(settings))]
    names = dict.fromkeys(settings.tool_models.get(tool) for tool in Method.of(settings).tools)
    models = [_check("model", _model(settings, name)) for name in names]
    return await asyncio.gather(*models, _check("sandbox", _sandbox(settings)))


async def _check(name: str, finding: Awaitable[str]) -> Check:
    try:
        return Check(name, True, await finding)
    except MathvoteError as error:
        return Check(name, False, str(error))


async def _server(settings: Settings) -> str:
    connection = Connection(settings)
    try:
        await connection.check()
    finally:
        await connection.close()
    return f"{settings.server} answers, and lets this caller in"


async def _model(settings: Settings, name: str | None) -> str:
    choice = choose(settings, name)
    if choice.embedded:
        return describe_state(choice.model)
    backend = Backends(settings.request_timeout, 1).get(choice)
    try:
        await backend.complete(Request((Message("user", "Say OK."),), max_tokens=16))
    finally:
        await backend.close()
    return f"{choice.model} answers at {without_credentials(choice.url)}"


async def _sandbox(settings: Settings) -> str:
    executor = open_executor(settings)
    try:
        run = await executor.run(_PROGRAM)
        state = await executor.describe()
    finally:
        await executor.close()
    if run.value != "42":
        raise executor_unavailable(f"a test program failed: {run.error}. Reinstall mathvote")
    detail = f"Python {state.python_version}, {state.slots} slots; proved {', '.join(state.layers)}"
    if not state.landlock_abi:
        detail += ". With no Landlock (Linux 5.13), programs can import preloaded modules only"
    return detail
