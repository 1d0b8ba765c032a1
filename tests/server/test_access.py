import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from mathvote.domain.errors import BadInput
from mathvote.gateway.tenants import digest, parse
from mathvote.transport import certificates
from mathvote_proto import solver_pb2 as pb
from tests.server.harness import Caller, Tenants
from tests.support.processes import eventually, mathvote, start_executor, start_orchestrator
from tests.support.sandbox import Sandbox
from tests.support.scripted import ScriptedModel

INVALID = "API_KEY_INVALID"


def list_services(caller):
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    stub = reflection_pb2_grpc.ServerReflectionStub(caller.channel)
    try:
        return str(next(stub.ServerReflectionInfo(iter([request]), metadata=caller.metadata)))
    except grpc.RpcError as error:
        return error.code()


def test_keys_rotate_without_a_restart(model, executor, tmp_path):
    file = tmp_path / "tenants.json"

    def command(*arguments):
        done = mathvote(*arguments, "--tenants", file)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    command("tenants", "add", "maths")
    old = command("keys", "issue", "maths")
    flags = ("--executor", executor.address, "--tenants", file, "--no-reflection")
    with start_orchestrator(model.url, *flags) as server:
        assert list_services(Caller(server, old)) is grpc.StatusCode.UNIMPLEMENTED
        new = command("keys", "issue", "maths")
        eventually(lambda: Caller(server, new).outcome() == "5")
        assert Caller(server, old).outcome() == "5"
        command("keys", "revoke", json.loads(command("keys", "list", "--json"))["keys"][0]["id"])
        eventually(lambda: Caller(server, old).outcome() == INVALID)

        good = file.read_text("utf-8")
        file.write_text(good[:40])
        eventually(lambda: "keeping the last good" in server.log())
        assert (Caller(server, new).outcome(), server.metric("mathvote_tenants_file_ok")) == (
            "5",
            0,
        )

        file.write_text(good)
        command("tenants", "set", "maths", "--requests-per-minute", 0)
        eventually(lambda: Caller(server, new).outcome() == "RATE_LIMIT")
        command("tenants", "remove", "maths")
        eventually(lambda: Caller(server, new).outcome() == INVALID)
        assert new[12:] not in good + server.log() + server.get("/metrics")[1]


@pytest.fixture(scope="module")
def with_keys(executor, tmp_path_factory):
    tenants, model = Tenants(tmp_path_factory.mktemp("keys") / "tenants.json"), ScriptedModel()
    keys = [tenants.add(f"tenant-{n}") for n in range(4)]
    flags = ("--executor", executor.address, "--tenants", tenants.path)
    with start_orchestrator(model.url, *flags) as server:
        yield server, model, keys
    model.close()


def test_every_rpc_but_health_needs_a_key(with_keys):
    server, model, (key, *_) = with_keys
    model.calls = []
    for stranger in (Caller(server), Caller(server, key[:-1]), Caller(server, digest(key))):
        assert stranger.outcome() == INVALID
        request = pb.StreamSolveRequest(question="1")
        stream = stranger.stub.StreamSolve(request, metadata=stranger.metadata)
        assert stream.code() is list_services(stranger) is grpc.StatusCode.UNAUTHENTICATED
    health, request = health_pb2_grpc.HealthStub(stranger.channel), health_pb2.HealthCheckRequest()
    assert health.Check(request).status == next(health.Watch(request)).status == 1
    assert "mathvote.v1.SolverService" in list_services(Caller(server, key))
    assert model.calls == []


def test_concurrent_tenants_get_only_their_own_results(with_keys, executor):
    server, _, keys = with_keys
    callers = [Caller(server, key) for key in keys]
    calls = [callers[n % 4].start(f"{n} and 1000") for n in range(40)]
    assert [call.result().attempts[0].work[0].text for call in calls] == [
        f"result = {n + 1000}" for n in range(40)
    ]
    ran_for = eventually(lambda: {e.get("request_id"): e.get("tenant") for e in executor.entries()})
    assert [ran_for[call.result().request_id] for call in calls[:4]] == [
        f"tenant-{n}" for n in range(4)
    ]


