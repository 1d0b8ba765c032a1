"""What worked with a release works today, and each check notices a break of what it guards."""

import pytest

from tests.compatibility.checks import Baseline
from tests.compatibility.versions import RELEASES, TODAY, damaged, released
from tests.support.scripted import ScriptedModel

# For each check: a file of today's, a text in it, what replaces it, and what the check must say.
BREAKS = {
    "names": [
        ("__init__.py", '    "Usage",\n', "", "/python/Usage is gone"),
        ("protocols.py", "    shots: int\n", "    shots: int\n    more: int\n", "required"),
        ("blocking.py", "def solve(self, question", "def solve(self, text", "question is gone"),
        ("options.py", '"--dry-run",', '"--dry", "dry_run",', "--dry-run is gone"),
        ("settings.py", "    server_insecure: bool", "    plain: bool", "server_insecure is gone"),
        ("metrics.py", '"mathvote_tokens"', '"mathvote_words"', "mathvote_tokens is gone"),
    ],
    "json_fields": [("results.py", '"agreement":', '"support":', "/solve/agreement is gone")],
    "chart_values": [("values.yaml", "clusterDomain:", "domain:", "/clusterDomain is gone")],
    "client_and_tenants": [
        ("messages.py", "kind=answer.kind", 'kind="text"', "/number was 42.0"),
        ("tenants.py", "    created: str", "    made: str", "/tenants"),
    ],
    "finished_run": [("solved.py", '"work":', '"error": "a fault", "work":', "/error was None")],
    "half_done_run": [("batch.py", "if not problem.question or", "if variant or", "/pending")],
}


@pytest.fixture(scope="module", params=RELEASES)
def baseline(request, executor, tmp_path_factory):
    release = released(request.param, tmp_path_factory.mktemp("release"))
    model = ScriptedModel()
    yield Baseline(release, model, executor.address, tmp_path_factory.mktemp("baseline"))
    model.close()


@pytest.mark.parametrize("check", BREAKS)
def test_nothing_has_changed(baseline, check, tmp_path):
    assert getattr(baseline, check)(TODAY, tmp_path) == []


@pytest.mark.parametrize(
    ("check", "name", "old", "new", "complaint"),
    [(check, *each) for check, breaks in BREAKS.items() for each in breaks],
)
def test_a_break_is_noticed(baseline, check, name, old, new, complaint, tmp_path):
    later = damaged(tmp_path / "source", name, old, new)
    assert complaint in "\n".join(getattr(baseline, check)(later, tmp_path))
