"""Keys, TLS, quotas, limits, metrics, cancellation and draining are the same on every protocol."""

import asyncio
import signal
from types import SimpleNamespace

import pytest

from mathvote.transport import certificates
from tests.server.harness import Tenants
from tests.server.protocols import CHECKING, RUNNING, SOLVING
from tests.support.processes import eventually, start_orchestrator
from tests.support.scripted import ScriptedModel, adding, refusal

LIMITS = {
    "free": {"sandbox": {}},
    "once": {"requests_per_minute": 1, "sandbox": {"runs_per_minute": 1}},
    "narrow": {"concurrent_requests": 1},
    "poor": {"tokens_per_day": 10, "sandbox": {"cpu_seconds_per_day": 0}},
}


def each_of(protocols):
    return pytest.mark.parametrize("protocol", protocols, ids=lambda kind: kind.__name__)


@pytest.fixture(scope="module")
def service(executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("protocols"), ScriptedModel()
    certificates.write_all(folder, [], [], 1)
    tenants = Tenants(folder / "tenants.json")
    keys = {
        (kind, name): tenants.add(f"{kind.__name__}-{name}", **limits)
        for kind in {*SOLVING, *RUNNING}
        for name, limits in LIMITS.items()
    }
    flags = [
        "--executor",
        executor.address,
        "--tenants",
        tenants.path,
        "--web-listen",
        "127.0.0.1:0",
    ]
    flags += ["--tls-cert", folder / "server.crt", "--tls-key", folder / "server.key"]
    with start_orchestrator(model.url, *flags) as server:
        yield SimpleNamespace(
            server=server,
            model=model,
            caller=lambda kind, name: kind(server, keys.get((kind, name), name), folder / "ca.crt"),
        )
    model.close()


@pytest.fixture(autouse=True)
def _calm_model(service):
    service.model.script, service.model.delay, service.model.calls = adding, 0, []


async def until(condition):
    return await asyncio.to_thread(eventually, condition)


@each_of(SOLVING)
def test_keys_quotas_limits_and_metrics(service, protocol):
    def solve(tenant, question="20 and 22"):
        return asyncio.run(service.caller(protocol, tenant).solve(question))

    assert [solve("free"), solve(None), solve("mv_wrong")] == ["42", *["API_KEY_INVALID"] * 2]
    assert [solve("once"), solve("once"), solve("poor")] == ["42", "RATE_LIMIT", "TOKEN_LIMIT"]
    assert [solve("free", " "), solve("free", "1" * 16_001)] == ["INVALID_REQUEST"] * 2
    service.model.script = lambda call: refusal(401, "the operator's secret")
    assert solve("free") == "MODEL_UNAVAILABLE"
    tenant, metric = f'"{protocol.__name__}-once"', service.server.metric
    assert [metric("mathvote_requests_total", tenant, code) for code in ("OK", "RATE_LIMIT")] == [
        1,
        1,
    ]
    assert metric("mathvote_tokens_total", tenant) == 220
    assert "20 and 22" not in service.server.log()


@each_of(SOLVING)
def test_a_caller_that_leaves_stops_the_work_and_frees_its_slot(service, protocol):
    model, caller = service.model, service.caller(protocol, "narrow")

    async def scenario():
        model.delay, before = 60, model.abandoned
        first = asyncio.create_task(caller.solve("1 and 2"))
        await until(lambda: len(model.calls) == 2)
        assert await caller.solve("3 and 4") == "CONCURRENCY_LIMIT"
        first.cancel()
        await until(lambda: model.abandoned == before + 2)
        model.delay, tenant = 0, f'"{protocol.__name__}-narrow"'
        await until(lambda: service.server.metric("mathvote_requests_total", tenant, "CANCELLED"))
        assert await caller.solve("3 and 4") == "7"

    asyncio.run(scenario())


@each_of(CHECKING)
def test_checking(service, protocol):
    def check(tenant, answer):
        return asyncio.run(service.caller(protocol, tenant).check("20 and 22", answer))

    assert [check("free", answer) for answer in ("42", "41", "")] == [
        "confirmed",
        "disputed",
        "INVALID_REQUEST",
    ]
    assert [check(None, "42"), check("poor", "42")] == ["API_KEY_INVALID", "TOKEN_LIMIT"]


@each_of(RUNNING)
def test_running(service, protocol):
    def run(tenant, code="print(int(input()) * 7)"):
        return asyncio.run(service.caller(protocol, tenant).run(code, "6\n"))

    assert [run("free"), run(None), run("narrow")] == ["42\n", "API_KEY_INVALID", "NOT_GRANTED"]
    assert [run("once"), run("once"), run("poor")] == ["42\n", "RUN_LIMIT", "CPU_LIMIT"]
    assert run("free", "#" * (2**20 + 1)) == "INVALID_REQUEST"


def test_every_protocol_drains(model, executor):
    flags = ("--executor", executor.address, "--web-listen", "127.0.0.1:0")
    with start_orchestrator(model.url, *flags) as server:

        async def scenario():
            model.delay = 8
            calls = [asyncio.create_task(kind(server).solve("20 and 22")) for kind in SOLVING]
            await until(lambda: len(model.calls) == 2 * len(SOLVING))
            server.process.send_signal(signal.SIGTERM)
            return await asyncio.gather(*calls)

        assert asyncio.run(scenario()) == ["42"] * len(SOLVING)
        assert server.process.wait(30) == 0
