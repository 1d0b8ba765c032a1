"""The Code Tool: the model writes Python, and the executor runs it."""

import contextlib
import re
from dataclasses import dataclass

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.domain.program import Run
from mathvote.domain.protocols import AttemptFailed, Context
from mathvote.domain.results import StepKind
from mathvote.programs.source import calling
from mathvote.tools.blocks import read_programs
from mathvote.tools.conversation import nothing_in, own_part, prompt, with_declared_unit
from mathvote.tools.parts import with_every_part
from mathvote.tools.prompts import Prompts
from mathvote.tools.runs import answer_of

_SHOWN_OUTPUT = 4_000
# What is left when floats nearly cancel: 0.0000000000000000277 or 0.100000000006.
_MAY_BE_NOISE = re.compile(r"\.\d*?(?:0{7}|9{7})")
_SETS_RESULT = re.compile(r"^result = ", re.MULTILINE)

# Models often use these without importing them.
_IMPORTS = {
    r"\bmath\.": "import math",
    r"\bnp\.": "import numpy as np",
    r"\bsympy\.": "import sympy",
    r"\bsp\.": "import sympy as sp",
    r"\bFraction\(": "from fractions import Fraction",
}
_MATH_NAMES = re.compile(
    r"(?<![.\w])(?:(?:a?(?:sin|cos|tan)|atan2|ceil|comb|degrees|exp|factorial|floor|gcd|hypot|isqrt"
    r"|lcm|log|log2|log10|perm|prod|radians|sqrt)(?=\()|pi\b)"
)


@dataclass(frozen=True)
class CodeTool:
    """Asks the model for a program, and answers with what that gives."""

    prompts: Prompts
    name = "code"
    uses_executor = True

    async def attempt(self, question: str, context: Context) -> Answer:
        return await with_every_part(self._attempt, Question.of(question), context)

    async def _attempt(self, question: Question, context: Context) -> Answer:
        messages = prompt(self.prompts, "code", context.shots, question)
        reply = own_part(await context.model.ask(messages))
        programs = read_programs(reply)
        if not programs:
            context.show(StepKind.REPLY, reply)
            raise nothing_in(reply, "program")
        program, run = await _first_that_runs(programs, context)
        if run.stdout:
            context.show(StepKind.OUTPUT, run.stdout[-_SHOWN_OUTPUT:])
        answer = answer_of(run, question)
        if answer.kind == "decimal" and _MAY_BE_NOISE.search(answer.written):
            with contextlib.suppress(AttemptFailed):
                answer = answer_of(await _run(program, context, without_noise=True), question)
        return with_declared_unit(answer, program)


async def _first_that_runs(programs: list[str], context: Context) -> tuple[str, Run]:
    """Passes over snippets, which lack a name or are no Python. If all do, the first one counts."""
    runs, shown = [], programs[0]
    try:
        for program in programs:
            runs.append(await _run(program, context))
            if runs[-1].exception not in ("NameError", "SyntaxError"):
                shown = program
                return program, runs[-1]
        return shown, runs[0]
    finally:
        context.show(StepKind.PROGRAM, shown)


async def _run(program: str, context: Context, *, without_noise: bool = False) -> Run:
    """Most programs need none of the harness's leniency, which costs more than they do."""
    imports = _imports_for(program)
    if _SETS_RESULT.search(program) and "print" not in program and not without_noise:
        run = await context.executor.run(f"{imports}\n{program}")
        if run.kind in ("integer", "fraction", "float") or run.status.endswith("_limit"):
            return run
    return await context.executor.run(calling("harness", program, imports, without_noise))


def _imports_for(program: str) -> str:
    lines = [line for use, line in _IMPORTS.items() if re.search(use, program)]
    lines += [f"from math import {name}" for name in sorted(set(_MATH_NAMES.findall(program)))]
    return "\n".join(lines)
