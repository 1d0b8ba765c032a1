"""`mathvote serve`, the command that makes certificates for it, and `mathvote mcp`."""

from pathlib import Path
from typing import Any

import click

from mathvote.cli import options
from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput
from mathvote.system.extras import lack_of


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Default: 127.0.0.1:50051.")
@click.option("--http-listen", metavar="HOST:PORT", help="Serve /metrics, /healthz and /readyz.")
@click.option(
    "--web-listen", metavar="HOST:PORT", help="Serve the page, HTTP and JSON, OpenAI's API and MCP."
)
@click.option(
    "--allow-origin",
    "allow_origins",
    metavar="URL",
    multiple=True,
    callback=lambda context, option, given: given or None,
    help="Let the pages of this site call the web port.",
)
@click.option(
    "--open-sandbox/--no-open-sandbox",
    default=None,
    help="Without --tenants, let anyone run programs. Default: only on loopback.",
)
@click.option("--tls-cert", metavar="FILE", help="This server's certificate chain.")
@click.option("--tls-key", metavar="FILE", help="Its private key.")
@click.option("--tenants", metavar="FILE", help="Require the API keys in this file.")
@click.option(
    "--insecure", is_flag=True, default=None, help="Allow no TLS or keys beyond loopback."
)
@click.option("--reflection/--no-reflection", default=None, help="Default: on.")
@options.usage_records
@click.option("--data-dir", metavar="FOLDER", help="Keep files, jobs, quotas and usage there.")
@click.option("--job-store", metavar="URL", help="Postgres, for replicas to share files and jobs.")
@click.option("--job-concurrency", type=int, metavar="N", help="Rows of jobs solved at once.")
@click.option("--storage-mb", type=int, metavar="N", help="For each tenant's files and jobs.")
@click.option("--retention-days", type=float, metavar="DAYS", help="For files and finished jobs.")
@click.option("--allow-model", metavar="NAME", multiple=True, help="Let callers choose this model.")
@click.option(
    "--drain-delay", type=float, metavar="SECONDS", help="Keep serving this long after SIGTERM."
)
@click.option(
    "--drain-timeout",
    type=float,
    metavar="SECONDS",
    help="Then wait this long for requests. Default: 120.",
)
@click.option("--log-level", metavar="info|warning|error", help="Default: info.")
@click.option("--log-questions", is_flag=True, default=None, help="Put questions in the log.")
@options.group(options.model, options.method, options.executor, options.config)
def serve(allow_model: tuple[str, ...], **flags: Any) -> None:
    """Run the orchestrator: gRPC and, with --web-listen, every other way in."""
    from mathvote.domain.settings import NamedModel
    from mathvote.server import process
    from mathvote.server.settings import ServeSettings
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
    """Offer solve, check and run_python to an agent, over standard input and output."""
    if lack := lack_of("web"):
        raise BadInput(f"this command needs {lack}")
    import asyncio

    from mathvote.server.mcp import stdio

    asyncio.run(stdio.serve(options.settings_from(flags)))
