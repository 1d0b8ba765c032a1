"""Takes the vote on a run's stored attempts, and marks it. No model or executor is needed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Decision, Solution
from mathvote.evaluation.paper import MAIN
from mathvote.evaluation.store import Solved, Store
from mathvote.solver.method import check_priority
from mathvote.tables.rows import Problem
from mathvote.voting.vote import Vote

_FIRM = (Decision.UNANIMOUS, Decision.MAJORITY)


def vote_of(store: Store, priority: str | None = None, min_agreement: int | None = None) -> Vote:
    """The rules with which the run was last made, unless others are given."""
    facts = store.facts()
    if not facts:
        raise BadInput(f"{store.folder} holds no problems yet. Run `mathvote eval` again")
    if priority is not None:
        check_priority(priority)
    return Vote(priority or facts["priority"], min_agreement or facts["min_agreement"])


@dataclass(frozen=True)
class Marked:
    problem: Problem
    solved: Solved
    solution: Solution
    agreement: Agreement

    def is_right(self, answer: Answer | None) -> bool:
        expected = self.problem.expected
        return bool(answer and expected and self.agreement.holds(answer, expected))

    @property
    def right(self) -> bool:
        return self.is_right(self.solution.value)

    @property
    def check(self) -> str:
        """What the vote says about the expected answer. It takes two tools to dispute one."""
        decision = self.solution.decision
        if self.right and decision is not Decision.TIE_BREAK:
            return "confirmed"
        firm = decision in _FIRM and self.solution.agreement > 1
        return "disputed" if firm and self.problem.expected else "unsure"


def mark(problem: Problem, solved: Solved, vote: Vote) -> Marked:
    agreement = Agreement(Question.of(problem.question), solved.equal)
    solution = vote.take(solved.attempts, agreement)
    return Marked(problem, solved, replace(solution, seconds=solved.seconds), agreement)


def mark_all(store: Store, vote: Vote) -> Iterator[tuple[Problem, Marked | None]]:
    """Every problem within the run's limit. A pending one comes with None."""
    for problem, variants in store.problems(store.facts()["limit"]):
        yield problem, mark(problem, variants[MAIN], vote) if MAIN in variants else None


def describe(problem: Problem, marked: Marked | None) -> dict[str, Any]:
    """A line of results.jsonl."""
    line = {
        "number": problem.number,
        "row": problem.line,
        "question": problem.question,
        "expected": problem.expected and problem.expected.written,
        "expected_unit": problem.expected and problem.expected.unit,
        "pending": marked is None,
        "right": marked and marked.right,
    }
    solution = marked.solution.to_dict() if marked else {}
    kept = ("answer", "unit", "decision", "agreement", "attempts", "candidates", "usage", "seconds")
    return line | {name: solution[name] for name in kept if name in solution}
