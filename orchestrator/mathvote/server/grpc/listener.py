"""The gRPC port: its services, its options and its TLS."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mathvote.domain.errors import BadInput
from mathvote.gateway.gateway import Gateway
from mathvote.server.grpc.guard import Guard
from mathvote.server.grpc.reading import LARGEST_MESSAGE
from mathvote.server.grpc.servicer import Servicer
from mathvote.server.settings import ServeSettings
from mathvote.transport.channels import TlsFiles
from mathvote_proto import solver_pb2_grpc

_SERVICE = "mathvote.v1.SolverService"
_GRPC_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", LARGEST_MESSAGE),
    # Otherwise gRPC takes in megabytes of a message that the guard has not asked for.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 32 * 1024),
    # Callers find new replicas only when they connect again. Calls in flight are not cut.
    ("grpc.max_connection_age_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
    # A caller that vanishes must not hold its tenant's slots for long.
    ("grpc.keepalive_time_ms", 30_000),
)


class GrpcListener:
    """The gRPC server. It takes its port when it is made, and `address` is the one that it got."""

    def __init__(self, gateway: Gateway, settings: ServeSettings) -> None:
        self._server = grpc.aio.server(interceptors=[Guard(gateway)], options=_GRPC_OPTIONS)
        self._health = health.aio.HealthServicer()
        solver_pb2_grpc.add_SolverServiceServicer_to_server(Servicer(gateway), self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        if settings.reflection:
            names = [_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
            reflection.enable_server_reflection(names, self._server)
        self.address = _bind(self._server, settings)

    async def start(self) -> None:
        await self._server.start()

    async def report_health(self, ready: bool) -> None:
        states = health_pb2.HealthCheckResponse
        for service in ("", _SERVICE):
            await self._health.set(service, states.SERVING if ready else states.NOT_SERVING)

    async def stop(self, seconds: float) -> None:
        """Refuses new calls, and gives those in flight `seconds` to end."""
        await self._server.stop(seconds)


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
