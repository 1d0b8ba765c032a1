"""Numbers that are written in words."""

import contextlib
import difflib
import re
import unicodedata

from text_to_num import alpha2digit, text2num

_LANGUAGES = ("de", "fr", "es", "pt", "it", "nl")

_DIGITS = "one two three four five six seven eight nine"
_TEENS = "zero ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10, "eleventh": 11, "twelfth": 12}
_PARTS |= {"twentieth": 20, "hundredth": 100, "thousandth": 1_000}

_DIGIT, _PART = "|".join(_DIGITS.split()), "|".join(_PARTS)
_SCALE = "hundred|thousand|million|billion|trillion"
_BELOW_HUNDRED = rf"""
    (?: (?:{"|".join(_TENS.split())}) (?:[\ -](?:{_DIGIT})\b)?
      | {"|".join(_TEENS.split())} | {_DIGIT} ) \b
"""
_ENGLISH = re.compile(
    rf"""  # one hundred and five; three point five; two and a half; two thirds; a dozen
    \b (?: (?P<whole> (?: {_BELOW_HUNDRED} | a(?=\ (?:{_SCALE}|dozen)\b|[\ -](?:{_PART})$) )
               (?: [\ -](?:{_SCALE})\b (?: ,?\ (?:and\ )? {_BELOW_HUNDRED} )? ){{0,8}} )
           (?: \ point (?P<places> (?:\ (?:zero|{_DIGIT})\b){{1,20}} )
             | (?:\ and\ (?P<top>an?|{_DIGIT}))? [\ -](?P<part>{_PART})s?\b )?
         | ^(?P<half>half)$ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HAN = "零〇一二两三四五六七八九十百千万亿"
_CHINESE = re.compile(
    rf"""  # 十九; 三点五; 四分之三; and not the 一 of 一共, "in all"
    (?<![\d{_HAN}]) (?!一[共起样定些般直半]|千[克米瓦]) (?:(?P<bottom>[{_HAN}]{{1,20}})分之)?
    (?P<whole>(?:(?!千[克米瓦])[{_HAN}]){{1,30}}) (?:点(?P<places>[{_HAN[:12]}]{{1,20}}))?
    """,
    re.VERBOSE,
)


def with_digits(text: str, language: str | None = None) -> str:
    """The text with each number in digits that it spells in English, Chinese or `language`."""
    if language in _LANGUAGES:
        text = alpha2digit(text.encode(errors="replace").decode(), language, 2.0)
    if not text.isascii():
        text = _CHINESE.sub(_from_chinese, text)
    return _ENGLISH.sub(_from_english, text)


def has_misspelt_number(text: str) -> bool:
    """Whether a word beside a number is nearly one too, as in "eihgty 4"."""
    known = f"{_TENS} {_TEENS} hundred thousand".split()
    beside = re.findall(
        r"([a-z]{4,20})(?:[ -]|\ and\ )(?=\d)|(?<=\d)[ -]([a-z]{4,20})", text.lower()
    )
    return any(difflib.get_close_matches(one or other, known, 1, 0.8) for one, other in beside[:9])


def foreign_number(text: str) -> str | None:
    """The digits of a text that is nothing but a number, in any language that we know."""
    numbers = set()
    for language in _LANGUAGES:
        with contextlib.suppress(ValueError):
            numbers.add(text2num(text, language))
    return str(numbers.pop()) if len(numbers) == 1 else None


def _from_english(match: re.Match[str]) -> str:
    if match["half"]:
        return "1/2"
    try:
        whole = _english(match["whole"])
        if match["places"]:
            return f"{whole}.{''.join(str(_english(each)) for each in match['places'].split())}"
        if not match["part"]:
            return str(whole)
        bottom = _PARTS[match["part"].lower()]
        return f"{whole} {_english(match['top'])}/{bottom}" if match["top"] else f"{whole}/{bottom}"
    except (ValueError, KeyError):  # Such as "one thousand thousand".
        return match[0]


def _english(words: str) -> int:
    words = re.sub(r"^an?\b", "one", words.lower().replace(",", ""))
    return int(text2num(words, "en"))


def _from_chinese(match: re.Match[str]) -> str:
    digits = str(_chinese(match["whole"]))
    if match["places"]:
        digits += "." + "".join(str(_chinese(each)) for each in match["places"])
    if match["bottom"]:
        return f"{digits}%" if match["bottom"] == "百" else f"{digits}/{_chinese(match['bottom'])}"
    return digits


def _chinese(characters: str) -> int:
    total = group = digit = 0
    place = 1  # Of a last digit: 三百五 is 350, and 三百零五 is 305.
    for character in characters:
        value = 2 if character == "两" else int(unicodedata.numeric(character))
        if value < 10:
            digit, place = digit * 10 + value, place if value else 1
        elif value < 10_000:
            group, digit, place = group + (digit or 1) * value, 0, value // 10
        else:
            smaller = total % value + group + digit
            total, group, digit, place = (
                total - total % value + (smaller or 1) * value,
                0,
                0,
                value // 10,
            )
    return total + group + digit * place
