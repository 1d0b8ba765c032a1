from contextlib import ExitStack

import pytest

from mathvote.transport import certificates
from tests.server.harness import Tenants, Valkey
from tests.support.needs import need_programs
from tests.support.processes import start_orchestrator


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
        yield lambda *more: stack.enter_context(start_orchestrator(model.url, *flags, *more))
