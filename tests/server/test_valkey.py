"""Real Valkey servers: with TLS, as a cluster, and through a failover, a pause and a restart."""

import asyncio
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from pydantic import SecretStr

from mathvote.gateway.valkey_link import FAULTS, ValkeyLink
from mathvote_proto import solver_pb2 as pb
from tests.server.harness import Caller, Valkey
from tests.support.needs import need_programs
from tests.support.processes import eventually, free_port, mathvote
from tests.support.scripted import adding, completion


@pytest.fixture
def start(tmp_path):
    need_programs("valkey-server", "valkey-cli")
    with ExitStack() as stack:

        def start(name, *options):
            server = Valkey(tmp_path / name, *options)
            stack.callback(server.stop)
            return server

        yield start


def test_tls_checks_the_authority_and_the_host_name(start, tls):
    port = free_port()
    files = ["--tls-cert-file", tls / "server.crt", "--tls-key-file", tls / "server.key"]
    start(
        "tls",
        "--tls-port",
        port,
        *files,
        "--tls-auth-clients",
        "no",
        "--bind",
        "127.0.0.1",
        "127.0.0.2",
    )

    async def ask(host, ca):
        link = ValkeyLink(SecretStr(f"valkeys://{host}:{port}"), None, ca)
        try:
            return await link.run("return 7", [], [])
        finally:
            await link.close()

    assert asyncio.run(ask("127.0.0.1", tls / "ca.crt")) == 7
    with pytest.raises(FAULTS, match="mismatch"):
        asyncio.run(ask("127.0.0.2", tls / "ca.crt"))
    with pytest.raises(FAULTS, match="verify"):
        asyncio.run(ask("127.0.0.1", None))


def test_a_cluster_shares_quotas_and_usage(start, replica, tenants):
    buses = [free_port() for _ in range(2)]
    nodes = [start(str(bus), "--cluster-enabled", "yes", "--cluster-port", bus) for bus in buses]
    nodes[0].ask("CLUSTER", "ADDSLOTSRANGE", 0, 8_191)
    nodes[1].ask("CLUSTER", "ADDSLOTSRANGE", 8_192, 16_383)
    nodes[0].ask("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
    eventually(lambda: all("cluster_state:ok" in node.ask("CLUSTER", "INFO") for node in nodes))
    keys = [tenants.add(name, requests_per_minute=1) for name in "ab"]  # One on each node.
    servers = [replica("--valkey-url", node.url) for node in nodes]
    outcomes = [Caller(server, key).outcome() for key in keys for server in servers]
    assert outcomes == ["5", "RATE_LIMIT"] * 2
    assert all("usage" in node.ask("KEYS", "*") for node in nodes)
    rows = json.loads(mathvote("usage", "--valkey-url", nodes[0].url, "--json").stdout)["usage"]
    assert [(row["tenant"], row["model_calls"]) for row in rows] == [("a", 2), ("b", 2)]


def test_after_a_failover_quotas_are_shared_again(start, replica, tenants):
    old = start("old", "--repl-diskless-sync-delay", 0)
    new = start("new", "--replicaof", "127.0.0.1", old.port, "--repl-diskless-sync-delay", 0)
    eventually(lambda: "master_link_status:up" in new.ask("INFO"))
    key = tenants.add("a", requests_per_minute=2)
    server = replica("--valkey-url", old.url)
    assert Caller(server, key).outcome() == "5"
    old.ask("FAILOVER")
    eventually(lambda: "role:master" in new.ask("INFO") and "cmd=eval" in new.ask("CLIENT", "LIST"))
    eventually(lambda: not server.metric("mathvote_quotas_degraded"))
    assert Caller(server, key).outcome() == "5"
    assert (new.ask("ZCARD", "mathvote:{a}:starts"), "role:master" in new.ask("INFO")) == (
        "2\n",
        True,
    )


def test_through_a_pause_and_a_restart_a_tenant_spends_its_limit_and_no_more(
    valkey, replica, tenants, model
):
    def costly(call):
        reply = completion(adding(call))
        reply.body["usage"] = {"prompt_tokens": 900, "completion_tokens": 100}
        return reply

    def call_until_out_of_tokens(caller):
        while (result := caller.outcome(tools=["math"])) != "TOKEN_LIMIT" and not stop.is_set():
            assert result in ("5", "SERVER_BUSY")

    def all_are(degraded):
        eventually(
            lambda: {each.metric("mathvote_quotas_degraded") for each in servers} == {degraded}
        )

    def used(caller):
        quota = caller.stub.GetQuota(pb.GetQuotaRequest(), metadata=caller.metadata)
        return quota.tokens_per_day.used

    key, stop = tenants.add("a", tokens_per_day=200_000), threading.Event()
    servers = [replica("--valkey-url", valkey.url) for _ in range(2)]
    callers = [Caller(server, key) for server in servers]
    model.script, model.delay = costly, 0.3
    with ThreadPoolExecutor(6) as pool:
        loads = [pool.submit(call_until_out_of_tokens, caller) for caller in callers * 3]
        try:
            eventually(lambda: len(model.calls) > 10)
            valkey.send_signal(signal.SIGSTOP)  # What is sent meanwhile times out, and runs later.
            all_are(degraded=1)
            valkey.send_signal(signal.SIGCONT)
            all_are(degraded=0)
            valkey.stop()  # It has saved nothing.
            all_are(degraded=1)
            valkey.start()
            all_are(degraded=0)
            model.delay = 0
            for load in loads:
                load.result(120)
        finally:
            stop.set()
    spent = 1_000 * len(model.calls)
    assert 195_000 <= spent <= 200_000
    eventually(lambda: list(map(used, callers)) == [spent, spent])
    (row,) = json.loads(mathvote("usage", "--valkey-url", valkey.url, "--json").stdout)["usage"]
    assert (row["prompt_tokens"] + row["completion_tokens"], row["estimated_tokens"]) == (spent, 0)
