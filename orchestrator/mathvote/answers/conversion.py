"""Converts between units, exactly. The units library sees only our own names, never a model's."""

import functools
import itertools
from fractions import Fraction
from typing import Any

from mathvote.answers.units import CURRENCIES, Unit

_LONG_PERIODS = {"year": 1, "decade": 10, "century": 100}
# The days of a month and of a year, as a school problem counts them in months, weeks or days.
_CALENDARS = {"months": (30, 360), "weeks": (28, 364), "days": (30, 365)}
# These have two systems each, and a problem keeps to one: US or imperial, 1,000 or 1,024.
_TWO_SYSTEMS = ("volume", "data")


def convert(value: Fraction, source: Unit, target: Unit) -> set[Fraction]:
    """What `value` comes to in the target unit: nothing if the two measure different things, and
    more than one value if a unit has several meanings.
    """
    if (source.per is None) != (target.per is None):
        if source.needs_its_rate or target.needs_its_rate:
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
    registry.define("newton_meter = newton * meter")
    registry.define("kilogram_meter = kilogram * meter")
    for calendar, (month, year) in _CALENDARS.items():
        registry.define(f"month_in_{calendar} = {month} * day")
        for name, years in _LONG_PERIODS.items():
            registry.define(f"{name}_in_{calendar} = {years * year} * day")
    return registry


@functools.lru_cache(maxsize=1_024)
def _conversions(source: Unit, target: Unit) -> set[tuple[Fraction, Fraction]]:
    """The scale and the offset of each conversion."""
    found = set()
    calendar = _calendar(source, target)
    ones, others = _meanings(source, calendar), _meanings(target, calendar)
    is_paired = source.family == target.family in _TWO_SYSTEMS and len(ones) == len(others)
    for one, other in (
        zip(ones, others, strict=True) if is_paired else itertools.product(ones, others)
    ):
        try:
            zero, unity = (load_registry().convert(Fraction(n), one, other) for n in (0, 1))
        except TypeError:  # The library's error for units that measure different things.
            continue
        found.add((Fraction(unity) - Fraction(zero), Fraction(zero)))
    return found


def _calendar(*units: Unit) -> str:
    names = {name for unit in units for each in (unit, unit.per) if each for name in each.names}
    if "month" in names and names & set(_LONG_PERIODS):
        return "months"
    return "weeks" if "week" in names else "days"


def _meanings(unit: Unit, calendar: str) -> list[Any]:
    names = [
        f"{name}_in_{calendar}" if name in ("month", *_LONG_PERIODS) else name
        for name in unit.names
    ]
    meanings = [getattr(load_registry(), name) ** unit.power for name in names]
    if unit.per is None:
        return meanings
    return [top / bottom for top in meanings for bottom in _meanings(unit.per, calendar)]
