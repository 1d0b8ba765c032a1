"""Starts the sandbox, serves it until told to stop, then drains."""

import asyncio
import logging
import os
import resource
import signal
import threading
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mathvote_executor.front import capacity, metrics
from mathvote_executor.front.outcome import CannotStart
from mathvote_executor.front.sandbox import Sandbox
from mathvote_executor.front.servicer import Servicer
from mathvote_executor.front.tls import MutualTls
from mathvote_executor.front.zygotes import Zygotes
from mathvote_executor.run.wire import MIB
from mathvote_proto import executor_pb2, executor_pb2_grpc

SERVICE = executor_pb2.DESCRIPTOR.services_by_name["ExecutorService"].full_name

_DESCRIPTORS = 16_384
_GRPC_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.enable_channelz", 0),
    ("grpc.max_receive_message_length", 22 * MIB),
    # Clients look their executors up again only when a connection ends, so end them regularly.
    ("grpc.max_connection_age_ms", 15_000),
    # Lets a client ping during a run, to notice an executor that vanished without a word.
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """The command's options. cli.py describes them."""

    listen: str
    http_listen: tuple[str, int] | None
    tls: MutualTls | None
    slots: int | None
    queue_size: int
    max_seconds: float
    max_memory_mib: int | None
    session_idle_seconds: float
    scratch: Path | None
    landlock: bool
    packages: Path | None
    drain_delay: float
    exit_with_stdin: bool


async def serve(options: Options) -> None:
    """Serves until SIGTERM or SIGINT. Raises CannotStart if the sandbox cannot be made safe."""
    stop = _stop_event(options)
    # Each run and each session takes five descriptors.
    highest = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], _DESCRIPTORS)
    resource.setrlimit(resource.RLIMIT_NOFILE, (highest, highest))
    credentials = options.tls.credentials() if options.tls else None
    room = capacity.measure(options.slots, options.max_memory_mib)
    server = grpc.aio.server(options=_GRPC_OPTIONS)
    address = _bind(server, options.listen, credentials)
    zygotes = Zygotes(landlock=options.landlock, scratch=options.scratch, packages=options.packages)
    sandbox = Sandbox(zygotes, room, options.queue_size, options.session_idle_seconds)
    health_service = health.aio.HealthServicer()

    async def publish_health() -> None:
        states = health_pb2.HealthCheckResponse
        for service in ("", SERVICE):
            await health_service.set(
                service, states.SERVING if zygotes.ready else states.NOT_SERVING
            )

    client_name = options.tls.client_name if options.tls else None
    servicer = Servicer(sandbox, options.max_seconds, client_name)
    executor_pb2_grpc.add_ExecutorServiceServicer_to_server(servicer, server)
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    reflection.enable_server_reflection(
        [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        # A parent that starts its own executor has a question waiting.
        await zygotes.start(publish_health, in_a_hurry=options.exit_with_stdin)
        await publish_health()
        await server.start()
        _observe(sandbox, options, stop)
        _announce(sandbox, address)

        await stop.wait()
        log.info("draining")
        await health_service.enter_graceful_shutdown()
        await asyncio.sleep(options.drain_delay)
        # A parent that has gone is waiting for nothing.
        await server.stop(0 if options.exit_with_stdin else 2 * options.max_seconds)
    finally:
        await server.stop(0)
        await zygotes.close()


def _stop_event(options: Options) -> asyncio.Event:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)

    def watch_stdin() -> None:
        while os.read(0, 4096):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    if options.exit_with_stdin:
        threading.Thread(target=watch_stdin, daemon=True).start()
    return stop


def _bind(server: grpc.aio.Server, listen: str, credentials: grpc.ServerCredentials | None) -> str:
    try:
        if credentials:
            port = server.add_secure_port(listen, credentials)
        else:
            port = server.add_insecure_port(listen)
    except RuntimeError:
        raise CannotStart(
            f"cannot listen on {listen}: it is in use, or not this machine's. Change --listen"
        ) from None
    return listen if listen.startswith("unix:") else f"{listen.rpartition(':')[0]}:{port}"


def _observe(sandbox: Sandbox, options: Options, stop: asyncio.Event) -> None:
    metrics.SLOTS.set(sandbox.admission.slots)
    metrics.MEMORY.set(sandbox.admission.memory_mib * MIB)
    metrics.RESERVED.set_function(lambda: sandbox.admission.reserved_mib * MIB)
    metrics.QUEUED.set_function(lambda: sandbox.admission.queued)
    metrics.RUNNING.set_function(lambda: sandbox.admission.running)
    if options.http_listen:
        try:
            metrics.serve_http(
                *options.http_listen, lambda: sandbox.zygotes.ready and not stop.is_set()
            )
        except OSError as error:
            raise CannotStart(f"cannot use --http-listen: {error.strerror}") from None


def _announce(sandbox: Sandbox, address: str) -> None:
    fields = {
        "address": address,
        "layers": sandbox.zygotes.layers,
        "landlock_abi": sandbox.zygotes.landlock_abi,
        "slots": sandbox.admission.slots,
        "max_memory_mib": sandbox.capacity.max_memory_mib,
    }
    log.info("serving", extra={"fields": fields})
    if not sandbox.zygotes.landlock_abi:
        log.warning("no Landlock: programs can import preloaded modules only, and use no files")
    elif not sandbox.zygotes.scratch:
        log.warning("no writable temporary folder: programs can write no files. Give --scratch")
    print(f"listening on {address}", flush=True)
