"""Takes the vote on a run's stored attempts, and marks it. No model or executor is needed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.checking.verdict import judge
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.results import Check, Solution
from mathvote.domain.settings import NONE
from mathvote.jobs.recorded import conditions_of_run
from mathvote.jobs.solved import Solved
from mathvote.jobs.store import Store
from mathvote.jobs.variants import MAIN
from mathvote.solver.method import check_agreement, check_priority
from mathvote.tables.rows import Problem
from mathvote.tools.registry import Toolbox
from mathvote.voting.profile import read_profile
from mathvote.voting.vote import Vote

_IN_RESULTS = (
    *("answer", "unit", "confidence", "unanswerable", "unanswerable_detail", "explanation"),
    *("decision", "agreement", "attempts", "candidates", "usage", "usage_by_model", "seconds"),
)


@dataclass(frozen=True, kw_only=True)
class Rules(Vote):
    """The vote on a stored run.

    Attributes:
        keeps_rankings: Candidates stay as a profile ranked them when the problem was solved.
        tools: How many the user chose.
    """

    keeps_rankings: bool = False
    target_confidence: float = 0.9
    tools: int = 3


def vote_of(
    store: Store,
    priority: str | None = None,
    min_agreement: int | None = None,
    min_confidence: float | None = None,
    profile: str | None = None,
) -> Rules:
    """The rules with which the run was last made, unless others are given."""
    facts = store.facts()
    if not facts:
        raise BadInput(f"{store.folder} holds no problems yet. Run `mathvote eval` again")
    tools = facts["settings"].get("tools", ())
    if priority is not None and priority not in tools:
        check_priority(priority, Toolbox())
    if min_agreement and tools:
        check_agreement(min_agreement, len(tools))
    named = read_profile(Path(profile)) if profile and profile != NONE else None
    if named and (difference := named.conditions.difference(conditions_of_run(store))):
        raise BadInput(f"the profile {profile} does not fit this run: it was fitted {difference}")
    keeps_rankings = bool(facts.get("profile")) and not (priority or profile)
    if min_confidence and not (named or keeps_rankings):
        raise BadInput("a minimum confidence needs a profile. Name one with --profile")
    if min_confidence is None:
        min_confidence = facts.get("min_confidence", 0.0) if named or keeps_rankings else 0.0
    return Rules(
        priority or facts["priority"],
        min_agreement or facts["min_agreement"],
        min_confidence,
        named,
        keeps_rankings=keeps_rankings,
        target_confidence=facts.get("target_confidence", Rules.target_confidence),
        tools=len(tools) or Rules.tools,
    )


@dataclass(frozen=True)
class Marked:
    problem: Problem
    solved: Solved
    solution: Solution
    agreement: Agreement
    rules: Rules

    def is_right(self, answer: Answer | None) -> bool:
        expected = self.problem.expected
        return bool(answer and expected and self.agreement.holds(answer, expected))

    @property
    def right(self) -> bool:
        """Whether the vote is right. Where the key says that there is no answer, a refusal is."""
        if self.problem.expects_no_answer:
            return self.solution.unanswerable is not None
        return self.is_right(self.solution.value)

    def outcome(self) -> Solution | Check:
        """What the vote says about the expected answer, if there is one."""
        problem, solution, rules = self.problem, self.solution, self.rules
        if problem.expected is None:
            return solution
        result = judge(
            problem.expected,
            solution,
            self.agreement,
            target=rules.target_confidence,
            tools=rules.tools,
        )
        return replace(result, **self.solved.wrong_step)


def mark(problem: Problem, solved: Solved, rules: Rules) -> Marked:
    agreement = Agreement(Question.of(problem.question), solved.equal)
    if rules.keeps_rankings and "confidence" in solved.verdict:
        solution = rules.decide(solved.attempts, solved.ranking, solved.verdict["confidence"])
    else:
        solution = rules.take(solved.attempts, agreement)
    return Marked(problem, solved, solved.completing(solution), agreement, rules)


def mark_all(store: Store, rules: Rules) -> Iterator[tuple[Problem, Marked | None]]:
    """Every problem within the run's limit. A pending one comes with None."""
    for problem, variants in store.problems(store.facts()["limit"]):
        solved = variants.get(MAIN)
        yield problem, mark(problem, solved, rules) if solved and not solved.is_stale else None


def describe(problem: Problem, marked: Marked | None) -> dict[str, Any]:
    """A line of results.jsonl."""
    line = {
        "number": problem.number,
        **({"sheet": problem.sheet} if problem.sheet else {}),
        "row": problem.line,
        "question": problem.question,
        "expected": problem.expected and problem.expected.written,
        "expected_unit": problem.expected and problem.expected.unit,
        "columns": problem.columns,
        "pending": marked is None,
        "right": marked and marked.right,
    }
    solution = marked.solution.to_dict() if marked else {}
    return line | {name: solution[name] for name in _IN_RESULTS if name in solution}
