"""Reads the answer out of prose."""

import re
from collections.abc import Container, Iterator

from mathvote.answers.numerals import (
    MONEY_IN_K,
    PLAIN,
    SCALES,
    Notation,
    Numeral,
    find_numerals,
    read_spelled,
    simplify,
)
from mathvote.domain.answer import Answer

# An answer stands at the end of a reply. These bound the work on a long one.
_TAIL, _STATEMENT, _MARKERS = 20_000, 400, 20
_LONGEST_LABEL_WORDS = 8

_MARKER = re.compile(
    r"(?P<final>final )?answer\b\**(?: to (?:the|this) \w+)?"
    r"(?: (?:is|would be|will be|should be)\b| ?[:=])"
    r"|(?m:^#### (?=[-$\d]))|答案(?:是|为|:)|antwort(?: ist| lautet|:)|respuesta(?: final)? es"
    r"|réponse(?: finale)? est",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<![ap]\.m)[.!?](?=\s|$)|[。\n]")
_VERDICT = re.compile(r"\W*(?:therefore|so|thus|hence|option)\b", re.IGNORECASE)
# A number after one of these only tells which is meant.
_NUMBERED = re.compile(r"\b(?:[Ss]tatement|[Oo]ption|[Ee]quation|Step|Case|Part|Figure) \(?$")
_BOLD = re.compile(r"\*\*([^*\n]{1,100})\*\*")
_TIME_OR_RATIO = re.compile(
    r"\d+(?:(?::| : )\d+)+(?: ?[ap]\.?m\b)?|\b\d\d? ?[ap]\.?m\b|\d{4}-\d\d-\d\d|\d+/\d+/\d+", re.I
)
_OPTION = re.compile(r"(?i:option|choice) \(?\w\)?(?!\w)|\([A-E]\)")
_SYMBOLIC = re.compile(
    r"\\[a-zA-Z]+|[√π∞]|sqrt|\^|\*\*|^[(\[{].*,.*[)\]}]$|^-?[\d./]*[a-z]?\s?[-+*] ?[\d./]*[a-z]?$"
    r"|^-?[\d./]+[ixyz]\b|\d[a-z] ?[-+] ?\d|\d\*[A-Za-z]|^-?[\d./]+(?:(?:, -?|,-)[\d./]+)+$"
    r"|^\d+_\{?\d|^-?\d+[abcknpqr]$|\) ?\("
)
_RANGE = re.compile(r"(?:from )?\d+ to \d+\b|between \d+ and \d+\b", re.IGNORECASE)
_NUMBERS_AND = re.compile(r"-?[\d.]+(?:, -?[\d.]+)*,? and -?[\d.]+")
_SOLUTIONS = re.compile(r"\b([a-z]) ?= ?-?[\d./]+(?:(?:,|,? or|,? and) \1 ?= ?-?[\d./]+)+$")
_SUM = re.compile(r"(?:[^a-z]|(?<=\\)(?:times|div|cdot))*[=≈][^=]*")
_PLAIN_UNIT = re.compile(r"(?: (?:[gms]|[a-z]{2,}(?<!pi))(?:/[a-z]+)?)?")
_UNIT_POWER = re.compile(r"(?<=[a-z]{2}|[ \d]m) ?\^\{?[23]\}?")
_DECLINES = re.compile(
    r"\b(?:cannot|can't|can not|unable to|impossible to|not possible to) (?:be )?"
    r"(?:answer|determin|solv|calculat|comput)|(?:not enough|insufficient) information",
    re.IGNORECASE,
)
_COMMA_LANGUAGE = re.compile(r"\b(?:wie ?viele?|combien|cuánt[oa]s?|quant[io]s?|hoeveel)\b", re.I)


def notation_of(question: str) -> Notation:
    scale = re.search(rf"(?:_{{2,}}|how many|\bin) ?({'|'.join(SCALES)})", question, re.IGNORECASE)
    comma = re.search(r"\d,\d\d?(?![\d,])", question) and not re.search(
        r"\d\.\d\d?(?!\d)", question
    )
    return Notation(
        decimal_comma=bool(comma or _COMMA_LANGUAGE.search(question)),
        given_scale=SCALES.get(scale[1].lower(), 0) if scale else 0,
        k_is_thousand=MONEY_IN_K.search(question) is not None,
    )


