"""The CoT Tool: one call reasons step by step, and a second extracts the final answer."""

from dataclasses import dataclass

from mathvote.answers.agreement import Agreement
from mathvote.answers.choosing import read_choice
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer, read_stated
from mathvote.answers.statements import declines, is_remark
from mathvote.domain.answer import Answer
from mathvote.domain.protocols import AttemptFailed, Context, Message
from mathvote.domain.results import Cause, StepKind
from mathvote.marking.arithmetic import find_slips
from mathvote.tools.conversation import as_answered, nothing_in, own_part, prompt
from mathvote.tools.parts import with_every_part
from mathvote.tools.prompts import COT_EXTRACTION, Prompts


@dataclass(frozen=True)
class CotTool:
    """Asks the model to reason, and reads the answer at which it arrives."""

    prompts: Prompts
    name = "cot"

    async def attempt(self, question: str, context: Context) -> Answer:
        return await with_every_part(self._attempt, Question.of(question), context)

    async def _attempt(self, question: Question, context: Context) -> Answer:
        messages = prompt(self.prompts, "cot", context.shots, question)
        reasoning = own_part(await context.model.ask(messages))
        context.show(StepKind.REASONING, reasoning)
        question = as_answered(question, reasoning)
        stated = read_choice(reasoning, question) or read_stated(reasoning, question)
        if stated is None and declines(reasoning):
            raise nothing_in(reasoning, "answer")  # Pressed for an answer, it would invent one.
        if not context.faithful and (slips := find_slips(reasoning, question)):
            context.show(StepKind.RECALCULATED, "\n".join(slips))
        if stated and not context.faithful:
            return stated
        messages += [Message("assistant", reasoning), Message("user", COT_EXTRACTION)]
        return await _extract(
            messages, stated or read_answer(reasoning, question), question, context
        )


async def _extract(
    messages: list[Message], reasoned: Answer | None, question: Question, context: Context
) -> Answer:
    """Asks for the answer alone. `reasoned` is the only answer that the reasoning can mean."""
    try:
        final = own_part(await context.model.ask(messages))
    except AttemptFailed as failure:
        if failure.cause is Cause.LIMIT and reasoned:  # No room for a second call.
            return reasoned
        raise
    context.show(StepKind.FINAL_ANSWER, final)
    extracted = read_choice(final, question) or read_answer(final, question)
    # Asked for the answer alone, a model may reply with a remark: "That is all."
    is_new_text = extracted and extracted.kind == "text" and not any(map(str.isdigit, final))
    is_new_text = is_new_text and str(extracted).lower() not in messages[-2].content.lower()
    if reasoned and (is_remark(final) or (is_new_text and reasoned.kind != "text")):
        return reasoned
    if extracted is None:
        raise nothing_in(final, "clear answer")
    # It often leaves the unit out.
    is_same = reasoned and not extracted.unit and Agreement().holds(extracted, reasoned)
    return extracted.with_unit(reasoned.unit) if reasoned and is_same else extracted
