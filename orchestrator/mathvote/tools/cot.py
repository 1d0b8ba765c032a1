"""The CoT Tool: one call reasons step by step, and a second extracts the final answer."""

from mathvote.answers.kinds import Answer
from mathvote.answers.reading import read_answer
from mathvote.protocols import Context, Message
from mathvote.tools.conversation import nothing_in, own_part, prompt
from mathvote.tools.prompts import COT_EXTRACTION, COT_INSTRUCTION


class CotTool:
    name = "cot"

    async def attempt(self, question: str, context: Context) -> Answer:
        messages = prompt(COT_INSTRUCTION, lambda example: example.cot, context.shots, question)
        reasoning = own_part(await context.model.ask(messages))
        context.show("reasoning", reasoning)
        messages += [Message("assistant", reasoning), Message("user", COT_EXTRACTION)]
        final = own_part(await context.model.ask(messages))
        context.show("final answer", final)

        extracted, reasoned = read_answer(final, question), read_answer(reasoning, question)
        # Asked for the answer alone, a model may reply with a remark: "That is all."
        remark = extracted and extracted.kind == "text" and extracted.written not in reasoning
        if remark and reasoned and reasoned.kind != "text":
            return reasoned
        if answer := extracted or reasoned:
            return answer
        raise nothing_in(final, "answer")
