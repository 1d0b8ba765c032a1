"""Reads the one answer that a normalized sentence gives, or nothing if it could give several."""

import re

from mathvote.answers.agreement import Agreement
from mathvote.answers.formulas import has_variable, is_formula
from mathvote.answers.notation import trim
from mathvote.answers.parts import split_parts
from mathvote.answers.question import Question, word_after
from mathvote.answers.spelled import with_digits
from mathvote.answers.values import Value, find_values, spell_out_units
from mathvote.answers.whole import CANONICAL, read_whole
from mathvote.domain.answer import MAX_TEXT, Answer

_LONGEST_LABEL_WORDS = 8
_MOST_REPEATS = 3
_MOST_VALUES = 8
_LOOK_AROUND = 40

_DECLINES = re.compile(
    r"""
    \b (?: cannot | can't | can\ not | unable\ to | impossible\ to | not\ possible\ to )\ (?:be\ )?
    (?: answer | determin | solv | calculat | comput ) | (?: not\ enough
      | insufficient )\ information
    """,
    re.VERBOSE | re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r"""  # 8, since 5 + 3 = 8; 12, not 15; 19 (24 - 5); 4.2 to one decimal place
    ,?\ (?: because | since | i\.e\. | assuming | when\ rounded | rounded\ (?:off\ )?to
      | correct\ to
          | to\ (?:the\ nearest|\w+\ (?:decimal|sig|d\.?p)) )\b
    | ,\ (?: as | which | not | that\ is | meaning )\b | \ (?:and|but)\ not\b | \ ?—
    | \ -\ (?=(?:the|this|that|it|he|she|they)\ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ASIDE = re.compile(
    r"""  # 19 (24 - 5), and not the point (2, 6)
    (?<=[\w%°]) (?<!\bpoint) (?<!\bpair) (?<!\binterval) (?<!\bis) (?<!\bare) (?<!\bat) (?<!\band)
    (?<!\bor) (?<!\\in) (?<!\\cup) \ \( [^()]{1,200}+ \) (?=\ ?[A-Za-z,]{2}|$)
    """,
    re.VERBOSE,
)
_COPULA = re.compile(r"\b(?:is|are|was|were|be|equals|gives|get|ist|sind|beträgt):? |: |[是为]")
# A value after one of these words is a circumstance: "45 pages over 3 days".
_CIRCUMSTANCE = re.compile(
    r"""
    \b (?: after | before | over | in | within | for | per | on | during | across | among | every
         | (?<!out\ )of(?=\ the) | nach | für )
    (?: \ (?: the | all | these | those | his | her | their | its | first | last | next
      | an?
          | [a-z]{2,12}ing ) ){0,3} \ $
    """,
    re.VERBOSE | re.IGNORECASE,
)
# With one of these beside it, a number is not what the sentence says.
_CHANGED_BEFORE = re.compile(
    r"\b(?:twice|double|(?:half|third|quarter|root|square|log) of|than|not|between)(?: the)? $",
    re.I,
)
_CHANGED_AFTER = re.compile(
    r"""
    \ (?: squared | cubed | factorial | below\ zero | to\ the\ power
      | and\ an?\ (?:half|third|quarter)
        | (?:halves|thirds|quarters|fourths|fifths|tenths|hundredths)(?!\ [a-z])
        | or\ (?:more|less|fewer)
        | (?:and\ )?(?:one|two|three|four|five|ten|fifteen|twenty|thirty|forty|fifty)
        | [b-hj-z](?!\ [a-z]|') )\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_QUESTION = re.compile(r"[^?]{0,300}?\b(?:how|what|which|who|when|where)\b[^?]*+\?", re.IGNORECASE)
_OPENING_VERDICT = re.compile(r"(yes|no)[,:;] ", re.IGNORECASE)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y)?"
_DATE = re.compile(rf"(?:{_MONTH} \d\d?\w{{0,2}}|\d\d?\w{{0,2}} {_MONTH})(?:,? \d{{4}})?")
_DIGITS = re.compile(r"\D*+[\d.,/]*\d%?")
_REMARK = re.compile(
    r"""  # "The answer is correct" and "That is all" give no answer.
    \b (?: (?:in)?correct | verified | confirmed | consistent | reasonable | valid | accurate
      | plausible
         | checks? | checked | follows | following | (?:shown|given|stated|found|calculated|rounded)
         | ^(?:above|below|right|wrong|unique|exact|final|unchanged|ok|the\ same\ as\ before)$
         | done | finished | completed? | passed | success(?:ful(?:ly)?)?
         | that(?:\ i|')s\ (?:all|it) ) \b
    """,
    re.VERBOSE | re.IGNORECASE,
)


def declines(text: str) -> bool:
    """Whether the text ends by saying that the question cannot be answered."""
    return _DECLINES.search(text[-400:]) is not None


def is_remark(statement: str) -> bool:
    """Whether it comments on the work, asks a question, or says nothing at all."""
    if _QUESTION.fullmatch(statement.strip()):
        return True
    opening = _AFTERTHOUGHT.split(trim(statement[:MAX_TEXT]), maxsplit=1)[0]
    first_words = re.split(r"[\d$\\]", opening, maxsplit=1)[0].strip()
    is_comment = _REMARK.search(first_words) and not re.search(
        r"(?:[:=]|\b(?:is|as|be))$", first_words
    )
    return bool(is_comment) or not re.search(r"[^\W_]|[∅∞{]", opening)


def read_bare(statement: str, question: Question) -> Answer | None:
    """The answer, if the statement holds nothing else but an aside or an afterthought."""
    text = trim(statement.rstrip("!\n "))
    shortened = _AFTERTHOUGHT.split(text, maxsplit=1)[0]
    # In 2x (x + 1), the brackets are no aside.
    for each in (
        [shortened]
        if is_formula(shortened) and has_variable(shortened)
        else [_main_clause(text), shortened]
    ):
        if answer := read_whole(each, question.notation):
            return _without_repeats(answer)
    return None


def read_statement(statement: str, question: Question) -> Answer | None:
    """The answer of a statement that may be a sentence: "Each of the 4 children gets 13"."""
    if len(statement) > MAX_TEXT or declines(statement):
        return None
    if answer := read_bare(statement, question):
        return answer
    text = _main_clause(statement)
    if verdict := _OPENING_VERDICT.match(text):
        return Answer.text(verdict[1])
    if _DATE.fullmatch(text):
        return Answer.text(text)
    if question.wants_name and re.search(r"\d", text):
        return None  # "Tom is older, by 3 years".
    if not re.search(r"\d", text) and (question.wants_number or with_digits(text)[:1].isdigit()):
        text = with_digits(text)
    text = spell_out_units(text)
    if "=" in text or "≈" in text:
        return _read_calculation(text, question)
    values = find_values(text, question.notation)
    if all(value.answer for value in values) and (answer := _only_value(text, values, question)):
        return answer
    # "The vertex is the point (2, 6)".
    *opening, complement = _COPULA.split(text)
    if not opening:
        return None
    subject = " ".join(opening)
    has_value = _main_values(subject, find_values(subject, question.notation), question)
    return None if has_value else read_bare(complement, question)


def read_label(statement: str) -> Answer | None:
    """A few words with no number, such as a name."""
    text = _main_clause(statement[:MAX_TEXT])
    is_brief = 0 < len(text.split()) <= _LONGEST_LABEL_WORDS and len(statement) <= MAX_TEXT
    if is_brief and not (find_values(text) or declines(text) or is_remark(text)):
        return Answer.text(text)
    return None


def _main_clause(statement: str) -> str:
    return _ASIDE.sub("", _AFTERTHOUGHT.split(trim(statement.rstrip("!\n ")), maxsplit=1)[0])


def _read_calculation(text: str, question: Question) -> Answer | None:
    """The result in "So the total is 20 + 3 = 23 pens"."""
    _, *results = re.split(r"(?<![<>])[=≈]", text)
    *_, complement = _COPULA.split(text)
    complement = re.sub(r"(?i)^(?:so|thus|hence|therefore),? ", "", complement)
    if complement.count("=") == text.count("=") and (answer := read_bare(complement, question)):
        return answer
    if not results or any(
        re.search(r"\b(?:and|or|but|then)\b|[,;] ", each) for each in results[:-1]
    ):
        return None
    if answer := read_bare(results[-1], question):
        return answer
    values = find_values(results[-1], question.notation)
    is_result = values and not results[-1][: values[0].start].strip()
    return _only_value(results[-1], values, question) if is_result else None


def _only_value(text: str, values: list[Value], question: Question) -> Answer | None:
    main = _main_values(text, values, question) if 1 < len(values) <= _MOST_VALUES else values
    if len(main) != 1:
        return None
    answer, start, end = main[0]
    is_changed = _CHANGED_BEFORE.search(_before(text, start)) or _CHANGED_AFTER.match(text, end)
    return None if is_changed else answer


def _main_values(text: str, values: list[Value], question: Question) -> list[Value]:
    """The values but for circumstances, and for those that only repeat the question's words."""
    main = [each for each in values if not _is_circumstance(each, text)]
    if new := [each for each in main if not _echoes(each, text, question)]:
        return new
    given = {number for number, _ in question.given}
    # In "She buys 5 pens for $15", what is new may be the answer, although it follows "for".
    if (
        main
        and main[0].start > 0
        and any(not (v.answer and v.answer.value in given) for v in values)
    ):
        return values
    return main if len(values) > len(main) else []


def _is_circumstance(value: Value, text: str) -> bool:
    """The 3 of "45 pages over 3 days", and not the 6 of "1 in 6"."""
    is_bare = value.end == len(text) and text[value.start :].isdecimal()
    return not is_bare and _CIRCUMSTANCE.search(_before(text, value.start)) is not None


def _echoes(value: Value, text: str, question: Question) -> bool:
    digits = _DIGITS.match(text, value.start)
    word = word_after(text, digits.end()) if digits else ""
    return bool(value.answer and word and (value.answer.value, word) in question.given)


def _before(text: str, place: int) -> str:
    return text[max(place - _LOOK_AROUND, 0) : place]


def _without_repeats(answer: Answer) -> Answer:
    """One answer may be said twice: "3/8 or 0.375", or "90 minutes, or 1.5 hours"."""
    split = split_parts(answer.written, CANONICAL) if answer.kind == "text" else None
    if split is None or split.brackets or len(split.parts) > _MOST_REPEATS:
        return answer
    forms = [
        each for label, text in split.parts if not label and (each := read_whole(text, CANONICAL))
    ]
    are_distinct = len(set(forms)) == len(split.parts)
    return (
        forms[0] if are_distinct and all(Agreement().holds(forms[0], f) for f in forms) else answer
    )
