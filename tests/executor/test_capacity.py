import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote_executor.front.admission import Admission
from mathvote_executor.front.capacity import measure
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
    ("files", "expected"),
    [
        (V2 | {"pod/box/memory.max": 3072 << 20}, {"memory_mib": 2624, "max_memory_mib": 1024}),
        (V2 | {"pod/box/memory.max": "max", "pod/memory.max": 800 << 20}, {"max_memory_mib": 256}),
        (V2 | {"pod/box/cpu.max": "50000 100000"}, {"slots": 4}),
        (V1 | {"memory/memory.limit_in_bytes": 1448 << 20}, {"max_memory_mib": 654}),
        (V1 | {"cpu/cpu.cfs_quota_us": 100000, "cpu/cpu.cfs_period_us": 100000}, {"slots": 4}),
    ],
)
def test_capacity_follows_the_containers_limits(tmp_path, files, expected):
    capacity = measure(None, None, machine(tmp_path, files))
    assert expected.items() <= capacity._asdict().items()
    assert capacity.sessions_mib + capacity.max_memory_mib + 96 <= capacity.memory_mib


def test_too_small_a_container_is_refused(tmp_path):
    with pytest.raises(CannotStart, match="Allow at least 800 MiB"):
        measure(None, None, machine(tmp_path, V2 | {"pod/box/memory.max": 512 << 20}))


def test_a_large_run_is_not_starved_by_small_ones():
    async def scenario():
        admission = Admission(slots=8, memory_mib=1000, queue_size=16)
        await admission.acquire("small", 200)
        await admission.acquire("small", 200)
        large = asyncio.create_task(admission.acquire("large", 700))
        later = asyncio.create_task(admission.acquire("small", 200))
        await asyncio.sleep(0)
        assert admission.queued == 2
        admission.release("small", 200)
        await large
        assert (later.done(), admission.reserved_mib) == (False, 900)
        later.cancel()

    asyncio.run(scenario())


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 1000), st.integers(0, 6))))
def test_admitted_runs_always_fit_and_all_is_given_back(jobs):
    admission = Admission(slots=4, memory_mib=1000, queue_size=1000)

    async def run(tenant, memory, _):
        await admission.acquire(tenant, memory)
        try:
            assert admission.running <= 4
            assert admission.reserved_mib <= 1000
            await asyncio.sleep(0)
        finally:
            admission.release(tenant, memory)

    async def scenario():
        tasks = [asyncio.create_task(run(*job)) for job in jobs]
        for moment in range(3):
            await asyncio.sleep(0)
            for task, job in zip(tasks, jobs, strict=True):
                _ = job[2] == moment and task.cancel()
        endings = await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 60)
        assert not [each for each in endings if isinstance(each, Exception)]

    asyncio.run(scenario())
    assert (admission.running, admission.queued, admission.reserved_mib) == (0, 0, 0)


def test_a_flood_leaves_slots_and_queue_for_others():
    async def scenario():
        admission = Admission(slots=8, memory_mib=1000, queue_size=16)
        flood = [asyncio.create_task(admission.acquire("flood", 1)) for _ in range(100)]
        await asyncio.sleep(0)
        assert (admission.running, admission.queued) == (4, 8)
        assert sum(isinstance(t.exception(), QueueFull) for t in flood if t.done()) == 88
        await admission.acquire("other", 1)
        for task in flood:
            task.cancel()
        await asyncio.gather(*flood, return_exceptions=True)
        assert (admission.running, admission.queued) == (5, 0)

    asyncio.run(scenario())


def test_waiting_tenants_take_turns():
    async def scenario():
        admission, order = Admission(slots=1, memory_mib=1000, queue_size=64), []

        async def run(tenant):
            await admission.acquire(tenant, 1)
            order.append(tenant)
            await asyncio.sleep(0)
            admission.release(tenant, 1)

        await asyncio.gather(*map(run, "aaaabbb"))
        return "".join(order)

    assert asyncio.run(scenario()) == "aababab"
