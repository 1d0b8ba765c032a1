"""The settings as keyword arguments, so that an editor can complete them and check their types."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from pydantic import SecretStr

_File = str | PathLike[str] | None
_Secret = str | SecretStr | None


class RemoteKeywords(TypedDict, total=False):
    """Every setting but `server`, which a client takes as its first argument."""

    config: _File

    base_url: str | None
    model: str | None
    model_api_key: _Secret
    temperature: float
    max_tokens: int | None
    seed: int | None
    extra_body: Mapping[str, Any] | str
    request_timeout: float
    concurrency: int | None
    models: Mapping[str, Any] | str
    tool_models: Mapping[str, str] | str
    fallbacks: Sequence[str]

    tools: Sequence[str]
    priority: str
    shots: int
    strategy: str
    max_calls: int
    min_agreement: int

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
