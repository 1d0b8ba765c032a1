"""deploy/compose.yaml, started once. The tests go in order."""

import json
import os
import secrets
import shutil
import ssl
import subprocess
import urllib.request
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

import openai
import pytest

from mathvote import Client, MathvoteError
from mathvote.models.embedded.catalog import DEFAULT
from tests.cluster.batch_driver import answers_of, submit
from tests.support import images, scripted
from tests.support.needs import need, need_programs
from tests.support.processes import ROOT, eventually, free_port

QUESTION = "A shelf has 19 books, and gets 23 more. How many has it now?"
# The scripted model, with programs slow enough for their executor to be killed meanwhile.
MODEL = (
    Path(scripted.__file__)
    .read_text("utf-8")
    .replace('f"result = ', 'f"import time\\ntime.sleep({3 * (answer == 1000)})\\nresult = ')
)
UNTIL_BUSY = """
import time, urllib.request
while b"executor_running 1" not in urllib.request.urlopen("http://127.0.0.1:9090/metrics").read():
    time.sleep(0.1)
"""


class Stack:
    """A Compose project of the test's own, with the scripted model as a further service."""

    def __init__(self, folder):
        self.name, self.ca = f"mathvote-test-{secrets.token_hex(3)}", folder / "ca.crt"
        self.port, self.web_port = free_port(), free_port()
        self.variables = {
            "TAG": images.TAG,
            "VALKEY_IMAGE": images.VALKEY,
            "POSTGRES_IMAGE": images.POSTGRES,
            "PORT": str(self.port),
            "WEB_PORT": str(self.web_port),
            "OPENAI_BASE_URL": "http://model:8000/v1",
            "MATHVOTE_MODEL": "scripted",
        }
        model = ["python3", "-c", MODEL.replace("$", "$$"), "0.0.0.0", "8000"]
        self.changes = {
            "model": {"image": images.EXECUTOR, "entrypoint": model, "stop_signal": "SIGKILL"},
            "executor": {"environment": {"MATHVOTE_EXECUTOR_HTTP_LISTEN": "127.0.0.1:9090"}},
        }
        self._changes_file = folder / "changes.yaml"

    def compose(self, *arguments):
        self._changes_file.write_text(json.dumps({"services": self.changes}))
        program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
        files = ["-f", ROOT / "deploy/compose.yaml", "-f", self._changes_file]
        done = subprocess.run(
            [*program, "-p", self.name, *files, *arguments],
            env=os.environ | self.variables,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def containers(self, service):
        labels = (f"project={self.name}", f"service={service}")
        filters = (f"--filter=label=com.docker.compose.{label}" for label in labels)
        return images.docker("ps", "--quiet", *filters).split()

    def run_in(self, service, *command):
        return images.docker("exec", self.containers(service)[0], *command)

    def log(self, container):
        command = ["docker", "logs", container]
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)

    def client(self, key):
        return Client(f"localhost:{self.port}", server_ca=self.ca, api_key=key, strategy="paper")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    need_programs("valkey-server", "pg_config")
    images.build_stores()
    stack = Stack(tmp_path_factory.mktemp("compose"))
    try:
        stack.compose("up", "--detach", "--scale", "executor=2")
        reading = ("run", "--rm", "-T", "--entrypoint=cat", "client")
        text = stack.compose(*reading, "/client/key", "/client/ca.crt")
        stack.key, certificate = text.split("\n", 1)
        stack.ca.write_text(certificate)
        yield stack
    finally:
        stack.compose("down", "--volumes", "--timeout", "1")


def test_both_ports_speak_tls_and_a_stranger_is_refused(stack):
    with stack.client(None) as stranger, pytest.raises(MathvoteError, match="API key"):
        stranger.solve(QUESTION)
    trusting = ssl.create_default_context(cafile=stack.ca)
    with urllib.request.urlopen(f"https://localhost:{stack.web_port}/", context=trusting) as page:
        assert b"<title>mathvote</title>" in page.read()
    assert "Valkey is down" not in stack.log(*stack.containers("orchestrator"))


def test_the_executor_has_only_its_own_secrets_and_no_store_has_a_way_out(stack):
    names = stack.run_in("executor", "ls", "/secrets").split()
    assert names == ["ca.crt", "executor.crt", "executor.key"]
    networks = set()
    for service in ("executor", "valkey", "postgres"):
        (details,) = json.loads(images.docker("inspect", stack.containers(service)[0]))
        (network,) = details["NetworkSettings"]["Networks"]
        assert json.loads(images.docker("network", "inspect", network))[0]["Internal"]
        networks.add(network)
    assert len(networks) == 3


def test_a_solve_survives_a_killed_executor(stack):
    executors = stack.containers("executor")
    eventually(lambda: all("listening on" in stack.log(each) for each in executors), 180)
    with stack.client(stack.key) as client, ThreadPoolExecutor() as pool:
        watching = {
            pool.submit(images.docker, "exec", each, "python3", "-c", UNTIL_BUSY): each
            for each in executors
        }
        solving = pool.submit(client.solve, "999 and 1")
        first = wait([*watching, solving], return_when=FIRST_COMPLETED)[0].pop()
        first.result()
        images.docker("kill", watching[first])
        assert [attempt.answer for attempt in solving.result().attempts] == ["1000"] * 3


def test_usage_and_jobs_outlive_the_containers(stack):
    trusting = ssl.create_default_context(cafile=stack.ca)
    web = openai.OpenAI(
        base_url=f"https://localhost:{stack.web_port}/v1",
        api_key=stack.key,
        http_client=openai.DefaultHttpxClient(verify=trusting),
        max_retries=20,
    )
    batch = submit(web, 3)
    answers = answers_of(web, batch)
    assert answers == {"0": ["1"], "1": ["2"], "2": ["3"]}
    usage = ("orchestrator", "mathvote", "usage", "--json")
    before = json.loads(stack.run_in(*usage))["usage"]
    assert sum(row["requests"] for row in before) == 4

    # Killed, and with new containers: only what is on the volumes is left.
    services = ("orchestrator", "valkey", "postgres")
    images.docker("rm", "--force", *(stack.containers(service)[0] for service in services))
    stack.compose("up", "--detach")
    assert answers_of(web, batch) == answers
    assert json.loads(stack.run_in(*usage))["usage"] == before


def test_with_no_endpoint_it_solves_on_the_embedded_model(stack):
    cache = pytest.importorskip("mathvote.models.embedded.cache", reason="needs the extra 'local'")
    reason = "needs the embedded model (6.2 GB); solve once with no endpoint"
    need("model", cache.is_present(DEFAULT), reason)
    # The cache is this machine's, to save a second download.
    stack.changes["orchestrator"] = {"volumes": [f"{cache.root()}:/cache/mathvote:ro"]}
    stack.variables |= {"OPENAI_BASE_URL": "", "MATHVOTE_MODEL": ""}
    stack.compose("up", "--detach")
    solving = ("run", "--rm", "-T", "client", "solve", "--json", "--shots=1", QUESTION)
    result = json.loads(stack.compose(*solving))
    assert (result["answer"], result["attempts"][0]["tool"]) == ("42", "code")
    assert result["attempts"][0]["error"] is None
