"""Whether the settings fit a run that is already in a folder."""

import json
from collections.abc import Iterable
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import EMBEDDED, Settings, amend
from mathvote.evaluation.store import Store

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


def with_recorded_model(settings: Settings, store: Store) -> Settings:
    """Where no model is named, a run keeps the embedded one that was the default when it began."""
    if settings.model or settings.server or not store.has_work():
        return settings
    recorded = store.facts()["settings"]
    defaults = {
        recorded["model"][tool]
        for tool, url in recorded.get("base_url", {}).items()
        if url == EMBEDDED and tool not in settings.tool_models
    }
    uses_endpoint = settings.base_url != EMBEDDED and (settings.base_url or settings.model_api_key)
    if len(defaults) != 1 or uses_endpoint:
        return settings
    return amend(settings, {"model": defaults.pop()})


def check_resumable(store: Store, identity: dict[str, Any]) -> None:
    """Only the prompts may differ, since an upgrade changes them and the user cannot."""
    names = sorted((identity.keys() | store.facts()["settings"].keys()) - {"prompts"})
    _check_same(store, identity, names, "Resume it as it was, or choose another --out")


def check_reusable(store: Store, identity: dict[str, Any]) -> None:
    _check_same(store, identity, _SHAPE_REPLIES, "Its replies cannot be reused")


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
