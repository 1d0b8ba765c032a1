"""The ways in which one run solves each problem: its own method, and any that it is set beside."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mathvote.solver.method import Method
from mathvote.tables.rows import Problem
from mathvote.voting.experiments import SelfConsistency, Survey

MAIN, BASELINE = "main", "self_consistency"
BASELINE_TOOL = "cot"


@dataclass(frozen=True)
class Variant:
    """`changes` are to the run's settings."""

    changes: Mapping[str, Any] = field(default_factory=dict)

    def method(self, method: Method, problem: Problem | None) -> Method:
        """With no problem, the method at its most costly."""
        return method.with_options(self.changes) if self.changes else method


@dataclass(frozen=True, kw_only=True)
class Baseline(Variant):
    """The commonest answer of the CoT Tool alone."""

    samples: int

    def method(self, method: Method, problem: Problem | None) -> Method:
        changes = {
            "tools": (BASELINE_TOOL,),
            "strategy": "adaptive",
            "max_calls": self.samples,
            "min_agreement": 1,
            "min_confidence": 0,
            "explain": False,
        }
        alone = replace(method.with_options(changes), profile=None)
        return replace(alone, experiment=SelfConsistency(**alone.planning()))


@dataclass(frozen=True, kw_only=True)
class Calibration(Variant):
    """`explore` is the share of problems that get every attempt although the opening agrees."""

    repeats: int
    explore: float
    stronger_tools: tuple[str, ...] | None

    def method(self, method: Method, problem: Problem | None) -> Method:
        opening = tuple(method.make_strategy().opening_tools())
        survey = Survey(
            **method.planning(),
            repeats=self.repeats,
            goes_on=problem is None or random.Random(problem.question).random() < self.explore,
            stronger_tools=(self.stronger_tools or opening) if method.escalate_to else (),
        )
        return replace(method, experiment=survey)
