"""The ledgers and the usage book against a model, with seeded faults before a real Valkey."""

import asyncio
import contextlib
import random
from collections import Counter

import pytest
from pydantic import SecretStr

from mathvote.domain.errors import Unavailable
from mathvote.gateway.quotas.ledger import Lease, today
from mathvote.gateway.quotas.local import LocalLedger
from mathvote.gateway.quotas.shared import SharedLedger
from mathvote.gateway.tenants import Limits
from mathvote.gateway.usage.records import Account
from mathvote.gateway.usage.shared import SharedUsage
from mathvote.gateway.valkey_link import FAULTS, ValkeyLink

LIMIT = 20_000
ACCOUNT = Account("2026-12-30", "a", "key", "model")


class FaultyLink(ValkeyLink):
    """Each command may be lost, lose its reply, run twice, or time out and run much later."""

    def __init__(self, url, dice):
        super().__init__(SecretStr(url), None, None)
        self.dice, self.faults, self.late = dice, (), []

    async def run(self, *command):
        fault = self.dice.choice(self.faults) if self.faults and self.dice.random() < 0.15 else None
        if fault == "late":
            self.late.append(command)
        if fault in ("lost", "late"):
            raise TimeoutError
        if fault == "twice":
            await super().run(*command)
        reply = await super().run(*command)
        if fault == "no reply":
            raise TimeoutError
        return reply

    async def deliver_a_late_command(self):
        if self.late:
            await super().run(*self.late.pop(self.dice.randrange(len(self.late))))


class Replica:
    def __init__(self, url, dice=None):
        self.link = FaultyLink(url, dice)
        self.ledger, self.usage = SharedLedger(self.link), SharedUsage(self.link)

    async def beat(self):
        with contextlib.suppress(*FAULTS):
            await self.ledger.catch_up()
            await self.usage.catch_up()
            self.link.is_up = True

    async def used(self):
        return (await self.ledger.standing("a")).tokens_per_day


@contextlib.asynccontextmanager
async def replicas(valkey, count, dice=None):
    made = [Replica(valkey.url, dice) for _ in range(count)]
    await (await made[0].link.client()).flushall()
    for each in made * 2:
        await each.beat()
    try:
        yield made
    finally:
        for each in made:
            await each.link.close()


@pytest.mark.parametrize("kind", ["local", "shared"])
def test_without_faults_every_answer_is_the_models_even_when_repeated(valkey, kind):
    async def play(dice, ledgers):
        settled, in_flight = 0, {}
        for _ in range(120):
            if in_flight and dice.random() < 0.45:
                lease = dice.choice(list(in_flight))
                ledger, reserved = in_flight.pop(lease)
                settled += (used := dice.randint(0, reserved))
                for _ in range(2):
                    await ledger.release(lease, used - reserved)
            else:
                ledger, lease = dice.choice(ledgers), Lease("a", "calls")
                most, left = dice.randint(100, 3_000), LIMIT - await ledger_total(ledger)
                assert left == LIMIT - settled - sum(tokens for _, tokens in in_flight.values())
                expected = None if left < most and in_flight else min(left, most) * (left >= 100)
                for _ in range(2):
                    assert await ledger.reserve(lease, LIMIT, 100, most) == expected
                if expected:
                    in_flight[lease] = ledger, expected
        assert settled > LIMIT - 3_000  # The limit was in play.

    async def ledger_total(ledger):
        return (await ledger.standing("a")).tokens_per_day

    async def main():
        for seed in range(5):
            async with replicas(valkey, 3) as three:
                shared = [each.ledger for each in three]
                await play(random.Random(seed), [LocalLedger()] if kind == "local" else shared)

    asyncio.run(main())


@pytest.mark.parametrize(
    ("faults", "forgets"),
    [
        (("twice",), False),
        (("lost", "late", "twice", "no reply"), False),
        (("lost", "late", "twice", "no reply"), True),
    ],
)
def test_under_faults_the_counts_end_exact_and_are_never_negative(valkey, faults, forgets):
    """The model is a sum, of what the calls really used."""

    async def call(dice, replica, truth):
        lease = Lease("a", "calls", lapses=dice.random() < 0.3)
        with contextlib.suppress(Unavailable):
            if reserved := await replica.ledger.reserve(lease, LIMIT, 100, dice.randint(100, 900)):
                await replica.usage.add(ACCOUNT, {"estimated_tokens": reserved})
                used = dice.randint(0, reserved)
                truth.update(prompt_tokens=used, model_calls=1)
                await replica.ledger.release(lease, used - reserved)
                change = {"estimated_tokens": -reserved, "prompt_tokens": used, "model_calls": 1}
                await replica.usage.add(ACCOUNT, change)

    async def play(seed):
        dice, truth = random.Random(seed), Counter()
        async with replicas(valkey, 3, dice) as three:
            watcher = three.pop()
            for each in three:
                each.link.faults = faults
            for _ in range(40):
                await asyncio.gather(*(call(dice, dice.choice(three), truth) for _ in range(5)))
                await dice.choice(three).link.deliver_a_late_command()
                await dice.choice(three).beat()
                if forgets and dice.random() < 0.05:
                    await (await watcher.link.client()).flushall()
                for record in await watcher.usage.records():
                    assert min(record.counts.values()) >= 0, seed
            for each in three:
                each.link.faults = ()
                await each.beat()
                while each.link.late:
                    await each.link.deliver_a_late_command()
            (record,) = await watcher.usage.records()
            assert +Counter(record.counts) == truth, seed
            assert {await each.used() for each in (*three, watcher)} == {truth["prompt_tokens"]}
            # Cut off from each other, replicas know the others' spending only as last reported.
            slack = 0 if faults == ("twice",) else LIMIT // 4
            assert LIMIT // 2 < truth["prompt_tokens"] <= LIMIT + slack, seed

    for seed in range(6):
        asyncio.run(play(seed))


def test_a_cancelled_claim_is_given_back_and_a_repeated_admission_counts_once(valkey):
    async def main():
        async with replicas(valkey, 2) as (first, second):
            claim = asyncio.create_task(first.ledger.reserve(Lease("a", "calls"), LIMIT, 1, 500))
            await asyncio.sleep(0)
            claim.cancel()
            await asyncio.wait([claim])
            await first.beat()
            assert await second.used() == 0
            lease, limits = Lease("a", "requests"), Limits(requests_per_minute=1)
            for ledger in (first.ledger, LocalLedger()):
                assert [await ledger.admit(lease, limits) for _ in range(2)] == [None, None]
                assert await ledger.standing("a") == (1, 1, 0)

    asyncio.run(main())


def test_a_dead_replicas_calls_stay_charged_unless_they_lapse_and_the_first_format_counts(valkey):
    async def main():
        async with replicas(valkey, 2) as (dead, alive):
            client, key = await alive.link.client(), f"mathvote:{{a}}:spent:{today()}"
            await client.set(f"mathvote:{{a}}:tokens:{today()}", 7)
            await dead.ledger.reserve(Lease("a", "calls"), LIMIT, 1, 500)
            await dead.ledger.reserve(Lease("a", "calls", lapses=True), LIMIT, 1, 30)
            assert await alive.used() == 537
            for name, value in (await client.hgetall(key)).items():
                *numbers, seconds = value.split()
                await client.hset(key, name, b" ".join([*numbers, b"%d" % (int(seconds) - 11)]))
            assert await alive.used() == 507

    asyncio.run(main())
