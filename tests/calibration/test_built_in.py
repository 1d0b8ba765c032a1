"""The shipped profile is what its committed table of evidence gives."""

import pytest

from benchmarks.accuracy import profile, sets
from mathvote.solver.profiles import built_in
from tests.support.needs import need_data


def test_the_table_gives_the_shipped_profile():
    made, shipped = profile.fit(), built_in()
    rounded = {"weights", "calls"}
    assert made.model_dump(exclude=rounded) == shipped.model_dump(exclude=rounded)
    assert made.weights == pytest.approx(shipped.weights, abs=0.005)
    assert made.calls.keys() == shipped.calls.keys()
    for call, worth in made.calls.items():
        assert worth.model_dump() == pytest.approx(shipped.calls[call].model_dump(), abs=0.002)


def test_no_measured_problem_is_fitted_on_even_damaged():
    need_data("numglue")
    fitted, measured = (
        {row.question for rows in each.values() for row in rows}
        for each in (sets.for_fitting(), sets.for_measuring())
    )
    assert len(fitted) >= 600
    premises = sets.rows_of("missing_premise/gsm8k_first300.jsonl")
    fitted |= {row["question"] for row in premises if row["insufficient_question"] in fitted}
    assert not fitted & measured
