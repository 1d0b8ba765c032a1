"""Describes a program's variable `result` as a kind and text."""

import numbers
import sys
from decimal import Decimal

from mathvote_executor.run import wire

_CONTAINERS = (list, tuple, set, frozenset, dict)


def describe(value: object) -> tuple[str, str]:
    """The kind is OMITTED if the text is too long or cannot be made.

    A script may use the name for anything, so this must not change what it prints or how it ends.
    """
    streams = sys.stdout, sys.stderr
    sys.stdout = sys.stderr = None
    try:
        if not _is_plainly_too_long(value):
            kind, text = _kind_and_text(value)
            if len(text.encode("utf-8", "backslashreplace")) <= wire.VALUE_LIMIT:
                return kind, text
    except Exception:
        pass
    finally:
        sys.stdout, sys.stderr = streams
    return wire.OMITTED, ""


def _is_plainly_too_long(value: object) -> bool:
    """Tells without writing the value out, which could take all of the run's time or memory."""
    room, pending = wire.VALUE_LIMIT, [value]
    while pending and room >= 0:
        each = pending.pop()
        if isinstance(each, int):
            room -= each.bit_length() // 4
        elif isinstance(each, str | bytes):
            room -= len(each)
        elif isinstance(each, _CONTAINERS) and (room := room - len(each)) >= 0:
            pending += [*each, *each.values()] if isinstance(each, dict) else each
    return room < 0


def _kind_and_text(value: object) -> tuple[str, str]:
    if type(value) is int:
        return "integer", str(value)
    numpy, sympy = sys.modules.get("numpy"), sys.modules.get("sympy")
    if numpy and isinstance(value, numpy.ndarray) and value.ndim == 0:
        value = value[()]
    if (
        isinstance(value, bool)
        or (numpy and isinstance(value, numpy.bool_))
        or (sympy and (value is sympy.true or value is sympy.false))
    ):
        return "boolean", str(bool(value))
    if isinstance(value, str):
        return "string", str(value)
    # numpy and sympy register their scalars with these abstract types.
    if isinstance(value, numbers.Integral):
        return "integer", str(int(value))
    if isinstance(value, numbers.Rational):
        if value.denominator == 1:
            return "integer", str(value.numerator)
        return "fraction", f"{value.numerator}/{value.denominator}"
    if isinstance(value, numbers.Real | Decimal) or (sympy and isinstance(value, sympy.Float)):
        return "float", str(value)
    return "other", str(value)
