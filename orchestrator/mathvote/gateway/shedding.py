"""Sums up the refusals of an overload, where a record of each would cost more than the refusal."""

import asyncio
import logging
from collections import Counter

from mathvote.gateway.keyring import Tenant
from mathvote.telemetry import metrics

_RECORDED_A_SECOND = 10

log = logging.getLogger(__name__)


class Shedding:
    """Counts refusals by key and client, and logs one line a second for each."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._counts: Counter[tuple[str, str, str]] = Counter()

    def count(self, tenant: Tenant, client: str) -> bool:
        """False for a tenant's first few refusals in a second, which get records of their own."""
        if not self._seen:
            asyncio.get_running_loop().call_later(1, self._report)
        self._seen[tenant.name] += 1
        if self._seen[tenant.name] <= _RECORDED_A_SECOND:
            return False
        self._counts[tenant.name, tenant.key_id, client] += 1
        return True

    def _report(self) -> None:
        code, reason = "RESOURCE_EXHAUSTED", "SERVER_BUSY"
        for (tenant, key_id, client), count in self._counts.items():
            metrics.REQUESTS.labels(tenant, code, reason).inc(count)
            fields = {"tenant": tenant, "key_id": key_id, "client": client, "count": count}
            log.info("shed", extra={"fields": fields | {"code": code, "reason": reason}})
        self._seen.clear()
        self._counts.clear()
