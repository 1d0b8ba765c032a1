"""A run's figures. A pending problem is in none of them."""

import itertools
import statistics
from array import array
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.results import Decision, Usage
from mathvote.evaluation import paper
from mathvote.evaluation.intervals import Rate, mcnemar, paired_difference
from mathvote.evaluation.marking import Marked, mark, mark_all
from mathvote.evaluation.store import Solved, Store
from mathvote.tables.rows import Problem
from mathvote.voting.vote import Vote

FORMAT_VERSION = 1

_SOURCE = ("file_sha256", "sheet", "question_column", "answer_column", "decimal", "key_form")


@dataclass
class _Tally:
    vote: Rate = field(default_factory=Rate)
    tools: defaultdict[str, Rate] = field(default_factory=lambda: defaultdict(Rate))
    decisions: defaultdict[Decision, Rate] = field(default_factory=lambda: defaultdict(Rate))
    levels: defaultdict[int, Rate] = field(default_factory=lambda: defaultdict(Rate))
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)
    seconds: "array[float]" = field(default_factory=lambda: array("f"))
    calls: int = 0

    def add(self, marked: Marked, vote: Vote) -> None:
        solution = marked.solution
        self.vote.add(marked.right)
        self.decisions[solution.decision].add(marked.right)
        self.seconds.append(solution.seconds)
        self.calls += solution.usage.model_calls
        for tool, attempts in itertools.groupby(solution.attempts, lambda attempt: attempt.tool):
            self.tools[tool].add(marked.is_right(next(attempts).value))
        self.failures.update((a.tool, a.cause.value) for a in solution.attempts if a.cause)
        if leader := vote.leader(solution.candidates):
            for level in range(1, solution.agreement + 1):
                self.levels[level].add(marked.is_right(leader.value))


def summarize(store: Store, vote: Vote) -> dict[str, Any]:
    """The object that `mathvote eval --json` prints. docs/evaluation.md describes it."""
    facts, tally, usage, pending = store.facts(), _Tally(), Usage(), 0
    table = {row: Rate() for row in paper.ROWS if facts["paper_table"]}
    prompts, older_prompts = facts["settings"].get("prompts"), 0
    wanted = set(paper.VARIANTS) if table else {paper.MAIN}
    for problem, variants in store.problems(facts["limit"]):
        pending += not wanted <= set(variants)
        older_prompts += any(solved.prompts != prompts for solved in variants.values())
        for name in wanted & set(variants):
            usage = sum((attempt.usage for attempt in variants[name].attempts), usage)
        if paper.MAIN in variants:
            tally.add(mark(problem, variants[paper.MAIN], vote), vote)
        for row, rate in table.items():
            if row.variant in variants:
                rate.add(_is_right_in(row, problem, variants[row.variant]))
    total = tally.vote.total
    order = [*facts["settings"].get("tools", ()), *tally.tools]
    return {
        "version": FORMAT_VERSION,
        **tally.vote.to_dict(),
        "pending": pending,
        "older_prompts": older_prompts,
        **asdict(usage),
        "calls_per_problem": tally.calls / total if total else None,
        # A reused reply takes no time.
        "median_seconds": statistics.median(tally.seconds)
        if total and "reused" not in facts
        else None,
        "tools": {tool: tally.tools[tool].to_dict() for tool in order if tool in tally.tools},
        "decisions": {
            d.value: tally.decisions[d].to_dict() for d in Decision if d in tally.decisions
        },
        "agreement": [
            {"at_least": level, "coverage": rate.total / total, **rate.to_dict()}
            for level, rate in sorted(tally.levels.items())
        ],
        "failures": [
            {"tool": tool, "cause": cause, "attempts": count}
            for (tool, cause), count in tally.failures.most_common()
        ],
        "paper_table": [
            {"row": row.label, "published_for_ernie_4": row.published, **rate.to_dict()}
            for row, rate in table.items()
        ],
        "file": facts["file"],
        "settings": facts["settings"] | asdict(vote),
    }


def _is_right_in(row: paper.Row, problem: Problem, solved: Solved) -> bool:
    marked = mark(problem, solved, Vote(row.priority))
    if row.tool is None:
        return marked.right
    return any(marked.is_right(each.value) for each in solved.attempts if each.tool == row.tool)


def compare(first: Store, first_vote: Vote, second: Store, second_vote: Vote) -> dict[str, Any]:
    """How the second run differs from the first, on the problems that both have solved."""
    rates, calls, changes = (Rate(), Rate()), [0, 0], Counter[tuple[bool, bool]]()
    # Two versions may read one file differently.
    one_source, other_source = (
        [store.facts()["settings"].get(name) for name in _SOURCE] for store in (first, second)
    )
    same_file = one_source == other_source
    runs = mark_all(first, first_vote), mark_all(second, second_vote)
    for (problem, one), (counterpart, other) in zip(*runs, strict=False):
        differs = (problem.question, problem.expected) != (
            counterpart.question,
            counterpart.expected,
        )
        if differs and not same_file:
            raise BadInput(
                f"problem {problem.number} differs between {first.folder} and {second.folder}. "
                "Compare runs of the same file"
            )
        if one and other:
            changes[one.right, other.right] += 1
            for side, marked in enumerate((one, other)):
                rates[side].add(marked.right)
                calls[side] += marked.solution.usage.model_calls
    total, gained, lost = changes.total(), changes[False, True], changes[True, False]
    if not total:
        raise BadInput("no problem is solved in both runs. Finish them first")
    return {
        "problems": total,
        "first": rates[0].to_dict() | {"calls_per_problem": calls[0] / total},
        "second": rates[1].to_dict() | {"calls_per_problem": calls[1] / total},
        "gained": gained,
        "lost": lost,
        "difference": (gained - lost) / total,
        "interval": paired_difference(gained, lost, total),
        "p_value": mcnemar(gained, lost),
    }
