import json
import os
import secrets
import shutil
import ssl
import subprocess
import urllib.request

import pytest

from mathvote import Client, MathvoteError
from mathvote.models.embedded.catalog import SMALL
from tests.support import images
from tests.support.needs import need, need_programs
from tests.support.processes import ROOT, free_port


def test_compose_solves_a_problem_on_the_embedded_model(tmp_path):
    need_programs("valkey-server")
    cache = pytest.importorskip("mathvote.models.embedded.cache", reason="needs the extra 'local'")
    model = cache.locate(SMALL)
    need(
        "model",
        model.exists(),
        f"needs the embedded model (3.4 GB); solve once with --model {SMALL}",
    )
    images.build_valkey()
    # The one change: the model is this machine's copy, to save a second download.
    volume = f"{model}:/cache/mathvote/{model.name}:ro"
    (tmp_path / "model.yaml").write_text(
        json.dumps(
            {
                "services": {
                    "orchestrator": {"volumes": [volume], "environment": {"MATHVOTE_MODEL": SMALL}}
                }
            }
        )
    )
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    files = ["-f", ROOT / "deploy/compose.yaml", "-f", tmp_path / "model.yaml"]
    project, port = f"mathvote-test-{secrets.token_hex(3)}", free_port()
    env = os.environ | {"TAG": images.TAG, "VALKEY_IMAGE": images.VALKEY, "PORT": str(port)}
    env["WEB_PORT"] = str(free_port())

    def compose(*arguments):
        done = subprocess.run(
            [*program, "-p", project, *files, *arguments],
            env=env,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    try:
        compose("up", "--detach")
        question = "A shelf has 19 books, and gets 23 more. How many has it now?"
        result = json.loads(
            compose("run", "--rm", "-T", "client", "solve", "--json", "--shots=1", question)
        )
        assert (result["answer"], result["attempts"][0]["tool"]) == ("42", "code")
        assert result["attempts"][0]["error"] is None

        (tmp_path / "ca.crt").write_text(
            compose("exec", "-T", "orchestrator", "cat", "/secrets/ca.crt")
        )
        with (
            Client(f"localhost:{port}", server_ca=tmp_path / "ca.crt") as stranger,
            pytest.raises(MathvoteError, match="API key"),
        ):
            stranger.solve(question)
        trusting = ssl.create_default_context(cafile=tmp_path / "ca.crt")
        with urllib.request.urlopen(
            f"https://localhost:{env['WEB_PORT']}/", context=trusting
        ) as page:
            assert b"<title>mathvote</title>" in page.read()
        assert "Valkey is down" not in compose("logs", "orchestrator")
        assert compose("exec", "-T", "executor", "ls", "/secrets").split() == [
            "ca.crt",
            "executor.crt",
            "executor.key",
        ]
        (executor,) = json.loads(images.docker("inspect", compose("ps", "-q", "executor")))
        (network,) = executor["NetworkSettings"]["Networks"]
        assert json.loads(images.docker("network", "inspect", network))[0]["Internal"]
    finally:
        compose("down", "--volumes", "--timeout", "5")
