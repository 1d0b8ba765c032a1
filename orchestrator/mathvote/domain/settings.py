"""Settings: from arguments, then MATHVOTE_* variables, then a TOML file. Checked once."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Unpack, cast
from urllib.parse import urlsplit

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, SettingsConfigDict
from pydantic_settings import PydanticBaseSettingsSource as Source

from mathvote.domain.documents import read_toml
from mathvote.domain.errors import BadInput
from mathvote.domain.keywords import Keywords
from mathvote.domain.options import NO_FLAG, Described, Flag, Options, ProfileName, explain_refusal
from mathvote.system import addresses

EMBEDDED = "embedded"


def _url(value: str) -> str:
    parts = urlsplit(value)
    is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if value != EMBEDDED and not is_web:
        raise ValueError(f"expected a URL such as http://localhost:11434/v1, or {EMBEDDED!r}")
    return value.rstrip("/")


def _address(value: str) -> str:
    addresses.split(value)
    return value


def _server(value: str) -> str:
    return _url(value) if "://" in value else _address(value)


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


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _json_object(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f'expected a JSON object such as {{"name": 1}} ({error})') from None


Url = Annotated[str, AfterValidator(_url)]
Address = Annotated[str, AfterValidator(_address)]
Key = Annotated[SecretStr, AfterValidator(_key)]
Listed = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]
_FROM_JSON = BeforeValidator(_json_object)
File = Annotated[FilePath | None, Flag("FILE")]


class NamedModel(pydantic.BaseModel, frozen=True, extra="forbid"):
    """An entry of `models`. With a `base_url` of its own, it is never sent the default key."""

    model: str | None = None
    base_url: Url | None = None
    api_key_env: str | None = None
    extra_body: dict[str, Any] | None = None
    fallbacks: tuple[str, ...] = ()
    profile: ProfileName | None = None


class ModelSettings(Described, frozen=True):
    """Which models are called, and how."""

    base_url: Annotated[Url | None, Flag("URL")] = None
    """An OpenAI-compatible [endpoint](models.md), or `embedded`. Default: `OPENAI_BASE_URL`. With
    neither a URL nor a key, the embedded model runs."""
    model_api_key: Annotated[Key | None, NO_FLAG] = None
    """The endpoint's key. Default: `OPENAI_API_KEY`."""
    extra_body: Annotated[dict[str, Any], NoDecode, _FROM_JSON, Flag("JSON")] = {}
    """More fields for each request, such as `{"reasoning_effort": "low"}`."""
    request_timeout: Annotated[float, Flag("SECONDS")] = Field(
        default=300.0, gt=0, allow_inf_nan=False
    )
    """Seconds for a call to the model, or to the server."""
    concurrency: int | None = Field(default=None, ge=1, le=10_000)
    """Problems in progress at once. Default: 8, or 16 embedded. A server takes 128, or 8 embedded,
    and refuses more."""
    models: Annotated[dict[str, NamedModel], NoDecode, _FROM_JSON, NO_FLAG] = {}
    """[Further models](models.md#a-model-for-each-tool), by name."""
    tool_models: Annotated[
        dict[str, str], NoDecode, _FROM_JSON, Flag("TOOL=MODEL", "--tool-model", repeatable=True)
    ] = {}
    """Gives a tool its own model."""
    fallbacks: Annotated[Listed, Flag("URL|NAME", "--fallback", repeatable=True)] = ()
    """[More endpoints](models.md#failover) for the model, for when the first fails."""


class ExecutorSettings(Described, frozen=True):
    """Where programs run."""

    executor: Annotated[
        Annotated[str, AfterValidator(_executor)] | None, Flag("local|docker|HOST:PORT")
    ] = None
    """[Where programs run](sandbox.md#where-programs-run): `local`, `docker` or an address.
    Default: `local` on Linux, else `docker`."""
    executor_ca: File = None
    """The CA of the executor's certificate, for mutual TLS."""
    executor_cert: File = None
    """The certificate to show the executor."""
    executor_key: File = None
    """Its private key."""
    executor_image: Annotated[str | None, Flag("NAME")] = None
    """The image for `docker`. Default: one is built."""
    executor_base_image: Annotated[str, NO_FLAG] = "python:3.12-slim"
    """The image that it is built on."""


class ClientSettings(Described, frozen=True):
    """Which server is called, if any."""

    server: Annotated[Annotated[str, AfterValidator(_server)] | None, Flag("HOST:PORT|URL")] = None
    """A running orchestrator to use, with the key in `MATHVOTE_API_KEY`. The URL of its web port
    takes a file as a [job](jobs.md)."""
    server_ca: File = None
    """The CA of its certificate."""
    server_insecure: bool = False
    """Allow no TLS beyond loopback."""
    api_key: Annotated[Key | None, NO_FLAG] = None
    """The key for the server."""


class Settings(BaseSettings, ClientSettings, ExecutorSettings, ModelSettings, Options):
    """How to solve, with which model, and where. docs/settings.md describes each field.

    Raises:
        MathvoteError: A value is wrong.
    """

    model_config = SettingsConfigDict(env_prefix="MATHVOTE_", env_ignore_empty=True, frozen=True)
    # The table of the TOML file that holds a subclass's own settings.
    _table: ClassVar[str] = ""

    config: Annotated[Path | None, Flag("FILE")] = None
    """A TOML file of settings."""
    prompts: File = None
    """[Your own instructions and examples](method.md#your-own-prompts), in TOML."""

    def __init__(self, **values: Unpack[Keywords]) -> None:
        try:
            super().__init__(**cast(dict[str, Any], values))
        except pydantic.ValidationError as error:
            raise BadInput(explain_refusal(error)) from None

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
    if others := sorted(changes.keys() - Options.model_fields.keys()):
        allowed = ", ".join(Options.model_fields)
        raise BadInput(f"one call cannot change {others[0]!r}. It can change: {allowed}")
    return amend(settings, changes)


def _read_file(path: Path, table: str) -> dict[str, Any]:
    values = read_toml(path, "settings file")
    serve = values.pop("serve", {})
    if not isinstance(serve, dict):
        raise BadInput(f"in {path}, 'serve' must be a table: [serve]")
    values |= serve if table == "serve" else {}
    return {name.replace("-", "_"): value for name, value in values.items()}
