"""What a caller may choose: among what the operator offers, and never a higher limit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import Settings
from mathvote.solver.method import Method
from mathvote.voting.strategies import STRATEGIES
from mathvote.voting.vote import NO_PRIORITY


def choose_method(asked: Mapping[str, Any], default: Method, settings: Settings) -> Method:
    """Returns `default` with the fields that the caller asked to change.

    Errors list what is on offer, and never repeat what the caller sent.
    """
    if not asked:
        return default
    offers = {
        "tools": set(default.tools),
        "priority": {*default.tools, default.priority, NO_PRIORITY},
        "model": {*settings.models, settings.model or ""} - {""},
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
    return replace(default, **{**asked, "tools": tuple(asked.get("tools", default.tools))})
