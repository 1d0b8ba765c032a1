"""Gathers the commands, and turns every error into one line and an exit status."""

import contextlib
import gc
import json
import logging
import os
import sys
from typing import NoReturn

import click

from mathvote.cli import doctor, evaluate, execute, serve, solve, tenants, usage
from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput, MathvoteError

_BAD_INPUT, _UNAVAILABLE, _INTERRUPTED, _BROKEN_PIPE = 2, 3, 130, 141


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mathvote", message="mathvote %(version)s")
def mathvote() -> None:
    """Answers to math word problems that you can check: three tools and a vote.

    Exit status: 0 answered, 1 no answer, 2 bad usage or input, 3 a model or executor could not
    be used.
    """


for command in (
    solve.solve,
    solve.check,
    evaluate.evaluate,
    evaluate.calibrate,
    evaluate.report,
    evaluate.compare,
    execute.execute,
    doctor.doctor,
    serve.serve,
    serve.mcp,
    serve.certificates,
    tenants.tenants,
    tenants.keys,
    usage.usage,
):
    mathvote.add_command(command)


def main() -> NoReturn:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # By default, much of a start goes to searching freshly imported modules for garbage.
    gc.set_threshold(20_000)
    logging.basicConfig(format="mathvote: %(message)s")
    with contextlib.suppress(AttributeError):  # A terminal may lack a character of a model's text.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = mathvote.main(prog_name="mathvote", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = _BAD_INPUT
    except click.ClickException as error:
        _fail(BadInput(error.format_message()), _BAD_INPUT)
    except MathvoteError as error:
        _fail(error, _BAD_INPUT if isinstance(error, BadInput) else _UNAVAILABLE)
    except click.Abort:
        status = _INTERRUPTED
    except BrokenPipeError:
        os._exit(_BROKEN_PIPE)
    except OSError as error:
        where = f" {error.filename}" if error.filename else ""
        _fail(MathvoteError(f"cannot use the file{where}: {error.strerror or error}"), _UNAVAILABLE)
    gc.freeze()  # Or the exit would search them all once more.
    sys.exit(status or 0)


def _fail(error: MathvoteError, status: int) -> NoReturn:
    message = " ".join(str(error).split())
    click.echo(f"mathvote: {printable(message)}", err=True)
    if "--json" in sys.argv:
        click.echo(json.dumps({"error": message, "reason": error.reason}))
    sys.exit(status)
