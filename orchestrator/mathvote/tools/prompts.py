"""Every prompt that the built-in tools send. The examples were written for this project."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

_ABSTAIN = "If it is no math problem, or a needed fact is missing, reply: This cannot be answered."
_IN_THE_UNIT = "Answer in the unit that the question asks for."

MATH_INSTRUCTION = (
    "Turn the math problem into a formula. Name the numbers that matter in Symbols, then give "
    "the formula for the answer in patterns. Reply with these lines only:\n"
    "Symbols:{name: number, name: number}\n"
    f"patterns = formula\nunit = unit, only for money or a measure\n{_IN_THE_UNIT}"
)

# The Math Tool's instruction under the adaptive strategy. Neither invites it to abstain: with no
# room to reason first, a model does so on problems that merely take several steps.
MATH_STEPS_INSTRUCTION = (
    "Retell the math problem as equations, and do no arithmetic. First say what is asked. Then "
    "take the facts in turn: quote each, say who gains or loses, or which is more, and write its "
    "equation just as it is told. Never rearrange an equation: they are solved for you. End with "
    "'patterns = ' and the name of what is asked, and 'unit = ...' only for money or a measure. "
    f"{_IN_THE_UNIT}"
)

CODE_INSTRUCTION = (
    "Solve the math problem with Python. Write a function math_tool that returns the answer, "
    "with the numbers that matter as default arguments, and a line for each step. End with "
    "result = math_tool(), and unit = '...' only for money or a measure. "
    f"{_IN_THE_UNIT} Reply with code only. {_ABSTAIN}"
)

COT_INSTRUCTION = (
    "Solve the math problem step by step, with one step on each line. First say exactly what is "
    "asked. Before you add or subtract, quote the words that it rests on, and say who gains or "
    "loses, or which is more. A number may be given that is not needed. "
    f"{_IN_THE_UNIT} Never assume a number. If it is no math problem, or a needed fact is not "
    "given, say which, and end with: This cannot be answered. Otherwise end with: The answer is "
    "..., and its unit."
)

COT_EXTRACTION = "Give only the final answer, whole and with its unit."

REPAIR = "That failed: {}\nSolve the same problem again, in the same format, without that fault."


@dataclass(frozen=True)
class Example:
    """One worked problem, with the reply that each tool wants for it.

    `math_steps` replaces `math` under the adaptive strategy. A tool skips one with no reply.
    """

    question: str
    math: str = ""
    code: str = ""
    cot: str = ""
    math_steps: str = ""


EXAMPLES = (
    Example(
        question="A tank held 46.5 liters of rainwater. Imani drained 12.75 liters and picked 9 "
        "tomatoes. The tank now holds _____ liters.",
        math="Symbols:{held: 46.5, drained: 12.75}\npatterns = held - drained\nunit = liters",
        math_steps="Asked: the liters in the tank now\n"
        '"held 46.5 liters", "drained 12.75 liters": the tank loses water\n'
        "equation: now = 46.5 - 12.75\n"
        '"picked 9 tomatoes": not needed\n'
        "patterns = now\n"
        "unit = liters",
        code="def math_tool(held=46.5, drained=12.75):\n"
        "    return held - drained\n"
        "result = math_tool()\n"
        "unit = 'liters'",
        cot="Asked: the liters in the tank now. The 9 tomatoes are not water.\n"
        '"Imani drained 12.75 liters", so the tank loses water: 46.5 - 12.75 = 33.75 liters.\n'
        "The answer is 33.75 liters.",
    ),
    Example(
        question="A potter fires 6 trays of 14 mugs, but 4 mugs crack. She sells three quarters "
        "of the rest for $6 each, and the others at half price. The clay cost her $95. What is "
        "her profit?",
        math="Symbols:{trays: 6, per_tray: 14, cracked: 4, share: 3/4, price: 6, clay: 95}\n"
        "patterns = (trays * per_tray - cracked) * (share + (1 - share) / 2) * price - clay\n"
        "unit = dollars",
        math_steps="Asked: her profit\n"
        '"6 trays of 14 mugs", "4 mugs crack": she loses mugs\n'
        "equation: mugs = 6 * 14 - 4\n"
        '"sells three quarters of the rest for $6 each": she gains money\n'
        "equation: full_price_income = mugs * 3/4 * 6\n"
        '"the others at half price": she gains money\n'
        "equation: half_price_income = mugs * (1 - 3/4) * 6 / 2\n"
        '"clay cost her $95": she loses money\n'
        "equation: profit = full_price_income + half_price_income - 95\n"
        "patterns = profit\n"
        "unit = dollars",
        code="def math_tool(trays=6, per_tray=14, cracked=4, share=3/4, price=6, clay=95):\n"
        "    mugs = trays * per_tray - cracked\n"
        "    full_price_mugs = mugs * share\n"
        "    half_price_mugs = mugs - full_price_mugs\n"
        "    income = full_price_mugs * price + half_price_mugs * price / 2\n"
        "    return income - clay\n"
        "result = math_tool()\n"
        "unit = 'dollars'",
        cot="Asked: her profit.\n"
        "She fires 6 * 14 = 84 mugs.\n"
        '"4 mugs crack", so she loses mugs: 84 - 4 = 80 are left.\n'
        "Three quarters of them are 80 * 3/4 = 60 mugs, which earn 60 * 6 = 360 dollars.\n"
        "The other 80 - 60 = 20 mugs sell for 6 / 2 = 3 dollars each, and earn 20 * 3 = 60 "
        "dollars.\n"
        '"She sells", so she gains money: 360 + 60 = 420 dollars.\n'
        '"The clay cost her $95", so she loses money: 420 - 95 = 325 dollars.\n'
        "The answer is 325 dollars.",
    ),
    Example(
        question="Oskar had some stamps. After he mailed 38 of them, 57 were left. Oskar had "
        "_____ stamps at first.",
        math="Symbols:{mailed: 38, left: 57}\npatterns = left + mailed",
        math_steps="Asked: Oskar's stamps at first\n"
        '"he mailed 38": Oskar loses stamps\n'
        "equation: left = first - 38\n"
        '"57 were left"\n'
        "equation: left = 57\n"
        "patterns = first",
        code="def math_tool(mailed=38, left=57):\n    return left + mailed\nresult = math_tool()",
        cot="Asked: Oskar's stamps at first.\n"
        '"he mailed 38", so Oskar loses stamps: first - 38 = 57.\n'
        "So first = 57 + 38 = 95 stamps.\n"
        "The answer is 95 stamps.",
    ),
    Example(
        question="Noor picked 26 plums, which is 7 more than Ravi picked. How many plums did "
        "Noor, Ravi and Mei pick together?",
        cot="Asked: the plums of all three.\n"
        'Noor picked "7 more than Ravi", so Ravi has fewer: 26 - 7 = 19 plums.\n'
        "Mei's plums are needed too, and the problem does not give them.\n"
        "This cannot be answered.",
    ),
    Example(
        question="Noor picked 26 plums, which is 7 more than Ravi picked. Mei picked twice as "
        "many as Ravi, and then ate 5. How many more plums do Noor and Ravi have together than "
        "Mei has?",
        math="Symbols:{noor: 26, more: 7, eaten: 5}\n"
        "patterns = noor + (noor - more) - (2 * (noor - more) - eaten)",
        math_steps="Asked: how many more plums Noor and Ravi have than Mei\n"
        '"Noor picked 26 plums"\n'
        "equation: noor = 26\n"
        '"7 more than Ravi": Noor has more\n'
        "equation: noor = ravi + 7\n"
        '"Mei picked twice as many as Ravi", "ate 5": Mei loses plums\n'
        "equation: mei = 2 * ravi - 5\n"
        "patterns = noor + ravi - mei",
        code="def math_tool(noor=26, noor_more_than_ravi=7, eaten=5):\n"
        "    ravi = noor - noor_more_than_ravi\n"
        "    mei = 2 * ravi - eaten\n"
        "    return noor + ravi - mei\n"
        "result = math_tool()",
    ),
    Example(
        question="A ferry made 8 equal trips and burned 347 liters of fuel in all. It burned "
        "_____ liters on each trip.",
        math="Symbols:{trips: 8, total: 347}\npatterns = total / trips\nunit = liters",
        math_steps="Asked: the liters on each trip\n"
        '"8 equal trips", "347 liters of fuel in all": 347 is the total\n'
        "equation: 8 * each_trip = 347\n"
        "patterns = each_trip\n"
        "unit = liters",
        code="def math_tool(trips=8, total=347):\n"
        "    return total / trips\n"
        "result = math_tool()\n"
        "unit = 'liters'",
        cot="Asked: the liters on one trip.\n"
        '"347 liters of fuel in all" is the total, which 8 trips share: 347 / 8 = 43.375 '
        "liters.\n"
        "The answer is 43.375 liters.",
    ),
    Example(
        question="A library has 640 books, and 15% are atlases. It lends a quarter of the "
        "atlases. How many atlases stay?",
        math="Symbols:{books: 640, share: 0.15, lent: 1/4}\npatterns = books * share * (1 - lent)",
        math_steps="Asked: the atlases that stay\n"
        '"640 books, and 15% are atlases"\n'
        "equation: atlases = 640 * 0.15\n"
        '"lends a quarter of the atlases": the library loses atlases\n'
        "equation: stay = atlases - atlases / 4\n"
        "patterns = stay",
        code="def math_tool(books=640, share=0.15, lent=1/4):\n"
        "    atlases = books * share\n"
        "    return atlases * (1 - lent)\n"
        "result = math_tool()",
        cot="Asked: the atlases that stay.\n"
        "There are 640 * 0.15 = 96 atlases, and a quarter of them is 96 / 4 = 24.\n"
        '"It lends" those, so it loses atlases: 96 - 24 = 72.\n'
        "The answer is 72 atlases.",
    ),
    Example(
        question="A choir of 53 singers travels in cars with 4 seats each. The choir needs "
        "_____ cars.",
        math="Symbols:{singers: 53, seats: 4}\npatterns = ceil(singers / seats)",
        math_steps="Asked: the cars, which must be whole\n"
        '"53 singers", "4 seats each": 53 is the total\n'
        "equation: 4 * cars = 53\n"
        "patterns = ceil(cars)",
        code="import math\n"
        "def math_tool(singers=53, seats=4):\n"
        "    return math.ceil(singers / seats)\n"
        "result = math_tool()",
        cot="Asked: the cars for all the singers.\n"
        "53 / 4 = 13.25, and the last singer needs a car too, so round up to 14.\n"
        "The answer is 14 cars.",
    ),
    Example(
        question="Lena is 3 times as old as Theo. Together they are 52. How old is Theo?",
        math="Symbols:{times: 3, together: 52}\npatterns = together / (times + 1)",
        math_steps="Asked: Theo's age\n"
        '"Lena is 3 times as old as Theo": Lena is older\n'
        "equation: lena = 3 * theo\n"
        '"Together they are 52"\n'
        "equation: lena + theo = 52\n"
        "patterns = theo",
        code="def math_tool(times=3, together=52):\n"
        "    parts = times + 1\n"
        "    return together / parts\n"
        "result = math_tool()",
        cot="Asked: Theo's age.\n"
        "Their ages make 3 + 1 = 4 equal parts.\n"
        "Theo has one: 52 / 4 = 13.\n"
        "The answer is 13.",
    ),
)


@dataclass(frozen=True, kw_only=True)
class Prompts:
    """Each tool's instruction, and the worked examples."""

    math: str = MATH_INSTRUCTION
    math_steps: str = MATH_STEPS_INSTRUCTION
    code: str = CODE_INSTRUCTION
    cot: str = COT_INSTRUCTION
    examples: tuple[Example, ...] = EXAMPLES

    @cached_property
    def digest(self) -> str:
        """Names these prompts in a run and in a profile."""
        return hashlib.sha256(repr((self, COT_EXTRACTION, REPAIR)).encode()).hexdigest()[:16]


BUILT_IN = Prompts()
