"""What a caller may choose: among what the operator offers, and never a higher limit."""

from collections.abc import Mapping
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE
from mathvote.domain.settings import Settings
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
        "priority": {*default.tools, settings.priority, NO_PRIORITY},
        "strategy": set(STRATEGIES),
        "model": set(offered_models(settings)),
        "escalate_to": {*settings.models, default.escalate_to or NONE, NONE},
        "profile": {NONE},
    }
    for name, offered in offers.items():
        if name in asked and not offered >= set(asked[name] if name == "tools" else [asked[name]]):
            choices = ", ".join(sorted(offered)) or "no choice"
            raise BadInput(f"for {name}, this server offers: {choices}")
    for name in ("max_tokens", "max_calls"):
        most = getattr(default.options, name)
        if name in asked and not 0 < asked[name] <= (most or 0):
            raise BadInput(f"{name} must be from 1 to this server's {most}")
    return core.profiles.apply(default.with_options(asked), asked)
