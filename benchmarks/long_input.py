"""Feeds each reader long runs of one character or line, and shows how its time grows.

A reader whose time is in proportion to its input takes at most ten times as long for ten times the
text. The exit status is 1 if one takes over twenty times as long, counting a millisecond at least.
"""

import contextlib
import itertools
import sys
import time
from collections.abc import Callable

from mathvote import MathvoteError, Run
from mathvote.answers.choosing import read_choice
from mathvote.answers.parsing import parse
from mathvote.answers.question import MAX_QUESTION, Question
from mathvote.answers.reading import read_answer
from mathvote.domain.protocols import AttemptFailed
from mathvote.marking.arithmetic import find_slips
from mathvote.marking.calculator import CalculatorError
from mathvote.marking.marker import mark
from mathvote.tables.expected import read_expected
from mathvote.tools.blocks import read_programs
from mathvote.tools.conversation import own_part
from mathvote.tools.equation import evaluate, read_equation
from mathvote.tools.runs import answer_of

# Readers stop at some length, so the small sizes show their growth too.
SIZES = (900, 9_000, 90_000)
RUNS = (
    *"\n _1a.,*$({-=#`'\\+五",
    *(
        " \n",
        "1,",
        "1 ",
        "1.",
        "1/",
        "1:",
        "a ",
        "a,",
        "a=",
        "(A) ",
        "A. ",
        "1 + ",
        "1 and ",
        "a or ",
    ),
    *(
        "1 h ",
        "one ",
        "**a",
        "\\boxed{",
        "\\boxed{1}",
        "\\frac{",
        "answer is ",
        "answer: 1\n",
        "Q:\n",
    ),
    *("x^", "\\sin ", "<answer>", "(a) ", "x<", "\\begin{cases}a=", "1!"),
    *("```\n", "x = 1\n", "symbols ", "a: 1, ", "Which, ", "in ", "nearest ", "What "),
)
FRAMES = ("{}", "Symbols:{}\npatterns = a", "The answer is {}?", "```python\nx = 1\n{}y")
QUESTION = Question("Which is it, and how many? Option 1: this Option 2: that")
LIMIT, NOISE_SECONDS = 20, 0.001


def analyse(text: str) -> object:
    question = Question(text[:MAX_QUESTION])
    facts: tuple[str, ...] = (
        "notation",
        "options",
        "rounding",
        "given",
        "wants_order",
        "wants_solutions",
    )
    facts += ("forms", "parts", "stated", "units")
    return [getattr(question, name) for name in facts]


def calculate(text: str) -> object:
    equation = read_equation(text)
    return equation and evaluate(equation, QUESTION.notation)


READERS: dict[str, Callable[[str], object]] = {
    "question": analyse,
    "reply's own part": own_part,
    "reasoning": lambda text: (read_answer(text, QUESTION), read_choice(text, QUESTION)),
    "marking": lambda text: mark(text, "1/2", QUESTION),
    "sums": lambda text: find_slips(text, QUESTION),
    "equation": calculate,
    "program": read_programs,
    "output": lambda text: answer_of(Run(status="no_result", stdout=text), QUESTION),
    "value": lambda text: answer_of(Run(status="ok", kind="other", value=text), QUESTION),
    "answer key": lambda text: read_expected(text, "point", QUESTION),
}


def seconds(reader: Callable[[str], object], text: str) -> float:
    """In processor time, which a busy machine disturbs less."""
    parse.cache_clear()
    started = time.process_time()
    with contextlib.suppress(MathvoteError, AttemptFailed, CalculatorError):
        reader(text)
    return time.process_time() - started


def main() -> int:
    status = 0
    print("reader | steepest growth for ten times the text | slowest")
    for name, reader in READERS.items():
        growths, slowest = [(1.0, "")], (0.0, "")
        for run, frame in itertools.product(RUNS, FRAMES):
            texts = [frame.format(run * (size // len(run))) for size in SIZES]
            times = [seconds(reader, text) for text in texts]
            for place, (short, long) in enumerate(itertools.pairwise(times)):
                if long > LIMIT / 2 * max(short, NOISE_SECONDS):  # Measure it better.
                    short, long = (
                        min(seconds(reader, t) for _ in range(3)) for t in texts[place : place + 2]
                    )
                    growths.append((long / max(short, NOISE_SECONDS), f"{run!r} in {frame!r}"))
            slowest = max(slowest, (max(times), f"{run!r} in {frame!r}"))
        growth, where = max(growths)
        print(
            f"{name} | {growth:.0f} times, {where} | {slowest[0] * 1000:.0f} ms, {slowest[1]}",
            flush=True,
        )
        status |= growth > LIMIT
    return status


if __name__ == "__main__":
    sys.exit(main())
