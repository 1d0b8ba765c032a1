"""The vote. The solver and a stored run both take it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mathvote.answers.agreement import Agreement
from mathvote.answers.display import display
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Candidate, Decision, Solution, usage_by_model
from mathvote.voting.evidence import case_of
from mathvote.voting.profile import Profile
from mathvote.voting.weighing import probabilities, ranking

NO_PRIORITY = "none"
# A tool tends to repeat its own mistakes, so each further attempt of it counts for less.
REPEAT_WEIGHT = 0.5
# No fit on some hundreds of problems can tell more than this.
_PLACES, _SUREST = 3, 0.999


def support(candidate: Candidate) -> float:
    """The weight of the attempts behind a candidate."""
    return candidate.agreement + REPEAT_WEIGHT * (len(candidate.tools) - candidate.agreement)


@dataclass(frozen=True)
class Vote:
    """The rules of a vote.

    Attributes:
        priority: The tool that breaks a tie. With "none", a tie has no answer.
        min_agreement: How many different tools must support the answer.
        profile: Weighs the attempts. With none, every tool counts the same.
    """

    priority: str
    min_agreement: int = 1
    min_confidence: float = 0.0
    profile: Profile | None = None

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
        if self.profile is None:
            return self.decide(attempts, _stronger_first(candidates, attempts, agreement), None)
        profile = self.profile
        case = case_of(attempts, candidates, agreement, profile.usual)
        chances = probabilities(case, profile.weights, profile.caution(case.question))
        places = ranking(case, profile.weights, chances)
        confidence = min(round(chances[places[0]], _PLACES), _SUREST) if places else 0.0
        solution = self.decide(attempts, tuple(candidates[n] for n in places), confidence)
        return replace(solution, confidence_basis=profile.basis)

    def decide(
        self,
        attempts: tuple[Attempt, ...],
        candidates: tuple[Candidate, ...],
        confidence: float | None,
    ) -> Solution:
        """Returns the solution for candidates that are ranked already."""
        ballots = sum(attempt.value is not None for attempt in attempts)
        leader = self.leader(candidates)
        if (
            leader is None
            or leader.agreement < self.min_agreement
            or (confidence or 0) < self.min_confidence
        ):
            decision = Decision.NONE
        elif ballots == 1:
            decision = Decision.SINGLE
        elif _is_tied(candidates, _votes if confidence is not None else support):
            decision = Decision.TIE_BREAK
        else:
            decision = Decision.UNANIMOUS if len(leader.tools) == ballots else Decision.MAJORITY
        return Solution(
            decision=decision,
            candidates=candidates,
            attempts=attempts,
            confidence=confidence,
            usage_by_model=usage_by_model((each.model, each.usage) for each in attempts),
        )

    def leader(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """The candidate that wins if no level of agreement or confidence is required."""
        if not candidates or (self.priority == NO_PRIORITY and _is_tied(candidates, support)):
            return None
        return candidates[0]


def displayed(solution: Solution, question: Question) -> Solution:
    """The solution with its `display`, which only the last vote on a problem needs."""
    answers = [attempt.value for attempt in solution.attempts if attempt.value]
    shown = display(solution.value, question, answers) if solution.value else None
    return replace(solution, display=shown)


def _votes(candidate: Candidate) -> float:
    return len(candidate.tools)


def _is_tied(candidates: Sequence[Candidate], measure: Callable[[Candidate], float]) -> bool:
    """Whether the winner has no more than another."""
    return any(measure(rival) >= measure(candidates[0]) for rival in candidates[1:])


def _stronger_first(
    candidates: tuple[Candidate, ...], attempts: Sequence[Attempt], agreement: Agreement
) -> tuple[Candidate, ...]:
    """With no profile to say what the stronger model is worth, the others only break its ties."""
    stronger = [each.value for each in attempts if each.escalated and each.value]
    return tuple(
        sorted(candidates, key=lambda c: -sum(agreement.holds(c.value, each) for each in stronger))
    )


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
    found: list[Answer] = []
    for answer in answers:
        bare = answer.with_unit(None)
        lenders = answers if Agreement().takes_unit(answer) else ()
        units: list[str | None] = [
            each.unit
            for each in lenders
            if each.unit and Agreement().holds(bare, each.with_unit(None))
        ]
        found += map(answer.with_unit, units or [answer.unit])
    return list(dict.fromkeys(found))
