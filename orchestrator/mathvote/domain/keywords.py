"""The settings as keyword arguments, for editors and type checkers. Made by scripts/generate."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from pydantic import SecretStr

from mathvote.domain.protocols import Tool


class MethodKeywords(TypedDict, total=False):
    """The settings that one call may change."""

    model: str | None
    temperature: float
    max_tokens: int | None
    seed: int | None
    tools: Sequence[str | Tool]
    priority: str
    shots: int
    strategy: str
    max_calls: int
    min_agreement: int
    profile: str | PathLike[str] | None
    target_confidence: float
    min_confidence: float
    escalate_to: str | None
    explain: bool


class RemoteKeywords(MethodKeywords, total=False):
    """Every setting but `server`, which a client takes as its first argument."""

    base_url: str | None
    model_api_key: str | SecretStr | None
    extra_body: Mapping[str, Any] | str
    request_timeout: float
    concurrency: int | None
    models: Mapping[str, Any] | str
    tool_models: Mapping[str, Any] | str
    fallbacks: Sequence[str]
    executor: str | None
    executor_ca: str | PathLike[str] | None
    executor_cert: str | PathLike[str] | None
    executor_key: str | PathLike[str] | None
    executor_image: str | None
    executor_base_image: str
    server_ca: str | PathLike[str] | None
    server_insecure: bool
    api_key: str | SecretStr | None
    config: str | PathLike[str] | None
    prompts: str | PathLike[str] | None


class Keywords(RemoteKeywords, total=False):
    """Every setting. docs/settings.md describes each."""

    server: str | None
