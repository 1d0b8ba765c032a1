"""Starts the sandbox, serves it until told to stop, then drains."""

import asyncio
import logging
import os
import signal
import threading
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mathvote_executor.front import capacity, metrics
from mathvote_executor.front.admission import Admission
from mathvote_executor.front.outcome import CannotStart
from mathvote_executor.front.sandbox import Sandbox
from mathvote_executor.front.servicer import Servicer
from mathvote_executor.front.tls import MutualTls
from mathvote_proto import executor_pb2, executor_pb2_grpc

SERVICE = executor_pb2.DESCRIPTOR.services_by_name["ExecutorService"].full_name

_GRPC_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", 512 * 1024),
    # Clients look their executors up again only when a connection ends, so end them regularly.
    ("grpc.max_connection_age_ms", 15_000),
    # Lets a client ping during a run, to notice an executor that vanished without a word.
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    listen: str
    http_listen: tuple[str, int] | None
    tls: MutualTls | None
    slots: int | None
    queue_size: int
    max_seconds: float
    max_memory_mib: int
    landlock: bool
    packages: Path | None
    drain_delay: float
    exit_with_stdin: bool


async def serve(options: Options) -> None:
    stop = _stop_event(options)
    credentials = options.tls.credentials() if options.tls else None
    slots = options.slots or capacity.count_slots(options.max_memory_mib)
    sandbox = Sandbox(
        Admission(slots, options.queue_size), landlock=options.landlock, packages=options.packages
    )
    server = grpc.aio.server(options=_GRPC_OPTIONS)
    address = _bind(server, options.listen, credentials)
    health_service = health.aio.HealthServicer()

    async def publish_health() -> None:
        states = health_pb2.HealthCheckResponse
        for service in ("", SERVICE):
            await health_service.set(
                service, states.SERVING if sandbox.ready else states.NOT_SERVING
            )

    client_name = options.tls.client_name if options.tls else None
    servicer = Servicer(sandbox, options.max_seconds, options.max_memory_mib, client_name)
    executor_pb2_grpc.add_ExecutorServiceServicer_to_server(servicer, server)
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    reflection.enable_server_reflection(
        [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        # A parent that starts its own executor has a question waiting.
        await sandbox.start(publish_health, in_a_hurry=options.exit_with_stdin)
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
        await sandbox.close()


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
    metrics.QUEUED.set_function(lambda: sandbox.admission.queued)
    metrics.RUNNING.set_function(lambda: sandbox.admission.running)
    if options.http_listen:
        try:
            metrics.serve_http(*options.http_listen, lambda: sandbox.ready and not stop.is_set())
        except OSError as error:
            raise CannotStart(f"cannot use --http-listen: {error.strerror}") from None


def _announce(sandbox: Sandbox, address: str) -> None:
    fields = {
        "address": address,
        "layers": sandbox.layers,
        "landlock_abi": sandbox.landlock_abi,
        "slots": sandbox.admission.slots,
    }
    log.info("serving", extra={"fields": fields})
    if not sandbox.landlock_abi:
        log.warning("no Landlock: programs can import preloaded modules only")
    print(f"listening on {address}", flush=True)
