"""The units that convert, and how people write them. Any other word is a counted noun."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

DOLLARS = ("USD", "CAD", "AUD", "NZD")
CURRENCIES = (*DOLLARS, "EUR", "GBP", "CHF", "INR", "JPY", "CNY")
_DOLLAR, _CENT = " ".join(DOLLARS), " ".join(f"{each}_cent" for each in (*DOLLARS, "EUR"))

# For each family, from the largest unit down: the units library's names for what a spelling may
# mean, and the spellings. A final ~ allows a plural s.
_FAMILIES = {
    "length": {
        "mile": "mile~ mi meile meilen 英里",
        "kilometer": "kilometer~ kilometre~ kilomètre~ kilómetro~ km~ 千米 公里",
        "meter": "meter~ metre~ mètre~ metro~ m 米",
        "yard": "yard~ yd~",
        "foot": "foot feet ft fuß 英尺",
        "decimeter": "decimeter~ decimetre~ dm 分米",
        "inch": "inch inches in zoll 英寸",
        "centimeter": "centimeter~ centimetre~ centimètre~ centímetro~ zentimeter cm~ 厘米",
        "millimeter": "millimeter~ millimetre~ mm 毫米",
        "micrometer": "micrometer~ micrometre~ micron~ μm",
        "nanometer": "nanometer~ nanometre~ nm",
    },
    "area": {"hectare": "hectare~ ha 公顷", "international_acre": "acre~"},
    "volume": {
        "gallon imperial_gallon": "gallon~ gal",
        "liter": "liter~ litre~ litro~ l 升",
        "quart imperial_quart": "quart~ qt~",
        "pint imperial_pint": "pint~ pt~",
        "cup imperial_cup": "cup~",
        "deciliter": "deciliter~ decilitre~ dl",
        "fluid_ounce imperial_fluid_ounce": "fluid_ounce~ fl_oz fl._oz",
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
        "microgram": "microgram~ μg mcg",
    },
    "time": {
        "century": "century centuries",
        "decade": "decade~",
        "year": "year~ yr~ jahr jahre jahren año~ 年",
        "month": "month~ monat monate monaten mois meses 个月",
        "week": "week~ wk~ woche wochen semaine~ semana~ 周",
        "day": "day~ tag tage tagen jour~ día~ 天",
        "hour": "hour~ hr~ h stunde stunden heure~ hora~ 小时 个小时",
        "minute": "minute~ min~ minuten minuto~ 分钟",
        "second": "second~ sec~ s sekunde sekunden seconde~ segundo~ 秒",
        "millisecond": "millisecond~ ms",
        "microsecond": "microsecond~ μs",
        "nanosecond": "nanosecond~ ns",
    },
    "temperature": {
        "degC": "°c °_c degree~_celsius degree~_c degree~_centigrade celsius grad_celsius 摄氏度",
        "degF": "°f °_f degree~_fahrenheit degree~_f fahrenheit",
        "kelvin": "kelvin~",
    },
    # Degrees may be an angle or either temperature, so they never convert.
    "degrees": {"degree degC degF": "° degree~ deg grad 度"},
    "angle": {"radian": "radian~ rad"},
    "energy": {"kilocalorie": "kilocalorie~ kcal", "calorie kilocalorie": "calorie~ cal"},
    "money": {
        _DOLLAR: "$ dollar~ buck~ dólar dólares 美元",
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
        _CENT: "¢ c ct cent~ 美分",
        "GBP_cent": "p pence",
        "GBP_cent USD_cent": "penny pennies",
        "INR_cent": "paisa paise",
    },
}
# Units that take prefixes: the library's name, the symbol, and the prefixes in use. In a symbol
# the case counts, for a megawatt is no milliwatt.
_PREFIXES = {
    "G": "giga",
    "M": "mega",
    "k": "kilo",
    "h": "hecto",
    "": "",
    "m": "milli",
    "μ": "micro",
}
_PREFIXED = {
    "joule": ("J", "GMkm"),
    "watt": ("W", "GMkm"),
    "watt_hour": ("Wh", "GMk"),
    "electron_volt": ("eV", "GMk"),
    "newton": ("N", "Mkm"),
    "pascal": ("Pa", "GMkh"),
    "hertz": ("Hz", "GMk"),
    "volt": ("V", "Mkmμ"),
    "ampere": ("A", "kmμ"),
    "ohm": ("Ω", "Mkm"),
    "mole": ("mol", "kmμ"),
}
_OTHER_SYMBOLS = {
    "kelvin": ("K",),
    "atmosphere": ("atm",),
    "newton_meter": ("Nm", "N m", "N·m", "N*m"),
    "kilogram_meter": ("kg m", "kg·m", "kg*m"),
}
# A kilobyte is 1,000 bytes or 1,024.
_DATA_PREFIXES = {"T": "tera tebi", "G": "giga gibi", "M": "mega mebi", "K": "kilo kibi"}
_SPEEDS = {"mph": "mi/h", "kph": "km/h", "kmph": "km/h", "kmh": "km/h"}
_SPEEDS |= {f"{prefix}bps": f"{prefix}bit/s" for prefix in ("", "k", "m", "g")}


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
    def needs_its_rate(self) -> bool:
        """Miles an hour are not miles. Miles a day, or dollars an hour, may well be called so."""
        is_brief = self.per is not None and self.per.names[0] in ("hour", "minute", "second")
        if self.per is not None and self.per.family != "time":  # A density or a pressure.
            return "money" not in (self.family, self.per.family) and self.per.power > 1
        return is_brief and self.family in ("length", "data") and self.power == 1


def _scientific() -> Iterator[tuple[Unit, list[str], list[str]]]:
    """Each unit of science or data, with its symbols and its words."""
    for name, (symbol, prefixes) in _PREFIXED.items():
        for rank, (short, long) in enumerate(_PREFIXES.items()):
            if short in prefixes:
                words = [(long + name).replace("_", gap) for gap in " -"]
                words += [f"{long}amp"] * (name == "ampere")
                symbols = [short + symbol, *[f"K{symbol}", f"k{symbol.lower()}"] * (short == "k")]
                yield Unit(name, rank, (long + name,)), symbols, words
    for name, others in _OTHER_SYMBOLS.items():
        yield Unit(name, 0, (name,)), list(others), []
    for rank, (short, both) in enumerate(_DATA_PREFIXES.items()):
        decimal, binary = both.split()
        names, small = (f"{decimal}byte", f"{binary}byte"), short.lower()
        yield Unit("data", rank, names), [f"{short}B", f"{small}B", f"{small}b"], [names[0]]
        yield Unit("data", rank, names[1:]), [f"{short}iB"], [names[1]]
        yield (
            Unit("data", rank, (f"{decimal}bit",)),
            [f"{short}b"],
            [f"{small}bit", f"{decimal}bit"],
        )
    yield Unit("data", 4, ("byte",)), ["B"], ["byte"]
    yield Unit("data", 5, ("bit",)), [], ["bit"]


_SYMBOLS = {symbol: unit for unit, symbols, _ in _scientific() for symbol in symbols}
_SPELLINGS = {
    spelling.replace("~", plural).replace("_", " "): Unit(family, rank, tuple(names.split()))
    for family, units in _FAMILIES.items()
    for rank, (names, spellings) in enumerate(units.items())
    for spelling in spellings.split()
    for plural in ("", "s")
} | {
    word + plural: unit
    for unit, _, words in _scientific()
    for word in words
    for plural in ("", "s")
}
_LONGEST_NAME = max(map(len, _SPELLINGS))

# Where a name may end: not within a word, unless its script has no spaces.
_NAME_END = re.compile(r"(?![A-Za-zÀ-ÖØ-öø-ÿ])|(?<![A-Za-z])")
_POWER_BEFORE = re.compile(r"(?i)(square |sq\.? ?|平方|quadrat)|(cubic |cu\.? |立方|kubik)")
_POWER_AFTER = re.compile(r"(?:\^|(?<=m))(\{)?(-?[123])(?!\d)(?(1)\})| (squared|cubed)\b")
_PER = re.compile(r"(?i) ?/ ?| (?:per|pro|par|por|an?|each|every) ")
_PER_NOUN = re.compile(r"(?i)(?:/| per )[a-z]{3,30}\b")
_WORD = re.compile(r"[A-Za-z]{2,}+(?![^\W\d])|[-+=*)}.,]")
_FIRST_WORDS = {re.split(r"\W", name)[0].lower() for name in (*_SPELLINGS, *_SYMBOLS, *_SPEEDS)}
_SPEED = re.compile(rf"(?i)(?:{'|'.join(_SPEEDS)})\b")


def unit_end(text: str, start: int) -> int:
    """Where the unit that begins at `start` ends. It is `start` if there is none."""
    return _read(text, start)[1]


def rate_end(text: str, start: int) -> int:
    """Where the "per day" of "$18 per day" ends, if it begins at `start`."""
    return _read_rate(text, start)[1]


@functools.lru_cache(maxsize=1_024)
def read_unit(text: str | None) -> Unit | None:
    """None for a counted noun, and for no unit at all."""
    unit, end = _read(text or "", 0)
    return unit if end == len(text or "") else None


def _read(text: str, start: int) -> tuple[Unit | None, int]:
    """A unit and its end: square metres, cm^2, km/h, m s^-1, dollars a day, cents per pear."""
    if (word := _WORD.match(text, start)) and not _may_begin_a_unit(word[0]):
        return None, start
    if speed := _SPEED.match(text, start):
        return read_unit(_SPEEDS.get(speed[0].lower())), speed.end()
    unit, end = _read_power(text, start)
    if unit is None:
        return None, start
    per, end = _read_rate(text, end)
    return unit._replace(per=per), end


@functools.lru_cache(maxsize=4_096)
def _may_begin_a_unit(word: str) -> bool:
    """A quick test that most words of prose fail."""
    return word.lower() in _FIRST_WORDS or _POWER_BEFORE.match(f"{word} ") is not None


def _read_rate(text: str, start: int) -> tuple[Unit | None, int]:
    if gap := _PER.match(text, start):
        per, end = _read_power(text, gap.end())
        if per:
            return per, end
        return None, noun.end() if (noun := _PER_NOUN.match(text, start)) else start
    if text.startswith((" ", "·"), start) and "^" in text[start : start + 6]:
        per, end = _read_power(text, start + 1)
        if per and per.power < 0:
            return per._replace(power=-per.power), end
    return None, start


def _read_power(text: str, start: int) -> tuple[Unit | None, int]:
    before = _POWER_BEFORE.match(text, start)
    unit, end = _read_name(text, before.end() if before else start)
    if unit and before:
        return unit._replace(power=2 if before[1] else 3), end
    if unit and (after := _POWER_AFTER.match(text, end)):
        power = int(after[2] or (2 if after[3] == "squared" else 3))
        return unit._replace(power=power), after.end()
    return unit, end


def _read_name(text: str, start: int) -> tuple[Unit | None, int]:
    """The longest spelling that stands at `start`."""
    longest = min(start + _LONGEST_NAME, len(text))
    for end in reversed([each.start() for each in _NAME_END.finditer(text, start, longest + 1)]):
        name = text[start:end]
        # A capital alone is a symbol or a variable, except for the litre.
        is_capital = len(name) == 1 and name.isupper() and name != "L"
        if unit := _SYMBOLS.get(name) or (None if is_capital else _SPELLINGS.get(name.lower())):
            return unit, end
    return None, start


def continues(larger: Unit, smaller: Unit) -> bool:
    """Whether amounts of the two make one quantity, as hours and minutes do."""
    if any(f"{currency}_cent" in smaller.names for currency in larger.names):
        return True
    is_simple = (larger.power, smaller.power, larger.per) == (1, 1, None)
    is_additive = larger.family == smaller.family not in ("temperature", "money")
    return is_simple and is_additive and larger.rank < smaller.rank
