"""Serves SolverService until told to stop, then drains."""

import asyncio
import contextlib
import logging
import signal

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mathvote.channels import TlsFiles
from mathvote.errors import BadInput
from mathvote.models.catalog import choose
from mathvote.service.access import Keyring, RequireKey
from mathvote.service.monitoring import serve_http
from mathvote.service.overload import Overload
from mathvote.service.quotas.enforcement import Quotas
from mathvote.service.quotas.local import LocalLedger
from mathvote.service.quotas.shared import SharedLedger
from mathvote.service.readiness import SERVICE, Readiness
from mathvote.service.servicer import Servicer
from mathvote.service.settings import ServeSettings
from mathvote.solver.core import Core
from mathvote.tasks import cancel_all
from mathvote_proto import solver_pb2_grpc

# A reservation of tokens needs a bound on each reply.
_MAX_TOKENS = {"embedded": 512, "endpoint": 8_192}
_CONCURRENCY = {"embedded": 8, "endpoint": 128}
_FIRST_CHECK_SECONDS = 10
_GRPC_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", 1024 * 1024),
    # Callers find new replicas only when they connect again. Calls in flight are not cut.
    ("grpc.max_connection_age_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
    # A caller that vanishes must not hold its tenant's slots for long.
    ("grpc.keepalive_time_ms", 30_000),
)

log = logging.getLogger(__name__)


def serve(settings: ServeSettings) -> None:
    overload = Overload()
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(overload)) as runner:
        runner.run(_serve(settings, overload))


async def _serve(settings: ServeSettings, overload: Overload) -> None:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        try:
            loop.add_signal_handler(number, stop.set)
        except NotImplementedError:  # Windows.
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))

    core, keyring = Core(_with_defaults(settings)), Keyring(settings.tenants)
    for tool in settings.tools:
        core.backend_for(tool)  # Its imports would otherwise stall the first call to Valkey.
    shared = settings.valkey_url and SharedLedger(settings.valkey_url, settings.valkey_password)
    readiness = Readiness(core)
    server = grpc.aio.server(interceptors=[RequireKey(keyring)], options=_GRPC_OPTIONS)
    servicer = Servicer(core, settings, keyring, Quotas(shared or LocalLedger()), overload)
    solver_pb2_grpc.add_SolverServiceServicer_to_server(servicer, server)
    health_pb2_grpc.add_HealthServicer_to_server(readiness.health, server)
    if settings.reflection:
        names = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)

    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(core.close)
        address = _bind(server, settings)
        if settings.http_listen:
            stack.callback((await serve_http(settings.http_listen, readiness.lacking)).close)
        chores = [keyring.watch(), readiness.watch(), *([shared.maintain()] if shared else [])]
        stack.push_async_callback(cancel_all, list(map(asyncio.create_task, chores)))
        # So that a caller who waits for the port usually finds the server ready.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(readiness.checked_once(), _FIRST_CHECK_SECONDS)
        await server.start()
        log.info("serving", extra={"fields": {"address": address, "keys": bool(settings.tenants)}})
        print(f"listening on {address}", flush=True)

        await stop.wait()
        log.info("draining")
        await readiness.begin_draining()
        await asyncio.sleep(settings.drain_delay)
        await server.stop(settings.drain_timeout)


def _with_defaults(settings: ServeSettings) -> ServeSettings:
    for name in settings.models:
        choose(settings, name)  # A missing key is reported now, and not to a tenant.
    models = [choose(settings, settings.tool_models.get(tool)) for tool in settings.tools]
    kind = "embedded" if all(model.embedded for model in models) else "endpoint"
    defaults = {
        "max_tokens": settings.max_tokens or _MAX_TOKENS[kind],
        "concurrency": settings.concurrency or _CONCURRENCY[kind],
    }
    return settings.model_copy(update=defaults)


def _bind(server: grpc.aio.Server, settings: ServeSettings) -> str:
    try:
        if settings.tls_cert:
            files = TlsFiles(key=settings.tls_key, certificate=settings.tls_cert)
            port = server.add_secure_port(settings.listen, _renewable(files))
        else:
            port = server.add_insecure_port(settings.listen)
    except RuntimeError:
        raise BadInput(
            f"cannot listen on {settings.listen}: it is in use, or not this machine's. "
            "Change --listen"
        ) from None
    return f"{settings.listen.rpartition(':')[0]}:{port}"


def _renewable(files: TlsFiles) -> grpc.ServerCredentials:
    current = files.read_at_start()

    def configuration() -> grpc.ServerCertificateConfiguration:
        _, key, chain = current
        return grpc.ssl_server_certificate_configuration([(key or b"", chain or b"")])

    def on_handshake() -> grpc.ServerCertificateConfiguration | None:
        nonlocal current
        if renewed := files.renewed(current):
            current = renewed
            return configuration()
        return None

    return grpc.dynamic_ssl_server_credentials(configuration(), on_handshake)  # type: ignore[arg-type]
