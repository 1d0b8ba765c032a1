"""The JSON of requests and results, for the OpenAPI document and for MCP's typed tools.

A result is what its `to_dict` gives. These only describe it, and a test holds the two together.
"""

from typing import Annotated, Literal

import pydantic
from pydantic import Field

from mathvote.domain import results

Question = Annotated[
    str,
    Field(
        description="The problem in words, at most 16,000 characters.",
        examples=["A crate holds 12 rows of 7 pears. How many pears does it hold?"],
    ),
]
Answer = Annotated[
    pydantic.StrictStr | pydantic.StrictInt | pydantic.StrictFloat,
    Field(description="The answer to check, with its unit if it has one."),
]
Working = Annotated[str | None, Field(description="The working, a step a line.")]


class RequestBody(pydantic.BaseModel, extra="forbid", allow_inf_nan=False):
    pass


class Options(RequestBody):
    """Changes to the server's settings, for one call. solver.proto describes each."""

    tools: list[str] | None = Field(default=None, min_length=1, max_length=64)
    priority: str | None = None
    strategy: str | None = None
    shots: int | None = None
    model: str | None = None
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    max_calls: int | None = None
    min_agreement: int | None = None
    target_confidence: float | None = None
    min_confidence: float | None = None
    escalate_to: str | None = None
    profile: str | None = None
    explain: bool | None = None

    def chosen(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True)


class SolveRequest(RequestBody):
    question: Question
    options: Options = Options()


class CheckRequest(SolveRequest):
    answer: Answer
    working: Working = None


class Attempt(pydantic.BaseModel):
    """One tool's try. A model wrote its text: escape it before you display it."""

    tool: str
    answer: str | None
    unit: str | None
    error: str | None
    cause: results.Cause | None
    work: list[results.Step]
    usage: results.Usage
    seconds: float
    model: str
    escalated: bool


class Candidate(pydantic.BaseModel):
    answer: str
    unit: str | None
    tools: list[str]


class Solution(pydantic.BaseModel):
    """The vote's answer, how far to trust it, and each tool's work."""

    answer: str | None = Field(description="Null if the vote has none.")
    unit: str | None
    number: float | None
    confidence: float | None = Field(description="From 0 to 1, or null with no profile.")
    unanswerable: results.Unanswerable | None
    unanswerable_detail: str | None
    explanation: str | None
    decision: results.Decision
    agreement: int = Field(description="How many different tools support the best candidate.")
    attempts: list[Attempt]
    candidates: list[Candidate]
    usage: results.Usage
    usage_by_model: dict[str, results.Usage]
    seconds: float
    request_id: str


class Check(pydantic.BaseModel):
    """The verdict on someone's answer."""

    verdict: results.Verdict
    reason: str
    near_miss: Literal["unit", "rounding", "part"] | None
    first_wrong_step: int | None = Field(description="The line of the working, from 1.")
    step_fault: str | None
    step_found_by: Literal["calculator", "model"] | None
    explanation: str | None
    solution: Solution


class Error(pydantic.BaseModel):
    """Repeat a call only if its response has a Retry-After header."""

    error: str
    reason: str
    request_id: str
