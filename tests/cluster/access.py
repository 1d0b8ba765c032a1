"""How the proof reaches its cluster: kubectl, helm, and callers that run in a pod."""

import base64
import json
import os
import secrets
import subprocess
import time
from pathlib import Path

from tests.cluster.rendering import CHART
from tests.support import images, scripted
from tests.support.processes import eventually

CONTEXT, REGISTRY = os.environ.get("CLUSTER_CONTEXT"), os.environ.get("CLUSTER_REGISTRY", "")
NAMESPACE = f"mathvote-proof-{secrets.token_hex(3)}"
KUBECTL = ["kubectl", f"--context={CONTEXT}", f"--namespace={NAMESPACE}"]
DRIVER = Path(__file__).with_name("driver.py").read_text("utf-8")
WEB_DRIVER = Path(__file__).with_name("web_driver.py").read_text("utf-8")
BATCH_DRIVER = Path(__file__).with_name("batch_driver.py").read_text("utf-8")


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
        CHART,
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


def patiently(condition, seconds=300):
    """As `eventually`, but it asks once a second, since each question starts a program."""
    return eventually(lambda: condition() or time.sleep(1), seconds)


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

    return patiently(settled)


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
    command = web_driver(key, path, *[json.dumps(body)] * bool(body))
    return json.loads(run(*command, stdin=subprocess.DEVNULL))


def job_step(key, step, argument):
    command = ("python3", "-c", BATCH_DRIVER, key, step, argument)
    return json.loads(kubectl("exec", "helper", "--", *command))


def usage_of(tenant):
    """Its rows of usage, or None while Valkey is away."""
    pod = min(ready("orchestrator", 2))
    command = [*KUBECTL, "exec", pod, "--", "mathvote", "usage", "--json", f"--tenant={tenant}"]
    return json.loads(subprocess.run(command, capture_output=True).stdout).get("usage")


def metrics_of(pod):
    script = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:9090/metrics').read().decode())"
    return kubectl("exec", pod, "--", "python3", "-c", script)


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
