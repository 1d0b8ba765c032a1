"""Fits a profile from a run's folder. No model is called."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from mathvote.calibration.examples import Example
from mathvote.calibration.fitting import Fitter
from mathvote.calibration.unlabelled import opening_pair, with_estimated_truth
from mathvote.calibration.validation import Attempted, Trial, cross_validate
from mathvote.domain.errors import BadInput
from mathvote.jobs.marked import mark_all, vote_of
from mathvote.jobs.recorded import conditions_of_run, planning_of_run
from mathvote.jobs.store import Store
from mathvote.tables.rows import Problem
from mathvote.voting.profile import Profile

FEWEST_PROBLEMS = 50
# More would take long, and tell little more.
MOST_PROBLEMS = 5_000


def check_enough(problems: int) -> None:
    if problems < FEWEST_PROBLEMS:
        raise BadInput(
            f"{problems} problems are too few to fit a profile. It takes at least "
            f"{FEWEST_PROBLEMS}, and 300 are better"
        )


def fit_run(store: Store, target: float) -> tuple[Profile, dict[str, Any]]:
    """Returns the profile, and the object that `mathvote calibrate --json` prints."""
    facts = store.facts()
    problems = attempted(store, lambda problem: problem.expected is not None)
    examples = [each.example for each in problems]
    are_right = {bool(group.truth) for example in examples for group in example.groups}
    if len(are_right) < 2:
        cure = "wrong. Add harder problems" if True in are_right else "right. Check the answers"
        raise BadInput(f"there is nothing to learn a confidence from: no attempt is {cure}")
    fitter = Fitter(examples, conditions_of_run(store), _source(store, examples))
    trial = Trial(planning_of_run(facts), facts["priority"], target)
    figures = {"problems": len(examples), "rows": cross_validate(fitter, problems, trial)}
    return fitter.fit(examples), figures | {"basis": "measured"}


def fit_run_without_labels(store: Store) -> tuple[Profile, dict[str, Any]]:
    """As `fit_run`, but any keys are left aside, so there is no accuracy to report."""
    examples = with_estimated_truth([each.example for each in attempted(store)])
    fitter = Fitter(examples, conditions_of_run(store), _source(store, examples), "estimated")
    pair = opening_pair(examples)
    agreed = sum(each.agreed(pair) is not None for each in examples)
    figures = {"problems": len(examples), "basis": "estimated", "agreed": agreed}
    return fitter.fit(examples), figures


def attempted(
    store: Store, is_usable: Callable[[Problem], bool] = lambda problem: True
) -> list[Attempted]:
    """The run's problems that a fit can use. Raises BadInput if they are too few."""
    rules, prompts = vote_of(store), conditions_of_run(store).prompts
    usable = (
        Attempted(marked.solved.attempts, marked.agreement, functools.cache(marked.is_right))
        for problem, marked in mark_all(store, rules)
        if marked and is_usable(problem) and marked.solved.prompts == prompts
    )
    problems = list(itertools.islice(usable, MOST_PROBLEMS))
    check_enough(len(problems))
    return problems


def _source(store: Store, examples: Sequence[Example]) -> str:
    return f"{len(examples)} problems of {store.facts()['file']}"
