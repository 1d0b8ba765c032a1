"""Usage records in Valkey, for all replicas together: a hash for each account."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from mathvote.gateway.quotas.ledger import DAY_SECONDS
from mathvote.gateway.tally import Tally, due
from mathvote.gateway.usage.records import COUNTS, Account, Record, log_unsaved
from mathvote.gateway.valkey_link import FAULTS, Down, ValkeyLink
from mathvote.telemetry import metrics

# A new count is a new field of the hash, which needs no new version.
FORMAT_VERSION = 1
_KEPT_SECONDS, _RECEIPT_SECONDS = 400 * DAY_SECONDS, 30 * DAY_SECONDS
# Adds to the record what a tally has gained since its receipt, and updates the receipt.
_REPORT = f"""
local record, receipt, version, last_used = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
if tonumber(redis.call("HGET", receipt, "version") or 0) < tonumber(version) then
  redis.call("HSET", receipt, "version", version)
  for place = 3, #ARGV, 2 do
    local name, total = ARGV[place], ARGV[place + 1]
    local gained = total - (redis.call("HGET", receipt, name) or 0)
    redis.call("HINCRBY", record, name, string.format("%d", gained))
    redis.call("HSET", receipt, name, total)
  end
  if tonumber(redis.call("HGET", record, "last_used") or 0) < tonumber(last_used) then
    redis.call("HSET", record, "last_used", last_used)
  end
  redis.call("EXPIRE", record, {_KEPT_SECONDS})
  redis.call("EXPIRE", receipt, {_RECEIPT_SECONDS})
end
"""


@dataclass(eq=False)
class _Used(Tally):
    """What one account has used through this replica, and how much of it Valkey has taken."""

    account: Account
    counts: Counter[str] = field(default_factory=Counter)
    reported: Mapping[str, int] = field(default_factory=dict)
    last_used: int = 0


class SharedUsage:
    """The `UsageBook` of one replica. `catch_up` must be called every few seconds."""

    def __init__(self, link: ValkeyLink) -> None:
        self._link = link
        self._tallies: dict[Account, _Used] = {}
        metrics.USAGE_UNSAVED.set_function(lambda: 0 if link.is_up else len(self._unreported()))

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        if (used := self._tallies.get(account)) is None:
            used = self._tallies[account] = _Used(account)
        used.counts.update(counts)
        used.version, used.last_used = used.version + 1, int(time.time())
        with contextlib.suppress(Down):
            async with self._link.using():
                await self._report(used)

    async def catch_up(self) -> None:
        """Reports what Valkey has missed or lost. Raises one of FAULTS."""
        for used in due(self._tallies.values(), after_outage=not self._link.is_up):
            await self._report(used)
            if used.is_reported and time.time() - used.last_used > DAY_SECONDS:
                del self._tallies[used.account]

    async def close(self) -> None:
        with contextlib.suppress(*FAULTS):
            for used in self._unreported():
                await self._report(used)
        unsaved: defaultdict[Account, Counter[str]] = defaultdict(Counter)
        for used in self._unreported():
            unsaved[used.account].update(used.counts)
            unsaved[used.account].subtract(used.reported)
        log_unsaved(unsaved)

    async def records(self) -> list[Record]:
        client, found = await self._link.client(), {}
        async for key in client.scan_iter(f"mathvote:*:usage:{FORMAT_VERSION}:*", 1_000):
            _, tenant, _, _, day, key_id, model = map(unquote, key.decode().split(":"))
            fields = {name.decode(): int(n) for name, n in (await client.hgetall(key)).items()}
            counts = {name: fields.get(name, 0) for name in COUNTS}
            account = Account(day, tenant.strip("{}"), key_id, model)
            found[key] = Record(account, counts, fields.get("last_used", 0))
        return list(found.values())

    def _unreported(self) -> list[_Used]:
        return [each for each in self._tallies.values() if not each.is_reported]

    async def _report(self, used: _Used) -> None:
        day, tenant, key, model = (quote(part, safe="") for part in used.account)
        record = f"mathvote:{{{tenant}}}:usage:{FORMAT_VERSION}:{day}:{key}:{model}"
        receipt = f"mathvote:{{{tenant}}}:receipt:{used.id}"
        version, counts = used.version, dict(used.counts)
        pairs = [part for pair in counts.items() for part in pair]
        await self._link.run(_REPORT, [record, receipt], [version, used.last_used, *pairs])
        if version > used.reported_version:
            used.reported = counts
        used.mark_reported(version)
