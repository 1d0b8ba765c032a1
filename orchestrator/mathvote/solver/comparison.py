"""Has the executor find the answers that are equal although they are written differently."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.program import Run
from mathvote.programs.source import calling

RunProgram = Callable[[str], Awaitable[Run]]
_Pair = tuple[Answer, Answer]

_LONGEST = 400
_PAIRS_IN_A_RUN = 32
_RUNS_AT_ONCE = 4


class Comparison:
    """Remembers what it has compared for one question, and keeps its `agreement` up to date."""

    def __init__(self, question: str, run: RunProgram) -> None:
        self.agreement = Agreement(Question.of(question))
        self.run = run
        self._compared: set[_Pair] = set()

    async def add(self, answers: Iterable[Answer | None]) -> None:
        """Raises Unavailable if the executor is needed, and cannot be used."""
        distinct = {(each, each.unit): each for each in answers if each}
        usable = [each for each in distinct.values() if len(each.written) <= _LONGEST]
        pairs = [each for each in self.agreement.open_pairs(usable) if each not in self._compared]
        for start in range(0, len(pairs), _PAIRS_IN_A_RUN):
            await self._compare_all(pairs[start : start + _PAIRS_IN_A_RUN])

    async def _compare_all(self, pairs: Sequence[_Pair]) -> None:
        """One run does, unless a pair passes a limit. Then each pair left gets a run of its own."""
        reached = await self._compare(pairs)
        # Only the first pair has had a whole run's time.
        left = pairs[reached or 1 :]
        for start in range(0, len(left), _RUNS_AT_ONCE):
            alone = (self._compare([pair]) for pair in left[start : start + _RUNS_AT_ONCE])
            for outcome in await asyncio.gather(*alone, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
        self._compared.update(pairs)

    async def _compare(self, pairs: Sequence[_Pair]) -> int:
        """Returns how many pairs the run reached."""
        rounding = self.agreement.question.rounding
        places = rounding.places if rounding and not rounding.figures else None
        texts = [(first.kind, first.written, second.written) for first, second in pairs]
        try:
            verdicts = (await self.run(calling("comparison", texts, places))).stdout.split()
        except BadInput:
            verdicts = []
        judged = zip(pairs, verdicts, strict=False)
        equal = {frozenset(pair) for pair, verdict in judged if verdict == "equal"}
        self.agreement = replace(self.agreement, equal=self.agreement.equal | equal)
        return len(verdicts)
