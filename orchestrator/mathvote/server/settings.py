"""The settings that only `mathvote serve` has."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

import pydantic
from pydantic import AfterValidator, Field, FilePath, SecretStr

from mathvote.domain.settings import Address, Settings
from mathvote.system import addresses


def _valkey_url(value: SecretStr) -> SecretStr:
    scheme = value.get_secret_value().partition("://")[0]
    if scheme not in ("valkey", "valkeys", "redis", "rediss", "unix"):
        raise ValueError("expected a URL such as valkey://HOST:6379, or valkeys:// for TLS")
    return value


# A reservation of tokens needs a bound on each reply.
MAX_TOKENS = {"embedded": 512, "endpoint": 8_192}


class ServeSettings(Settings):
    _table: ClassVar[str] = "serve"

    listen: Address = "127.0.0.1:50051"
    http_listen: Address | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tenants: Path | None = None
    insecure: bool = False
    reflection: bool = True
    valkey_url: Annotated[SecretStr, AfterValidator(_valkey_url)] | None = None
    valkey_password: SecretStr | None = None
    valkey_ca: FilePath | None = None
    usage_file: Path | None = None
    drain_delay: float = Field(default=0, ge=0, allow_inf_nan=False)
    drain_timeout: float = Field(default=120, ge=0, allow_inf_nan=False)
    log_level: Literal["info", "warning", "error"] = "info"
    log_questions: bool = False

    @pydantic.model_validator(mode="after")
    def _check_exposure(self) -> "ServeSettings":
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("give --tls-cert and --tls-key together")
        guarded = self.tls_cert and self.tenants
        if not (guarded or self.insecure or addresses.is_loopback(self.listen)):
            raise ValueError(
                f"{self.listen} is reachable from other machines. Give --tls-cert, --tls-key and "
                "--tenants, or accept the risk with --insecure"
            )
        remote = self.executor not in (None, "local", "docker")
        bare = remote and not self.executor_ca and not addresses.is_loopback(str(self.executor))
        if bare and not self.insecure:
            raise ValueError(
                f"programs would travel to {self.executor} unencrypted. Give --executor-ca, "
                "--executor-cert and --executor-key, or accept the risk with --insecure"
            )
        return self
