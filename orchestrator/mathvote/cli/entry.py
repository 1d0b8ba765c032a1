"""Gathers the commands, and turns every error into one line and an exit status."""

import contextlib
import gc
import importlib
import json
import logging
import os
import sys
from typing import NoReturn

import click

from mathvote.cli.terminal import printable
from mathvote.domain.errors import BadInput, MathvoteError

_BAD_INPUT, _UNAVAILABLE, _INTERRUPTED, _BROKEN_PIPE = 2, 3, 130, 141


# Each command's place under mathvote.cli, and its line in the help.
_COMMANDS = {
    "solve": ("solve:solve", "Solve one problem, or a file of them."),
    "check": ("solve:check", "Check someone's answer, and find their first wrong step."),
    "grade": ("grade:grade", "Mark an answer against a key, or a file of them, with no model."),
    "mark": ("marks:mark", "Mark a class: a form's export, with a row for each pupil."),
    "eval": ("evaluate:evaluate", "Score a benchmark, and write a report."),
    "calibrate": ("evaluate:calibrate", "Fit a profile, which gives each answer a confidence."),
    "report": ("evaluate:report", "Score a run again, with no model call."),
    "compare": ("evaluate:compare", "Compare two runs of a file, problem by problem."),
    "jobs": ("jobs:jobs", "List, follow, fetch and cancel the jobs on a server."),
    "exec": ("execute:execute", "Run a Python program in the sandbox."),
    "doctor": ("doctor:doctor", "Check the model, the sandbox and the settings."),
    "serve": ("serve:serve", "Serve gRPC, HTTP, the OpenAI API, MCP and the web page."),
    "mcp": ("serve:mcp", "Offer the tools to an agent, over standard input and output."),
    "certificates": (
        "serve:certificates",
        "Make or renew a private CA's certificates for both services.",
    ),
    "tenants": ("tenants:tenants", "Manage tenants and their limits."),
    "keys": ("tenants:keys", "Issue, list and revoke API keys."),
    "usage": ("usage:usage", "Show what tenants have used."),
}


class _Commands(click.Group):
    """Loads only the command that is run, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(importlib.import_module(f"mathvote.cli.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="mathvote", message="mathvote %(version)s")
def mathvote() -> None:
    """Answers to math word problems that you can check: three tools and a vote.

    Exit status: 0 answered, 1 no answer, 2 bad usage or input, 3 a model or executor could not
    be used.
    """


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
