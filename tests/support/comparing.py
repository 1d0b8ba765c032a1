"""Agreement as a run has it: with algebra in the real executor."""

import asyncio

from mathvote import Settings
from mathvote.answers.question import Question
from mathvote.executors.choice import open_executor
from mathvote.executors.client import Limits
from mathvote.solver.comparison import Comparison

# A run that imports the parser takes a second, and many times that on a crowded machine.
PATIENT = Limits(seconds=20)


def agreements(address, groups):
    """For each question and its answers, the agreement that holds once they are compared."""

    async def compare():
        executor = open_executor(Settings(executor=address), PATIENT)
        comparisons = [
            (Comparison(Question.of(question), executor.run), answers)
            for question, answers in groups
        ]
        for comparison, answers in comparisons:
            await comparison.add(answers)
        await executor.close()
        return [comparison.agreement for comparison, _ in comparisons]

    return asyncio.run(compare())
