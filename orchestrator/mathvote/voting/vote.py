"""The vote. The solver and a stored run both take it here."""

from collections.abc import Sequence
from dataclasses import dataclass

from mathvote.answers.agreement import Agreement
from mathvote.answers.formulas import is_formula
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Candidate, Decision, Solution

NO_PRIORITY = "none"
# A tool tends to repeat its own mistakes, so each further attempt of it counts for less.
REPEAT_WEIGHT = 0.5


def support(candidate: Candidate) -> float:
    """The weight of the attempts behind a candidate."""
    return candidate.agreement + REPEAT_WEIGHT * (len(candidate.tools) - candidate.agreement)


@dataclass(frozen=True)
class Vote:
    """The rules of a vote.

    Attributes:
        priority: The tool that breaks a tie. With "none", a tie has no answer.
        min_agreement: How many different tools must support the answer.
    """

    priority: str
    min_agreement: int = 1

    def take(
        self, attempts: Sequence[Attempt], agreement: Agreement, tools: Sequence[str] = ()
    ) -> Solution:
        """Returns the solution that the attempts give.

        Args:
            attempts: Each tool's attempts must be in the order in which they were planned.
            agreement: Tells which answers to this question are the same.
            tools: Their order breaks a tie that the priority leaves open. By default, it is the
                order in which they appear in `attempts`.
        """
        order = list(dict.fromkeys([*tools, *(attempt.tool for attempt in attempts)]))
        attempts = tuple(sorted(attempts, key=lambda attempt: order.index(attempt.tool)))
        ballots = [(attempt.tool, attempt.value) for attempt in attempts if attempt.value]
        candidates = _rank(ballots, [self.priority, *order], agreement)
        decision = self._decide(candidates, len(ballots))
        return Solution(decision=decision, candidates=candidates, attempts=attempts)

    def leader(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """The candidate that wins if no level of agreement is required."""
        if not candidates or (self.priority == NO_PRIORITY and _is_tied(candidates)):
            return None
        return candidates[0]

    def _decide(self, candidates: Sequence[Candidate], ballots: int) -> Decision:
        leader = self.leader(candidates)
        if leader is None or leader.agreement < self.min_agreement:
            return Decision.NONE
        if ballots == 1:
            return Decision.SINGLE
        if _is_tied(candidates):
            return Decision.TIE_BREAK
        return Decision.UNANIMOUS if len(leader.tools) == ballots else Decision.MAJORITY


def _is_tied(candidates: Sequence[Candidate]) -> bool:
    return len(candidates) > 1 and support(candidates[0]) == support(candidates[1])


def _rank(
    ballots: Sequence[tuple[str, Answer]], preferred: Sequence[str], agreement: Agreement
) -> tuple[Candidate, ...]:
    """The candidates, best first. A ballot is a tool and its answer."""
    answers = _with_known_units([answer for _, answer in ballots])
    fullest = [a for a in answers if not any(agreement.restates(a, other) for other in answers)]
    places = []
    for number, answer in enumerate(fullest or answers):
        backing = [n for n, (_, other) in enumerate(ballots) if agreement.holds(answer, other)]
        candidate = Candidate(answer, tuple(ballots[n][0] for n in backing))
        lacks = [tool not in candidate.tools for tool in preferred]
        # A tool's first attempt is its likeliest, and the later ones are samples.
        standing = (-support(candidate), lacks, backing[0], not agreement.is_as_asked(answer))
        places.append((*standing, answer.written, answer.kind, number, candidate))
    candidates: list[Candidate] = []
    for *_, candidate in sorted(places):
        if not any(agreement.holds(candidate.value, better.value) for better in candidates):
            candidates.append(candidate)
    return tuple(candidates)


def _with_known_units(answers: Sequence[Answer]) -> list[Answer]:
    """The distinct answers. A bare one stands once for each unit that others give its number.

    Otherwise a bare 50 would have the support of both 50 m and 50 cm.
    """
    found = {}
    for answer in answers:
        bare = answer.with_unit(None)
        is_number = answer.kind != "text" or is_formula(answer.written)
        lenders = answers if is_number and not (answer.unit or answer.is_percentage) else ()
        units: list[str | None] = [
            each.unit
            for each in lenders
            if each.unit and Agreement().holds(bare, each.with_unit(None))
        ]
        for unit in units or [answer.unit]:
            found[answer, unit] = answer.with_unit(unit)
    return list(found.values())
