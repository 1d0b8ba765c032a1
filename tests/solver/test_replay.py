"""Solves saved replies, with the real calculator and sandbox, and pins each verdict.

The replies were written for this project, in the styles and with the faults that models have.
The verdicts are those of release 0831f68. Change one only to correct it.
"""

import itertools

import pytest

from mathvote import Solver
from tests.support.needs import cases


def replay(case, model, wiring):
    """Each tool gives its replies in order, and then its last one again."""
    replies = {
        tool: itertools.chain(texts, itertools.repeat(texts[-1]))
        for tool, texts in case["replies"].items()
    }
    model.script = lambda c: case["answer_alone"] if c.is_extraction else next(replies[c.tool])
    with Solver(**wiring, **case["settings"]) as solver:
        solution = solver.solve(case["question"])
    return {
        "answer": solution.answer,
        "decision": solution.decision,
        "agreement": solution.agreement,
        "calls": sum(each.usage.model_calls for each in solution.attempts),
        "attempts": [f"{each.tool}: {each.answer or each.cause}" for each in solution.attempts],
    }


@pytest.mark.parametrize("case", cases("replay"))
def test_verdict(case, model, wiring):
    assert replay(case, model, wiring) == case["verdict"]
