import json
from contextlib import ExitStack

import httpx2
import pytest

from mathvote.transport import certificates
from tests.server.harness import FRIEND, WEB, Tenants, Valkey
from tests.support.needs import need_programs
from tests.support.processes import start_orchestrator
from tests.support.profiles import write_profile
from tests.support.scripted import ScriptedModel


@pytest.fixture
def tenants(tmp_path):
    return Tenants(tmp_path / "tenants.json")


@pytest.fixture
def tls(tmp_path):
    certificates.write_all(tmp_path / "tls", [], [], 1)
    return tmp_path / "tls"


@pytest.fixture
def valkey(tmp_path):
    need_programs("valkey-server")
    server = Valkey(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def replica(model, executor, tenants):
    with ExitStack() as stack:
        flags = ("--executor", executor.address, "--tenants", tenants.path, "--max-tokens", 200)
        flags += ("--drain-timeout", 0)
        yield lambda *more: stack.enter_context(start_orchestrator(model.url, *flags, *more))


@pytest.fixture(scope="module")
def server(executor, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("web"), ScriptedModel()
    models = {"other": {"profile": str(write_profile(folder / "other.json", "other", weights={}))}}
    flags = ["--executor", executor.address, "--allow-origin", FRIEND, *WEB, "--allow-model=bare"]
    flags += ["--profile", write_profile(folder / "profile.json")]
    with start_orchestrator(
        model.url, *flags, env={"MATHVOTE_MODELS": json.dumps(models)}
    ) as server:
        yield server
    model.close()


@pytest.fixture
def http(server):
    with httpx2.Client(base_url=server.web, trust_env=False, timeout=60) as client:
        yield client
