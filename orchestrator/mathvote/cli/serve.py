"""`mathvote serve`, the command that makes certificates for it, and `mathvote mcp`."""

from pathlib import Path
from typing import Any

import click

from mathvote.cli import options
from mathvote.cli.flags import flags_for
from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput
from mathvote.domain.settings import NamedModel, Settings
from mathvote.server.settings import ServeSettings
from mathvote.system.extras import lack_of


@click.command()
@flags_for(ServeSettings, [n for n in ServeSettings.model_fields if n not in Settings.model_fields])
@click.option("--allow-model", metavar="NAME", multiple=True, help="Let callers choose this model.")
@options.group(options.model, options.method, options.executor, options.config)
def serve(allow_model: tuple[str, ...], **flags: Any) -> None:
    """Run the orchestrator: gRPC and, with --web-listen, every other way in."""
    from mathvote.server import process
    from mathvote.telemetry import logs

    settings = ServeSettings(**options.given(flags))
    if settings.web_listen and (lack := lack_of("web")):
        raise BadInput(f"--web-listen needs {lack}")
    models = dict.fromkeys(allow_model, NamedModel()) | settings.models
    logs.configure(settings.log_level)
    process.serve(settings.model_copy(update={"models": models}))


@click.command()
@click.argument("folder", type=options.PATH)
@click.option("--host", multiple=True, help="A name by which callers reach the orchestrator.")
@click.option("--executor-host", multiple=True, help="A name by which it reaches the executor.")
@click.option("--days", type=click.IntRange(1, 3_650), default=365, show_default=True)
def certificates(
    folder: Path, host: tuple[str, ...], executor_host: tuple[str, ...], days: int
) -> None:
    """Make or renew a private CA's certificates for both services."""
    from mathvote.transport.certificates import write_all

    write_all(folder, host, executor_host, days)
    click.echo(
        printable(f"Wrote ca, server, orchestrator and executor, as .crt and .key, to {folder}.")
    )


@click.command()
@options.group(options.model, options.method, options.executor, options.server, options.config)
def mcp(**flags: Any) -> None:
    """Offer solve, check, grade and run_python to an agent, over standard input and output."""
    if lack := lack_of("web"):
        raise BadInput(f"this command needs {lack}")
    import asyncio

    from mathvote.server.mcp import stdio

    asyncio.run(stdio.serve(options.settings_from(flags)))
