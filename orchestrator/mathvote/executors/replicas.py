"""Each executor behind one target, for the calls that must reach a particular one."""

import asyncio
import ipaddress
import socket
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import grpc

from mathvote.transport.channels import Channel, TlsFiles
from mathvote_proto.executor_pb2_grpc import ExecutorServiceStub

# An executor that has left the name may still be finishing a long call.
_FORGET_AFTER_SECONDS = 3_600

_Answer = TypeVar("_Answer")


class Replicas:
    """Channels to the addresses that a gRPC target stands for."""

    def __init__(self, target: str, tls: TlsFiles | None) -> None:
        self._target, self._tls = target.removeprefix("dns:///"), tls
        self._channels: dict[str, Channel] = {}
        self._last_seen: dict[str, float] = {}

    async def addresses(self) -> list[str]:
        """Looks the name up afresh, since executors come and go. Empty if that fails."""
        scheme, _, listed = self._target.partition(":")
        host, _, port = self._target.rpartition(":")
        if scheme in ("ipv4", "ipv6"):
            return listed.split(",")
        if scheme.startswith("unix") or _is_address(host):
            return [self._target]
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, type=socket.SOCK_STREAM
            )
        except OSError:
            return []
        await self._forget_old_channels()
        hosts = sorted({str(each[4][0]) for each in found})
        return [f"[{each}]:{port}" if ":" in each else f"{each}:{port}" for each in hosts]

    def stub(self, address: str) -> Any:
        """A stub of the executor at one of the addresses."""
        if address not in self._channels:
            is_named = not self._target.startswith(("ipv4:", "ipv6:")) and address != self._target
            self._channels[address] = Channel(
                address, self._tls, self._target if is_named else None
            )
        self._last_seen[address] = time.monotonic()
        return ExecutorServiceStub(self._channels[address].get())

    async def ask_all(
        self, addresses: list[str], ask: Callable[[Any], Awaitable[_Answer]]
    ) -> dict[str, _Answer]:
        """Calls `ask` with each executor's stub, and returns the answers of those that gave one."""

        async def answer_of(address: str) -> _Answer | None:
            try:
                return await ask(self.stub(address))
            except grpc.aio.AioRpcError:
                return None

        answers = zip(addresses, await asyncio.gather(*map(answer_of, addresses)), strict=True)
        return {address: answer for address, answer in answers if answer is not None}

    async def close(self) -> None:
        """Closes every channel."""
        channels, self._channels, self._last_seen = self._channels, {}, {}
        for channel in channels.values():
            await channel.close()

    async def _forget_old_channels(self) -> None:
        oldest = time.monotonic() - _FORGET_AFTER_SECONDS
        old = [address for address, seen in self._last_seen.items() if seen < oldest]
        for address in old:
            del self._last_seen[address]
        for channel in [self._channels.pop(address) for address in old]:
            await channel.close()


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True
