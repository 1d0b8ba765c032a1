"""Fits a profile from a run's folder. No model is called."""

from typing import Any

from mathvote.calibration.examples import Example
from mathvote.calibration.fitting import Fitter
from mathvote.calibration.validation import Trial, cross_validate
from mathvote.domain.errors import BadInput
from mathvote.jobs.marked import mark_all, vote_of
from mathvote.jobs.recorded import conditions_of_run, planning_of_run
from mathvote.jobs.store import Store
from mathvote.voting.profile import Profile

FEWEST_PROBLEMS = 50
# More would take long, and tell little more.
MOST_PROBLEMS = 5_000


def check_enough(problems: int) -> None:
    if problems < FEWEST_PROBLEMS:
        raise BadInput(
            f"{problems} problems are too few to fit a profile. It takes at least "
            f"{FEWEST_PROBLEMS} with their answers, and 300 are better"
        )


def fit_run(store: Store, target: float) -> tuple[Profile, dict[str, Any]]:
    """Returns the profile, and the object that `mathvote calibrate --json` prints."""
    vote, facts = vote_of(store), store.facts()
    conditions = conditions_of_run(store)
    examples: list[Example] = []
    for problem, marked in mark_all(store, vote):
        if marked and problem.expected and marked.solved.prompts == conditions.prompts:
            examples.append(Example(marked.solved.attempts, marked.agreement, problem.expected))
        if len(examples) == MOST_PROBLEMS:
            break
    check_enough(len(examples))
    are_right = {e.is_right(each.value) for e in examples for each in e.attempts if each.value}
    if len(are_right) < 2:
        cure = "wrong. Add harder problems" if True in are_right else "right. Check the answers"
        raise BadInput(f"there is nothing to learn a confidence from: no attempt is {cure}")
    fitter = Fitter(examples, conditions, f"{len(examples)} problems of {facts['file']}")
    trial = Trial(planning_of_run(facts), vote.priority, target)
    figures = {"problems": len(examples), "rows": cross_validate(fitter, examples, trial)}
    return fitter.fit(examples), figures
