"""What a file would cost, found without a model: each tool shows its prompts to a stand-in."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

from mathvote.answers.agreement import Agreement
from mathvote.domain.program import Run
from mathvote.domain.protocols import AttemptFailed, Context, Message
from mathvote.jobs.batch import Batch
from mathvote.models.backend import estimate_prompt, estimate_tokens
from mathvote.solver.method import Method
from mathvote.voting.experiments import Survey

ASSUMED_REPLY_TOKENS = 150


class _Listener:
    def __init__(self) -> None:
        self.prompts: list[int] = []

    async def ask(self, messages: Sequence[Message]) -> str:
        self.prompts.append(estimate_prompt(tuple(messages)))
        return "The answer is 1."

    async def run(self, code: str) -> Run:
        return Run(status="no_result")


async def estimate(batch: Batch, method: Method) -> dict[str, Any]:
    """The least and the most calls and tokens that the batch takes. Reply lengths are assumed."""
    problems = question_tokens = 0
    for problem in itertools.islice(batch.source.problems(), batch.limit):
        problems += 1
        question_tokens += estimate_tokens(problem.question)
    least: list[int] = []
    most: list[int] = []
    for variant in batch.variants.values():
        changed = variant.method(method, None)
        opening = await _opening_prompts(changed)
        least += opening
        most += opening + [max(opening, default=0)] * (_most_calls(changed) - len(opening))
    return {
        "problems": problems,
        "model_calls": [problems * len(each) for each in (least, most)],
        "prompt_tokens": [problems * sum(e) + question_tokens * len(e) for e in (least, most)],
        "completion_tokens": [problems * len(e) * ASSUMED_REPLY_TOKENS for e in (least, most)],
    }


def _most_calls(method: Method) -> int:
    survey = method.experiment
    if not isinstance(survey, Survey):
        return 0 if method.as_published else method.options.max_calls
    # Each source's first attempt may need a repair.
    sources = len(survey.tools) + len(survey.stronger_tools)
    return 2 * sources + survey.repeats * len(survey.opening_tools())


async def _opening_prompts(method: Method) -> list[int]:
    listener = _Listener()
    context = Context(
        model=listener,
        executor=listener,
        shots=method.options.shots,
        faithful=method.as_published,
        show=lambda label, text: None,
    )
    for plan in method.make_strategy().next_round([], method.vote.take([], Agreement())):
        with contextlib.suppress(AttemptFailed):
            await method.toolbox.find(plan.tool).attempt("?", context)
    return listener.prompts
