"""What a caller may choose: among what the operator offers, and never a higher limit."""

from dataclasses import replace

from mathvote.answers.vote import NO_PRIORITY
from mathvote.errors import BadInput
from mathvote.settings import Settings
from mathvote.solver.method import Method
from mathvote.solver.strategies import STRATEGIES
from mathvote_proto.solver_pb2 import SolveOptions


def choose_method(options: SolveOptions, default: Method, settings: Settings) -> Method:
    """Errors list what is on offer, and never repeat what the caller sent."""
    asked = {field.name: value for field, value in options.ListFields()}
    if not asked:
        return default
    if "tools" in asked:
        asked["tools"] = tuple(options.tools)
    offers = {
        "tools": (options.tools, default.tools),
        "priority": ([options.priority], {*default.tools, default.priority, NO_PRIORITY}),
        "model": ([options.model], {*settings.models, settings.model or ""} - {""}),
    }
    for name, (wanted, offered) in offers.items():
        if name in asked and not set(wanted) <= set(offered):
            choices = ", ".join(sorted(offered)) or "no choice"
            raise BadInput(f"for {name}, this server offers: {choices}")
    if "max_tokens" in asked and not 0 < options.max_tokens <= (default.max_tokens or 0):
        raise BadInput(f"max_tokens must be from 1 to this server's {default.max_tokens}")
    if "max_calls" in asked and not 0 < options.max_calls <= default.max_calls:
        raise BadInput(f"max_calls must be from 1 to this server's {default.max_calls}")
    if "strategy" in asked and options.strategy not in STRATEGIES:
        raise BadInput(f"for strategy, this server offers: {', '.join(STRATEGIES)}")
    if abs(options.seed) >= 2**62:
        raise BadInput("the seed must lie between -2^62 and 2^62")
    return replace(default, **asked)
