"""A usage record, wherever it is kept."""

import logging
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple, Protocol

# `estimated_tokens` are in neither of the other two counts of tokens.
MODEL_COUNTS = ("requests", "model_calls", "prompt_tokens", "completion_tokens", "estimated_tokens")
# A tenant's own programs are on record under the model SANDBOX.
RUN_COUNTS = ("runs", "cpu_milliseconds")
COUNTS = (*MODEL_COUNTS, *RUN_COUNTS)
SANDBOX = "sandbox"
# The model of a request that calls none.
NO_MODEL = "none"

log = logging.getLogger(__name__)


class Account(NamedTuple):
    """What a record is kept under. `day` is in UTC, as 2026-12-31. `key` is the key's id."""

    day: str
    tenant: str
    key: str
    model: str


class Record(NamedTuple):
    """One account's counts. `last_used` is in seconds since 1970."""

    account: Account
    counts: Mapping[str, int]
    last_used: int


class UsageBook(Protocol):
    """Where usage records are kept."""

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        """Adds to the account's counts, and notes the time. It never fails a request."""


class Unrecorded:
    """The `UsageBook` of a server that has no tenants, and was given no place for records."""

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        pass


def log_unsaved(unsaved: Mapping[Account, Mapping[str, int]]) -> None:
    """The last resort of a server that stops while its records cannot be saved."""
    for account, counts in unsaved.items():
        log.error("usage that was not saved", extra={"fields": {**account._asdict(), **counts}})


def day_name(day: int) -> str:
    """The date of a day that is counted from 1970."""
    return (date(1970, 1, 1) + timedelta(days=day)).isoformat()
