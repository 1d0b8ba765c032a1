"""The server's process: it opens every part, serves until told to stop, and then drains."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import platform
import signal
from collections.abc import AsyncIterator
from dataclasses import replace
from ipaddress import ip_network
from typing import TYPE_CHECKING

from mathvote.answers.conversion import load_registry
from mathvote.gateway.gateway import Gateway
from mathvote.gateway.keyring import Keyring
from mathvote.gateway.memory import MIB, MemoryBudget
from mathvote.gateway.overload import Overload, watch_lag
from mathvote.gateway.quotas.enforcement import Quotas, charged
from mathvote.gateway.quotas.ledger import today
from mathvote.gateway.quotas.local import LocalLedger
from mathvote.gateway.quotas.shared import SharedLedger
from mathvote.gateway.usage.file import UsageFile
from mathvote.gateway.usage.records import Unrecorded, day_name
from mathvote.gateway.usage.shared import SharedUsage
from mathvote.gateway.valkey_link import ValkeyLink
from mathvote.models.catalog import choose
from mathvote.server.grpc.listener import GrpcListener
from mathvote.server.monitoring import serve_http
from mathvote.server.readiness import Readiness
from mathvote.server.settings import MAX_TOKENS, ServeSettings
from mathvote.solver.core import Core
from mathvote.solver.method import tool_names
from mathvote.system.tasks import cancel_all
from mathvote.telemetry import traces

if TYPE_CHECKING:
    from mathvote.server.http.listener import WebListener

_CONCURRENCY = {"embedded": 8, "endpoint": 128}
_FIRST_CHECK_SECONDS = 10
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

log = logging.getLogger(__name__)


def serve(settings: ServeSettings) -> None:
    overload = Overload()
    with (
        traces.configured(),
        asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(overload)) as runner,
    ):
        runner.run(_serve(settings, overload))


async def _serve(settings: ServeSettings, overload: Overload) -> None:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        try:
            loop.add_signal_handler(number, stop.set)
        except NotImplementedError:  # Windows.
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))

    core, keyring = (
        Core(_with_defaults(settings)),
        Keyring(settings.tenants, anyone_may_run=settings.anyone_may_run),
    )
    for tool in core.method.tools:
        core.backend_for(tool)  # Its imports would otherwise stall the first call to Valkey.
    for name in settings.models:
        core.profiles.check_own(replace(core.method, model=name))
    load_registry()

    async with contextlib.AsyncExitStack() as stack:
        quotas = await stack.enter_async_context(_open_quotas(settings))
        gateway = Gateway(
            core,
            keyring,
            quotas,
            overload,
            MemoryBudget(settings.waiting_mib * MIB),
            trusted_proxies=[ip_network(each) for each in settings.trusted_proxies],
            log_questions=settings.log_questions,
        )
        stack.push_async_callback(core.close)
        server = GrpcListener(gateway, settings)
        web = _open_web(gateway, settings)
        address, readiness = server.address, Readiness(core, server.report_health)
        if settings.http_listen:
            stack.callback((await serve_http(settings.http_listen, readiness.lacking)).close)
        chores = [keyring.watch(), readiness.watch(), watch_lag()]
        stack.push_async_callback(cancel_all, list(map(asyncio.create_task, chores)))
        # So that a caller who waits for the port usually finds the server ready.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(readiness.checked_once(), _FIRST_CHECK_SECONDS)
        await server.start()
        if web:
            await stack.enter_async_context(web.serving())
        _shorten_collections()
        _return_large_blocks()
        fields = {"address": address, "web": web and web.url, "keys": bool(settings.tenants)}
        log.info("serving", extra={"fields": fields})
        print(f"listening on {address}" + (f"\nthe web is at {web.url}" if web else ""), flush=True)

        await stop.wait()
        log.info("draining")
        await readiness.begin_draining()
        await asyncio.sleep(settings.drain_delay)
        await asyncio.gather(*(each.stop(settings.drain_timeout) for each in (server, web) if each))


def _shorten_collections() -> None:
    """Collecting garbage stalls the loop, so it passes over the libraries, and lets none pile up.

    Requests outlive the young generations, and would otherwise be freed seldom and all at once.
    """
    gc.freeze()
    gc.set_threshold(10_000, 0, 0)


def _return_large_blocks() -> None:
    """glibc otherwise learns to keep freed blocks of up to 32 MiB, in a heap for each thread."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 4 * MIB)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 8 * MIB)


def _open_web(gateway: Gateway, settings: ServeSettings) -> "WebListener | None":
    if not settings.web_listen:
        return None
    from mathvote.server.http.listener import WebListener

    return WebListener(gateway, settings)


@contextlib.asynccontextmanager
async def _open_quotas(settings: ServeSettings) -> AsyncIterator[Quotas]:
    if not (settings.valkey_url or settings.tenants or settings.usage_file or settings.data_dir):
        yield Quotas(LocalLedger(), Unrecorded())
        return
    async with contextlib.AsyncExitStack() as stack:
        if settings.valkey_url:
            link = ValkeyLink(settings.valkey_url, settings.valkey_password, settings.valkey_ca)
            ledger, shared = SharedLedger(link), SharedUsage(link)
            stack.push_async_callback(link.close)
            stack.push_async_callback(shared.close)
            quotas, upkeep = Quotas(ledger, shared), link.maintain(ledger.catch_up, shared.catch_up)
        else:
            if settings.usage_path.parent == settings.data_folder:
                settings.make_data_folder()
            file = await UsageFile.open(settings.usage_path)
            stack.push_async_callback(file.close)
            spent = charged(await file.records(day_name(today())))
            quotas, upkeep = Quotas(LocalLedger(spent), file), file.keep_saving()
        stack.push_async_callback(cancel_all, [asyncio.create_task(upkeep)])
        yield quotas


def _with_defaults(settings: ServeSettings) -> ServeSettings:
    for name in settings.models:
        choose(settings, name)  # A missing key is reported now, and not to a tenant.
    models = [choose(settings, settings.tool_models.get(tool)) for tool in tool_names(settings)]
    kind = "embedded" if all(model.embedded for model in models) else "endpoint"
    defaults = {
        "max_tokens": settings.max_tokens or MAX_TOKENS[kind],
        "concurrency": settings.concurrency or _CONCURRENCY[kind],
    }
    return settings.model_copy(update=defaults)
