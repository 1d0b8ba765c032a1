from dataclasses import replace

import pytest

from mathvote.models import failover


@pytest.fixture(autouse=True)
def brief_pauses(monkeypatch):
    """In this process, retries are as many as ever, with a fiftieth of the pause between them."""
    monkeypatch.setattr(failover, "_RETRIES", replace(failover._RETRIES, first_pause=0.01))
