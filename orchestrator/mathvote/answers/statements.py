"""Reads the one answer that a normalized sentence gives, or nothing if it could give several."""

import functools
import re
from fractions import Fraction

from mathvote.answers.agreement import Agreement
from mathvote.answers.building import headed_parts
from mathvote.answers.notation import trim
from mathvote.answers.parsing import Found, as_text, find_values, parse, parse_or_text
from mathvote.answers.question import Question, word_after
from mathvote.answers.relations import has_variables
from mathvote.answers.sentences import split_headed
from mathvote.answers.spelled import has_misspelt_number, with_digits
from mathvote.answers.values import Number, Quantity, Set, Truth, Value, unlabelled
from mathvote.answers.vocabulary import PARTS
from mathvote.domain.answer import MAX_TEXT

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
    (?=[,\ —]) (?: ,?\ (?: because | since | i\.e\. | assuming | when\ rounded
      | rounded\ (?:off\ )?to | correct\ to
      | to\ (?:the\ nearest|\w+\ (?:decimal|sig|d\.?p)) )\b
    | ,\ (?: as | which | not | that\ is | meaning )\b | \ (?:and|but)\ not\b | \ ?—
    | \ -\ (?=(?:the|this|that|it|he|she|they)\ ) )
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
_RESUMES = re.compile(r", (?:the|it|he|she|they|we|there|that|this|is|will)\b")
_LONE_LETTER = re.compile(r"(?<![A-Za-z'])[b-zB-HJ-Z](?![A-Za-z])")
# A sentence's one calculation, with a plain result: "... 20 + 3 = 23 pens".
_PLAIN_SUM = re.compile(r"^[^=≈]*[-+*/] \$?[\d.,]+ = \$?[\d.,]+(?: [a-z]{3,})?$")
_EXCLAIMS = re.compile(r"[A-Za-z]{2}.*!$|!!$")
_MAY_BE_HEADED = re.compile(r"[bi][).:]")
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
    r"""
    (?: \b (?: twice | double | (?:half|third|quarter|root|square|cube|log)\ of | than | not | never
             | between | except | (?:multiple|power|factor|divisor)s?\ of | divisible\ by
             | mod(?:ulo)? | (?<!left\ )over | under | above | below | maybe | perhaps )
      | n't(?:\ be)? | \\[A-Za-z]+\{? | [±~∓] ) (?:\ the|\ be|\ equal(?:\ to)?)? \ ?$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# "All even n ≥ 4" says more than its formula.
_QUALIFIER = re.compile(r"(?i)\b(?:even|odd|primes?|except|not|permutations?|where|such that|if)\b")
_BOUND_BEFORE = re.compile(r"\b(?:at (?:least|most)|up to) $", re.IGNORECASE)
_ASKS_FOR_A_BOUND = re.compile(r"least|most|minim|maxim|fewest|smallest|largest|greatest|need|must")
_CHANGED_AFTER = re.compile(
    rf"""
    \ (?: below\ zero | to\ the\ power | and\ an?\ (?:half|third|quarter) | repeating | recurring
        | (?: {"|".join(PARTS)} | score | gross | doubled | halved | tripled ) (?!\ [a-z])
        | or\ (?:more|less|fewer|so) | (?:is|was)\ (?:wrong|incorrect|not) | isn't
        | (?:and\ )?(?:one|two|three|four|five|ten|fifteen|twenty|thirty|forty|fifty) )\b
    | \ ?(?:\\[A-Za-z]|['"‰])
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
    ending = text[-400:].lower()
    has_cue = any(cue in ending for cue in ("not", "n't", "unable", "impossible", "insufficient"))
    return has_cue and _DECLINES.search(ending) is not None


def is_remark(statement: str) -> bool:
    """Whether it comments on the work, asks a question, or says nothing at all."""
    if "?" in statement and _QUESTION.fullmatch(statement.strip()):
        return True
    opening = _before_afterthought(trim(statement[:MAX_TEXT]))
    if opening.lstrip("$")[:1].isdecimal():
        return False
    first_words = re.split(r"[\d$\\]", opening, maxsplit=1)[0].strip()
    is_comment = _REMARK.search(first_words) and not re.search(
        r"(?:[:=]|\b(?:is|as|be))$", first_words
    )
    return bool(is_comment) or not re.search(r"[^\W_]|[∅∞{]", opening)


def read_bare(statement: str, question: Question) -> Value | None:
    """The answer, if the statement holds nothing else but an aside or an afterthought."""
    text = _as_a_count(statement, question).rstrip("\n ")
    # "It is 84!" exclaims, and "5!" alone is a factorial.
    text = trim(text.rstrip("!") if text.endswith("!") and _EXCLAIMS.search(text[-40:]) else text)
    shortened = _before_afterthought(text)
    value = parse(shortened, question.notation)
    # In 2x (x + 1), the brackets are no aside.
    if " (" in shortened and not (value and _is_algebra(value)):
        value = parse(_ASIDE.sub("", shortened), question.notation) or value
    return value and _without_repeats(value)


def _as_a_count(statement: str, question: Question) -> str:
    """Where the question asks how many quarters, "three quarters" is three."""
    part = question.counted_part
    return re.sub(rf"(?i)(?<!\bof) {part}\b", "", statement) if part else statement


def _is_algebra(value: Value) -> bool:
    value = unlabelled(value)
    if isinstance(value, Number | Quantity):
        return False
    first = parse(value.text.partition(" (")[0])
    return has_variables(value) or not isinstance(first, Number | Quantity)


def read_statement(statement: str, question: Question) -> Value | None:
    """The answer of a statement that may be a sentence: "Each of the 4 children gets 13"."""
    if len(statement) > MAX_TEXT or declines(statement):
        return None
    statement = _as_a_count(statement, question)
    if value := read_bare(statement, question):
        return value
    if _MAY_BE_HEADED.search(statement) and len(headed := split_headed(statement)) > 1:
        pieces = [(label, trim(each).removesuffix(" and")) for label, each in headed]
        return headed_parts([(label, read_statement(each, question)) for label, each in pieces])
    text = _main_clause(statement)
    if verdict := _OPENING_VERDICT.match(text):
        return Truth(verdict[1].lower() == "yes", text=verdict[1])
    if _DATE.fullmatch(text):
        return as_text(text)
    if question.wants_name and re.search(r"\d", text):
        return None  # "Tom is older, by 3 years".
    if not re.search(r"\d", text):
        in_digits = with_digits(text, question.language and question.language.code)
        is_count = question.wants_number or in_digits[:1].isdigit() or not question.is_english
        if is_count and in_digits != text and has_misspelt_number(in_digits):
            return None
        text = in_digits if is_count else text
    if "=" in text or "≈" in text:
        return _read_calculation(text, question)
    values = find_values(text, question.notation)
    if all(each.value for each in values) and (value := _only_value(text, values, question)):
        return value
    # "The vertex is the point (2, 6)".
    *opening, complement = _COPULA.split(text)
    if not opening:
        return None
    subject = " ".join(opening)
    has_value = _main_values(subject, find_values(subject, question.notation), question)
    return None if has_value else read_bare(complement, question)


def read_label(statement: str) -> Value | None:
    """A few words with no number, such as a name."""
    text = _main_clause(statement[:MAX_TEXT])
    is_brief = 0 < len(text.split()) <= _LONGEST_LABEL_WORDS and len(statement) <= MAX_TEXT
    if is_brief and not (find_values(text) or declines(text) or is_remark(text)):
        return parse_or_text(text)
    return None


@functools.lru_cache(maxsize=16)  # Several steps of one reading ask about the same sentence.
def _before_afterthought(text: str) -> str:
    """In "To the nearest ten, it is 80" the number comes after, so nothing is cut."""
    for cue in _AFTERTHOUGHT.finditer(text) if " " in text else ():
        if re.search(r"\d", text[: cue.start()]) or not _RESUMES.search(text, cue.end()):
            return text[: cue.start()]
    return text


def _main_clause(statement: str) -> str:
    text = _before_afterthought(trim(statement.rstrip("!\n ")))
    return _ASIDE.sub("", text) if " (" in text else text


def _read_calculation(text: str, question: Question) -> Value | None:
    """The result in "So the total is 20 + 3 = 23 pens"."""
    _, *results = re.split(r"(?<![<>])[=≈]", text)
    is_plain = _PLAIN_SUM.match(text) and not _LONE_LETTER.search(text)
    if is_plain and (value := read_bare(results[-1], question)):
        return value
    *_, complement = _COPULA.split(text)
    complement = re.sub(r"(?i)^(?:so|thus|hence|therefore),? ", "", complement)
    if complement.count("=") == text.count("=") and (value := read_bare(complement, question)):
        return value
    if not results or any(
        re.search(r"\b(?:and|or|but|then)\b|[,;] ", each) for each in results[:-1]
    ):
        return None
    if _LONE_LETTER.search(text) and not question.wants_number:  # "We get the line 2x + y = 5".
        values = find_values(text, question.notation)
        last = values and values[-1].value
        if last and not isinstance(unlabelled(last), Number | Quantity):
            return _only_value(text, values, question)
    if value := read_bare(results[-1], question):
        return None if question.wants_number and has_variables(value) else value
    values = find_values(results[-1], question.notation)
    is_result = values and not results[-1][: values[0].start].strip()
    return _only_value(results[-1], values, question) if is_result else None


def _only_value(text: str, values: list[Found], question: Question) -> Value | None:
    main = _main_values(text, values, question) if 1 < len(values) <= _MOST_VALUES else values
    if len(main) != 1:
        return None
    value, start, end = main[0]
    before = _before(text, start)
    is_bound = _BOUND_BEFORE.search(before) and not _ASKS_FOR_A_BOUND.search(question.request)
    is_changed = _CHANGED_BEFORE.search(before) or _CHANGED_AFTER.match(text, end)
    is_qualified = value and number_of(value) is None and _QUALIFIER.search(text)
    return None if is_changed or is_bound or is_qualified else value


def _main_values(text: str, values: list[Found], question: Question) -> list[Found]:
    """The values but for circumstances, and for those that only repeat the question's words."""
    main = [each for each in values if not _is_circumstance(each, text)]
    if new := [each for each in main if not _echoes(each, text, question)]:
        return new
    given = {number for number, _ in question.given}
    # In "She buys 5 pens for $15", what is new may be the answer, although it follows "for".
    if main and main[0].start > 0 and any(number_of(each.value) not in given for each in values):
        return values
    return main if len(values) > len(main) else []


def number_of(value: Value | None) -> Fraction | None:
    """The number of a plain number or quantity."""
    value = value and unlabelled(value)
    value = value.amount if isinstance(value, Quantity) and not value.rest else value
    return value.value if isinstance(value, Number) else None


def _is_circumstance(found: Found, text: str) -> bool:
    """The 3 of "45 pages over 3 days", and not the 6 of "1 in 6"."""
    is_bare = found.end == len(text) and text[found.start :].isdecimal()
    return not is_bare and _CIRCUMSTANCE.search(_before(text, found.start)) is not None


def _echoes(found: Found, text: str, question: Question) -> bool:
    digits = _DIGITS.match(text, found.start)
    word = word_after(text, digits.end()) if digits else ""
    return bool(word) and (number_of(found.value), word) in question.given


def _before(text: str, place: int) -> str:
    return text[max(place - _LOOK_AROUND, 0) : place]


def _without_repeats(value: Value) -> Value:
    """One answer may be said in two forms: "3/8 or 0.375", or "90 minutes, or 1.5 hours"."""
    if not isinstance(value, Set) or value.has_braces or len(value.items) > _MOST_REPEATS:
        return value
    first, *others = value.items
    are_distinct = len({each.text for each in value.items}) == len(value.items)
    return (
        first if are_distinct and all(Agreement().agree(first, each) for each in others) else value
    )