def secured_executor(tls, *flags):
    own = ("--tls-cert", tls / "executor.crt", "--tls-key", tls / "executor.key")
    return start_executor(*own, "--tls-client-ca", tls / "ca.crt", *flags)


def test_the_executor_accepts_the_orchestrator_alone(tls, tmp_path):
    certificates.write_all(tmp_path / "other", [], [], 1)

    def code(address, *identity):
        files = [path.read_bytes() for path in (tls / "ca.crt", *identity)]
        return Sandbox(address, grpc.ssl_channel_credentials(*files)).start("1").code().name

    with secured_executor(tls) as executor:
        assert code(executor.address, tls / "orchestrator.key", tls / "orchestrator.crt") == "OK"
        assert code(executor.address) == "UNAVAILABLE"
        assert (
            code(executor.address, *(tmp_path / f"other/orchestrator.{e}" for e in ("key", "crt")))
            == "UNAVAILABLE"
        )
        assert code(executor.address, tls / "server.key", tls / "server.crt") != "OK"
    with secured_executor(tls, "--tls-client-name", "another") as executor:
        assert (
            code(executor.address, tls / "orchestrator.key", tls / "orchestrator.crt")
            == "PERMISSION_DENIED"
        )


def test_a_whole_new_authority_is_picked_up_with_no_failed_call(model, tls, tmp_path):
    new = tmp_path / "new"
    certificates.write_all(new, [], [], 1)
    both = tmp_path / "both.crt"
    both.write_bytes((tls / "ca.crt").read_bytes() + (new / "ca.crt").read_bytes())
    flags = ["--tls-cert", tls / "server.crt", "--tls-key", tls / "server.key"]
    flags += ["--executor-ca", tls / "ca.crt", "--executor-cert", tls / "orchestrator.crt"]
    flags += ["--executor-key", tls / "orchestrator.key", "--tools", "code"]
    outcomes, rotating = [], True

    def call_all_the_while(server):
        while rotating:
            outcomes.append(Caller(server, ca=both).outcome())

    def after_more_calls():
        start = len(outcomes)
        eventually(lambda: len(outcomes) > start + 60)

    with (
        secured_executor(tls) as executor,
        start_orchestrator(model.url, "--executor", executor.address, *flags) as server,
        ThreadPoolExecutor() as pool,
    ):
        model.delay = 0.02  # So that each step outlasts the second between checks of the files.
        load = pool.submit(call_all_the_while, server)
        try:
            shutil.copy(both, tls / "ca.crt")
            after_more_calls()
            for file in new.iterdir():
                if file.stem != "ca":
                    shutil.copy(file, tls)
            after_more_calls()
            shutil.copy(new / "ca.crt", tls)
            after_more_calls()
        finally:
            rotating = False
        load.result()
        assert Caller(server, ca=new / "ca.crt").outcome() == "5"
    assert set(outcomes) == {"5"}


def test_version_1_of_the_tenants_file_opens():
    path = Path(__file__).parents[1] / "formats" / "tenants-v1.json"
    entry = parse(path.read_bytes(), path).tenants["maths"]
    assert (entry.limits.requests_per_minute, entry.limits.tokens_per_day) == (600, None)
    assert entry.keys[0].sha256 == digest("an example")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 5}', "newer mathvote"),
        ('{"version": 1, "tenants": {"a": {"limits": {"rate": 1}}}}', "limits.rate"),
        ('{"version": 1, "tenants": {"a": {}, "a": {}}}', "twice"),
        ("", "not valid JSON"),
    ],
)
def test_a_wrong_tenants_file_names_the_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        parse(content.encode(), Path("tenants.json"))
