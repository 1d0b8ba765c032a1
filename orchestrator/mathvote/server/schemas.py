"""The JSON of requests. Each result is its own schema."""

from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import pydantic
from annotated_types import BaseMetadata
from pydantic import Field
from pydantic.fields import FieldInfo

from mathvote.domain import options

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
Hint = Annotated[
    bool,
    Field(description="Help a pupil on: give a hint, and nothing that holds the right answer."),
]
Key = Annotated[Answer, Field(description="The right answer.")]
Reply = Annotated[Answer, Field(description="A bare answer, or a whole reply that ends in one.")]
Setting = Annotated[
    str | None, Field(description="The problem. It can ask for a unit, a rounding or a form.")
]


def as_text(answer: str | float) -> str:
    """An answer that was sent as a JSON number, in plain digits."""
    return answer if isinstance(answer, str) else f"{Decimal(str(answer)):f}"


class RequestBody(pydantic.BaseModel, extra="forbid", allow_inf_nan=False):
    """The base of every request."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_surplus_fields(cls, given: Any) -> Any:
        """Keeps only the first unknown field, so that thousands of them make one error."""
        if not isinstance(given, dict):
            return given
        known = cls.model_fields
        first = next((name for name in given if name not in known), None)
        return {name: each for name, each in given.items() if name in known or name == first}


class _Changes(RequestBody):
    """Changes to the server's settings, for one call."""

    def chosen(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


def _as_a_change(name: str, field: FieldInfo) -> Any:
    """An option as a caller sends it: it may be left out, and its tools are names."""
    kind: Any = list[str] if name == "tools" else field.annotation
    limits = [each for each in field.metadata if isinstance(each, BaseMetadata)]
    return Annotated[kind | None, Field(default=None, description=field.description), *limits]


if TYPE_CHECKING:
    Options = _Changes
else:
    Options = pydantic.create_model(
        "Options",
        __base__=_Changes,
        __doc__=_Changes.__doc__,
        **{name: _as_a_change(name, each) for name, each in options.Options.model_fields.items()},
    )


class SolveRequest(RequestBody):
    question: Question
    options: Options = Options()


class GradeRequest(RequestBody):
    answer: Reply
    key: Key
    question: Setting = None

    def texts(self) -> tuple[str, str, str | None]:
        return as_text(self.answer), as_text(self.key), self.question


class CheckRequest(SolveRequest):
    answer: Answer
    working: Working = None
    hint: Hint = False


class Error(pydantic.BaseModel):
    """Repeat a call only if its response has a Retry-After header."""

    error: str
    reason: str
    request_id: str
