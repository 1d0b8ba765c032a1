"""The keys of a profile's file, such as "stronger cot: first", read into typed values."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from mathvote.voting.features import Feature, Kind
from mathvote.voting.sources import Call, Source, Turn

_OF_A_SOURCE = (Kind.FIRST, Kind.REPEAT, Kind.DOUBT)


def _split(key: object) -> tuple[Source, str]:
    name, _, last = str(key).rpartition(": ")
    return Source(name.removeprefix("stronger "), name.startswith("stronger ")), last


def _read_call(key: object) -> Call:
    if isinstance(key, Call):
        return key
    source, turn = _split(key)
    return Call(source, Turn(turn))


def _read_feature(key: object) -> Feature:
    if isinstance(key, Feature):
        return key
    source, kind = _split(key)
    return Feature(Kind(kind), source) if kind in _OF_A_SOURCE else Feature(Kind(str(key)))


def _write_call(call: Call) -> str:
    return f"{call.source}: {call.turn}"


def _write_feature(feature: Feature) -> str:
    return f"{feature.source}: {feature.kind}" if feature.source else feature.kind.value


CallKey = Annotated[Call, PlainValidator(_read_call), PlainSerializer(_write_call)]
FeatureKey = Annotated[Feature, PlainValidator(_read_feature), PlainSerializer(_write_feature)]
