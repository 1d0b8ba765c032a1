"""The process through which `mathvote.grade` reaches the executor.

Each line in is a JSON list of pairs of formulas, and each line out lists the pairs that are equal.
"""

import asyncio
import json
import sys

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.errors import MathvoteError
from mathvote.domain.settings import Settings
from mathvote.executors.choice import open_executor
from mathvote.solver.comparison import Comparison

# For all the pairs of one answer, with the executor's start.
_MOST_SECONDS = 30


async def serve() -> None:
    executor = open_executor(Settings())
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            comparison = Comparison(Question(), executor.run)
            try:
                async with asyncio.timeout(_MOST_SECONDS):
                    await comparison.settle(
                        (Answer.text(one), Answer.text(other)) for one, other in json.loads(line)
                    )
            except (MathvoteError, TimeoutError) as error:
                print(f"mathvote: no algebra: {str(error) or 'it took too long'}", file=sys.stderr)
            equal = [[each.written for each in pair] for pair in comparison.agreement.equal]
            print(json.dumps(equal), flush=True)
    finally:
        await executor.close()


if __name__ == "__main__":
    asyncio.run(serve())
