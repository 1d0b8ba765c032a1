"""The settings that only `mathvote serve` has."""

import hashlib
import os
import re
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import platformdirs
import pydantic
from pydantic import AfterValidator, Field, FilePath, SecretStr

from mathvote.domain.errors import BadInput
from mathvote.domain.options import NO_FLAG, Flag
from mathvote.domain.settings import Address, Listed, Settings
from mathvote.system import addresses


def _valkey_url(value: SecretStr) -> SecretStr:
    scheme = value.get_secret_value().partition("://")[0]
    if scheme not in ("valkey", "valkeys", "redis", "rediss", "unix"):
        raise ValueError("expected a URL such as valkey://HOST:6379, or valkeys:// for TLS")
    return value


def _postgres_url(value: SecretStr) -> SecretStr:
    if not value.get_secret_value().startswith(("postgresql://", "postgres://")):
        raise ValueError("expected a URL such as postgresql://USER@HOST/DATABASE")
    return value


def _origins(values: tuple[str, ...]) -> tuple[str, ...]:
    origins = tuple(value.lower().rstrip("/") for value in values)
    if not all(re.fullmatch(r"https?://[^/*\s]+", origin) for origin in origins):
        raise ValueError("name each site in full and with no path, such as https://app.example")
    return origins


def _networks(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(ip_network(value, strict=False)) for value in values)


# A reservation of tokens needs a bound on each reply.
MAX_TOKENS = {"embedded": 1_024, "endpoint": 8_192}


_FILE, _ADDRESS, _SECONDS = Flag("FILE"), Flag("HOST:PORT"), Flag("SECONDS")


