"""A solution as a person reads it: each tool's work, then the verdict."""

from rich.text import Text

from mathvote.answers.values import with_unit
from mathvote.cli.terminal import console, printable
from mathvote.domain.results import Attempt, Decision, Solution


def show_solution(solution: Solution) -> None:
    out = console()
    for attempt in solution.attempts:
        out.print(_attempt(attempt), soft_wrap=True)
    answer = f"Answer: {printable(with_unit(solution.value))}" if solution.value else "No answer"
    usage = solution.usage
    calls = f"{usage.model_calls} model call{'s' * (usage.model_calls != 1)}"
    out.print(Text(answer, "bold green" if solution.answer else "bold red"), soft_wrap=True)
    out.print(printable(_how(solution)), soft_wrap=True)
    out.print(Text(f"{calls}, {usage.tokens:,} tokens, {solution.seconds:.1f} s", "dim"))


def _attempt(attempt: Attempt) -> Text:
    text = Text.assemble((f"{printable(attempt.tool)}: ", "bold cyan"))
    if attempt.value is None:
        text.append(
            printable(f"failed ({attempt.cause}): {' '.join(str(attempt.error).split())}"), "red"
        )
    else:
        text.append(printable(with_unit(attempt.value)), "bold")
    width = max((len(step.label) for step in attempt.work), default=0)
    for step in attempt.work:
        # The margin keeps a model's text from passing for ours.
        for number, line in enumerate(printable(step.text).rstrip().split("\n")):
            text.append(f"\n  {'' if number else printable(step.label):>{width}} | ", "dim")
            text.append(line)
    return text.append("\n")


def _how(solution: Solution) -> str:
    standings = "; ".join(
        f"{with_unit(c.value)} from {', '.join(c.tools)}" for c in solution.candidates
    )
    if not solution.candidates:
        return "No tool gave one."
    return {
        Decision.UNANIMOUS: f"Unanimous: {standings}.",
        Decision.MAJORITY: f"By majority: {standings}.",
        Decision.TIE_BREAK: f"By tie-break, so check it: {standings}.",
        Decision.SINGLE: f"From a single attempt, so check it: {standings}.",
        Decision.NONE: f"Too little agreement: {standings}.",
    }[solution.decision]
