"""What a file would cost, found without a model: each tool shows its prompts to a stand-in."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mathvote.domain.protocols import AttemptFailed, Context, Message, Run
from mathvote.evaluation.batch import Batch
from mathvote.models.backend import estimate_prompt, estimate_tokens
from mathvote.solver.method import Method
from mathvote.tools.registry import find_tool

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
    """Calls and tokens, each as the least and the most. A reply's length is an assumption."""
    problems = question_tokens = 0
    for problem in itertools.islice(batch.source.problems(), batch.limit):
        problems += 1
        question_tokens += estimate_tokens(problem.question)
    least: list[int] = []
    most: list[int] = []
    for changes in batch.variants.values():
        variant = replace(method, **changes)
        opening = await _opening_prompts(variant)
        least += opening
        most += opening
        if not variant.as_published:
            most += [max(opening, default=0)] * (variant.max_calls - len(opening))
    return {
        "problems": problems,
        "model_calls": [problems * len(each) for each in (least, most)],
        "prompt_tokens": [problems * sum(e) + question_tokens * len(e) for e in (least, most)],
        "completion_tokens": [problems * len(e) * ASSUMED_REPLY_TOKENS for e in (least, most)],
    }


async def _opening_prompts(method: Method) -> list[int]:
    listener = _Listener()
    context = Context(
        model=listener,
        executor=listener,
        shots=method.shots,
        faithful=method.as_published,
        show=lambda label, text: None,
    )
    for plan in method.make_strategy().next_round([], []):
        with contextlib.suppress(AttemptFailed):
            await find_tool(plan.tool).attempt("?", context)
    return listener.prompts
