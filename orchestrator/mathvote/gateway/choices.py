"""What a caller may choose: among what the operator offers, and never a higher limit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import NONE, Settings
from mathvote.solver.core import Core
from mathvote.solver.method import Method
from mathvote.voting.strategies import STRATEGIES
from mathvote.voting.vote import NO_PRIORITY


def offered_models(settings: Settings) -> list[str]:
    return sorted({*settings.models, settings.model or ""} - {""})


def choose_method(asked: Mapping[str, Any], core: Core) -> Method:
    """Returns the server's method with the fields that the caller asked to change.

    Errors list what is on offer, and never repeat what the caller sent.
    """
    default, settings = core.method, core.settings
    if not asked:
        return default
    offers = {
        "tools": set(default.tools),
        "priority": {*default.tools, default.priority, NO_PRIORITY},
        "model": set(offered_models(settings)),
        "escalate_to": {*settings.models, default.escalate_to or NONE, NONE},
        "profile": {NONE},
    }
    for name, offered in offers.items():
        if name in asked and not offered >= set(asked[name] if name == "tools" else [asked[name]]):
            choices = ", ".join(sorted(offered)) or "no choice"
            raise BadInput(f"for {name}, this server offers: {choices}")
    for name, most in (("max_tokens", default.max_tokens), ("max_calls", default.max_calls)):
        if name in asked and not 0 < asked[name] <= (most or 0):
            raise BadInput(f"{name} must be from 1 to this server's {most}")
    if asked.get("strategy", default.strategy) not in STRATEGIES:
        raise BadInput(f"for strategy, this server offers: {', '.join(STRATEGIES)}")
    if abs(asked.get("seed", 0)) >= 2**62:
        raise BadInput("the seed must lie between -2^62 and 2^62")
    changes = {
        name: value for name, value in asked.items() if name not in ("profile", "escalate_to")
    }
    changes["tools"] = tuple(asked.get("tools", default.tools))
    return core.profiles.apply(replace(default, **changes), asked)