class ServeSettings(Settings, frozen=True):
    """The settings of a server. In the settings file, its own go under [serve]."""

    _table: ClassVar[str] = "serve"

    listen: Annotated[Address, _ADDRESS] = "127.0.0.1:50051"
    """Where gRPC is served. Beyond loopback, it needs TLS and keys, or else `insecure`."""
    web_listen: Annotated[Address | None, _ADDRESS] = None
    """Serves [the web port](web.md): the page, HTTP and JSON, OpenAI's API and MCP. Beyond
    loopback, it needs the same."""
    http_listen: Annotated[Address | None, _ADDRESS] = None
    """Serves `/metrics`, `/healthz` and `/readyz`, with no key."""
    allow_origins: Annotated[
        Listed, AfterValidator(_origins), Flag("URL", "--allow-origin", repeatable=True)
    ] = ()
    """A site whose pages may call the web port."""
    trusted_proxies: Annotated[
        Listed, AfterValidator(_networks), Flag("NETWORK", "--trusted-proxy", repeatable=True)
    ] = ()
    """An address, or a network such as 10.0.0.0/8, whose `X-Forwarded-For` is believed."""
    tls_cert: Annotated[FilePath | None, _FILE] = None
    """This server's certificate chain."""
    tls_key: Annotated[FilePath | None, _FILE] = None
    """Its private key."""
    tenants: Annotated[Path | None, _FILE] = None
    """Requires the API keys in [this file](tenants.md)."""
    insecure: bool = False
    """Allows no TLS or keys beyond loopback."""
    open_sandbox: bool | None = None
    """Without `tenants`, lets any caller [run programs](sandbox.md). Default: on for loopback."""
    reflection: bool = True
    """gRPC reflection. It needs a key if keys are on."""
    data_dir: Annotated[Path | None, Flag("FOLDER")] = None
    """[Where a single server keeps](service.md#what-a-server-keeps) files, jobs, quotas and usage.
    Default: beside the tenants' file, or else in the user's data folder."""
    usage_file: Annotated[Path | None, _FILE] = None
    """[Usage records](tenants.md#usage-records), without Valkey. Default: in `data_dir` if it is
    set, or else beside the tenants' file."""
    valkey_url: Annotated[Annotated[SecretStr, AfterValidator(_valkey_url)] | None, Flag("URL")] = (
        None
    )
    """Where replicas share quotas and usage records."""
    valkey_password: Annotated[SecretStr | None, NO_FLAG] = None
    """Its password."""
    valkey_ca: Annotated[FilePath | None, _FILE] = None
    """The CA of its certificate."""
    job_store: Annotated[
        Annotated[SecretStr, AfterValidator(_postgres_url)] | None, Flag("URL")
    ] = None
    """A Postgres URL, for replicas to share files and [jobs](jobs.md). `PGPASSWORD` may hold its
    password."""
    job_concurrency: int | None = Field(default=None, ge=1)
    """Rows of jobs that this server solves at once. Default: a quarter of `concurrency`, or half
    with the embedded model."""
    storage_mb: int = Field(default=1_024, ge=0)
    """Storage for each tenant's files and jobs, unless the tenant has a limit of its own."""
    retention_days: Annotated[float, Flag("DAYS")] = Field(default=30, gt=0, allow_inf_nan=False)
    """How long files and finished jobs are kept."""
    waiting_mib: int = Field(default=256, ge=8)
    """[Memory for the requests](service.md#limits) that wait or run, over all tenants."""
    drain_delay: Annotated[float, _SECONDS] = Field(default=0, ge=0, allow_inf_nan=False)
    """Keeps serving this long after SIGTERM."""
    drain_timeout: Annotated[float, _SECONDS] = Field(default=120, ge=0, allow_inf_nan=False)
    """Then waits this long for requests to end."""
    log_level: Literal["info", "warning", "error"] = "info"
    """The least that is logged. Audit records always are."""
    log_questions: bool = False
    """Puts questions in the log."""

    @property
    def exposed(self) -> list[str]:
        """The addresses for callers that other machines can reach."""
        listening = filter(None, (self.listen, self.web_listen))
        return [address for address in listening if not addresses.is_loopback(address)]

    @property
    def anyone_may_run(self) -> bool:
        return not self.exposed if self.open_sandbox is None else self.open_sandbox

    @property
    def data_folder(self) -> Path:
        """Where a single server keeps what must outlast it.

        By default it belongs to one tenants' file, since two files may use the same names.
        """
        if self.data_dir:
            return self.data_dir
        if self.tenants and os.access(self.tenants.parent, os.W_OK):
            return self.tenants.with_name(f"{self.tenants.stem}.data")
        own = platformdirs.user_data_path("mathvote", appauthor=False)
        if self.tenants is None:
            return own / "anonymous"
        return own / f"tenants-{hashlib.sha256(bytes(self.tenants.absolute())).hexdigest()[:12]}"

    @property
    def usage_path(self) -> Path:
        """Where a server without Valkey keeps usage records. It keeps to a file that it began."""
        if self.usage_file:
            return self.usage_file
        if self.tenants:
            beside = self.tenants.with_name(f"{self.tenants.stem}.usage.sqlite")
            if beside.exists() or (not self.data_dir and os.access(beside.parent, os.W_OK)):
                return beside
        return self.data_folder / "usage.sqlite"

    def make_data_folder(self) -> Path:
        """Returns the data folder. If it is new, only this user can read it."""
        folder = self.data_folder
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(
                f"cannot keep data in {folder}: {error.strerror}. Give another --data-dir"
            ) from None
        return folder

    @pydantic.model_validator(mode="after")
    def _check_exposure(self) -> "ServeSettings":
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("give --tls-cert and --tls-key together")
        guarded = self.tls_cert and self.tenants
        if self.open_sandbox and self.tenants:
            raise ValueError("with --tenants, use `mathvote tenants set NAME --sandbox` instead")
        if self.exposed and not (guarded or self.insecure):
            raise ValueError(
                f"{self.exposed[0]} is reachable from other machines. Give --tls-cert, --tls-key "
                "and --tenants, or accept the risk with --insecure"
            )
        remote = self.executor not in (None, "local", "docker")
        bare = remote and not self.executor_ca and not addresses.is_loopback(str(self.executor))
        if bare and not self.insecure:
            raise ValueError(
                f"programs would travel to {self.executor} unencrypted. Give --executor-ca, "
                "--executor-cert and --executor-key, or accept the risk with --insecure"
            )
        return self
