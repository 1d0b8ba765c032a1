"""Translates results to and from the contract's messages. Generated types stop here."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from mathvote.domain.answer import Answer
from mathvote.domain.results import Attempt, Candidate, Cause, Decision, Solution, Step, Usage
from mathvote_proto import solver_pb2 as pb


def write_attempt(attempt: Attempt) -> pb.Attempt:
    message = pb.Attempt(
        tool=attempt.tool,
        answer=attempt.answer,
        unit=attempt.unit,
        value=_write_answer(attempt.value) if attempt.value else None,
        error=_encodable(attempt.error or ""),
        cause=pb.Cause.Value(f"CAUSE_{attempt.cause.name if attempt.cause else 'UNSPECIFIED'}"),
        work=[pb.Step(label=step.label, text=_encodable(step.text)) for step in attempt.work],
        usage=pb.Usage(**asdict(attempt.usage)),
    )
    message.elapsed.FromTimedelta(timedelta(seconds=attempt.seconds))
    return message


def write_solution(solution: Solution) -> pb.SolveResponse:
    message = pb.SolveResponse(
        answer=solution.answer,
        unit=solution.unit,
        number=solution.number,
        decision=pb.Decision.Value(f"DECISION_{solution.decision.name}"),
        agreement=solution.agreement,
        attempts=map(write_attempt, solution.attempts),
        candidates=[
            pb.Candidate(answer=each.answer, tools=each.tools, value=_write_answer(each.value))
            for each in solution.candidates
        ],
        usage=pb.Usage(**asdict(solution.usage)),
        request_id=solution.request_id,
    )
    message.elapsed.FromTimedelta(timedelta(seconds=solution.seconds))
    return message


def write_quota(
    tenant: str, limits: dict[str, int | None], used: dict[str, int]
) -> pb.GetQuotaResponse:
    allowances = {
        name: pb.Allowance(
            used=max(used[name], 0), limit=limit, left=limit and max(limit - used[name], 0)
        )
        for name, limit in limits.items()
    }
    return pb.GetQuotaResponse(tenant=tenant, **allowances)


def read_quota(message: pb.GetQuotaResponse) -> dict[str, Any]:
    """The object that `mathvote usage --server --json` prints."""
    quota: dict[str, Any] = {"tenant": message.tenant}
    for name in ("requests_per_minute", "concurrent_requests", "tokens_per_day"):
        each = getattr(message, name)
        limit, left = (each.limit, each.left) if each.HasField("limit") else (None, None)
        quota[name] = {"used": each.used, "limit": limit, "left": left}
    return quota


def enum_name(kind: Any, number: int, prefix: str) -> str | None:
    """The value's name in lower case, or None if it is unset or this version does not know it."""
    return (
        kind.Name(number).removeprefix(prefix).lower()
        if number and number in kind.values()
        else None
    )


def read_attempt(message: pb.Attempt) -> Attempt:
    usage, cause = message.usage, enum_name(pb.Cause, message.cause, "CAUSE_")
    return Attempt(
        tool=message.tool,
        value=_read_answer(message.value) if message.HasField("value") else None,
        cause=Cause(cause or "unreadable") if message.cause else None,
        error=message.error or None,
        work=tuple(Step(step.label, step.text) for step in message.work),
        usage=Usage(usage.model_calls, usage.prompt_tokens, usage.completion_tokens),
        seconds=message.elapsed.ToTimedelta().total_seconds(),
    )


def read_solution(message: pb.SolveResponse) -> Solution:
    # Of an answer that a later server reached in a new way, claim the least.
    unknown = "tie_break" if message.HasField("answer") and message.candidates else "none"
    return Solution(
        decision=Decision(enum_name(pb.Decision, message.decision, "DECISION_") or unknown),
        candidates=tuple(
            Candidate(_read_answer(each.value), tuple(each.tools)) for each in message.candidates
        ),
        attempts=tuple(map(read_attempt, message.attempts)),
        seconds=message.elapsed.ToTimedelta().total_seconds(),
        request_id=message.request_id,
    )


def _write_answer(answer: Answer) -> pb.Answer:
    return pb.Answer(kind=answer.kind, written=answer.written, unit=answer.unit)


def _read_answer(message: pb.Answer) -> Answer:
    unit = message.unit or None
    if message.kind == "exact":
        return Answer("exact", message.written, unit)
    return Answer("decimal" if message.kind == "decimal" else "text", message.written, unit)


def _encodable(text: str) -> str:
    """Protobuf refuses a lone surrogate, which another package's tool could pass on."""
    return text.encode(errors="replace").decode()
