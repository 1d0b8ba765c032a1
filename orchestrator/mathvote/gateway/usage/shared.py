"""Usage records in Valkey, for all replicas together: a hash for each account."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from urllib.parse import quote, unquote

from mathvote.gateway.usage.records import COUNTS, Account, Record
from mathvote.gateway.valkey_link import Down, ValkeyLink

# A new count is a new field of the hash, which needs no new version.
FORMAT_VERSION = 1
_KEPT_SECONDS = 400 * 86_400
_ADD = """
redis.call("HSET", KEYS[1], "last_used", ARGV[2])
for place = 3, #ARGV, 2 do redis.call("HINCRBY", KEYS[1], ARGV[place], ARGV[place + 1]) end
redis.call("EXPIRE", KEYS[1], ARGV[1])
"""


class SharedUsage:
    def __init__(self, link: ValkeyLink) -> None:
        self._link = link
        self._unreported: defaultdict[Account, Counter[str]] = defaultdict(Counter)

    async def add(self, account: Account, counts: Mapping[str, int]) -> None:
        try:
            async with self._link.using():
                await self._send(account, counts)
        except Down:
            self._unreported[account].update(counts)

    async def catch_up(self) -> None:
        """Reports what was used while Valkey was down."""
        for account in list(self._unreported):
            counts = self._unreported[account].copy()
            await self._send(account, counts)
            self._unreported[account].subtract(counts)
            if not any(self._unreported[account].values()):
                del self._unreported[account]

    async def records(self) -> list[Record]:
        client, found = await self._link.client(), {}
        async for key in client.scan_iter(f"mathvote:*:usage:{FORMAT_VERSION}:*", 1_000):
            _, tenant, _, _, day, key_id, model = map(unquote, key.decode().split(":"))
            fields = {name.decode(): int(n) for name, n in (await client.hgetall(key)).items()}
            counts = {name: fields.get(name, 0) for name in COUNTS}
            account = Account(day, tenant.strip("{}"), key_id, model)
            found[key] = Record(account, counts, fields.get("last_used", 0))
        return list(found.values())

    async def _send(self, account: Account, counts: Mapping[str, int]) -> None:
        day, tenant, key, model = (quote(part, safe="") for part in account)
        name = f"mathvote:{{{tenant}}}:usage:{FORMAT_VERSION}:{day}:{key}:{model}"
        pairs = [part for pair in counts.items() for part in pair]
        await self._link.run(_ADD, [name], [_KEPT_SECONDS, int(time.time()), *pairs])
