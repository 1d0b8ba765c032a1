"""Which model each name in the settings stands for."""

import asyncio
import os
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import EMBEDDED, NamedModel, Settings
from mathvote.models.backend import Backend, Request
from mathvote.models.embedded.catalog import DEFAULT
from mathvote.models.embedded.model import THINKING_BUDGET, EmbeddedModel, Weights
from mathvote.system.addresses import without_credentials

_OPENAI = "https://api.openai.com/v1"
# The name of the embedded model when it may think first, and for how many tokens.
THINKING, _THINKING_TOKENS = "thinking", 400


@dataclass(frozen=True)
class ModelChoice:
    """A model, and where and how to call it.

    Attributes:
        name: What the settings call it: an entry of `models`, or else the model's own name.
    """

    name: str = field(repr=False)
    url: str
    model: str
    key: str | None = field(repr=False)
    extra_body: dict[str, Any]
    fallbacks: tuple["ModelChoice", ...] = ()

    @property
    def embedded(self) -> bool:
        return self.url == EMBEDDED


class OpenBackend(Backend, Protocol):
    """A backend that holds connections or weights, and so can be checked and closed."""

    async def check(self, example: Request) -> None:
        """Raises Unavailable if a call like `example` cannot succeed now."""

    async def close(self) -> None: ...


def choose(settings: Settings, name: str | None) -> ModelChoice:
    """The model that a name stands for.

    `name` is an entry of `models`, a model of the default endpoint, or None for the default.
    """
    if name == THINKING and name not in settings.models and uses_embedded(settings):
        plain = _choose_one(settings, None)
        if plain.embedded:
            return replace(plain, name=name, extra_body={THINKING_BUDGET: _THINKING_TOKENS})
    first = _choose_one(settings, name)
    entry = settings.models.get(name or settings.model or "", NamedModel())
    others = entry.fallbacks or (() if entry.base_url else settings.fallbacks)
    choice = replace(first, fallbacks=tuple(_fallback(settings, each, first) for each in others))
    if others and any(each.embedded for each in (first, *choice.fallbacks)):
        raise BadInput("fallbacks are for endpoints, and the embedded model is none")
    return choice


def uses_embedded(settings: Settings) -> bool:
    """Whether a model with no endpoint of its own is embedded."""
    return _default_url(settings) == EMBEDDED


def _default_url(settings: Settings) -> str:
    has_key = settings.model_api_key and settings.model_api_key.get_secret_value()
    return settings.base_url or (_OPENAI if has_key else EMBEDDED)


def _fallback(settings: Settings, name: str, first: ModelChoice) -> ModelChoice:
    """A bare URL serves the same model with the same key. An entry of `models` has its own."""
    if name in settings.models:
        return replace(
            _choose_one(settings, name), model=settings.models[name].model or first.model
        )
    try:
        return replace(first, url=NamedModel(base_url=name).base_url or "")
    except ValueError:
        shown = without_credentials(name)
        raise BadInput(
            f"the fallback {shown!r} is neither a URL nor an entry of `models`"
        ) from None


def _choose_one(settings: Settings, name: str | None) -> ModelChoice:
    entry = settings.models.get(name or settings.model or "", NamedModel())
    key = settings.model_api_key.get_secret_value() if settings.model_api_key else None
    url = entry.base_url or _default_url(settings)
    if entry.api_key_env:
        key = os.environ.get(entry.api_key_env, "").strip()
        if not key:
            raise BadInput(
                f"the model {name} takes its key from {entry.api_key_env}, which is empty"
            )
    elif entry.base_url:
        key = None
    model = entry.model or name or settings.model
    if model is None and url != EMBEDDED:
        found = "an endpoint" if settings.base_url else "OPENAI_API_KEY"
        raise BadInput(
            f"{found} is set, but no model. Name one with --model NAME, "
            f"or run the embedded model with --base-url {EMBEDDED}"
        )
    extra_body = settings.extra_body if entry.extra_body is None else entry.extra_body
    model = model or DEFAULT
    return ModelChoice(name or settings.model or model, url, model, key, extra_body)


class Backends:
    """The open models of one solver. Each opens once, on first use."""

    def __init__(self, timeout: float, problems_at_once: int) -> None:
        self._timeout, self._problems_at_once = timeout, problems_at_once
        self._open: dict[str, OpenBackend] = {}
        self._weights: dict[str, Weights] = {}

    def get(self, choice: ModelChoice) -> OpenBackend:
        key = f"{choice!r} {hash(choice.key)}"
        if key not in self._open:
            self._open[key] = self._make(choice)
        return self._open[key]

    async def close(self) -> None:
        backends, self._open, self._weights = self._open, {}, {}
        await asyncio.gather(*(each.close() for each in backends.values()))

    def _make(self, choice: ModelChoice) -> OpenBackend:
        if choice.embedded:
            weights = Weights(choice.model, self._problems_at_once)
            return EmbeddedModel(self._weights.setdefault(choice.model, weights), choice.extra_body)
        from mathvote.models.endpoint import Endpoint
        from mathvote.models.failover import Failover

        choices = (choice, *choice.fallbacks)
        return Failover(
            [Endpoint(c.url, c.key, c.model, self._timeout, c.extra_body) for c in choices]
        )
