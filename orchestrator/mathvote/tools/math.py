"""The Math Tool: the model writes symbols and a pattern, and the calculator does the arithmetic."""

from decimal import Decimal

from mathvote.answers.kinds import Answer
from mathvote.answers.reading import notation_of
from mathvote.protocols import AttemptFailed, Context
from mathvote.results import Cause
from mathvote.tools.calculator import CalculatorError, TooLarge, Undefined
from mathvote.tools.conversation import nothing_in, own_part, prompt
from mathvote.tools.equation import evaluate, read_equation
from mathvote.tools.prompts import MATH_INSTRUCTION

_CAUSES = {TooLarge: Cause.LIMIT, Undefined: Cause.PROGRAM, CalculatorError: Cause.UNREADABLE}


class MathTool:
    name = "math"

    async def attempt(self, question: str, context: Context) -> Answer:
        messages = prompt(MATH_INSTRUCTION, lambda example: example.math, context.shots, question)
        reply = own_part(await context.model.ask(messages))
        equation = read_equation(reply)
        if equation is None:
            context.show("reply", reply)
            raise nothing_in(reply, "line 'patterns = ...'")
        context.show("equation", str(equation))
        try:
            result = evaluate(equation, notation_of(question))
        except CalculatorError as error:
            raise AttemptFailed(_CAUSES[type(error)], str(error)) from None
        if result.exact:
            return Answer.exact(result.value)
        return Answer.from_float(Decimal(result.value.numerator) / result.value.denominator)
