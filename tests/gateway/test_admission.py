import asyncio
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from mathvote import MathvoteError
from mathvote.gateway.admission import Admission, Brake


@pytest.mark.parametrize(
    ("busy_from", "has_neighbours", "taken"),
    [(99, True, (14, 2)), (99, False, (16, 0)), (9, True, (9, 4))],
)
def test_a_greedy_tenant_leaves_places_for_another(busy_from, has_neighbours, taken):
    admission = Admission(
        16,
        SimpleNamespace(refuses=lambda count: count >= busy_from, count_start=int, count_end=int),
    )
    with ExitStack() as stack:

        def take_all(tenant):
            count = 0
            with suppress(MathvoteError):
                while True:
                    stack.enter_context(admission.place(tenant, has_neighbours=has_neighbours))
                    count += 1
            return count

        greedy, quiet = take_all("greedy"), take_all("quiet")
    assert (greedy, min(quiet, 4)) == taken


def test_only_a_flood_of_refusals_is_slowed_and_only_for_its_tenant():
    async def waiting():
        brake = Brake(20)
        tasks = [
            asyncio.create_task(brake.slow_down(name, {})) for name in ["noisy"] * 50 + ["quiet"]
        ]
        await asyncio.sleep(0)
        return [not task.done() for task in tasks]

    assert asyncio.run(waiting()) == [False] * 20 + [True] * 30 + [False]


def test_the_refusals_that_wait_are_bounded_in_bytes():
    async def waiting(headers):
        brake = Brake(1)
        tasks = [asyncio.create_task(brake.slow_down("a", headers)) for _ in range(2_000)]
        await asyncio.sleep(0)
        return sum(not task.done() for task in tasks)

    cases = ({}, {"content-length": "1000000"}, {"transfer-encoding": "chunked"})
    assert [asyncio.run(waiting(headers)) for headers in cases] == [1_024, 94, 94]
