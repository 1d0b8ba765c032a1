"""A usage record, wherever it is kept."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple, Protocol

# `estimated_tokens` are in neither of the other two counts of tokens.
MODEL_COUNTS = ("requests", "model_calls", "prompt_tokens", "completion_tokens", "estimated_tokens")
# A tenant's own programs are on record under the model SANDBOX.
RUN_COUNTS = ("runs", "cpu_milliseconds")
COUNTS = (*MODEL_COUNTS, *RUN_COUNTS)
SANDBOX = "sandbox"


class Account(NamedTuple):
    """`day` is in UTC, as 2026-12-31. `key` is the key's id."""

    day: str
    tenant: str
    key: str
    model: str


class Record(NamedTuple):
    """`last_used` is in seconds since 1970."""

    account: Account
    counts: Mapping[str, int]
    last_used: int


class UsageBook(Protocol):
    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        """Adds to the account's counts, and notes the time. It never fails a request."""

    async def records(self) -> list[Record]: ...


def day_name(day: int) -> str:
    return (date(1970, 1, 1) + timedelta(days=day)).isoformat()
