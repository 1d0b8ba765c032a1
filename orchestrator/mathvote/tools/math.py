"""The Math Tool: the model writes equations, and the calculator or algebra solves them."""

from dataclasses import dataclass
from decimal import Decimal

from mathvote.answers.notation import Notation
from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.protocols import AttemptFailed, Context
from mathvote.domain.results import Cause, StepKind
from mathvote.marking.calculator import CalculatorError, TooLarge, Undefined
from mathvote.programs.source import calling
from mathvote.tools.conversation import (
    as_answered,
    nothing_in,
    own_part,
    prompt,
    with_declared_unit,
)
from mathvote.tools.equation import Equation, as_system, evaluate, read_equation
from mathvote.tools.parts import with_every_part
from mathvote.tools.prompts import Prompts
from mathvote.tools.runs import answer_of

_CAUSES = {TooLarge: Cause.LIMIT, Undefined: Cause.PROGRAM, CalculatorError: Cause.UNREADABLE}
_MALFORMED = "the equations could not be solved as they are written"


@dataclass(frozen=True)
class MathTool:
    """Asks the model for an equation, and works it out."""

    prompts: Prompts
    name = "math"
    # It is the weakest of the three, and shares some of the Code Tool's mistakes.
    in_reserve = True

    async def attempt(self, question: str, context: Context) -> Answer:
        return await with_every_part(
            self._attempt, Question.of(question), context, gives_one_value=True
        )

    async def _attempt(self, question: Question, context: Context) -> Answer:
        messages = prompt(
            self.prompts, "math" if context.faithful else "math_steps", context.shots, question
        )
        reply = own_part(await context.model.ask(messages))
        equation = read_equation(reply)
        if equation is None:
            context.show(StepKind.REPLY, reply)
            raise nothing_in(reply, "line 'patterns = ...'")
        context.show(StepKind.EQUATION, str(equation))
        answer = await _solve(equation, as_answered(question, reply), context)
        return with_declared_unit(answer, reply)


async def _solve(equation: Equation, question: Question, context: Context) -> Answer:
    """By the calculator, or by algebra in the executor if there are unknowns."""
    try:
        steps = equation if context.faithful else equation.with_facts_as_steps()
        return _calculate(steps, question.notation)
    except CalculatorError as error:
        if context.faithful or not equation.facts or type(error) is not CalculatorError:
            raise AttemptFailed(_CAUSES[type(error)], str(error)) from None
    system, pattern = as_system(equation, question.notation)
    run = await context.executor.run(calling("algebra", system, pattern, question.wants_solutions))
    if run.status != "error":
        return answer_of(run, question)
    # Any other exception would quote our program, and not the model's equations.
    reason = run.exception_message if run.exception == "Unsolved" else None
    raise AttemptFailed(Cause.PROGRAM, reason or _MALFORMED)


def _calculate(equation: Equation, notation: Notation) -> Answer:
    result = evaluate(equation, notation)
    if result.exact:
        return Answer.exact(result.value)
    return Answer.from_float(Decimal(result.value.numerator) / result.value.denominator)
