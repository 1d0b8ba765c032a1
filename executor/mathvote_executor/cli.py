"""The `mathvote-executor` command."""

import contextlib
import ipaddress
import os
import sys
import tempfile
from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class _Unusable(click.ClickException):
    exit_code = 3


@click.command(
    context_settings={
        "auto_envvar_prefix": "MATHVOTE_EXECUTOR",
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    }
)
@click.version_option(package_name="mathvote", message="mathvote-executor %(version)s")
@click.option(
    "--listen",
    default="127.0.0.1:50052",
    metavar="HOST:PORT",
    help="Also unix:PATH, or 'private' for a socket in a new temporary folder.",
)
@click.option("--http-listen", metavar="HOST:PORT", help="Serve /metrics, /healthz and /readyz.")
@click.option("--tls-cert", type=_FILE, help="This server's certificate chain.")
@click.option("--tls-key", type=_FILE, help="Its private key.")
@click.option(
    "--tls-client-ca", type=_FILE, help="The CAs that sign the orchestrator's certificate."
)
@click.option(
    "--tls-client-name",
    default="mathvote-orchestrator",
    help="The name that the orchestrator's certificate must have.",
)
@click.option("--insecure", is_flag=True, help="Allow serving without TLS beyond loopback.")
@click.option(
    "--slots",
    type=click.IntRange(1, 256),
    help="Runs at once.  [default: four for each CPU]",
)
@click.option(
    "--queue-size",
    type=click.IntRange(0),
    default=1024,
    help="Runs that may wait. A tenant gets half.",
)
@click.option(
    "--max-timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=30,
    help="The longest time limit that a request may set, in seconds.",
)
@click.option(
    "--max-memory",
    type=click.IntRange(1),
    help="The highest memory limit that a request may set, in MiB.  [default: 1024, if it fits]",
)
@click.option(
    "--session-idle",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=600,
    help="Seconds without a program after which a session ends.",
)
@click.option(
    "--scratch",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where runs get their scratch folders.  [default: a roomy /dev/shm, or /tmp]",
)
@click.option("--landlock/--no-landlock", default=True, help="Use Landlock if the kernel has it.")
@click.option(
    "--packages",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder of further packages. Programs can read all that is in it.",
)
@click.option(
    "--drain-delay",
    type=click.FloatRange(0),
    default=0,
    help="Seconds to keep serving after SIGTERM, while clients learn of the stop.",
)
@click.option("--exit-with-stdin", is_flag=True, help="Stop when standard input closes.")
@click.option("--log-level", type=click.Choice(["info", "warning", "error"]), default="info")
def main(
    listen: str,
    http_listen: str | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_client_ca: Path | None,
    tls_client_name: str,
    insecure: bool,
    slots: int | None,
    queue_size: int,
    max_timeout: float,
    max_memory: int | None,
    session_idle: float,
    scratch: Path | None,
    landlock: bool,
    packages: Path | None,
    drain_delay: float,
    exit_with_stdin: bool,
    log_level: str,
) -> None:
    """Run untrusted Python in isolation, behind gRPC.

    Each option can also be set by a variable, such as MATHVOTE_EXECUTOR_MAX_MEMORY.
    """
    if sys.platform != "linux":
        raise _Unusable("the sandbox needs Linux. Elsewhere, use mathvote --executor docker")
    if len({path is None for path in (tls_cert, tls_key, tls_client_ca)}) > 1:
        raise click.UsageError("give --tls-cert, --tls-key and --tls-client-ca together")
    if not tls_client_name:
        raise click.UsageError("--tls-client-name cannot be empty")
    if not (_is_local(listen) or tls_cert or insecure):
        raise click.UsageError(
            f"{listen} is reachable from other machines. Give --tls-cert, --tls-key and "
            "--tls-client-ca, or accept the risk with --insecure"
        )
    http_address = _split(http_listen, "--http-listen") if http_listen else None

    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    import uvloop

    from mathvote_executor.front import logs, server
    from mathvote_executor.front.outcome import CannotStart, SandboxUnavailable
    from mathvote_executor.front.tls import MutualTls

    logs.configure(log_level)
    tls = None
    if tls_cert and tls_key and tls_client_ca:
        tls = MutualTls(tls_cert, tls_key, tls_client_ca, tls_client_name)
    with contextlib.ExitStack() as stack:
        if listen == "private":
            listen = f"unix:{stack.enter_context(_private_folder())}/socket"
        options = server.Options(
            listen=listen,
            http_listen=http_address,
            tls=tls,
            slots=slots,
            queue_size=queue_size,
            max_seconds=max_timeout,
            max_memory_mib=max_memory,
            session_idle_seconds=session_idle,
            scratch=scratch,
            landlock=landlock,
            packages=packages,
            drain_delay=drain_delay,
            exit_with_stdin=exit_with_stdin,
        )
        try:
            uvloop.run(server.serve(options))
        except (CannotStart, SandboxUnavailable) as error:
            raise _Unusable(str(error)) from None


def _private_folder() -> "tempfile.TemporaryDirectory[str]":
    # A socket's path holds 107 bytes at most.
    parent = tempfile.gettempdir() if len(tempfile.gettempdir()) < 70 else "/tmp"
    return tempfile.TemporaryDirectory(prefix="mathvote-", dir=parent)


def _split(address: str, flag: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65_536):
        raise click.UsageError(f"{flag} takes HOST:PORT, such as 127.0.0.1:50052, not {address!r}")
    return host.strip("[]"), int(port)


def _is_local(listen: str) -> bool:
    if listen == "private" or listen.startswith("unix:"):
        return True
    host, _ = _split(listen, "--listen")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
