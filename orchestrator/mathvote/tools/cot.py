"""The CoT Tool: one call reasons step by step, and a second extracts the final answer."""

from mathvote.answers.options import read_choice
from mathvote.answers.reading import declines, read_answer, read_stated
from mathvote.domain.answer import Answer
from mathvote.domain.protocols import AttemptFailed, Context, Message
from mathvote.domain.results import Cause
from mathvote.tools.arithmetic import recheck
from mathvote.tools.conversation import nothing_in, own_part, prompt
from mathvote.tools.prompts import COT_EXTRACTION, COT_INSTRUCTION


class CotTool:
    name = "cot"

    async def attempt(self, question: str, context: Context) -> Answer:
        messages = prompt(COT_INSTRUCTION, lambda example: example.cot, context.shots, question)
        reasoning = own_part(await context.model.ask(messages))
        context.show("reasoning", reasoning)
        stated = read_choice(reasoning, question) or read_stated(reasoning, question)
        if stated is None and declines(reasoning):
            raise nothing_in(reasoning, "answer")  # Pressed for an answer, it would invent one.
        if context.faithful or stated is None:
            messages += [Message("assistant", reasoning), Message("user", COT_EXTRACTION)]
            reasoned = stated or read_answer(reasoning, question)
            stated = await _extract(messages, reasoned, question, context)
        if not context.faithful and (correction := recheck(reasoning, stated, question)):
            context.show("recalculated", "\n".join(correction.steps))
            return correction.answer
        return stated


async def _extract(
    messages: list[Message], reasoned: Answer | None, question: str, context: Context
) -> Answer:
    try:
        final = own_part(await context.model.ask(messages))
    except AttemptFailed as failure:
        if failure.cause is Cause.LIMIT and reasoned:  # No room for a second call.
            return reasoned
        raise
    context.show("final answer", final)
    if chosen := read_choice(final, question):
        return chosen
    extracted = read_answer(final, question)
    # Asked for the answer alone, a model may reply with a remark: "That is all."
    remark = (
        extracted and extracted.kind == "text" and extracted.written not in messages[-2].content
    )
    if remark and reasoned and reasoned.kind != "text":
        return reasoned
    if answer := extracted or reasoned:
        return answer
    raise nothing_in(final, "answer")
