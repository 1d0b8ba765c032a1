"""Settings: from arguments, then MATHVOTE_* variables, then a TOML file. Checked once."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Unpack, cast
from urllib.parse import urlsplit

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, FilePath, InstanceOf, SecretStr
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, SettingsConfigDict
from pydantic_settings import PydanticBaseSettingsSource as Source

from mathvote.domain.documents import read_toml
from mathvote.domain.errors import BadInput
from mathvote.domain.keywords import Keywords, MethodKeywords
from mathvote.domain.protocols import Tool
from mathvote.system import addresses

EMBEDDED = "embedded"
# As a profile or a stronger model, it turns the built-in one off.
NONE = "none"


def _url(value: str) -> str:
    parts = urlsplit(value)
    is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if value != EMBEDDED and not is_web:
        raise ValueError(f"expected a URL such as http://localhost:11434/v1, or {EMBEDDED!r}")
    return value.rstrip("/")


def _address(value: str) -> str:
    addresses.split(value)
    return value


def _executor(value: str) -> str:
    try:
        return value if value in ("local", "docker") else _address(value)
    except ValueError:
        raise ValueError(f"expected local, docker or HOST:PORT, not {value!r}") from None


def _key(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a key can hold only printable ASCII characters")
    return SecretStr(text)


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip().lower() for name in value.split(",") if name.strip()]
    return value


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _json_object(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f'expected a JSON object such as {{"name": 1}} ({error})') from None


Url = Annotated[str, AfterValidator(_url)]
Address = Annotated[str, AfterValidator(_address)]
Key = Annotated[SecretStr, AfterValidator(_key)]
Listed = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]
_ProfileName = Annotated[str, BeforeValidator(_path_as_text)]
_FROM_JSON = BeforeValidator(_json_object)


class NamedModel(pydantic.BaseModel, frozen=True, extra="forbid"):
    """An entry of `models`. With a `base_url` of its own, it is never sent the default key."""

    model: str | None = None
    base_url: Url | None = None
    api_key_env: str | None = None
    extra_body: dict[str, Any] | None = None
    fallbacks: tuple[str, ...] = ()
    profile: _ProfileName | None = None


class Settings(BaseSettings):
    """How to solve, with which model, and where. docs/settings.md describes each field.

    Raises:
        MathvoteError: A value is wrong.
    """

    model_config = SettingsConfigDict(env_prefix="MATHVOTE_", env_ignore_empty=True, frozen=True)
    # The table of the TOML file that holds a subclass's own settings.
    _table: ClassVar[str] = ""

    config: Path | None = None

    base_url: Url | None = None
    model: str | None = None
    model_api_key: Key | None = None
    temperature: float = Field(default=0.0, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1, lt=2**31)
    seed: int | None = Field(default=None, gt=-(2**62), lt=2**62)
    extra_body: Annotated[dict[str, Any], NoDecode, _FROM_JSON] = {}
    request_timeout: float = Field(default=300.0, gt=0, allow_inf_nan=False)
    concurrency: int | None = Field(default=None, ge=1, le=10_000)
    models: Annotated[dict[str, NamedModel], NoDecode, _FROM_JSON] = {}
    tool_models: Annotated[dict[str, str], NoDecode, _FROM_JSON] = {}
    fallbacks: Listed = ()

    tools: Annotated[tuple[str | InstanceOf[Tool], ...], NoDecode, BeforeValidator(_names)] = (
        "math",
        "code",
        "cot",
    )
    priority: str = "code"
    shots: int = Field(default=5, ge=0, le=8)
    strategy: str = "adaptive"
    max_calls: int = Field(default=8, ge=1, le=64)
    min_agreement: int = Field(default=1, ge=1, le=64)
    prompts: FilePath | None = None
    profile: _ProfileName | None = None
    target_confidence: float = Field(default=0.9, ge=0, le=1)
    min_confidence: float = Field(default=0.0, ge=0, le=1)
    escalate_to: str | None = None
    explain: bool = False

    executor: Annotated[str, AfterValidator(_executor)] | None = None
    executor_ca: FilePath | None = None
    executor_cert: FilePath | None = None
    executor_key: FilePath | None = None
    executor_image: str | None = None
    executor_base_image: str = "python:3.12-slim"

    server: Address | None = None
    server_ca: FilePath | None = None
    server_insecure: bool = False
    api_key: Key | None = None

    def __init__(self, **values: Unpack[Keywords]) -> None:
        try:
            super().__init__(**cast(dict[str, Any], values))
        except pydantic.ValidationError as error:
            raise BadInput(_explain(error)) from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: Source,
        env_settings: Source,
        dotenv_settings: Source,
        file_secret_settings: Source,
    ) -> tuple[Source, ...]:
        path = init_settings().get("config") or os.environ.get("MATHVOTE_CONFIG")
        from_file = _read_file(Path(path), cls._table) if path else {}
        # Last, because these variables may have been set for another program.
        conventional = {
            name: os.environ[variable]
            for name, variable in (
                ("base_url", "OPENAI_BASE_URL"),
                ("model_api_key", "OPENAI_API_KEY"),
            )
            if os.environ.get(variable)
        }
        return (
            init_settings,
            env_settings,
            InitSettingsSource(settings_cls, conventional | from_file),
        )

    @pydantic.model_validator(mode="after")
    def _check_executor_tls(self) -> "Settings":
        given = {path is None for path in (self.executor_ca, self.executor_cert, self.executor_key)}
        if len(given) > 1:
            raise ValueError("give --executor-ca, --executor-cert and --executor-key together")
        return self


def amend(settings: Settings | None, changes: Mapping[str, Any]) -> Settings:
    """Returns `settings` with `changes` made. Variables and the file fill in the rest."""
    if settings is not None and not changes:
        return settings
    given = (
        {name: getattr(settings, name) for name in settings.model_fields_set} if settings else {}
    )
    return Settings(**{**given, **changes})


def for_one_call(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """As `amend`, for the settings that one call may change."""
    if others := sorted(changes.keys() - MethodKeywords.__optional_keys__):
        allowed = ", ".join(MethodKeywords.__annotations__)
        raise BadInput(f"one call cannot change {others[0]!r}. It can change: {allowed}")
    return amend(settings, changes)


def _read_file(path: Path, table: str) -> dict[str, Any]:
    values = read_toml(path, "settings file")
    serve = values.pop("serve", {})
    if not isinstance(serve, dict):
        raise BadInput(f"in {path}, 'serve' must be a table: [serve]")
    values |= serve if table == "serve" else {}
    return {name.replace("-", "_"): value for name, value in values.items()}


def _explain(error: pydantic.ValidationError) -> str:
    """Leaves the value out: it could be a key."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    if not first["loc"]:
        return message
    if first["loc"][0] == "tools":
        return "the setting tools is wrong: give names, or objects with `name` and `attempt`"
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"there is no setting {name!r}"
    if first["type"] == "path_not_file":
        message = f"there is no file {first['input']}"
    return f"the setting {name} is wrong: {message}"
