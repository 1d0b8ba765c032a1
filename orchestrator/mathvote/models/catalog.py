"""Which model each name in the settings stands for."""

import os
from dataclasses import dataclass, field
from typing import Any, Protocol

from mathvote.domain.errors import BadInput
from mathvote.domain.settings import EMBEDDED, NamedModel, Settings
from mathvote.models.backend import Backend

DEFAULT_EMBEDDED = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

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
    return ModelChoice(url, model or DEFAULT_EMBEDDED, key, extra_body)


def open_backend(choice: ModelChoice, timeout: float, problems_at_once: int) -> OpenBackend:
    if choice.embedded:
        from mathvote.models.embedded.model import EmbeddedModel

        return EmbeddedModel(choice.model, problems_at_once)
    from mathvote.models.endpoint import Endpoint

    return Endpoint(choice.url, choice.key, choice.model, timeout, choice.extra_body)
