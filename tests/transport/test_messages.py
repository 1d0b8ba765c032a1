"""Holds the models of options and results to their hand-written twins in solver.proto."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote import (
    Answer,
    Attempt,
    Candidate,
    Cause,
    Check,
    Decision,
    Grade,
    Run,
    Solution,
    Step,
    Usage,
)
from mathvote.domain.options import Options
from mathvote.domain.serialised import adapter
from mathvote.transport.messages import from_message, name_in_result, to_message
from mathvote_proto import solver_pb2 as pb

TWINS = {
    Solution: pb.SolveResponse,
    Check: pb.CheckResponse,
    Grade: pb.GradeResponse,
    Attempt: pb.Attempt,
    Candidate: pb.Candidate,
    Answer: pb.Answer,
    Step: pb.Step,
    Usage: pb.Usage,
    Run: pb.RunResponse,
}

texts = st.text(min_size=1, max_size=8)
seconds = st.integers(0, 10**6).map(lambda milliseconds: milliseconds / 1000)
usages = st.builds(Usage, *[st.integers(0, 2**20)] * 3)
answers = st.builds(
    Answer.with_unit, st.fractions().map(Answer.exact), st.sampled_from([None, "cm", "$"])
)
attempts = st.builds(
    Attempt,
    tool=texts,
    value=st.none() | answers,
    cause=st.none() | st.sampled_from(Cause),
    error=st.none() | texts,
    work=st.tuples(st.builds(Step, texts, st.text(max_size=8))),
    usage=usages,
    seconds=seconds,
    escalated=st.booleans(),
    surprisal=st.none() | seconds,
)
solutions = st.builds(
    Solution,
    decision=st.sampled_from(Decision),
    candidates=st.tuples(st.builds(Candidate, answers, st.tuples(texts))),
    attempts=st.tuples(attempts, attempts),
    confidence=st.none() | st.floats(0, 1),
    display=st.none() | texts,
    usage_by_model=st.dictionaries(texts, usages, max_size=2),
    seconds=seconds,
)


def test_the_options_are_those_of_the_contract():
    assert set(Options.model_fields) == set(pb.SolveOptions.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize("result", TWINS)
def test_a_result_has_the_fields_of_its_message(result):
    fields = adapter(result).json_schema(mode="serialization")["properties"]
    assert set(fields) == set(map(name_in_result, TWINS[result].DESCRIPTOR.fields))


@given(solutions)
def test_a_result_survives_the_wire_and_json(solution):
    check = Check(verdict="disputed", reason="why", near_miss="form", solution=solution)
    wire = to_message(check, pb.CheckResponse).SerializeToString()
    for copy in (
        from_message(pb.CheckResponse.FromString(wire), Check),
        Check.from_dict(check.to_dict()),
    ):
        assert (copy, copy.solution.usage_by_model) == (check, solution.usage_by_model)


def test_of_a_later_servers_new_values_the_least_is_claimed():
    candidate = to_message(Candidate(Answer.exact(1), ("cot",)), pb.Candidate)
    solution = pb.SolveResponse(decision=99, candidates=[candidate], attempts=[{"cause": 99}])
    check = from_message(pb.CheckResponse(verdict="new", near_miss="new", solution=solution), Check)
    assert (check.verdict, check.near_miss, check.solution.answer) == ("unsure", None, None)
    assert check.solution.attempts[0].cause is Cause.UNREADABLE
