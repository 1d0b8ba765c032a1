from collections import Counter

import pytest
from google.rpc import error_details_pb2

from tests.server.harness import Caller, detail, outcome
from tests.support.processes import eventually
from tests.support.scripted import adding, completion


@pytest.fixture(params=["memory", "valkey"])
def start(request, replica):
    """Two handles: on one replica that counts in memory, or on two that share a Valkey."""
    if request.param == "memory":
        return lambda: [replica()] * 2
    url = request.getfixturevalue("valkey").url
    return lambda: [replica("--valkey-url", url) for _ in range(2)]


def test_each_limit_holds_under_a_burst_and_spares_other_tenants(start, tenants, model):
    limits = {"requests_per_minute": 5, "concurrent_requests": 3, "tokens_per_day": 6_000}
    keys = {name: tenants.add(name, **{name: limit}) for name, limit in limits.items()}
    calm = tenants.add("calm")
    servers = start()

    def burst(name):
        callers = [Caller(server, keys[name]) for server in servers]
        return [callers[n % 2].start(tools=["math"]) for n in range(20)]

    calls = burst("requests_per_minute")
    assert Counter(map(outcome, calls)) == {"5": 5, "RATE_LIMIT": 15}
    refused = next(call for call in calls if call.exception())
    assert 0 < detail(refused, error_details_pb2.RetryInfo()).retry_delay.seconds <= 60

    model.delay = 60
    calls = burst("concurrent_requests")
    eventually(lambda: sum(call.done() for call in calls) == 17)
    assert {outcome(call) for call in calls if call.done()} == {"CONCURRENCY_LIMIT"}
    model.delay = 0.1
    for call in calls:
        call.cancel()
    eventually(lambda: Caller(servers[0], keys["concurrent_requests"]).outcome() == "5")

    def costly(call):
        reply = completion(adding(call))
        reply.body["usage"] = {"prompt_tokens": 900, "completion_tokens": 100}
        return reply

    model.script = costly
    outcomes = Counter(map(outcome, burst("tokens_per_day")))
    assert set(outcomes) == {"5", "TOKEN_LIMIT"}
    assert 4 <= outcomes["5"] <= 6
    assert Caller(servers[1], calm).outcome() == "5"


def test_a_killed_replica_frees_its_slots_and_a_live_one_keeps_them(
    replica, valkey, tenants, model
):
    key, steady = tenants.add("a", concurrent_requests=1), tenants.add("b", concurrent_requests=1)
    doomed, survivor = (replica("--valkey-url", valkey.url) for _ in range(2))
    model.delay = 120
    held = [Caller(survivor, steady).start(deadline=120), Caller(doomed, key).start()]
    eventually(lambda: len(model.calls) == 4)
    model.delay = 0
    doomed.process.kill()
    caller = Caller(survivor, key)
    assert caller.outcome() == "CONCURRENCY_LIMIT"
    eventually(lambda: caller.outcome() == "5")
    assert Caller(survivor, steady).outcome() == "CONCURRENCY_LIMIT"
    held[0].cancel()


def test_without_valkey_limits_hold_locally_and_it_is_reported(replica, valkey, tenants):
    key = tenants.add("a", requests_per_minute=3)
    server = replica("--valkey-url", valkey.url)
    caller = Caller(server, key)
    assert caller.outcome() == "5"
    valkey.stop()
    assert [caller.outcome() for _ in range(3)] == ["5", "5", "RATE_LIMIT"]
    assert (server.metric("mathvote_quotas_degraded"), server.get("/readyz")[0]) == (1, 200)
    assert "Valkey is down" in server.log()
    valkey.start()
    eventually(lambda: server.metric("mathvote_quotas_degraded") == 0)
