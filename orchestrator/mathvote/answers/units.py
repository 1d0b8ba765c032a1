"""The units that convert, and how people write them. Any other word is a counted noun."""

import functools
import re
from typing import NamedTuple

DOLLARS = ("USD", "CAD", "AUD", "NZD")
CURRENCIES = (*DOLLARS, "EUR", "GBP", "CHF", "INR", "JPY", "CNY")
_DOLLAR, _CENT = " ".join(DOLLARS), " ".join(f"{each}_cent" for each in (*DOLLARS, "EUR"))

# For each family, from the largest unit down: the units library's names for what a spelling may
# mean, and the spellings. A final ~ allows a plural s.
_FAMILIES = {
    "length": {
        "mile": "mile~ mi meile meilen 英里",
        "kilometer": "kilometer~ kilometre~ km~ 千米 公里",
        "meter": "meter~ metre~ m 米",
        "yard": "yard~ yd~",
        "foot": "foot feet ft fuß 英尺",
        "decimeter": "decimeter~ decimetre~ dm 分米",
        "inch": "inch inches in zoll 英寸",
        "centimeter": "centimeter~ centimetre~ zentimeter cm~ 厘米",
        "millimeter": "millimeter~ millimetre~ mm 毫米",
    },
    "area": {"hectare": "hectare~ ha 公顷", "international_acre": "acre~"},
    "volume": {
        "gallon imperial_gallon": "gallon~ gal",
        "liter": "liter~ litre~ l 升",
        "quart imperial_quart": "quart~ qt~",
        "pint imperial_pint": "pint~ pt~",
        "cup": "cup~",
        "deciliter": "deciliter~ decilitre~ dl",
        "fluid_ounce": "fluid_ounce~ fl_oz fl._oz",
        "tablespoon": "tablespoon~ tbsp",
        "centiliter": "centiliter~ centilitre~ cl",
        "teaspoon": "teaspoon~ tsp",
        "milliliter": "milliliter~ millilitre~ ml cc 毫升",
    },
    "mass": {
        "metric_ton": "tonne~ metric_ton~ tonnen 吨",
        "short_ton metric_ton": "ton~",
        "kilogram": "kilogram~ kilogramme~ kilogramm kilo~ kg~ 千克 公斤",
        "pound": "lb~",
        "pound GBP": "pound~",
        "ounce fluid_ounce": "ounce~ oz",
        "gram": "gram~ gramme~ gramm g 克",
        "milligram": "milligram~ mg",
    },
    "time": {
        "century": "century centuries",
        "decade": "decade~",
        "year": "year~ yr~ jahr jahre jahren 年",
        "month": "month~ monat monate 个月",
        "week": "week~ wk~ woche wochen 周",
        "day": "day~ tag tage 天",
        "hour": "hour~ hr~ h stunde stunden 小时 个小时",
        "minute": "minute~ min~ minuten 分钟",
        "second": "second~ sec~ s sekunde sekunden 秒",
        "millisecond": "millisecond~ ms",
    },
    "temperature": {
        "degC": "°c °_c degree~_celsius degree~_c degree~_centigrade celsius grad_celsius 摄氏度",
        "degF": "°f °_f degree~_fahrenheit degree~_f fahrenheit",
        "kelvin": "kelvin~",
    },
    # Degrees may be an angle or either temperature, so they never convert.
    "degrees": {"degree degC degF": "° degree~ deg grad 度"},
    "money": {
        _DOLLAR: "$ dollar~ buck~ 美元",
        "USD": "usd us$ us_dollar~",
        "CAD": "cad c$ ca$ canadian_dollar~",
        "AUD": "aud a$ au$ australian_dollar~",
        "NZD": "nzd nz$",
        "EUR": "€ eur euro~ 欧元",
        "GBP": "£ gbp pound~_sterling",
        "CHF": "chf fr fr. franc~ franken",
        "INR": "₹ inr rs rs. rupee~",
        "JPY CNY": "¥",
        "JPY": "yen jpy 円",
        "CNY": "yuan cny rmb 元",
        _CENT: "¢ cent~ 美分",
        "GBP_cent": "p pence",
        "GBP_cent USD_cent": "penny pennies",
        "INR_cent": "paisa paise",
    },
}
_SPEEDS = {"mph": "mi/h", "kph": "km/h", "kmph": "km/h", "kmh": "km/h"}


class Unit(NamedTuple):
    """A unit that converts.

    Attributes:
        names: What it may mean, in the units library's names. A pound is a mass or money.
        rank: Its place in its family, from the largest down.
        per: The unit that divides it, as the hour does in km/h.
    """

    family: str
    rank: int
    names: tuple[str, ...]
    power: int = 1
    per: "Unit | None" = None

    @property
    def is_speed(self) -> bool:
        """Miles an hour are not miles. Miles a day, or dollars an hour, may well be called so."""
        is_brief = self.per is not None and self.per.names[0] in ("hour", "minute", "second")
        return is_brief and self.family == "length" and self.power == 1


_SPELLINGS = {
    spelling.replace("~", plural).replace("_", " "): Unit(family, rank, tuple(names.split()))
    for family, units in _FAMILIES.items()
    for rank, (names, spellings) in enumerate(units.items())
    for spelling in spellings.split()
    for plural in ("", "s")
}
_ANY = "|".join(map(re.escape, sorted(_SPELLINGS, key=len, reverse=True)))
_UNIT = re.compile(
    rf"""  # square metres; cm^2; km/h; dollars a day; cents per pear
    (?: (?P<speed>{"|".join(_SPEEDS)})\b
      | (?: (?P<square>square\ |sq\.?\ ?|平方|quadrat) | (?P<cubic>cubic\ |cu\.?\ |立方|kubik) )?
        (?P<name>{_ANY}) (?![a-zäöüß])
        (?: (?:\^|(?<=m))\{{?(?P<power>[23])(?!\d)\}}? | \ (?P<power_word>squared|cubed)\b )? )?
    (?: (?: \ ?/\ ? | \ (?:per|pro|an?|each|every)\  ) (?P<per>{_ANY}) (?![a-z])
        (?:\^\{{?(?P<per_power>[23])\}}?)?
      | (?: / | \ per\  ) [a-z]{{3,30}}\b )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def unit_end(text: str, start: int) -> int:
    """Where the unit that begins at `start` ends. It is `start` if there is none."""
    match = _UNIT.match(text, start)
    return match.end() if match and (match["name"] or match["speed"]) else start


def rate_end(text: str, start: int) -> int:
    """Where the "per day" of "$18 per day" ends, if it begins at `start`."""
    match = _UNIT.match(text, start)
    return match.end() if match and not (match["name"] or match["speed"]) else start


@functools.lru_cache(maxsize=1_024)
def read_unit(text: str | None) -> Unit | None:
    """None for a counted noun, and for no unit at all."""
    match = _UNIT.fullmatch(text or "")
    if match and match["speed"]:
        return read_unit(_SPEEDS.get(match["speed"].lower()))
    unit = _SPELLINGS.get((match["name"] or "").lower()) if match else None
    if match is None or unit is None:
        return None
    word = (match["power_word"] or "").lower()
    squared, cubed = match["square"] or word == "squared", match["cubic"] or word == "cubed"
    power = 2 if squared else 3 if cubed else int(match["power"] or 1)
    per = _SPELLINGS.get((match["per"] or "").lower())
    return unit._replace(power=power, per=per and per._replace(power=int(match["per_power"] or 1)))
