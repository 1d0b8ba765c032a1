"""When two answers in words or signs say the same, without algebra."""

import re

from mathvote.answers.whole import IN_A_BASE
from mathvote.domain.answer import Answer

_OPTION = re.compile(r"(?:option|choice)\(?(\w)\)?|\(([a-j])\)")
_TIME = re.compile(r"0?(?P<hour>\d\d?)(?::(?P<minute>\d\d))?(?:(?P<half>[ap])\.?m)?")
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w{3})")
_SYNONYMS = {"true": "yes", "false": "no"}  # As a program puts it.
_LAYOUT = re.compile(r"\\(?:left|right|[,;! ])|[\s$]")
_PREFIXED_BASES = {"x": "16", "o": "8", "b": "2"}


def texts_agree(first: str, second: str) -> bool:
    one, other = _comparable(first), _comparable(second)
    return one == other or _times_agree(one, other) or numerals_agree(first, second)


def numerals_agree(*texts: str) -> bool:
    """1A agrees with 1A_{16}, and 102_4 does not with 102_3."""
    numerals = [match for text in texts if (match := IN_A_BASE.fullmatch(text))]
    digits = {(each["digits"] or each["prefixed"]).lower().lstrip("0") for each in numerals}
    bases = {
        each["base"] or each["named"] or _PREFIXED_BASES.get((each["prefix"] or "").lower())
        for each in numerals
    }
    return len(numerals) == len(texts) and len(digits) == 1 and len(bases - {None}) <= 1


def is_hour_of(*answers: Answer) -> bool:
    """Whether one is a time such as 2 pm, and the other is its bare hour: 2 or 14."""
    hour, time = sorted(answers, key=lambda answer: answer.kind == "text")
    is_time = re.search(r"(?i)[ap]\.?m$", time.written) is not None
    return is_time and not hour.unit and _times_agree(hour.written, _comparable(time.written))


def _times_agree(first: str, second: str) -> bool:
    """3:00 pm is 15:00, and may be 3:00. It is not 3:00 am."""
    one, other = _TIME.fullmatch(first), _TIME.fullmatch(second)
    if not (one and other):
        return False
    on_the_dial = not (one["half"] and other["half"]) and one["hour"] == other["hour"]
    same_hour = on_the_dial or _hour_of_day(one) == _hour_of_day(other)
    return same_hour and (one["minute"] or "00") == (other["minute"] or "00")


def _hour_of_day(time: re.Match[str]) -> int:
    hour = int(time["hour"])
    return hour % 12 + 12 * (time["half"] == "p") if time["half"] else hour


def _comparable(text: str) -> str:
    text = _LAYOUT.sub("", _ARTICLE.sub("", text.casefold())).rstrip(".")
    option = _OPTION.fullmatch(text)
    return option[1] or option[2] if option else _SYNONYMS.get(text, text)
