"""A replica's running totals, which it reports to Valkey whole.

A command that timed out may run later, or never, and a Valkey that restarts may forget some that
did run. So a replica never says "add 5". It says "my total is 105, as of version 21", which is safe
to repeat, to delay and to lose.
"""

import heapq
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

_REPEATED_AT_ONCE = 50


@dataclass(eq=False, kw_only=True)
class Tally:
    """Where some totals stand with Valkey. Each change to them must raise `version`."""

    id: str = field(default_factory=lambda: secrets.token_hex(8))
    version: int = 0
    reported_version: int = 0
    reported_at: float = 0.0

    @property
    def is_reported(self) -> bool:
        return self.reported_version == self.version

    def mark_reported(self, version: int) -> None:
        self.reported_version = max(self.reported_version, version)
        self.reported_at = time.monotonic()


_Tally = TypeVar("_Tally", bound=Tally)


def due(tallies: Iterable[_Tally], *, after_outage: bool) -> list[_Tally]:
    """The tallies to report now: those that changed, and others in turn.

    Valkey can lose data without a replica noticing an outage, and the repeats put it back.
    """
    every = list(tallies)
    if after_outage:
        return every
    reported = (each for each in every if each.is_reported)
    oldest = heapq.nsmallest(_REPEATED_AT_ONCE, reported, key=lambda each: each.reported_at)
    return [*(each for each in every if not each.is_reported), *oldest]
