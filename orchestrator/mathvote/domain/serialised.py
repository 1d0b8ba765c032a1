"""The one serialiser of results. JSON, schemas, gRPC messages and stored runs all go through it."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

import pydantic
from pydantic import ConfigDict, PlainSerializer, TypeAdapter, WrapValidator

Seconds = Annotated[
    float, PlainSerializer(lambda seconds: round(seconds, 3), return_type=float, when_used="json")
]


class Serialised:
    """The base of a result: a frozen dataclass whose fields and `computed_field`s are its JSON.

    The docstring under a field is its description in the schemas and in the Python reference.
    """

    __pydantic_config__: ClassVar = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    def to_dict(self) -> dict[str, Any]:
        """The object that the command prints with `--json`."""
        return dump(self, mode="json")

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """The result whose `to_dict` gave `values`. Fields that it does not know are ignored."""
        result: Self = adapter(cls).validate_python(values)
        return result


# The validator and serialiser of a class of result, built on first use.
adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def dump(result: Serialised, **how: Any) -> dict[str, Any]:
    """The result as plain values. `how` is for pydantic's `dump_python`."""
    values: dict[str, Any] = adapter(type(result)).dump_python(result, **how)
    return values


def if_unknown(fallback: object) -> WrapValidator:
    """Marks a field to which a later server may add values: those are read as `fallback`."""

    def read(value: object, validate: pydantic.ValidatorFunctionWrapHandler) -> object:
        try:
            return validate(value)
        except pydantic.ValidationError:
            return fallback

    return WrapValidator(read)
