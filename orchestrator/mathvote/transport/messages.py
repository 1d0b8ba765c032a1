"""Translates results to and from the contract's messages. Generated types stop here."""

from dataclasses import asdict
from typing import Any, get_args

from mathvote.domain.answer import Answer
from mathvote.domain.results import (
    Attempt,
    Candidate,
    Cause,
    Check,
    Decision,
    Solution,
    Step,
    Usage,
    Verdict,
)
from mathvote.transport.fields import duration, optional
from mathvote_proto import solver_pb2 as pb

_CHECK_DETAILS = ("near_miss", "first_wrong_step", "step_fault", "step_found_by")


def write_attempt(attempt: Attempt) -> pb.Attempt:
    return pb.Attempt(
        tool=attempt.tool,
        answer=attempt.answer,
        unit=attempt.unit,
        value=_write_answer(attempt.value) if attempt.value else None,
        error=_encodable(attempt.error or ""),
        cause=pb.Cause.Value(f"CAUSE_{attempt.cause.name if attempt.cause else 'UNSPECIFIED'}"),
        work=[pb.Step(label=step.label, text=_encodable(step.text)) for step in attempt.work],
        usage=pb.Usage(**asdict(attempt.usage)),
        model=attempt.model,
        escalated=attempt.escalated,
        surprisal=attempt.surprisal,
        elapsed=duration(attempt.seconds),
    )


def write_solution(solution: Solution) -> pb.SolveResponse:
    return pb.SolveResponse(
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
        confidence=solution.confidence,
        unanswerable=solution.unanswerable,
        unanswerable_detail=solution.unanswerable_detail,
        explanation=solution.explanation and _encodable(solution.explanation),
        usage_by_model={name: pb.Usage(**asdict(u)) for name, u in solution.usage_by_model.items()},
        elapsed=duration(solution.seconds),
    )


def write_check(check: Check) -> pb.CheckResponse:
    solution = write_solution(check.solution)
    return pb.CheckResponse(
        **{name: getattr(check, name) for name in ("verdict", "reason", *_CHECK_DETAILS)},
        explanation=optional(solution, "explanation"),
        solution=solution,
    )


def read_check(message: pb.CheckResponse) -> Check:
    verdict: Any = message.verdict if message.verdict in get_args(Verdict) else "unsure"
    return Check(
        verdict=verdict,
        reason=message.reason,
        solution=read_solution(message.solution),
        **{name: optional(message, name) for name in _CHECK_DETAILS},
    )


def read_quota(message: pb.GetQuotaResponse) -> dict[str, Any]:
    """The object that `mathvote usage --server --json` prints."""
    quota: dict[str, Any] = {"tenant": message.tenant}
    for field, each in message.ListFields():
        if isinstance(each, pb.Allowance):
            quota[field.name] = {"used": each.used} | {
                n: optional(each, n) for n in ("limit", "left")
            }
    return quota


def enum_name(kind: Any, number: int, prefix: str) -> str | None:
    """The value's name in lower case, or None if it is unset or this version does not know it."""
    return (
        kind.Name(number).removeprefix(prefix).lower()
        if number and number in kind.values()
        else None
    )


def read_attempt(message: pb.Attempt) -> Attempt:
    cause = enum_name(pb.Cause, message.cause, "CAUSE_")
    return Attempt(
        tool=message.tool,
        value=_read_answer(message.value) if message.HasField("value") else None,
        cause=Cause(cause or "unreadable") if message.cause else None,
        error=message.error or None,
        work=tuple(Step(step.label, step.text) for step in message.work),
        usage=_read_usage(message.usage),
        seconds=message.elapsed.ToTimedelta().total_seconds(),
        model=message.model,
        escalated=message.escalated,
        surprisal=optional(message, "surprisal"),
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
        confidence=optional(message, "confidence"),
        unanswerable=optional(message, "unanswerable"),
        unanswerable_detail=optional(message, "unanswerable_detail"),
        explanation=optional(message, "explanation"),
        usage_by_model={name: _read_usage(each) for name, each in message.usage_by_model.items()},
    )


def _read_usage(message: pb.Usage) -> Usage:
    return Usage(message.model_calls, message.prompt_tokens, message.completion_tokens)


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
