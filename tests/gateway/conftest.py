import pytest

from tests.server.harness import Valkey
from tests.support.needs import need_programs


@pytest.fixture
def valkey(tmp_path):
    need_programs("valkey-server")
    server = Valkey(tmp_path)
    yield server
    server.stop()