def declines(text: str) -> bool:
    return _DECLINES.search(text[-_STATEMENT:]) is not None


def read_stated(text: str, question: str = "") -> Answer | None:
    """The answer that `text` marks as such, with a box or with words like "the answer is"."""
    text, notation = simplify(text[-_TAIL:]).strip(), notation_of(question)
    _, box, rest = text.rpartition("\\boxed{")
    if (box or _MARKER.search(text[-_STATEMENT:])) and (solutions := _read_solutions(text)):
        return solutions
    if box and (boxed := _inside_braces(rest[:_STATEMENT])) and not declines(boxed):
        is_sum = _SUM.fullmatch(boxed)
        if answer := _read_statement(boxed, notation) if is_sum else read_whole(boxed, notation):
            return answer
    statements = _marked_statements(text)
    return next(filter(None, (_read_statement(each, notation) for each in statements)), None)


def read_whole(text: str, notation: Notation) -> Answer | None:
    """Reads simplified text that is an answer and nothing else, as a box or an answer key holds."""
    if re.fullmatch(r"\s*\w+ ?= ?[^=]+", text):
        text = text.partition("=")[2]
    text = _trim(text)
    # With several numbers, as in "2 hours 15 minutes", no one of them is the answer.
    if len(list(find_numerals(text, notation))) <= 1 or "^" in text:
        spelled = read_spelled(text) if len(text.split()) == 1 else None
        if answer := read_value(text, notation) or spelled:
            return answer
    return Answer.text(text) if any(map(str.isalnum, text)) else None


def read_answer(text: str, question: str = "") -> Answer | None:
    """The answer that `text` states, or else the one with which it ends."""
    if answer := read_stated(text, question):
        return answer
    notation = notation_of(question)
    text = simplify(text[-_TAIL:]).strip()
    if not text or declines(text):
        return None
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    # A conclusion often repeats numbers of the question: "2 bees have 12 legs".
    given = {numeral.answer.value for numeral in find_numerals(simplify(question), notation)}
    if len(sentences) == 1 and "=" not in text:
        answer = read_value(sentences[0], notation)
        if answer and answer.value not in given:
            return answer
    for sentence in reversed(sentences[-3:]):
        if answer := _read_conclusion(sentence[-_STATEMENT:], given, notation):
            return answer
    return _as_label(sentences[0]) if len(sentences) == 1 else None


def conclusions(text: str) -> Iterator[str]:
    """The sentences of `text` that give a verdict, as against a step or a reason. Surest first."""
    text = simplify(text[-_TAIL:]).strip()
    yield from _marked_statements(text)
    sentences = [each.strip()[:_STATEMENT] for each in _SENTENCE_END.split(text) if each.strip()]
    if sentences:
        if len(sentences) == 1 or _VERDICT.match(sentences[-1]):
            yield sentences[-1]
        if len(sentences[0].split()) <= 2:  # "Neutral. The first statement..."
            yield sentences[0]


def read_value(text: str, notation: Notation = PLAIN) -> Answer | None:
    """The answer with which `text` starts: a number with its unit, a time, an option, a formula."""
    text = _trim(simplify(text))
    if not text:
        return None
    if notation.k_is_thousand:
        text = re.sub(r"(?<=\d)[kK]\b", " thousand", text)
    if match := _TIME_OR_RATIO.match(text) or _OPTION.match(text) or _RANGE.match(text):
        return Answer.text(match[0])
    numeral = next(find_numerals(text, notation), None)
    leads = numeral is not None and not text[: numeral.start].strip("$€£¥+~≈ ")
    if numeral and leads and _PLAIN_UNIT.fullmatch(text[numeral.end :]):
        return numeral.answer
    if len(text) <= _STATEMENT and _is_formula(text):
        return Answer.text(text)
    return numeral.answer if numeral and leads else None


