"""What a vote says about someone's answer."""

from mathvote.answers.agreement import Agreement
from mathvote.answers.near_misses import near_miss
from mathvote.answers.values import with_unit
from mathvote.domain.answer import Answer
from mathvote.domain.results import Check, Decision, Solution

_NEAR_MISSES = {
    "unit": "The number fits, but in the wrong unit.",
    "rounding": "It is close: the difference is one of rounding.",
    "part": "Only a part of it is right.",
}
_UNANSWERABLE = {
    "missing_information": "The question lacks a fact",
    "contradictory": "The question contradicts itself",
    "not_math": "This is no math problem",
}


def judge(
    given: Answer, solution: Solution, agreement: Agreement, *, target: float, tools: int
) -> Check:
    """`target` is the confidence that a verdict needs, and `tools` how many the user chose."""
    voted = solution.value
    if voted is None:
        return Check(verdict="unsure", reason=why_no_answer(solution), solution=solution)
    agrees, shown = agreement.holds(voted, given), with_unit(voted)
    miss = None if agrees else near_miss(given, voted, agreement)
    if solution.confidence is not None:
        is_sure = solution.confidence >= target
        doubt = f"with a confidence of only {solution.confidence:.2f}"
    else:
        # A lone tool can confirm an answer, but it takes two to dispute one.
        is_backed = solution.agreement > 1 or (tools == 1 and agrees)
        is_sure = is_backed and solution.decision is not Decision.TIE_BREAK
        doubt = "by a tie-break" if is_backed else "from one tool alone"
    if is_sure:
        reason = f"The answer is {shown}" + ("." if agrees else f", not {with_unit(given)}.")
    else:
        reason = f"The vote {'also ' * agrees}gives {shown}, but {doubt}."
    return Check(
        verdict="unsure" if not is_sure else "confirmed" if agrees else "disputed",
        reason=f"{reason} {_NEAR_MISSES[miss]}" if miss else reason,
        near_miss=miss,
        solution=solution,
    )


def why_no_answer(solution: Solution) -> str:
    if solution.unanswerable:
        detail = solution.unanswerable_detail
        return _UNANSWERABLE[solution.unanswerable] + (
            f": {detail.rstrip('.')}." if detail else "."
        )
    return (
        "The vote was too unsure to give an answer."
        if solution.candidates
        else "No tool gave an answer."
    )
