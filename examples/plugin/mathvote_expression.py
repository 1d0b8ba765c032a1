"""A fourth tool: the model writes one Python expression, and the sandbox evaluates it."""

from mathvote import Answer, AttemptFailed, Cause, Context, Message

INSTRUCTION = "Reply with one Python expression that solves the problem, such as (12 - 5) * 3."


class ExpressionTool:
    name = "expression"
    uses_executor = True

    async def attempt(self, question: str, context: Context) -> Answer:
        reply = await context.model.ask([Message("system", INSTRUCTION), Message("user", question)])
        expression = reply.strip("` \n").removeprefix("python").strip()
        context.show("expression", expression)
        run = await context.executor.run(f"result = float({expression})")
        if run.value is None:
            raise AttemptFailed(Cause.PROGRAM, run.error or "the expression has no value")
        return Answer.from_float(float(run.value))
