"""The chart on a real cluster. scripts/prove-cluster runs this; the tests go in order."""

import base64
import json
import os
import re
import secrets
import subprocess
import time
from collections import Counter
from pathlib import Path

import grpc
import pytest

from tests.guards.suite import Suite, assert_guards_hold
from tests.support import images, scripted
from tests.support.needs import need
from tests.support.processes import ROOT, eventually, mathvote
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.timeout(900)

CONTEXT, REGISTRY = os.environ.get("CLUSTER_CONTEXT"), os.environ.get("CLUSTER_REGISTRY", "")
NAMESPACE = f"mathvote-proof-{secrets.token_hex(3)}"
KUBECTL = ["kubectl", f"--context={CONTEXT}", f"--namespace={NAMESPACE}"]
DRIVER = Path(__file__).with_name("driver.py").read_text("utf-8")
WEB_DRIVER = Path(__file__).with_name("web_driver.py").read_text("utf-8")


def run(*command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def kubectl(*arguments, **how):
    return run(*KUBECTL, *arguments, **how)


def helm(*arguments):
    return run("helm", f"--kube-context={CONTEXT}", f"--namespace={NAMESPACE}", *arguments)


def upgrade(*values):
    settings = (f"--set={value}" for value in values)
    return helm(
        "upgrade",
        "mathvote",
        ROOT / "deploy/helm/mathvote",
        "--install",
        "--reuse-values",
        "--wait",
        "--timeout=8m",
        *settings,
    )


def secret(name, key):
    return base64.b64decode(
        json.loads(kubectl("get", "secret", f"mathvote-{name}", "-ojson"))["data"][key]
    )


def ready(part, count):
    """Waits for just `count` pods of `part`, all ready. Returns their addresses by name."""

    def settled():
        pods = json.loads(
            kubectl("get", "pods", "-ojson", "-l", f"app.kubernetes.io/component={part}")
        )["items"]
        good = [
            p
            for p in pods
            if "deletionTimestamp" not in p["metadata"]
            and p["status"].get("containerStatuses", [{}])[0].get("ready")
        ]
        return len(good) == len(pods) == count and {
            p["metadata"]["name"]: p["status"]["podIP"] for p in good
        }

    return eventually(settled, 300)


def driver(key, count, server="mathvote:50051"):
    return [
        *KUBECTL,
        "exec",
        "-i",
        "helper",
        "--",
        "python3",
        "-c",
        DRIVER,
        server,
        key,
        str(count),
    ]


def ask(key, count, **where):
    return json.loads(run(*driver(key, count, **where), stdin=subprocess.DEVNULL))


def web_driver(key, *arguments):
    return [*KUBECTL, "exec", "-i", "helper", "--", "python3", "-c", WEB_DRIVER, key, *arguments]


def over_the_web(key, path, **body):
    return json.loads(
        run(*web_driver(key, path, *[json.dumps(body)] * bool(body)), stdin=subprocess.DEVNULL)
    )


def runs_on(pod):
    return kubectl("logs", pod).count('"message": "execute"')


def helper():
    """One restricted pod holds the scripted model, and is where the callers run."""
    container = {
        "name": "helper",
        "image": f"{REGISTRY}/{images.ORCHESTRATOR}".lstrip("/"),
        "command": [
            "python3",
            "-c",
            Path(scripted.__file__).read_text("utf-8"),
            "0.0.0.0",
            "8000",
            "0.2",
        ],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "tls", "mountPath": "/tls"}],
    }
    authority = {
        "secretName": "mathvote-server-tls",
        "items": [{"key": "ca.crt", "path": "ca.crt"}],
    }
    spec = {
        "containers": [container],
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "volumes": [{"name": "tls", "secret": authority}],
        "terminationGracePeriodSeconds": 1,
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "helper", "labels": {"app": "helper"}},
        "spec": spec,
    }


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Installs the chart, and adds two tenants in the way that docs/operations.md gives."""
    need("cluster", CONTEXT, "needs a cluster: run scripts/prove-cluster")
    kubectl("create", "namespace", NAMESPACE)
    try:
        kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        eventually(lambda: "default" in kubectl("get", "serviceaccounts"))
        kubectl("apply", "-f", "-", input=json.dumps(helper()))
        kubectl("expose", "pod", "helper", "--port=8000")
        values = [f"image.registry={REGISTRY}", f"image.tag={images.TAG}", "model.name=scripted"]
        values += ["model.baseUrl=http://helper:8000/v1", "orchestrator.settings.concurrency=64"]
        values += ["valkey.persistence.enabled=true"]
        values += ["web.ingress.enabled=true", "web.ingress.host=mathvote.example"]
        # Small enough for a rolling upgrade on two cores, and with a fixed number of replicas.
        for part in ("orchestrator", "executor"):
            values += [f"{part}.resources.requests.cpu=100m", f"{part}.autoscaling.maxReplicas=2"]
        upgrade(*values, *([] if REGISTRY else [f"valkey.image={images.VALKEY}"]))

        file = tmp_path_factory.mktemp("tenants") / "tenants.json"
        file.write_bytes(secret("tenants", "tenants.json"))
        keys = {"first": secret("first-key", "api-key").decode()}
        for name, rate in (("small", 6), ("busy", "unlimited")):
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
            eventually(lambda pod=pod: '"tenants": 3' in kubectl("logs", pod), 180)
        yield keys
    finally:
        print(kubectl("get", "pods,events"))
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


def test_usage_records_outlive_valkeys_pod(keys):
    def records():
        pod = min(ready("orchestrator", 2))
        command = [*KUBECTL, "exec", pod, "--", "mathvote", "usage", "--json", "--tenant=busy"]
        return json.loads(subprocess.run(command, capture_output=True).stdout).get("usage")

    before = records()
    assert sum(row["requests"] + row["runs"] for row in before) == 5
    kubectl("delete", "pod", *ready("valkey", 1))
    ready("valkey", 1)
    assert eventually(records) == before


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
    eventually(lambda: executors_cpu_percent() < 70, 120)
    upgrade("executor.autoscaling.maxReplicas=3")
    assert set(ready("executor", 2)) == old
    program = json.dumps({"code": "result = sum(range(2_000_000))"})
    command = web_driver(keys["busy"], "/v1/run", program, "rising")
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as load:
        (new,) = set(ready("executor", 3)) - old
        # Each orchestrator finds the new one within a connection's age.
        eventually(lambda: runs_on(new), 120)
        time.sleep(20)
        before = {pod: runs_on(pod) for pod in (*old, new)}
        eventually(lambda: runs_on(new) > before[new] + 50, 120)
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


def test_an_upgrade_and_a_killed_executor_lose_nothing(keys):
    old = set(ready("orchestrator", 2) | ready("executor", 3))
    certificate = secret("server-tls", "tls.crt")
    with subprocess.Popen(
        driver(keys["busy"], 0), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as load:
        assert load.stdout.readline() == "started\n"
        upgrade("orchestrator.podAnnotations.release=next", "executor.podAnnotations.release=next")
        for part in ("orchestrator", "executor"):
            kubectl("rollout", "status", f"deployment/mathvote-{part}")
        assert not old & set(ready("orchestrator", 2) | ready("executor", 3))
        victim = min(ready("executor", 3))
        eventually(lambda: runs_on(victim))
        kubectl("delete", "pod", victim, "--force", "--grace-period=0")
        ready("executor", 3)
        met = json.loads(load.communicate()[0])
    print(met)
    assert (list(met), met["answered"] > 100) == (["answered"], True)
    assert secret("server-tls", "tls.crt") == certificate
