"""What a release printed, served and stored is the same today."""

import pytest

from tests.compatibility.checks import Baseline, changes
from tests.compatibility.versions import RELEASES, TODAY, released
from tests.support.scripted import ScriptedModel

CHECKS = ("json_fields", "chart_values", "client_and_tenants", "finished_run", "half_done_run")


@pytest.fixture(scope="module", params=RELEASES)
def baseline(request, executor, tmp_path_factory):
    release = released(request.param, tmp_path_factory.mktemp("release"))
    model = ScriptedModel()
    yield Baseline(release, model, executor.address, tmp_path_factory.mktemp("baseline"))
    model.close()


@pytest.mark.parametrize("check", CHECKS)
def test_nothing_has_changed(baseline, check, tmp_path):
    assert getattr(baseline, check)(TODAY, tmp_path) == []


@pytest.mark.parametrize(
    ("later", "complaints"),
    [
        ({"a": [{"b": 1, "added": 2}], "seconds": 2.0}, []),
        ({"a": [{}], "seconds": 1.0}, ["/a/0/b is gone"]),
        ({"a": [{"b": "1"}], "seconds": 1.0}, ["/a/0/b was 1, and is '1'"]),
        (
            {"a": [], "seconds": None},
            ["/a was [{'b': 1}], and is []", "/seconds was 1.0, and is None"],
        ),
    ],
)
def test_a_break_is_noticed_and_an_addition_is_none(later, complaints):
    assert list(changes({"a": [{"b": 1}], "seconds": 1.0}, later)) == complaints
