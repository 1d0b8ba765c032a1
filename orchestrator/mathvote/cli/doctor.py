"""`mathvote doctor`."""

from typing import Any

import click

from mathvote.cli import options
from mathvote.cli.terminal import print_json, printable


@click.command()
@options.group(options.model, options.method, options.executor, options.server)
@options.group(options.config, options.as_json)
def doctor(as_json: bool, **flags: Any) -> int:
    """Check the model and the sandbox, and say how to mend what is wrong."""
    import asyncio

    from mathvote.cli.checks import check_all

    checks = asyncio.run(check_all(options.settings_from(flags)))
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [check._asdict() for check in checks]})
    else:
        for check in checks:
            mark = click.style("ok  ", "green") if check.ok else click.style("FAIL", "red")
            click.echo(f"{mark} {check.name}: {printable(check.detail)}")
    return 0 if healthy else 3
