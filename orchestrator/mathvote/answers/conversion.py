"""Converts between units, exactly. The units library sees only our own names, never a model's."""

import functools
import itertools
from fractions import Fraction
from typing import Any

from mathvote.answers.units import CURRENCIES, Unit


def convert(value: Fraction, source: Unit, target: Unit) -> set[Fraction]:
    """What `value` comes to in the target unit: nothing if the two measure different things, and
    more than one value if a unit has several meanings.
    """
    if (source.per is None) != (target.per is None):
        if source.is_speed or target.is_speed:
            return set()
        source, target = source._replace(per=None), target._replace(per=None)
    if source == target:
        return {value}
    if "degrees" in (source.family, target.family):
        return {value} if set(source.names) & set(target.names) else set()
    return {value * scale + offset for scale, offset in _conversions(source, target)}


@functools.cache
def load_registry() -> Any:
    """Takes most of a second, so a server calls it as it starts."""
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for currency in CURRENCIES:  # Each is a dimension of its own, so none converts into another.
        registry.define(f"{currency} = [{currency}]")
        registry.define(f"{currency}_cent = {currency} / 100")
    # The library's acre is the survey acre, which is not quite 43,560 square feet.
    registry.define("international_acre = 43560 * foot ** 2")
    return registry


@functools.lru_cache(maxsize=1_024)
def _conversions(source: Unit, target: Unit) -> set[tuple[Fraction, Fraction]]:
    """The scale and the offset of each conversion."""
    found = set()
    for one, other in itertools.product(_meanings(source), _meanings(target)):
        try:
            zero, unity = (load_registry().convert(Fraction(n), one, other) for n in (0, 1))
        except TypeError:  # The library's error for units that measure different things.
            continue
        found.add((Fraction(unity) - Fraction(zero), Fraction(zero)))
    return found


def _meanings(unit: Unit) -> list[Any]:
    meanings = [getattr(load_registry(), name) ** unit.power for name in unit.names]
    if unit.per is None:
        return meanings
    return [top / bottom for top in meanings for bottom in _meanings(unit.per)]