def is_expression(answer: Answer) -> bool:
    """Whether algebra could find it equal to an answer that is written differently."""
    text = answer.written
    return not _TIME_OR_RATIO.match(text) and bool(
        _is_formula(text) or re.search(r"\bpi\b|[\d)a-z] ?[-+*/=] ?[\d(a-z](?![a-z])", text)
    )


def _is_formula(text: str) -> bool:
    """Rather than a sentence with a symbol in it, or a number with a unit such as cm^2."""
    words = re.findall(r"(?<![\\{a-z])(?!sqrt|sin|cos|tan|log|exp)[a-z]{3,}", text)
    return len(words) < 2 and _SYMBOLIC.search(_UNIT_POWER.sub("", text)) is not None


def _read_solutions(text: str) -> Answer | None:
    """Reads a closing "x = 7 or x = -1" as both numbers."""
    ending = re.sub(r"\\boxed\{([^{}]*)\}|\$", r"\1", text[-_STATEMENT:]).rstrip(". ")
    match = _SOLUTIONS.search(ending)
    return Answer.text(", ".join(re.findall(r"-?[\d./]+", match[0]))) if match else None


def _marked_statements(text: str) -> Iterator[str]:
    """What follows words such as "the answer is", strongest mark first."""
    markers = list(_MARKER.finditer(text))[-_MARKERS:]
    for marker in sorted(markers, key=lambda m: (bool(m["final"]), m.start()), reverse=True):
        rest = text[marker.end() :].lstrip(":*$ \n")[:_STATEMENT]
        yield _SENTENCE_END.split(rest, maxsplit=1)[0]


def _read_statement(statement: str, notation: Notation) -> Answer | None:
    if declines(statement):
        return None
    # In "5 + 3 = 8" and "x = 8" the answer is on the right; in "8, since 5 + 3 = 8" it leads.
    left, equals, right = statement.replace("≈", "=").rpartition("=")
    if equals and not re.search(r", |\b(?:since|because|as)\b|^[^-+*/×]*\([^)]*$", left):
        statement = right
    statement = _trim(statement)
    if _NUMBERS_AND.fullmatch(statement):
        return Answer.text(re.sub(",? and ", ", ", statement))
    if answer := read_value(statement, notation) or read_spelled(statement):
        return answer
    return _first_value(statement, notation) or _as_label(statement)


def _read_conclusion(sentence: str, given: Container[object], notation: Notation) -> Answer | None:
    for bold in reversed(_BOLD.findall(sentence)):
        if answer := _first_value(bold.rpartition("=")[2], notation):
            return answer
    _, equals, right = sentence.rpartition("=")
    if equals and (answer := read_value(right, notation) or _first_value(right, notation)):
        return answer
    found = _values(sentence, notation)
    new = [value for value in found if value.answer.value not in given]
    return (new or found)[-1].answer if found else None


def _first_value(text: str, notation: Notation) -> Answer | None:
    found = _values(text, notation)
    return found[0].answer if found else None


def _values(text: str, notation: Notation) -> list[Numeral]:
    times = [Numeral(Answer.text(m[0]), *m.span()) for m in _TIME_OR_RATIO.finditer(text)]
    numbers = [
        numeral
        for numeral in find_numerals(text, notation)
        if not any(time.start <= numeral.end and numeral.start < time.end for time in times)
        and not text[: numeral.start].endswith(("^", "^{"))
        and not _NUMBERED.search(text[: numeral.start][-12:])
    ]
    return sorted(times + numbers, key=lambda value: value.start)


def _as_label(text: str) -> Answer | None:
    text = _trim(text)
    if 0 < len(text.split()) <= _LONGEST_LABEL_WORDS and any(map(str.isalnum, text[:_STATEMENT])):
        return read_spelled(text) or Answer.text(text[:_STATEMENT])
    return None


def _trim(text: str) -> str:
    return text.strip(' \t\r\n*_`$"“”:,').rstrip(".。 *$")


def _inside_braces(text: str) -> str:
    depth = 0
    for index, character in enumerate(text):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if depth < 0:
            return text[:index]
    return ""
