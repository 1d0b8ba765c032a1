"""Every prompt that the built-in tools send. The examples were written for this project."""

from dataclasses import dataclass

_ABSTAIN = "If it is no math problem, or a needed fact is missing, reply: This cannot be answered."
_IN_THE_UNIT = "Answer in the unit that the question asks for."

MATH_INSTRUCTION = (
    "Turn the math problem into a formula. Name the numbers that matter in Symbols, then give "
    "the formula for the answer in patterns. Reply with these lines only:\n"
    "Symbols:{name: number, name: number}\n"
    f"patterns = formula\nunit = unit, if the answer has one\n{_IN_THE_UNIT} {_ABSTAIN}"
)

# The Math Tool's instruction under the adaptive strategy.
MATH_STEPS_INSTRUCTION = (
    "Turn the math problem into formulas, and do no arithmetic. Name the numbers that matter in "
    "Symbols. Write a line 'name = formula' for each step. Where a value must be solved for, give "
    "it as ? in Symbols, and write a line 'equation: left = right' for each fact about it. End "
    f"with 'patterns = formula' for the answer, and 'unit = ...' if it has one. "
    f"{_IN_THE_UNIT} {_ABSTAIN}"
)

CODE_INSTRUCTION = (
    "Solve the math problem with Python. Write a function math_tool that returns the answer, "
    "with the numbers that matter as default arguments. End with result = math_tool(), and "
    f"unit = '...' if it has one. {_IN_THE_UNIT} Reply with code only. {_ABSTAIN}"
)

COT_INSTRUCTION = (
    f"Solve the math problem step by step, briefly. {_IN_THE_UNIT} {_ABSTAIN} "
    "Otherwise end with: Therefore, the final answer is ..., and its unit if it has one."
)

INSTRUCTIONS = (MATH_INSTRUCTION, MATH_STEPS_INSTRUCTION, CODE_INSTRUCTION, COT_INSTRUCTION)

COT_EXTRACTION = "Give only the final answer, whole and with its unit."

REPAIR = "That failed: {}\nSolve the same problem again, in the same format, without that fault."


@dataclass(frozen=True)
class Example:
    """One worked problem, with the reply that each tool wants for it.

    `math_steps` replaces `math` under the adaptive strategy.
    """

    question: str
    math: str
    code: str
    cot: str
    math_steps: str = ""


EXAMPLES = (
    Example(
        question="A tank held 46.5 liters of rainwater. Imani drained 12.75 liters and picked "
        "9 tomatoes. The tank now holds _____ liters.",
        math="Symbols:{held: 46.5, drained: 12.75}\npatterns = held - drained\nunit = liters",
        code="def math_tool(held=46.5, drained=12.75):\n"
        "    return held - drained\n"
        "result = math_tool()\nunit = 'liters'",
        cot="The tomatoes do not matter. Draining lowers the water: 46.5 - 12.75 = 33.75. "
        "Therefore, the final answer is 33.75 liters.",
    ),
    Example(
        question="A ferry made 8 equal trips and burned 347 liters of fuel in all. "
        "It burned _____ liters on each trip.",
        math="Symbols:{trips: 8, total: 347}\npatterns = total / trips\nunit = liters",
        code="def math_tool(trips=8, total=347):\n    return total / trips\n"
        "result = math_tool()\nunit = 'liters'",
        cot="The total is shared by 8 trips: 347 / 8 = 43.375. "
        "Therefore, the final answer is 43.375 liters.",
    ),
    Example(
        question="Oskar had some stamps. After he mailed 38 of them, 57 were left. "
        "Oskar had _____ stamps at first.",
        math="Symbols:{mailed: 38, left: 57}\npatterns = left + mailed",
        math_steps="Symbols:{first: ?, mailed: 38, left: 57}\n"
        "equation: first - mailed = left\n"
        "patterns = first",
        code="def math_tool(mailed=38, left=57):\n    return left + mailed\nresult = math_tool()",
        cot="At first he had those left and those mailed: 57 + 38 = 95. "
        "Therefore, the final answer is 95.",
    ),
    Example(
        question="A potter fired 31 mugs, but 7 cracked. She sells the rest for $6 each. "
        "How much does she earn?",
        math="Symbols:{fired: 31, cracked: 7, price: 6}\npatterns = (fired - cracked) * price\n"
        "unit = dollars",
        math_steps="Symbols:{fired: 31, cracked: 7, price: 6}\n"
        "sold = fired - cracked\n"
        "patterns = sold * price\nunit = dollars",
        code="def math_tool(fired=31, cracked=7, price=6):\n"
        "    sold = fired - cracked\n"
        "    return sold * price\n"
        "result = math_tool()\nunit = 'dollars'",
        cot="She sells 31 - 7 = 24 mugs. They earn 24 * 6 = 144 dollars. "
        "Therefore, the final answer is 144 dollars.",
    ),
    Example(
        question="Noor's rope is 0.85 meter long. That is 0.3 meter longer than Ravi's rope. "
        "Ravi's rope is _____ meter long.",
        math="Symbols:{noor: 0.85, longer: 0.3}\npatterns = noor - longer\nunit = meter",
        code="def math_tool(noor=0.85, longer=0.3):\n"
        "    return noor - longer\n"
        "result = math_tool()\nunit = 'meter'",
        cot="Ravi's rope is the shorter one: 0.85 - 0.3 = 0.55. "
        "Therefore, the final answer is 0.55 meter.",
    ),
    Example(
        question="A library has 640 books, and 15% are atlases. It lends a quarter of the "
        "atlases. How many atlases stay?",
        math="Symbols:{books: 640, share: 0.15, lent: 1/4}\npatterns = books * share * (1 - lent)",
        code="def math_tool(books=640, share=0.15, lent=1/4):\n"
        "    atlases = books * share\n"
        "    return atlases * (1 - lent)\n"
        "result = math_tool()",
        cot="There are 640 * 0.15 = 96 atlases. It lends 96 / 4 = 24, so 96 - 24 = 72 stay. "
        "Therefore, the final answer is 72.",
    ),
    Example(
        question="A choir of 53 singers travels in cars with 4 seats each. "
        "The choir needs _____ cars.",
        math="Symbols:{singers: 53, seats: 4}\npatterns = ceil(singers / seats)",
        code="import math\n"
        "def math_tool(singers=53, seats=4):\n"
        "    return math.ceil(singers / seats)\n"
        "result = math_tool()",
        cot="53 / 4 = 13.25, and the last singer needs a car too, so round up to 14. "
        "Therefore, the final answer is 14.",
    ),
    Example(
        question="Lena is 3 times as old as Theo. Together they are 52. How old is Theo?",
        math="Symbols:{times: 3, together: 52}\npatterns = together / (times + 1)",
        math_steps="Symbols:{lena: ?, theo: ?}\n"
        "equation: lena = 3 * theo\n"
        "equation: lena + theo = 52\n"
        "patterns = theo",
        code="def math_tool(times=3, together=52):\n"
        "    parts = times + 1\n"
        "    return together / parts\n"
        "result = math_tool()",
        cot="Their ages make 3 + 1 = 4 equal parts. Theo has one: 52 / 4 = 13. "
        "Therefore, the final answer is 13.",
    ),
)
