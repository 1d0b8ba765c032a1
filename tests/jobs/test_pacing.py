import asyncio
import math
import random
from collections import Counter

import pytest

from mathvote.jobs.durable.pacing import Pace, Places


async def settle():
    for _ in range(50):
        await asyncio.sleep(0)


class Rows:
    """Rows that hold what they enter until they are told to end."""

    def __init__(self):
        self.begun, self.tasks = [], []

    def add(self, name, holding):
        async def row():
            async with holding:
                self.begun.append((name, asyncio.current_task()))
                await asyncio.Event().wait()

        self.tasks.append(asyncio.create_task(row()))

    def running(self):
        return [(name, task) for name, task in self.begun if not task.done()]


def test_a_newcomer_gets_the_next_places_until_it_has_its_share():
    async def scenario():
        places, rows = Places(4, lambda: math.inf), Rows()
        for tenant in ["large"] * 50 + ["small"] * 10:
            rows.add(tenant, places.place(tenant))
        for _ in range(4):
            await settle()
            rows.running()[0][1].cancel()
        await settle()
        return [name for name, _ in rows.begun[4:6]], Counter(name for name, _ in rows.running())

    assert asyncio.run(scenario()) == (["small"] * 2, {"large": 2, "small": 2})


@pytest.mark.parametrize("seed", range(10))
def test_no_place_is_lost_or_doubled_whenever_rows_are_cancelled(seed):
    async def scenario():
        chance, places, rows = random.Random(seed), Places(3, lambda: math.inf), Rows()
        for _ in range(200):
            if chance.random() < 0.6 or not rows.tasks:
                rows.add(None, places.place(chance.choice("abc")))
            else:
                rows.tasks.pop(chance.randrange(len(rows.tasks))).cancel()
            if chance.random() < 0.5:
                await asyncio.sleep(0)
            assert places.held <= 3
        await settle()
        assert places.held == len(rows.running()) == min(3, len(rows.tasks))

    asyncio.run(scenario())


def test_jobs_yield_most_places_to_interactive_calls_and_take_them_back():
    async def scenario():
        idle = 0
        places, rows = Places(8, lambda: idle), Rows()
        for _ in range(20):
            rows.add(None, places.place("a"))
        await asyncio.sleep(0.7)
        assert 1 <= places.held <= 2
        idle = math.inf
        while places.held < 8:
            await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(scenario(), 60))


def test_a_job_that_is_refused_asks_with_one_row_and_speeds_up_again():
    async def scenario():
        pace, refusals, trying, most = Pace(8), 0, 0, 0

        async def row():
            nonlocal refusals, trying, most
            while True:
                async with pace.turn():
                    trying += 1
                    await settle()
                    most, trying = max(most, trying) if refusals > 8 else 0, trying - 1
                    if refusals > 8:
                        return pace.succeeded()
                    refusals += 1
                    pauses.append(pace.refused(None))

        await asyncio.gather(*(row() for _ in range(60)))
        return most

    pauses = []
    assert asyncio.run(scenario()) == 8
    assert pauses == [False] * 7 + [True] * 2
