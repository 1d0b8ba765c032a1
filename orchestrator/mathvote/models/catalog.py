"""Which model each name in the settings stands for."""

import asyncio
import os
from dataclasses import dataclass, field
from typing import Any, Protocol

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import EMBEDDED, NamedModel, Settings
from mathvote.models.backend import Backend
from mathvote.models.embedded.cache import default_model
from mathvote.models.embedded.model import EmbeddedModel, Weights

_OPENAI = "https://api.openai.com/v1"


@dataclass(frozen=True)
class ModelChoice:
    url: str
    model: str
    key: str | None = field(repr=False)
    extra_body: dict[str, Any]

    @property
    def embedded(self) -> bool:
        return self.url == EMBEDDED


class OpenBackend(Backend, Protocol):
    async def check(self) -> None:
        """Loads or contacts the model. Raises Unavailable if it cannot be used now."""

    async def close(self) -> None: ...


def choose(settings: Settings, name: str | None) -> ModelChoice:
    """`name` is an entry of `models`, a model of the default endpoint, or None for the default."""
    entry = settings.models.get(name or settings.model or "", NamedModel())
    key = settings.model_api_key.get_secret_value() if settings.model_api_key else None
    url = entry.base_url or settings.base_url or (_OPENAI if key else EMBEDDED)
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
    return ModelChoice(url, model or default_model(), key, extra_body)


class Backends:
    """Opens each model once, on first use."""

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

        return Endpoint(choice.url, choice.key, choice.model, self._timeout, choice.extra_body)
