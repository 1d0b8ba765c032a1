"""A run's figures. A pending problem is in none of them."""

import itertools
import statistics
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from mathvote.domain.errors import BadInput
from mathvote.domain.results import Decision, Usage, usage_by_model
from mathvote.evaluation import paper
from mathvote.evaluation.budgets import describe_budgets
from mathvote.evaluation.intervals import Rate, describe_change
from mathvote.evaluation.reliability import Judged, describe_reliability
from mathvote.jobs.marked import Marked, Rules, mark, mark_all
from mathvote.jobs.solved import Solved
from mathvote.jobs.store import Store
from mathvote.jobs.variants import MAIN
from mathvote.tables import columns
from mathvote.tables.rows import Problem
from mathvote.voting.sources import Source

FORMAT_VERSION = 1

_SEARCHED = 100
_SOURCE = ("file_sha256", "sheet", "question_column", "answer_column", "decimal", "key_form")


@dataclass
class _Tally:
    """The running figures of the problems scored so far."""

    vote: Rate = field(default_factory=Rate)
    tools: defaultdict[str, Rate] = field(default_factory=lambda: defaultdict(Rate))
    decisions: defaultdict[Decision, Rate] = field(default_factory=lambda: defaultdict(Rate))
    levels: defaultdict[int, Rate] = field(default_factory=lambda: defaultdict(Rate))
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)
    seconds: "array[float]" = field(default_factory=lambda: array("f"))
    calls: int = 0
    unsure: int = 0
    judged: list[Judged] = field(default_factory=list)
    groups: defaultdict[str, Rate] = field(default_factory=lambda: defaultdict(Rate))
    unanswerable: Counter[str] = field(default_factory=Counter)

    def add(self, marked: Marked, group_by: str | None) -> None:
        solution = marked.solution
        self.vote.add(marked.right)
        self.unsure += bool(marked.grade and marked.grade.verdict == "unsure")
        self.decisions[solution.decision].add(marked.right)
        self.seconds.append(solution.seconds)
        self.calls += solution.usage.model_calls
        for source, first in {Source.of(a): a for a in reversed(solution.attempts)}.items():
            self.tools[str(source)].add(marked.is_right(first.value))
        self.unanswerable.update(filter(None, [solution.unanswerable]))
        candidates = () if solution.unanswerable else solution.candidates
        if solution.confidence is not None and candidates:
            self.judged.append(Judged(solution.confidence, marked.is_right(candidates[0].value)))
        elif solution.confidence is not None:
            self.judged.append(Judged(0.0, False))
        if group_by:
            self.groups[str(marked.problem.columns.get(group_by, ""))[:200]].add(marked.right)
        self.failures.update((a.tool, a.cause.value) for a in solution.attempts if a.cause)
        if leader := marked.rules.leader(candidates):
            for level in range(1, solution.agreement + 1):
                self.levels[level].add(marked.is_right(leader.value))


def summarize(store: Store, vote: Rules, group_by: str | None = None) -> dict[str, Any]:
    """The object that `mathvote eval --json` prints. docs/evaluation.md describes it."""
    facts, tally, pending = store.facts(), _Tally(), 0
    by_model: dict[str, Usage] = {}
    group_by = group_by and find_group_column(
        (problem for problem, _ in store.problems(_SEARCHED)), group_by
    )
    table = {row: Rate() for row in paper.ROWS if facts["paper_table"]}
    prompts, older_prompts = facts["settings"].get("prompts"), 0
    wanted = set(paper.VARIANTS) if table else {MAIN}
    for problem, variants in store.problems(facts["limit"]):
        pending += not wanted <= set(variants)
        older_prompts += any(solved.prompts != prompts for solved in variants.values())
        for name in wanted & set(variants):
            by_model = usage_by_model([*by_model.items(), *variants[name].usage_by_model.items()])
        if MAIN in variants:
            tally.add(mark(problem, variants[MAIN], vote), group_by)
        for row, rate in table.items():
            if row.variant in variants:
                rate.add(_is_right_in(row, problem, variants[row.variant]))
    total = tally.vote.total
    order = [*facts["settings"].get("tools", ()), *tally.tools]
    return {
        "version": FORMAT_VERSION,
        **tally.vote.to_dict(),
        "unsure": tally.unsure,
        "pending": pending,
        "older_prompts": older_prompts,
        **asdict(sum(by_model.values(), Usage())),
        "usage_by_model": {name: asdict(usage) for name, usage in by_model.items() if name},
        "confidence": describe_reliability(tally.judged) if tally.judged else None,
        "budgets": describe_budgets(store, vote),
        "unanswerable": dict(tally.unanswerable),
        "group_by": group_by,
        "groups": {name: rate.to_dict() for name, rate in sorted(tally.groups.items())},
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
        "settings": facts["settings"]
        | {name: getattr(vote, name) for name in ("priority", "min_agreement", "min_confidence")},
    }


def find_group_column(rows: Iterable[Problem | Iterable[str]], given: str) -> str:
    """The column that the user means, among the other columns of the first rows."""
    first = (r.columns if isinstance(r, Problem) else r for r in itertools.islice(rows, _SEARCHED))
    names = dict.fromkeys(itertools.chain.from_iterable(first))
    if found := columns.find(names, (), given):
        return found
    others = ", ".join(name[:30] for name in list(names)[:20]) or "none"
    raise BadInput(f"there is no column {given!r} to group by. The other columns are: {others}")


def _is_right_in(row: paper.Row, problem: Problem, solved: Solved) -> bool:
    marked = mark(problem, solved, Rules(row.priority))
    if row.tool is None:
        return marked.right
    return any(marked.is_right(each.value) for each in solved.attempts if each.tool == row.tool)


def compare(first: Store, first_vote: Rules, second: Store, second_vote: Rules) -> dict[str, Any]:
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
        **{
            side: {"name": str(store.folder), **rate.to_dict(), "calls_per_problem": count / total}
            for side, store, rate, count in zip(
                ("first", "second"), (first, second), rates, calls, strict=True
            )
        },
        **describe_change(gained, lost, total),
    }
