"""A solution as a person reads it: each tool's work, then the verdict."""

from rich.text import Text

from mathvote.answers.display import with_unit
from mathvote.checking.verdict import why_no_answer
from mathvote.cli.terminal import console, printable
from mathvote.domain.results import Attempt, Check, Decision, Solution
from mathvote.voting.sources import Source

_COLORS = {"confirmed": "green", "disputed": "red", "unsure": "yellow"}


def show_solution(solution: Solution) -> None:
    out = console()
    for attempt in solution.attempts:
        out.print(_attempt(attempt), soft_wrap=True)
    shown = solution.display or solution.answer
    answer = f"Answer: {printable(shown)}" if shown else "No answer"
    if solution.value and solution.confidence is not None:
        estimated = "estimated " * (solution.confidence_basis == "estimated")
        answer += f" ({estimated}confidence {min(solution.confidence, 0.99):.2f})"
    if solution.explanation:
        out.print(_quoted("Explanation", solution.explanation), soft_wrap=True)
    out.print(Text(answer, "bold green" if solution.answer else "bold red"), soft_wrap=True)
    out.print(printable(_how(solution)), soft_wrap=True)
    out.print(_cost(solution), soft_wrap=True)


def show_check(check: Check) -> None:
    out, solution = console(), check.solution
    if check.explanation:
        out.print(_quoted("Explanation", check.explanation), soft_wrap=True)
    verdict = (f"{check.verdict.capitalize()}. ", f"bold {_COLORS[check.verdict]}")
    out.print(Text.assemble(verdict, _one_line(check.reason)), soft_wrap=True)
    if check.step_fault:
        by = "probably" if check.step_found_by == "model" else "by the calculator"
        fault = _one_line(check.step_fault)
        out.print(f"First wrong step, {by}: line {check.first_wrong_step}. {fault}", soft_wrap=True)
    if check.hint:
        out.print(f"Hint: {_one_line(check.hint)}", soft_wrap=True)
    if solution.value:
        sure = (
            ""
            if solution.confidence is None
            else f" Confidence {min(solution.confidence, 0.99):.2f}."
        )
        out.print(printable(_how(solution)) + sure, soft_wrap=True)
    out.print(_cost(solution), soft_wrap=True)


def _cost(solution: Solution) -> Text:
    usage, by_model = solution.usage, solution.usage_by_model
    calls = f"{usage.model_calls} model call{'s' * (usage.model_calls != 1)}"
    if len(by_model) > 1:
        calls += f" ({', '.join(f'{u.model_calls} to {name}' for name, u in by_model.items())})"
    return Text(printable(f"{calls}, {usage.tokens:,} tokens, {solution.seconds:.1f} s"), "dim")


def _quoted(title: str, body: str) -> Text:
    text = Text(title, "bold cyan")
    for line in printable(body).split("\n"):
        text.append("\n  | ", "dim").append(line)
    return text.append("\n")


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _attempt(attempt: Attempt) -> Text:
    text = Text.assemble((f"{printable(str(Source.of(attempt)))}: ", "bold cyan"))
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
    if solution.unanswerable:
        return _one_line(why_no_answer(solution))
    if solution.candidates and not solution.value and solution.confidence is not None:
        return f"Too unsure, at a confidence of {solution.confidence:.2f}: {standings}."
    if not solution.candidates:
        return "No tool gave one."
    return {
        Decision.UNANIMOUS: f"Unanimous: {standings}.",
        Decision.MAJORITY: f"By majority: {standings}.",
        Decision.TIE_BREAK: f"By tie-break, so check it: {standings}.",
        Decision.SINGLE: f"From a single attempt, so check it: {standings}.",
        Decision.NONE: f"Too little agreement: {standings}.",
    }[solution.decision]
