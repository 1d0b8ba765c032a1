import random
from contextlib import ExitStack, suppress

import pytest

from mathvote.domain.errors import Unavailable
from mathvote.gateway.memory import MIB, MemoryBudget


def test_greedy_tenants_each_get_half_of_what_is_left_and_leave_room_for_small_requests():
    budget = MemoryBudget(128 * MIB)
    with ExitStack() as stack:

        def take_all(tenant, size):
            count = 0
            with suppress(Unavailable):
                while True:
                    stack.enter_context(budget.hold(tenant, size))
                    count += 1
            return count

        assert [take_all(tenant, MIB) for tenant in "abcd"] == [64, 32, 16, 0]
        assert take_all("quiet", MIB // 8) == 64
    with budget.hold("a", 112 * MIB), pytest.raises(Unavailable) as refused:
        budget.hold("b", 113 * MIB)
    assert (refused.value.reason, refused.value.retry_after) == ("TOO_LARGE", None)


def test_holds_never_add_up_to_more_than_the_budget_and_all_comes_back():
    dice, budget = random.Random(1), MemoryBudget(64 * MIB)
    with ExitStack() as stack:
        holds = [stack.enter_context(budget.hold(dice.choice("abc"))) for _ in range(30)]
        for _ in range(3_000):
            with suppress(Unavailable):
                dice.choice(holds).resize(int(2 ** dice.uniform(0, 26)))
            assert sum(hold.size for hold in holds) <= 64 * MIB
    assert budget.hold("a", 56 * MIB).size == 56 * MIB
