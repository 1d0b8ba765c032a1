"""Translates results to and from gRPC messages, by the names of their fields.

Generated types stop here. A field needs no code: it only has the same name on both sides.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message

from mathvote.domain.serialised import Serialised, dump
from mathvote.transport.fields import duration, optional
from mathvote_proto import solver_pb2 as pb

_Message = TypeVar("_Message", bound=Message)
_Result = TypeVar("_Result", bound=Serialised)

# A Duration in a message is a number of seconds in a result, under this name.
_SECONDS = {"elapsed": "seconds", "wall_time": "seconds", "cpu_time": "cpu_seconds"}
# A released field that lacks `optional`, and is empty where a result has None.
_EMPTY_MEANS_NONE = {"mathvote.v1.Attempt.error"}


def to_message(result: Serialised, kind: type[_Message]) -> _Message:
    return kind(**_write(dump(result), kind.DESCRIPTOR))


def from_message(message: Message, kind: type[_Result]) -> _Result:
    return kind.from_dict(_read(message))


def name_in_result(field: Any) -> str:
    name: str = field.name
    return _SECONDS.get(name, name)


def read_quota(message: pb.GetQuotaResponse) -> dict[str, Any]:
    """The object that `mathvote usage --server --json` prints."""
    quota: dict[str, Any] = {"tenant": message.tenant}
    for field, each in message.ListFields():
        if isinstance(each, pb.Allowance):
            quota[field.name] = {"used": each.used} | {
                name: optional(each, name) for name in ("limit", "left")
            }
    return quota


def _write(values: Mapping[str, Any], descriptor: Any) -> dict[str, Any]:
    return {
        field.name: _write_field(values[name_in_result(field)], field)
        for field in descriptor.fields
    }


def _write_field(value: Any, field: Any) -> Any:
    if value is None:
        return None
    if entry := _map_entry(field):
        return {key: _write_field(each, entry) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [_write_field(each, field) for each in value]
    if field.message_type is Duration.DESCRIPTOR:
        return duration(value)
    if field.message_type:
        return _write(value, field.message_type)
    if field.enum_type:
        return f"{field.enum_type.name}_{value}".upper()
    # Protobuf refuses a lone surrogate, which another package's tool could pass on.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _read(message: Message) -> dict[str, Any]:
    values = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if entry := _map_entry(field):
            value = {key: _read_value(each, entry) for key, each in value.items()}
        elif field.is_repeated:
            value = [_read_value(each, field) for each in value]
        elif field.has_presence and not message.HasField(field.name):
            continue
        else:
            value = _read_value(value, field)
        values[name_in_result(field)] = value
    return values


def _read_value(value: Any, field: Any) -> Any:
    if isinstance(value, Duration):
        return value.ToMicroseconds() / 1e6
    if isinstance(value, Message):
        return _read(value)
    if field.enum_type and (known := field.enum_type.values_by_number.get(value)):
        name = known.name.removeprefix(f"{field.enum_type.name.upper()}_")
        return None if name == "UNSPECIFIED" else name.lower()
    return value or None if field.full_name in _EMPTY_MEANS_NONE else value


def _map_entry(field: Any) -> Any:
    """The field that describes the values of a map, or None if this is no map."""
    is_map = field.message_type and field.message_type.GetOptions().map_entry
    return field.message_type.fields_by_name["value"] if is_map else None
