import asyncio

import pytest

from mathvote_executor.front.admission import Admission
from mathvote_executor.front.capacity import count_slots
from mathvote_executor.front.outcome import CannotStart, QueueFull

V1 = {"proc/self/cgroup": "3:memory:/pod/box\n2:cpu,cpuacct:/pod/box\n"}
V2 = {"proc/self/cgroup": "0::/pod/box\n"}


def machine(root, files):
    for name, text in files.items():
        path = root / (name if name.startswith("proc") else f"sys/fs/cgroup/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(text))
    return root


@pytest.mark.parametrize(
    ("files", "slots"),
    [
        (V2 | {"pod/box/memory.max": 1024 << 20}, 2),
        (V2 | {"pod/box/memory.max": "max", "pod/memory.max": 640 << 20}, 1),
        (V2 | {"pod/box/cpu.max": "50000 100000"}, 4),
        (V1 | {"memory/memory.limit_in_bytes": 1400 << 20}, 3),
        (V1 | {"cpu/cpu.cfs_quota_us": 100000, "cpu/cpu.cfs_period_us": 100000}, 4),
    ],
)
def test_slots_follow_the_containers_limits(tmp_path, files, slots):
    assert count_slots(256, machine(tmp_path, files)) == slots


def test_too_small_a_container_is_refused(tmp_path):
    with pytest.raises(CannotStart, match="Allow at least 608 MiB"):
        count_slots(256, machine(tmp_path, V2 | {"pod/box/memory.max": 512 << 20}))


def test_a_flood_leaves_slots_and_queue_for_others():
    async def scenario():
        admission = Admission(slots=8, queue_size=16)
        flood = [asyncio.create_task(admission.acquire("flood")) for _ in range(100)]
        await asyncio.sleep(0)
        assert (admission.running, admission.queued) == (4, 8)
        assert sum(isinstance(t.exception(), QueueFull) for t in flood if t.done()) == 88
        await admission.acquire("other")
        for task in flood:
            task.cancel()
        await asyncio.gather(*flood, return_exceptions=True)
        assert (admission.running, admission.queued) == (5, 0)

    asyncio.run(scenario())


def test_waiting_tenants_take_turns():
    async def scenario():
        admission, order = Admission(slots=1, queue_size=64), []

        async def run(tenant):
            await admission.acquire(tenant)
            order.append(tenant)
            await asyncio.sleep(0)
            admission.release(tenant)

        await asyncio.gather(*map(run, "aaaabbb"))
        return "".join(order)

    assert asyncio.run(scenario()) == "aababab"
