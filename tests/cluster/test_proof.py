"""The chart on a real cluster. scripts/prove-cluster runs this; the tests go in order."""

import json
import re
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from collections import Counter

import grpc
import pytest

from mathvote import Client
from tests.cluster.access import (
    CONTEXT,
    DRIVER,
    KUBECTL,
    NAMESPACE,
    REGISTRY,
    ask,
    driver,
    helm,
    helper,
    job_step,
    kubectl,
    metrics_of,
    over_the_web,
    patiently,
    ready,
    run,
    runs_on,
    secret,
    upgrade,
    usage_of,
    web_driver,
)
from tests.cluster.gateway import GRPC_HOST, WEB_HOST, traefik_gateway
from tests.guards.suite import Suite, assert_guards_hold
from tests.support import images
from tests.support.needs import need
from tests.support.processes import mathvote
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.timeout(900)

ROWS = 1_000


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Installs the chart, and adds three tenants in the way that docs/operations.md gives."""
    need("cluster", CONTEXT, "needs a cluster: run scripts/prove-cluster")
    kubectl("create", "namespace", NAMESPACE)
    try:
        kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        patiently(lambda: "default" in kubectl("get", "serviceaccounts"))
        kubectl("apply", "-f", "-", input=json.dumps(helper()))
        kubectl("expose", "pod", "helper", "--port=8000")
        values = [f"image.registry={REGISTRY}", f"image.tag={images.TAG}", "model.name=scripted"]
        values += ["model.baseUrl=http://helper:8000/v1", "orchestrator.settings.concurrency=64"]
        # A test turns the volume on. Until an upgrade speeds it up, a job takes minutes.
        values += ["valkey.persistence.enabled=false", "orchestrator.settings.job_concurrency=1"]
        values += [f"tls.hosts={{{WEB_HOST},{GRPC_HOST}}}"]
        values += ["web.ingress.enabled=true", "web.ingress.host=mathvote.example"]
        # Small enough for a rolling upgrade on two cores, and with a fixed number of replicas.
        for part in ("orchestrator", "executor"):
            values += [f"{part}.resources.requests.cpu=100m", f"{part}.autoscaling.maxReplicas=2"]
        if not REGISTRY:
            values += [f"valkey.image={images.VALKEY}", f"postgres.image={images.POSTGRES}"]
        upgrade(*values)

        file = tmp_path_factory.mktemp("tenants") / "tenants.json"
        file.write_bytes(secret("tenants", "tenants.json"))
        keys = {"first": secret("first-key", "api-key").decode()}
        for name, rate in (("small", 6), ("busy", "unlimited"), ("batches", "unlimited")):
            mathvote("tenants", "add", name, "--requests-per-minute", rate, "--tenants", file)
            keys[name] = mathvote("keys", "issue", name, "--tenants", file).stdout.strip()
        granted = ("--sandbox", "--runs-per-minute=unlimited", "--tenants", file)
        mathvote("tenants", "set", "busy", *granted)
        patch = {"stringData": {"tenants.json": file.read_text("utf-8")}}
        kubectl(
            "patch",
            "secret",
            "mathvote-tenants",
            "--patch-file=/dev/stdin",
            input=json.dumps(patch),
        )
        ready("executor", 2)
        for pod in ready("orchestrator", 2):
            kubectl("annotate", "pod", pod, "refresh=now")  # Or the kubelet takes a minute.
            patiently(lambda pod=pod: '"tenants": 4' in kubectl("logs", pod), 180)
        yield keys
    finally:
        print(kubectl("get", "pods"), kubectl("get", "events", "--field-selector=type=Warning"))
        kubectl("delete", "namespace", NAMESPACE, f"--wait={bool(REGISTRY)}")


def test_the_namespace_really_enforces_restricted(keys):
    done = subprocess.run(
        [*KUBECTL, "run", "plain", "--image=none", "--dry-run=server"],
        capture_output=True,
        text=True,
    )
    assert "violates PodSecurity" in done.stderr


def test_a_key_gets_an_answer_over_tls_and_no_key_is_refused(keys):
    assert (ask(keys["first"], 1), ask("", 1)) == ({"answered": 1}, {"API_KEY_INVALID": 1})
    assert "Answer: 42" in helm("test", "mathvote", "--logs")


def test_the_web_port_speaks_each_protocol_with_the_same_keys(keys):
    key, question = keys["busy"], "20 and 22"
    call = {"name": "solve", "arguments": {"question": question}}
    answers = [
        over_the_web(key, "/v1/solve", question=question),
        over_the_web(key, "/v1/check", question=question, answer="42"),
        over_the_web(key, "/v1/chat/completions", messages=[{"role": "user", "content": question}]),
        over_the_web(key, "/mcp", jsonrpc="2.0", id=1, method="tools/call", params=call),
        over_the_web(key, "/v1/run", code="import scipy.special as s\nprint(s.comb(9, 5) / 3)"),
    ]
    for status, body in answers:
        assert (status, bool(re.search(r'"(answer|stdout)": ?"42', body))) == (200, True), body
    assert "<title>mathvote" in over_the_web("none", "/")[1]
    assert over_the_web("none", "/v1/solve", question=question)[0] == 401
    assert over_the_web(keys["first"], "/v1/run", code="result = 1")[0] == 403


def test_usage_records_move_to_a_volume_and_outlive_valkeys_pod(keys):
    before = usage_of("busy")
    assert sum(row["requests"] + row["runs"] for row in before) == 5
    without_volume = ready("valkey", 1)
    upgrade("valkey.persistence.enabled=true")
    assert ready("valkey", 1).keys() != without_volume.keys()
    assert patiently(lambda: usage_of("busy"), 60) == before
    kubectl("delete", "pod", *ready("valkey", 1))
    ready("valkey", 1)
    assert patiently(lambda: usage_of("busy"), 60) == before


def test_a_gateway_carries_calls_along_the_routes(keys, tmp_path):
    if REGISTRY:
        pytest.skip("needs the private cluster, since it installs stand-in CRDs")
    authority = tmp_path / "ca.crt"
    authority.write_bytes(secret("server-tls", "ca.crt"))
    headers = {"authorization": f"Bearer {keys['busy']}"}
    request = urllib.request.Request(
        f"https://{WEB_HOST}/v1/solve", b'{"question": "20 and 22"}', headers
    )

    def answer_over_the_web():
        try:
            trusting = ssl.create_default_context(cafile=authority)
            with urllib.request.urlopen(request, context=trusting) as response:
                return json.load(response)["answer"]
        except urllib.error.URLError as error:  # Until the Gateway has read the routes.
            print(error)
            return None

    with traefik_gateway(tmp_path / "traefik.log"):
        values = ["gateway.enabled=true", "gateway.parentRefs[0].name=public"]
        values += [f"gateway.webHost={WEB_HOST}", f"gateway.grpcHost={GRPC_HOST}"]
        upgrade(*values, "gateway.grpcRouteKind=HTTPRoute")
        assert patiently(answer_over_the_web, 60) == "42"
        with Client(f"{GRPC_HOST}:443", server_ca=authority, api_key=keys["busy"]) as client:
            assert client.solve("20 and 22").answer == "42"

        # Traefik accepts a GRPCRoute, but does not apply a BackendTLSPolicy to one.
        upgrade("gateway.grpcRouteKind=GRPCRoute")
        for condition in ("Accepted", "ResolvedRefs"):
            state = f'{{.status.parents[0].conditions[?(@.type=="{condition}")].status}}'
            kubectl("wait", "grpcroute/mathvote-grpc", f"--for=jsonpath={state}=True")


def test_the_guards_hold_in_the_executors_pod(keys):
    pod = min(ready("executor", 2))
    credentials = grpc.ssl_channel_credentials(
        *(secret("client-tls", k) for k in ("ca.crt", "tls.key", "tls.crt"))
    )
    with subprocess.Popen(
        [*KUBECTL, "port-forward", pod, ":50052"], stdout=subprocess.PIPE, text=True
    ) as forward:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", forward.stdout.readline())[0]
            sandbox = Sandbox(
                address, credentials, f"mathvote-executor.{NAMESPACE}.svc.cluster.local"
            )
            with Suite(sandbox, [*KUBECTL, "exec", "-i", pod, "--", "python3"]) as suite:
                assert_guards_hold(suite.check_all())
        finally:
            forward.terminate()


def test_work_spreads_over_the_executors(keys):
    before = {pod: runs_on(pod) for pod in ready("executor", 2)}
    assert ask(keys["busy"], 20) == {"answered": 20}
    assert all(runs_on(pod) - count >= 5 for pod, count in before.items())


def test_under_rising_load_the_autoscaler_adds_executors_that_take_their_share(keys):
    old = set(ready("executor", 2))
    patiently(lambda: executors_cpu_percent() < 70, 120)
    upgrade("executor.autoscaling.maxReplicas=3")
    assert set(ready("executor", 2)) == old
    program = json.dumps({"code": "result = sum(range(2_000_000))"})
    command = web_driver(keys["busy"], "/v1/run", program, "rising")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as load:
        (new,) = set(ready("executor", 3)) - old
        # Each orchestrator finds the new one within a connection's age.
        patiently(lambda: runs_on(new), 120)
        time.sleep(20)
        before = {pod: runs_on(pod) for pod in (*old, new)}
        patiently(lambda: runs_on(new) > before[new] + 50, 120)
        gained = {pod: runs_on(pod) - count for pod, count in before.items()}
        met = json.loads(load.communicate()[0])
    print(met, gained)
    assert list(met) == ["ok"]
    assert gained[new] > 0.25 * sum(gained.values())
    upgrade("executor.autoscaling.minReplicas=3")


def executors_cpu_percent():
    status = json.loads(kubectl("get", "hpa", "mathvote-executor", "-ojson"))["status"]
    (metric,) = status.get("currentMetrics") or [{}]
    return metric.get("resource", {}).get("current", {}).get("averageUtilization", 100)


def test_two_orchestrators_enforce_one_quota(keys):
    met = Counter()
    for pod in ready("orchestrator", 2):
        inside = [
            *KUBECTL,
            "exec",
            pod,
            "--",
            "python3",
            "-c",
            DRIVER.replace("/tls/", "/secrets/server/"),
        ]
        met.update(json.loads(run(*inside, "localhost:50051", keys["small"], 5)))
    assert met == {"answered": 6, "RATE_LIMIT": 4}


def in_session(keys, session, code):
    status, body = over_the_web(keys["busy"], "/v1/run", code=code, session=session)
    return status, json.loads(body)


def roll(*parts, **values):
    """Replaces every pod of `parts`, as a new release would."""
    counts = {"orchestrator": 2, "executor": 3}
    old = {pod for part in parts for pod in ready(part, counts[part])}
    settings = (f"orchestrator.settings.{name}={value}" for name, value in values.items())
    upgrade(*settings, *(f"{part}.podAnnotations.release=at-{time.time_ns()}" for part in parts))
    for part in parts:
        kubectl("rollout", "status", f"deployment/mathvote-{part}")
        assert not old & set(ready(part, counts[part]))


def test_a_session_survives_an_upgrade_of_the_orchestrators(keys):
    session = in_session(keys, "new", "total = 0")[1]["session"]
    roll("orchestrator")
    # Each call takes a new connection, and so either orchestrator.
    for count in range(1, 7):
        status, reply = in_session(keys, session, "total += 1\nprint(total)")
        assert (status, reply.get("stdout")) == (200, f"{count}\n"), reply


def test_an_upgrade_and_a_killed_executor_lose_no_call_or_row_and_a_lost_session_says_so(keys):
    certificate, stores = secret("server-tls", "tls.crt"), ready("valkey", 1) | ready("postgres", 1)
    session = in_session(keys, "new", "total = 0")[1]["session"]
    batch = job_step(keys["batches"], "submit", ROWS)
    done = patiently(
        lambda: job_step(keys["batches"], "status", batch)["request_counts"]["completed"]
    )
    with subprocess.Popen(
        driver(keys["busy"], 0), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as load:
        assert load.stdout.readline() == "started\n"
        roll("orchestrator", "executor", job_concurrency=4)
        victim = min(ready("executor", 3))
        patiently(lambda: runs_on(victim))
        kubectl("delete", "pod", victim, "--force", "--grace-period=0")
        ready("executor", 3)
        met = json.loads(load.communicate()[0])
    print(met)
    assert (list(met), met["answered"] > 100) == (["answered"], True)
    assert secret("server-tls", "tls.crt") == certificate
    assert ready("valkey", 1) | ready("postgres", 1) == stores

    status, reply = in_session(keys, session, "print(total)")
    assert (status, "SESSION_LOST" in json.dumps(reply)) == (404, True), reply

    answers = job_step(keys["batches"], "answers_of", batch)
    assert answers == {str(number): [str(number + 1)] for number in range(ROWS)}
    pages = "".join(map(metrics_of, ready("orchestrator", 2)))
    by_new_pods = sum(map(float, re.findall(r"^mathvote_job_rows_total\S* (\S+)", pages, re.M)))
    print(f"Of {ROWS} rows, the new orchestrators did {by_new_pods:.0f}.")
    assert 0 < by_new_pods <= ROWS - done
    assert sum(row["requests"] for row in usage_of("batches")) == ROWS

    kubectl("delete", "pod", *ready("postgres", 1))
    ready("postgres", 1)
    assert job_step(keys["batches"], "answers_of", batch) == answers
