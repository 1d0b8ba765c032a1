"""Tells when a question has no answer to find, and which fact is the cause.

While the tools agree and none abstains, nothing is asked. Otherwise it takes two signs: two sources
that abstain; one that abstains while the others make a number up; or either of those signs alone,
and the model's word when it is asked only this. A model also abstains where a problem is merely
hard, so a stronger one is heard first.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mathvote.answers.notation import normalize
from mathvote.answers.question import Question
from mathvote.answers.sentences import split_sentences
from mathvote.answers.statements import declines
from mathvote.domain.results import Attempt, Cause, Decision, Solution, Unanswerable
from mathvote.solver.review import Ask
from mathvote.voting.numbers import made_up_numbers
from mathvote.voting.sources import Source
from mathvote.voting.strategies import Plan

ANSWERABILITY = (
    "Do not solve the problem. Decide whether it gives every fact that its question needs. Common "
    "knowledge, such as the days in a week, need not be given. Say in one sentence what is needed. "
    "Then end with one line: 'Complete', or 'Missing: ' and the fact, or 'Contradictory: ' and the "
    "facts that cannot both hold, or 'Not math'.",
    "Bo buys 3 notebooks and 2 pens. A pen costs $2. How much does he pay?",
    "This needs the price of a pen, which is given, and of a notebook, which is not.\n"
    "Missing: the price of a notebook",
    "Ida swims 20 laps every day, and Jon half as many. How many do they swim in 2 weeks?",
    "This needs Ida's laps, which are given, and Jon's, which follow from them.\nComplete",
    "A box holds exactly 10 cups: 7 are red and 6 are blue. How many are green?",
    "This needs the total and the other colors, but 7 and 6 are more than 10.\n"
    "Contradictory: 13 cups are red or blue, but there are only 10",
    "Uma has 4 more shells than Vic. Wes has 9 shells. How many shells does Uma have?",
    "This needs Vic's shells, and nothing links them to Wes's.\nMissing: how many shells Vic has",
    "A coat and a hat cost $90. The coat costs twice as much as the hat. What does the hat cost?",
    "This needs the total and how the prices compare, and both are given.\nComplete",
)

_LONGEST_DETAIL, _MOST_READ = 300, 4_000
_RULING = re.compile(
    r"^\W*(?P<kind>complete|missing|contradictory|not math)\b\W*(?P<detail>.*)",
    re.IGNORECASE | re.MULTILINE,
)
_KINDS: dict[str, Unanswerable] = {
    "missing": "missing_information",
    "contradictory": "contradictory",
    "not math": "not_math",
}
_CONTRADICTS = re.compile(r"contradict|inconsisten|conflict|cannot both", re.IGNORECASE)
_NO_MATH = re.compile(r"\b(?:no|not|n't)(?: an?)? math", re.IGNORECASE)
_LACKS = re.compile(r"\bnot\b|n't|\bno\b|without|missing|unknown|need to know", re.IGNORECASE)
_BARE_REFUSAL = re.compile(
    r"[,;:]? ?(?:so |therefore,? )?(?:this|it|the answer is) (?:cannot|can't) be answered[.:,]? ?",
    re.IGNORECASE,
)


class Finding(NamedTuple):
    kind: Unanswerable
    detail: str | None

    def applied_to(self, solution: Solution) -> Solution:
        return replace(
            solution,
            decision=Decision.NONE,
            display=None,
            confidence=solution.confidence and 0.0,
            unanswerable=self.kind,
            unanswerable_detail=self.detail,
        )


def find_for_free(question: Question, solution: Solution) -> Finding | None:
    """What the attempts show by themselves."""
    declined = _declined(solution)
    answered = [attempt for attempt in solution.attempts if attempt.value]
    is_made_up = bool(answered) and all(made_up_numbers(each, question) for each in answered)
    if len(set(map(Source.of, declined))) >= 2 > solution.agreement or (declined and is_made_up):
        return _from_words([step.text for each in declined for step in each.work])
    return None


def can_wait(
    finding: Finding | None, attempts: Sequence[Attempt], upcoming: Sequence[Plan]
) -> bool:
    """Whether the stronger model is about to give its first word on what may be a problem."""
    is_next = any(each.escalated for each in upcoming) and not any(a.escalated for a in attempts)
    return is_next and not (finding and finding.kind == "not_math")


def find_at_the_end(solution: Solution) -> Finding | None:
    """If no tool answered or was on its way to, one that declined has the last word."""
    declined = _declined(solution)
    if not declined or any(map(_set_to_work, solution.attempts)):
        return None
    return _from_words([step.text for each in declined for step in each.work])


def is_in_doubt(question: Question, solution: Solution) -> bool:
    """Whether it is worth a call to ask. Asked without cause, a small model finds fault often."""
    if _declined(solution):
        return True
    is_split = len(solution.attempts) > 2 and {len(c.tools) for c in solution.candidates} == {1}
    return is_split and any(made_up_numbers(each, question) for each in solution.attempts)


async def ask_whether_answerable(question: Question, ask: Ask) -> Finding | None:
    reply = await ask(ANSWERABILITY, question) or ""
    rulings = list(_RULING.finditer(reply[-_MOST_READ:]))
    if not rulings:
        return _from_words([reply]) if declines(reply) else None
    kind = _KINDS.get(rulings[-1]["kind"].lower())
    return kind and Finding(kind, rulings[-1]["detail"].strip()[:_LONGEST_DETAIL] or None)


def _declined(solution: Solution) -> list[Attempt]:
    """The attempts that declined, but for the usual model's where a stronger one did not."""
    stronger = [each for each in solution.attempts if each.escalated]
    heard = stronger if any(map(_set_to_work, stronger)) else solution.attempts
    return [each for each in heard if each.declined]


def _set_to_work(attempt: Attempt) -> bool:
    return attempt.value is not None or attempt.cause is Cause.TRUNCATED


def _from_words(texts: Sequence[str]) -> Finding:
    """Reads the cause out of the replies that declined."""
    said = normalize("\n".join(text[-_MOST_READ:] for text in texts))
    kind: Unanswerable = "missing_information"
    telling = _LACKS
    if _CONTRADICTS.search(said):
        kind, telling = "contradictory", _CONTRADICTS
    elif _NO_MATH.search(said):
        kind, telling = "not_math", _NO_MATH
    sentences = [rest for each in split_sentences(said) if (rest := _BARE_REFUSAL.sub("", each))]
    detail = next(filter(telling.search, reversed(sentences)), sentences[-1] if sentences else "")
    return Finding(kind, detail[:_LONGEST_DETAIL] or None)
