"""The default embedded model loads, and answers through both services."""

import pytest

from tests.support.needs import need, required
from tests.support.processes import MATHVOTE, Service

pytest.importorskip("onnx", reason="needs the extra 'local'")

from mathvote import Client
from mathvote.models.embedded import cache, catalog


@pytest.mark.timeout(1200)
def test_the_real_model_solves_a_problem_through_both_services(executor):
    """The model and what it has read of the examples are cached, so only the first run is long."""
    present = required("model") or cache.is_present(catalog.DEFAULT)
    need("model", present, "needs the embedded model (6.2 GB); solve once with no endpoint")
    runs_before = executor.metric("mathvote_executor_runs_total", '"ok"')
    with (
        Service.start([*MATHVOTE, "serve", "--executor", executor.address], None) as server,
        Client(server.address, strategy="paper", shots=1, request_timeout=1100) as client,
    ):
        solution = client.solve("A crate holds 13 rows of 7 pears. How many pears does it hold?")
    runs = executor.metric("mathvote_executor_runs_total", '"ok"') - runs_before
    # Each tool must reach the answer by its own work, and the program must run in that executor.
    assert [(each.tool, each.answer, each.model) for each in solution.attempts] == [
        (tool, "91", catalog.DEFAULT) for tool in ("math", "code", "cot")
    ]
    assert all("13" in each.work[0].text for each in solution.attempts)
    assert (solution.decision, solution.usage.model_calls, runs) == ("unanimous", 4, 1)
