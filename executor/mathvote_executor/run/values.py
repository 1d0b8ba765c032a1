"""Describes a program's result as a kind and text."""

import numbers
import sys
from decimal import Decimal


def describe(value: object) -> tuple[str, str]:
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
