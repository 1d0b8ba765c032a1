"""The Code Tool: the model writes Python, and the executor runs it."""

import re
import textwrap

from mathvote.domain.answer import Answer
from mathvote.domain.protocols import Context
from mathvote.programs.source import calling
from mathvote.tools.conversation import nothing_in, own_part, prompt
from mathvote.tools.prompts import CODE_INSTRUCTION
from mathvote.tools.runs import answer_of

_SHOWN_OUTPUT = 4_000

_FENCED = re.compile(r"^[ \t]*```([^\n`]*)\n(.*?)(?:```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_PYTHON = ("", "python", "python3", "py")
_CODE_LINE = re.compile(
    r"[ \t]*(?:(?:def|class|import) \w|from \S+ import|(?:for|while|if) .*:|print\(|@\w"
    r"|[^\W\d][\w.]*(?:, ?\w+)* ?[-+*/]?=|[^\W\d][\w.]*\(.*\)\s*$)"
)
_PROSE_LINE = re.compile(r"(?:[A-Z][a-z']*,?(?: [\w']+,?){2,}[^=]*|Output:.*|```.*)$")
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


class CodeTool:
    name = "code"
    uses_executor = True

    async def attempt(self, question: str, context: Context) -> Answer:
        messages = prompt(CODE_INSTRUCTION, lambda example: example.code, context.shots, question)
        reply = own_part(await context.model.ask(messages))
        program = read_program(reply)
        if not program:
            context.show("reply", reply)
            raise nothing_in(reply, "program")
        context.show("program", program)
        imports = _imports_for(program)
        run = await context.executor.run(calling("harness", program, imports))
        if run.stdout:
            context.show("output", run.stdout[-_SHOWN_OUTPUT:])
        return answer_of(run, question)


def read_program(reply: str) -> str:
    blocks: list[str] = []
    for language, body in _FENCED.findall(reply):
        is_code = language.strip().lower() in _PYTHON and any(
            map(_CODE_LINE.match, body.split("\n"))
        )
        if is_code:
            blocks.append(textwrap.dedent(body).strip("\r\n"))
            if re.search(r"^\s*(?:result ?=|print\()", body, re.MULTILINE):
                break
    return "\n".join(blocks) if blocks else _unfenced(reply.removeprefix("A:"))


def _imports_for(program: str) -> str:
    lines = [line for use, line in _IMPORTS.items() if re.search(use, program)]
    lines += [f"from math import {name}" for name in sorted(set(_MATH_NAMES.findall(program)))]
    return "\n".join(lines)


def _unfenced(reply: str) -> str:
    lines = reply.split("\n")
    start = next((i for i, line in enumerate(lines) if _CODE_LINE.match(line)), len(lines))
    kept: list[str] = []
    in_string = False
    for line in lines[start:]:
        if not in_string and _PROSE_LINE.match(line):
            break
        kept.append(line)
        in_string ^= line.count('"""') % 2 == 1
    return textwrap.dedent("\n".join(kept)).strip()
