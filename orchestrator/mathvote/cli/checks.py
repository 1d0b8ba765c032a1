"""The checks behind `mathvote doctor`. Each uses the part for real."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from typing import NamedTuple

from mathvote.client.connection import Connection
from mathvote.domain.errors import MathvoteError, executor_unavailable, model_unavailable
from mathvote.domain.settings import Settings
from mathvote.executors.choice import open_executor
from mathvote.models.backend import Request
from mathvote.models.catalog import Backends, choose
from mathvote.models.embedded.model import describe_state
from mathvote.server.settings import MAX_TOKENS
from mathvote.solver.method import Method
from mathvote.solver.profiles import Profiles
from mathvote.system.addresses import without_credentials

_PROGRAM = "import numpy, sympy\nresult = sympy.sqrt(int(numpy.square(42)))"


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


async def check_all(settings: Settings) -> list[Check]:
    if settings.server:
        return [await _check("server", _server(settings))]
    method = Profiles(settings).apply(Method.of(settings))
    # `serve` always sets a limit, and a server that takes one also takes none.
    example = method.with_options(
        {"max_tokens": settings.max_tokens or MAX_TOKENS["endpoint"]}
    ).example_call()
    names = dict.fromkeys(settings.tool_models.get(tool) for tool in method.tools)
    names |= dict.fromkeys(
        [method.escalate_to] if settings.escalate_to and method.escalate_to else []
    )
    models = [_check("model", _model(settings, name, example)) for name in names]
    return await asyncio.gather(*models, _check("sandbox", _sandbox(settings)))


async def _check(name: str, finding: Awaitable[str]) -> Check:
    try:
        return Check(name, True, await finding)
    except MathvoteError as error:
        return Check(name, False, str(error))


async def _server(settings: Settings) -> str:
    connection = Connection(settings)
    try:
        await connection.quota()
    finally:
        await connection.close()
    return f"{settings.server} answers, and lets this caller in"


async def _model(settings: Settings, name: str | None, example: Request) -> str:
    choice = choose(settings, name)
    if choice.embedded:
        return describe_state(choice.model)
    backends, endpoints = Backends(settings.request_timeout, 1), (choice, *choice.fallbacks)
    try:
        for each in endpoints:
            reply = await backends.get(replace(each, fallbacks=())).complete(example)
            if reply.ending != "complete":
                cure = {"overflow": "Lower --shots", "cut_off": "Raise --max-tokens"}.get(
                    reply.ending, "Check --model"
                )
                where = without_credentials(each.url)
                raise model_unavailable(
                    f"{where} did not finish a test call ({reply.ending}). {cure}"
                )
    finally:
        await backends.close()
    return (
        f"{choice.model} answers at {' and '.join(without_credentials(e.url) for e in endpoints)}"
    )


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
