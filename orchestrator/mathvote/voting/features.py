"""The things that a profile weighs."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from mathvote.voting.sources import Source


class Kind(StrEnum):
    """The kinds of evidence. The value is the name in a profile's file."""

    # From one source's attempts that back a candidate.
    FIRST = "first"
    REPEAT = "repeat"
    DOUBT = "doubt"
    # From any attempt that backs it.
    LONG_WORK = "long work"
    REPAIRED = "repaired"
    SLIP = "a sum does not recompute"
    MADE_UP = "a number is made up"
    # From its shape.
    NEGATIVE = "negative"
    NOT_WHOLE = "not whole"
    NOT_WHOLE_FROM_WHOLE = "not whole, from whole numbers"
    NOT_WHOLE_FROM_DECIMALS = "not whole, from decimals"
    # For "none of them is right", from the attempts.
    NONE = "none"
    RIVAL = "none: each rival"
    FURTHER_ANSWER = "none: each further answer"
    ABSTENTION = "none: each abstention"
    FAILURE = "none: each failure"
    # For the same, from the question.
    OTHER_LANGUAGE = "none: another language"
    OPTIONS = "none: options"
    NOTATION = "none: notation"
    LONG_QUESTION = "none: long question"


class Feature(NamedTuple):
    """One thing that a profile weighs: a kind of evidence, and its source if it has one."""

    kind: Kind
    source: Source | None = None


Evidence = Mapping[Feature, float]
