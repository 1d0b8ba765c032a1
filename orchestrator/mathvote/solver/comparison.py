"""Has the executor work out the sums, integrals and limits among a question's answers."""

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

    def __init__(self, question: Question, run: RunProgram) -> None:
        self.agreement = Agreement(question)
        self.run = run
        self._compared: set[_Pair] = set()

    async def add(self, answers: Iterable[Answer | None]) -> None:
        """Raises Unavailable if the executor is needed, and cannot be used."""
        await self.settle(self.agreement.open_pairs(list(dict.fromkeys(filter(None, answers)))))

    async def settle(self, open_pairs: Iterable[_Pair]) -> None:
        """Compares those of the pairs that are new, and short enough."""
        pairs = [
            pair
            for pair in dict.fromkeys(open_pairs)
            if pair not in self._compared and all(len(each.written) <= _LONGEST for each in pair)
        ]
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
        texts = [(first.written, second.written) for first, second in pairs]
        try:
            verdicts = (await self.run(calling("comparison", texts))).stdout.split()
        except BadInput:
            verdicts = []
        judged = zip(pairs, verdicts, strict=False)
        equal = {frozenset(pair) for pair, verdict in judged if verdict == "equal"}
        self.agreement = replace(self.agreement, equal=self.agreement.equal | equal)
        return len(verdicts)
