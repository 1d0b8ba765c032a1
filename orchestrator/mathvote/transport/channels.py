"""gRPC channels that spread calls over replicas and pick up renewed certificates."""

import asyncio
import contextlib
import ssl
import time
from dataclasses import dataclass
from pathlib import Path

import grpc
from google.rpc import error_details_pb2, status_pb2

from mathvote.domain.errors import BadInput
from mathvote.system.addresses import is_loopback_host

_OPTIONS = (
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 500),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # A replica that vanishes without closing its connection is noticed within seconds.
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 40 * 1024 * 1024),
    ("grpc.use_local_subchannel_pool", 1),
)
_CHECK_FILES_EVERY = 1.0
_DRAIN_SECONDS = 600


@dataclass(frozen=True)
class TlsFiles:
    """PEM files. Without `ca`, the system's authorities are trusted."""

    ca: Path | None = None
    key: Path | None = None
    certificate: Path | None = None

    def read(self) -> tuple[bytes | None, ...]:
        """Raises OSError unless the files are usable together."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        contents = self.peek()
        if self.ca:
            context.load_verify_locations(self.ca)
        if self.certificate:
            context.load_cert_chain(self.certificate, self.key, password="")
        if contents != self.peek():
            raise OSError("they changed while being read")
        return contents

    def peek(self) -> tuple[bytes | None, ...]:
        return tuple(
            path.read_bytes() if path else None for path in (self.ca, self.key, self.certificate)
        )

    def read_at_start(self) -> tuple[bytes | None, ...]:
        try:
            return self.read()
        except OSError as error:
            files = ", ".join(str(path) for path in (self.ca, self.certificate, self.key) if path)
            raise BadInput(
                f"cannot use {files}: {error}. TLS needs PEM files, and a key that matches "
                "its certificate"
            ) from None

    def renewed(self, current: tuple[bytes | None, ...]) -> tuple[bytes | None, ...] | None:
        """The new contents, if they differ. Files caught halfway through a renewal do not count."""
        with contextlib.suppress(OSError):
            if self.peek() != current:
                return self.read()
        return None


class Channel:
    """A gRPC channel that is opened anew when its certificate is renewed. The old one drains.

    `authority` is the name in the server's certificate, where the target is a bare address.
    """

    def __init__(self, target: str, tls: TlsFiles | None, authority: str | None = None) -> None:
        self._target, self._tls, self._authority = target, tls, authority
        self._contents = tls.read_at_start() if tls else ()
        self._checked = time.monotonic()
        self._channel: grpc.aio.Channel | None = None
        self._draining: dict[grpc.aio.Channel, asyncio.Task[None]] = {}

    def get(self) -> grpc.aio.Channel:
        if self._tls and time.monotonic() - self._checked > _CHECK_FILES_EVERY:
            self._checked = time.monotonic()
            if contents := self._tls.renewed(self._contents):
                self._contents = contents
                if old := self._channel:
                    self._draining[old] = asyncio.create_task(self._drain(old))
                self._channel = None
        if self._channel is None:
            self._channel = self._open()
        return self._channel

    async def close(self) -> None:
        for task in self._draining.values():
            task.cancel()
        for channel in filter(None, [self._channel, *self._draining]):
            await channel.close()
        self._channel, self._draining = None, {}

    def _open(self) -> grpc.aio.Channel:
        # gRPC would send even a call to this machine through http_proxy.
        is_near = is_loopback_host(self._target.rpartition(":")[0].strip("[]"))
        options: list[tuple[str, object]] = [
            *_OPTIONS,
            ("grpc.enable_http_proxy", int(not is_near)),
        ]
        if self._authority:
            options.append(("grpc.default_authority", self._authority))
        if not self._tls:
            return grpc.aio.insecure_channel(self._target, options)
        credentials = grpc.ssl_channel_credentials(*self._contents)
        return grpc.aio.secure_channel(self._target, credentials, options)

    async def _drain(self, old: grpc.aio.Channel) -> None:
        await asyncio.sleep(_DRAIN_SECONDS)
        del self._draining[old]
        await old.close()


def error_details(error: grpc.aio.AioRpcError) -> tuple[str | None, float | None]:
    """The reason of the error's ErrorInfo, and the seconds of its RetryInfo."""
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    packed = (error.trailing_metadata() or grpc.aio.Metadata()).get("grpc-status-details-bin")
    for detail in status_pb2.Status.FromString(packed).details if packed else ():
        _ = detail.Unpack(info) or detail.Unpack(retry)
    delay = (
        retry.retry_delay.ToTimedelta().total_seconds() if retry.HasField("retry_delay") else None
    )
    return info.reason or None, delay
