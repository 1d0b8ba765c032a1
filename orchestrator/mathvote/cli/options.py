"""Options that several commands share. One that is not given leaves its setting alone."""

from pathlib import Path
from typing import Any

import click

from mathvote.cli.flags import flags_for
from mathvote.cli.flags import group as group
from mathvote.domain.errors import BadInput
from mathvote.domain.options import Options, Sampling
from mathvote.domain.settings import ClientSettings, ExecutorSettings, ModelSettings, Settings

PATH = click.Path(path_type=Path)
_SERVER_DECIDES = ("base_url", "extra_body", "tool_models", "fallbacks")
# These options change no attempt, so a calibration has no use for them.
_AFTER_THE_ATTEMPTS = ("min_agreement", "profile", "min_confidence", "explain")
_SHAPING_THE_ATTEMPTS = [
    name
    for name in Options.model_fields
    if name not in (*Sampling.model_fields, *_AFTER_THE_ATTEMPTS)
]

config = flags_for(Settings, ["config"])
model = flags_for(Settings, [*ModelSettings.model_fields, *Sampling.model_fields])
executor = flags_for(Settings, ExecutorSettings.model_fields)
server = flags_for(Settings, ClientSettings.model_fields)

priority = flags_for(Settings, ["priority"])
min_agreement, profile, min_confidence, explain = (
    flags_for(Settings, [name]) for name in _AFTER_THE_ATTEMPTS
)
attempts = flags_for(Settings, [*_SHAPING_THE_ATTEMPTS, "prompts"])
method = group(attempts, min_agreement, profile, min_confidence)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
group_by = click.option(
    "--group-by", metavar="COLUMN", help="Also score each value of this column."
)
reuse = click.option(
    "--reuse", type=PATH, metavar="DIR", help="Take the replies that this other run already has."
)
answer_column = click.option(
    "--answer-column", metavar="NAME", help="Default: found by its usual names."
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


def settings_from(flags: dict[str, Any]) -> Settings:
    settings = Settings(**given(flags))
    if settings.server and (names := [name for name in _SERVER_DECIDES if name in given(flags)]):
        flag = names[0].replace("_", "-").removesuffix("s")
        raise BadInput(f"with a server, its operator chooses the models. Leave out --{flag}")
    return settings
