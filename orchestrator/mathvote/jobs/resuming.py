"""Whether the settings fit a run that is already in a folder."""

import json
from collections.abc import Iterable
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE
from mathvote.domain.settings import EMBEDDED, Settings, amend
from mathvote.jobs.store import Store
from mathvote.models.catalog import uses_embedded

# With these the same, a prompt of one run stands for the same call in another.
_SHAPE_REPLIES = (
    "file_sha256",
    "server",
    "model",
    "base_url",
    "extra_body",
    "temperature",
    "seed",
    "max_tokens",
)


def as_recorded(settings: Settings, store: Store) -> Settings:
    """Settings with the defaults that the run began with: its embedded model, or no profile."""
    if settings.server or not store.has_work():
        return settings
    facts, changes = store.facts(), {}
    defaults = {
        facts["settings"]["model"][tool]
        for tool, url in facts["settings"].get("base_url", {}).items()
        if url == EMBEDDED and tool not in settings.tool_models
    }
    if not settings.model and len(defaults) == 1 and uses_embedded(settings):
        changes["model"] = defaults.pop()
    if settings.profile is None and "profile" not in facts:
        changes["profile"] = NONE
    return amend(settings, changes)


def check_resumable(store: Store, identity: dict[str, Any], may_differ: Iterable[str]) -> None:
    """Raises BadInput if the run was begun with other settings than `identity`.

    The prompts may always differ, since an upgrade changes them and the user cannot.
    """
    names = sorted((identity.keys() | store.facts()["settings"].keys()) - {"prompts", *may_differ})
    _check_same(store, identity, names, "Resume it as it was, or choose another --out")


def check_reusable(store: Store, identity: dict[str, Any], facts: dict[str, Any]) -> None:
    """Raises BadInput unless the replies in `store` could have come from these settings."""
    cure = "Its replies cannot be reused"
    _check_same(store, identity, _SHAPE_REPLIES, cure)
    old, new = store.facts().get("stronger"), facts.get("stronger")
    if old and new and old != new:
        raise BadInput(f"{store.folder} holds a run with another stronger model. {cure}")


def _check_same(store: Store, now: dict[str, Any], names: Iterable[str], cure: str) -> None:
    earlier = store.facts().get("settings", {})
    for name in names:
        old, new = earlier.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):  # By tool. `tools` is compared itself.
            shared = sorted(old.keys() & new.keys())
            old, new = ({tool: each[tool] for tool in shared} for each in (old, new))
        if old != new:
            change = _describe_change(name, old, new)
            raise BadInput(f"{store.folder} holds a run {change}. {cure}")


def _describe_change(name: str, earlier: object, now: object) -> str:
    if name == "file_sha256":
        return "of another file, or the file has changed since"
    return f"with {name} {_brief(earlier)}, not {_brief(now)}"


def _brief(value: object) -> str:
    """A setting that is the same for every tool is shown once."""
    if isinstance(value, dict) and len(distinct := set(map(json.dumps, value.values()))) == 1:
        return distinct.pop()
    return json.dumps(value)
