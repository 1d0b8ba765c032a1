"""Options that several commands share. One that is not given leaves its setting alone."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mathvote.domain.errors import BadInput

if TYPE_CHECKING:
    from mathvote.domain.settings import Settings

_Command = TypeVar("_Command", bound=Callable[..., Any])
Decorator = Callable[[_Command], _Command]

PATH = click.Path(path_type=Path)
_SERVER_DECIDES = ("base_url", "extra_body", "tool_models", "fallbacks")
_PROBABILITY = click.FloatRange(0, 1)


def group(*options: Decorator[Any]) -> Decorator[Any]:
    def apply(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _tool_models(
    _: click.Context, __: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str] | None:
    if not all(all(pair.partition("=")) for pair in pairs):
        raise click.BadParameter("expected TOOL=MODEL, such as code=qwen2.5-coder")
    return {tool: name for tool, _, name in (pair.partition("=") for pair in pairs)} or None


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file of settings.")

model = group(
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint, or 'embedded'."),
    click.option(
        "--model", metavar="NAME", help="Its model. For the embedded one, a folder or hub name."
    ),
    click.option(
        "--tool-model",
        "tool_models",
        metavar="TOOL=MODEL",
        multiple=True,
        callback=_tool_models,
        help="Give one tool its own model.",
    ),
    click.option(
        "--fallback",
        "fallbacks",
        metavar="URL|NAME",
        multiple=True,
        callback=lambda context, option, given: given or None,
        help="Another endpoint for the model, for when the first fails.",
    ),
    click.option("--temperature", type=float, help="From 0 (the default) to 2."),
    click.option("--max-tokens", type=int, help="Limit on the tokens of each reply."),
    click.option("--seed", type=int, help="Sampling seed."),
    click.option("--extra-body", metavar="JSON", help="More fields for each request."),
    click.option(
        "--request-timeout", type=float, metavar="SECONDS", help="For each call. Default: 300."
    ),
    click.option("--concurrency", type=int, help="Problems in progress at once."),
)

priority = click.option(
    "--priority", metavar="TOOL|none", help="The tool that breaks a tie. Default: code."
)
min_agreement = click.option(
    "--min-agreement",
    type=click.IntRange(1),
    metavar="N",
    help="Give no answer unless N different tools support it.",
)
profile = click.option(
    "--profile",
    metavar="FILE|none",
    help="Weighs the vote. Default: built in, for the default model.",
)
min_confidence = click.option(
    "--min-confidence", type=_PROBABILITY, metavar="P", help="Give no answer below this confidence."
)
group_by = click.option(
    "--group-by", metavar="COLUMN", help="Also score each value of this column."
)
explain = click.option("--explain", is_flag=True, default=None, help="Add steps for a pupil.")
reuse = click.option(
    "--reuse", type=PATH, metavar="DIR", help="Take the replies that this other run already has."
)
answer_column = click.option(
    "--answer-column", metavar="NAME", help="Default: found by its usual names."
)

# The options that shape the attempts, and then those that only a vote needs.
attempts = group(
    click.option("--tools", metavar="LIST", help="Default: math,code,cot."),
    priority,
    click.option(
        "--shots", type=int, metavar="N", help="Examples in each prompt, 0 to 8. Default: 5."
    ),
    click.option("--strategy", metavar="adaptive|paper", help="Default: adaptive."),
    click.option(
        "--max-calls",
        type=int,
        metavar="N",
        help="The adaptive strategy's budget for a problem. Default: 8.",
    ),
    click.option("--prompts", metavar="FILE", help="Your own instructions and examples, in TOML."),
    click.option(
        "--target-confidence",
        type=_PROBABILITY,
        metavar="P",
        help="Stop spending calls at this confidence. Default: 0.9.",
    ),
    click.option(
        "--escalate-to",
        metavar="MODEL|none",
        help="A stronger model, for problems that stay unsure.",
    ),
)
method = group(attempts, min_agreement, profile, min_confidence)

executor = group(
    click.option(
        "--executor",
        metavar="local|docker|HOST:PORT",
        help="Where programs run. Default: local on Linux, else docker.",
    ),
    click.option("--executor-ca", metavar="FILE", help="The CA of the executor's certificate."),
    click.option("--executor-cert", metavar="FILE", help="The certificate to show the executor."),
    click.option("--executor-key", metavar="FILE", help="Its private key."),
    click.option("--executor-image", metavar="NAME", help="For docker. Default: build one."),
)

server = group(
    click.option(
        "--server",
        metavar="HOST:PORT",
        help="Use a running orchestrator, with the key in MATHVOTE_API_KEY.",
    ),
    click.option("--server-ca", metavar="FILE", help="The CA of its certificate."),
    click.option(
        "--server-insecure", is_flag=True, default=None, help="Allow no TLS beyond loopback."
    ),
)

usage_records = group(
    click.option("--valkey-url", metavar="URL", help="Where replicas share quotas and usage."),
    click.option("--valkey-ca", metavar="FILE", help="The CA of its certificate."),
    click.option(
        "--usage-file", metavar="FILE", help="Without Valkey. Default: beside the tenants' file."
    ),
)

batch = group(
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Take the first N problems."),
    click.option("--dry-run", is_flag=True, help="Read the file, and estimate calls and tokens."),
    click.option(
        "--token-cap",
        type=click.IntRange(1),
        metavar="N",
        help="Stop once the run has used N tokens. It can resume.",
    ),
    click.option("--question-column", metavar="NAME", help="Default: found by its usual names."),
    click.option(
        "--sheet", metavar="NAME", multiple=True, help="A sheet of a workbook. Repeatable."
    ),
    click.option("--encoding", metavar="NAME", help="Default: detected."),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark of the file's answers.",
    ),
    click.option(
        "--key-form",
        type=click.Choice(["value", "from-0", "from-1"]),
        help="Whether a number beside a list of options is the answer, or its place in the list.",
    ),
)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def settings_from(flags: dict[str, Any]) -> "Settings":
    from mathvote.domain.settings import Settings

    settings = Settings(**given(flags))
    if settings.server and (names := [name for name in _SERVER_DECIDES if name in given(flags)]):
        flag = names[0].replace("_", "-").removesuffix("s")
        raise BadInput(f"with a server, its operator chooses the models. Leave out --{flag}")
    return settings
