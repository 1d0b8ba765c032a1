"""The settings as keyword arguments, so that an editor can complete them and check their types."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from pydantic import SecretStr

from mathvote.domain.protocols import Tool

_File = str | PathLike[str] | None
_Secret = str | SecretStr | None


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
    profile: _File
    target_confidence: float
    min_confidence: float
    escalate_to: str | None
    explain: bool


class RemoteKeywords(MethodKeywords, total=False):
    """Every setting but `server`, which a client takes as its first argument."""

    config: _File

    base_url: str | None
    model_api_key: _Secret
    extra_body: Mapping[str, Any] | str
    request_timeout: float
    concurrency: int | None
    models: Mapping[str, Any] | str
    tool_models: Mapping[str, str] | str
    fallbacks: Sequence[str]
    prompts: _File

    executor: str | None
    executor_ca: _File
    executor_cert: _File
    executor_key: _File
    executor_image: str | None
    executor_base_image: str

    server_ca: _File
    server_insecure: bool
    api_key: _Secret


class Keywords(RemoteKeywords, total=False):
    """Every setting. docs/settings.md describes each."""

    server: str | None
