"""The rows of the paper's table, and the variants of the method that produce them."""

from typing import Any, NamedTuple

from mathvote.jobs.variants import MAIN

# What each variant changes in the run's settings.
VARIANTS: dict[str, dict[str, Any]] = {
    MAIN: {"tools": ("math", "code", "cot"), "shots": 5, "strategy": "paper"},
    "one_shot": {"tools": ("math", "code"), "shots": 1, "strategy": "paper"},
    "zero_shot": {"tools": ("cot",), "shots": 0, "strategy": "paper"},
}


class Row(NamedTuple):
    """A vote under `priority` among the attempts of `variant`, or those of one `tool`."""

    label: str
    variant: str
    tool: str | None
    priority: str
    published: float


# Table V: ERNIE-4.0 on the 220 test questions of NumGLUE Task 4.
ROWS = (
    Row("CoT Tool, no examples", "zero_shot", "cot", "none", 0.6409),
    Row("Math Tool, 1 example", "one_shot", "math", "none", 0.6000),
    Row("Math Tool, 5 examples", MAIN, "math", "none", 0.6000),
    Row("Code Tool, 1 example", "one_shot", "code", "none", 0.7409),
    Row("Code Tool, 5 examples", MAIN, "code", "none", 0.7772),
    Row("Vote, no priority", MAIN, None, "none", 0.7181),
    Row("Vote, CoT priority", MAIN, None, "cot", 0.7590),
    Row("Vote, Code priority", MAIN, None, "code", 0.8045),
    Row("Vote, Math priority", MAIN, None, "math", 0.8909),
)
