"""Finds the answers that are equal although they are written differently."""

import itertools
from collections.abc import Awaitable, Callable, Iterable

from mathvote.answers.agreement import NO_PAIRS, agree
from mathvote.answers.options import same_option
from mathvote.answers.reading import is_expression
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput
from mathvote.domain.protocols import Run
from mathvote.programs.source import calling

RunProgram = Callable[[str], Awaitable[Run]]

_LONGEST = 400


class Comparison:
    """Remembers what it has compared for one question. Expressions go to the executor."""

    def __init__(self, question: str, run: RunProgram) -> None:
        self.equal = NO_PAIRS
        self._question, self._run = question, run
        self._compared: set[tuple[Answer, Answer]] = set()

    async def add(self, answers: Iterable[Answer | None]) -> None:
        """Raises Unavailable if the executor is needed, and cannot be used."""
        distinct = sorted(set(filter(None, answers)), key=lambda a: (a.kind, a.written))
        self.equal |= same_option(self._question, distinct)
        algebraic = [
            answer
            for answer in distinct
            if len(answer.written) <= _LONGEST and (answer.kind != "text" or is_expression(answer))
        ]
        pairs = [
            (first, second)
            for first, second in itertools.combinations(algebraic, 2)
            if second.kind == "text" and not agree(first, second)
            if (first, second) not in self._compared
        ]
        while pairs:
            pairs = await self._compare(pairs)

    async def _compare(self, pairs: list[tuple[Answer, Answer]]) -> list[tuple[Answer, Answer]]:
        """Returns the pairs that were not reached. One that passes a limit counts as unequal."""
        batch = pairs[:32]
        data = [(first.kind, first.written, second.written) for first, second in batch]
        try:
            verdicts = (await self._run(calling("comparison", data))).stdout.split()
        except BadInput:
            verdicts = []
        self.equal |= {
            frozenset(pair)
            for pair, verdict in zip(batch, verdicts, strict=False)
            if verdict == "equal"
        }
        # If the first pair alone used up the run, going on could take a run for each.
        reached = min(len(verdicts) + 1, len(batch)) if verdicts else len(batch)
        self._compared.update(pairs[:reached])
        return pairs[reached:]
