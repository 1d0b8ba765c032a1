"""An executor in a hardened container with no network, started through the Docker SDK.

The container stops when its standard input closes, and the daemon then removes it. The kernel
closes that however this process ends, so nothing is left behind even after `kill -9`.
"""

import asyncio
import contextlib
from typing import Any

import docker
from docker.models.containers import Container
from docker.utils.socket import frames_iter

from mathvote.domain.errors import executor_unavailable
from mathvote.executors.image import ensure_image
from mathvote.executors.tunnel import Tunnel, hang_up

_SOCKET = "/tmp/executor.socket"
_READY = b"listening on "
_SLOTS, _DEFAULT_RUN_MIB = 4, 256
# What the executor itself, its sessions and the tunnel need beyond the runs' own limits.
_OVERHEAD_MIB = 1024


class ContainerHost:
    """Starts the container on first use, and again if it has gone."""

    def __init__(self, image: str | None, base: str, flags: list[str], run_mib: int | None) -> None:
        self._image, self._base, self._flags = image, base, flags
        self._memory_mib = _OVERHEAD_MIB + _SLOTS * (run_mib or _DEFAULT_RUN_MIB)
        self._parts = contextlib.ExitStack()
        self._starting: asyncio.Future[Tunnel] | None = None

    async def address(self) -> str:
        starting = self._starting
        if starting is None or (
            starting.done() and (starting.exception() or starting.result().broken)
        ):
            await self.close()
            starting = self._starting = asyncio.ensure_future(asyncio.to_thread(self._start))
        return (await asyncio.shield(starting)).address

    async def close(self) -> None:
        starting, self._starting = self._starting, None
        if starting:
            await asyncio.gather(starting, return_exceptions=True)
            await asyncio.to_thread(self._parts.close)

    def _start(self) -> Tunnel:
        try:
            client = self._parts.enter_context(contextlib.closing(docker.from_env()))
        except docker.errors.DockerException:
            raise executor_unavailable(
                "cannot reach the Docker daemon. Start Docker, check DOCKER_HOST and your right "
                "to use it, or give --executor HOST:PORT",
                permanent=True,
            ) from None
        try:
            container = self._create(client, ensure_image(client, self._image, self._base))
            self._parts.callback(_remove, container)
            streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
            lifeline = client.api.attach_socket(str(container.id), streams)
            self._parts.callback(hang_up, lifeline)
            container.start()
            _await_ready(lifeline)
        except (docker.errors.DockerException, OSError) as error:
            why = getattr(error, "explanation", None) or error
            raise executor_unavailable(
                f"Docker did not start the executor: {why}", permanent=True
            ) from None
        return self._parts.enter_context(
            contextlib.closing(Tunnel(client.api, str(container.id), _SOCKET))
        )

    def _create(self, client: docker.DockerClient, image: str) -> Container:
        flags = ["--listen", f"unix:{_SOCKET}", "--exit-with-stdin", "--slots", str(_SLOTS)]
        return client.containers.create(
            image,
            [*flags, "--log-level", "error", *self._flags],
            labels={"mathvote.role": "executor"},
            stdin_open=True,
            auto_remove=True,
            user="10001:10001",
            network_mode="none",
            read_only=True,
            tmpfs={"/tmp": f"size={self._memory_mib}m,mode=1777"},
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            pids_limit=1024,
            mem_limit=f"{self._memory_mib}m",
            memswap_limit=f"{self._memory_mib}m",
        )


def _await_ready(lifeline: Any) -> None:
    said = b""
    for _, chunk in frames_iter(lifeline, tty=False):
        said += chunk
        if _READY in said:
            return
    last = said.decode(errors="replace").strip().rpartition("\n")[2] or "it said nothing"
    message = f"the executor's container stopped: {last}. Check --executor-image"
    raise executor_unavailable(message, permanent=True)


def _remove(container: Container) -> None:
    with contextlib.suppress(docker.errors.DockerException, OSError):  # It may be going already.
        container.remove(force=True)
