"""Picks the executor that the settings ask for."""

import sys

from mathvote.domain.settings import Settings
from mathvote.executors.client import DEFAULT_LIMITS, ExecutorClient, Limits, Remote
from mathvote.executors.local import LocalHost
from mathvote.transport.channels import TlsFiles


def open_executor(settings: Settings, limits: Limits = DEFAULT_LIMITS) -> ExecutorClient:
    """Nothing is started or contacted before the first use."""
    where = settings.executor or ("local" if sys.platform == "linux" else "docker")
    flags = []
    if limits.seconds:
        flags += ["--max-timeout", str(limits.seconds)]
    if limits.memory_mib:
        flags += ["--max-memory", str(limits.memory_mib)]
    if where == "local":
        return ExecutorClient(LocalHost(flags), None, limits)
    if where == "docker":
        from mathvote.executors.container import ContainerHost

        host = ContainerHost(
            settings.executor_image, settings.executor_base_image, flags, limits.memory_mib
        )
        return ExecutorClient(host, None, limits)
    tls = TlsFiles(settings.executor_ca, settings.executor_key, settings.executor_cert)
    return ExecutorClient(Remote(where), tls if settings.executor_ca else None, limits)
