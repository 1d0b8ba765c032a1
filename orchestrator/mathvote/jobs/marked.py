"""Takes the vote on a run's stored attempts, and marks it. No model or executor is needed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mathvote.answers.agreement import Agreement
from mathvote.answers.display import in_asked_form
from mathvote.answers.question import Question
from mathvote.checking.verdict import judge
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.options import NONE
from mathvote.domain.results import Check, Grade, Solution
from mathvote.jobs.recorded import conditions_of_run
from mathvote.jobs.solved import Solved
from mathvote.jobs.store import Store
from mathvote.jobs.variants import MAIN
from mathvote.marking import marker
from mathvote.solver.method import check_agreement, check_priority
from mathvote.tables.rows import Problem
from mathvote.tools.registry import Toolbox
from mathvote.voting.profile import read_profile
from mathvote.voting.vote import Vote, displayed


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
    keeps_rankings = bool(facts.get("profile")) and not profile
    keeps_rankings &= priority in (None, facts["priority"])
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
    """A problem with the vote on it, which is marked against the problem's key."""

    problem: Problem
    solved: Solved
    solution: Solution
    agreement: Agreement
    rules: Rules

    @cached_property
    def grade(self) -> Grade | None:
        """The mark of the voted answer. None if there is no answer, or no key."""
        return self._grade(self.solution.value)

    def is_right(self, answer: Answer | None) -> bool:
        """Whether an answer, such as one tool's, is marked correct."""
        grade = self.grade if answer is self.solution.value else self._grade(answer)
        return grade is not None and grade.verdict == "correct"

    @property
    def right(self) -> bool:
        """Whether the vote is right. Where the key says that there is no answer, a refusal is."""
        if self.problem.expects_no_answer:
            return self.solution.unanswerable is not None
        return self.is_right(self.solution.value)

    def check(self, given: Answer | str, question: Question | None = None) -> Check:
        """What the vote says about an answer. `question` can say how its numbers are written."""
        agreement = replace(self.agreement, question=question or self.agreement.question)
        target, tools = self.rules.target_confidence, self.rules.tools
        return judge(given, self.solution, agreement, target=target, tools=tools)

    def outcome(self) -> Solution | Check:
        """What the vote says about the expected answer, if there is one."""
        if self.problem.expected is None:
            return self.solution
        return replace(self.check(self.problem.expected), **self.solved.wrong_step)

    def _grade(self, answer: Answer | None) -> Grade | None:
        question, key = self.agreement.question, self.problem.expected
        if answer is None or key is None:
            return None
        if self.problem.expects_no_answer:
            return Grade(verdict="incorrect")
        return marker.mark(
            in_asked_form(answer, question), key, question, equal=self.agreement.equal
        )


def mark(problem: Problem, solved: Solved, rules: Rules) -> Marked:
    """Takes the vote on a problem's stored attempts."""
    agreement = Agreement(Question(problem.question), solved.equal)
    if rules.keeps_rankings and "confidence" in solved.verdict:
        solution = rules.decide(solved.attempts, solved.ranking, solved.verdict["confidence"])
    else:
        solution = rules.take(solved.attempts, agreement)
    solution = displayed(solved.completing(solution), agreement.question)
    return Marked(problem, solved, solution, agreement, rules)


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
        "grade": marked.grade.to_dict() if marked and marked.grade else None,
    }
    solution = marked.solution.to_dict() if marked else {}
    # Here `number` is the problem's place, so the solution's own is left out.
    return line | {name: solution[name] for name in solution if name not in (*line, "request_id")}
