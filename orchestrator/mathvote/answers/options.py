"""Finds the options of a multiple-choice question."""

import re
from typing import NamedTuple

from mathvote.answers.notation import Notation, trim
from mathvote.answers.parsing import parse_or_text
from mathvote.answers.stored import to_answer
from mathvote.answers.values import Expression, Option, Value
from mathvote.domain.answer import Answer

LETTERS = "ABCDEFGHIJ"

_HEADING = re.compile(
    r"""  # Option 1: ...; (A) ...; A. ...; A)20; a ) 20
    (?<!\S) (?: [Oo]ption\ ?(?P<named>[1-9A-J])\ ?[:.)] | \((?P<bracketed>[A-Ja-j])\)
              | (?P<letter>[A-J])(?:[.:]\ |\)) | (?P<spaced>[a-e])\ \)\  )
    """,
    re.VERBOSE,
)
_BARE_LABELS = re.compile(
    r"""  # Odd, even, or prime?
    (?: ^ | \n | [.?:]\  ) \ ? ( [^\W\d]++ (?:(?:,|\ or)\ [^\W\d]++){0,3} ,?\ or\ [^\W\d]++ ) \??$
    """,
    re.VERBOSE,
)
_THIS_OR_THAT = re.compile(
    r"""  # Who has more, Ida or the boy?
    (?: ^ | \n | [.?!]\  ) \ ? (?:which|who)\b (?![^?]*\bhow\b) [^,:?.\n]* (?:[,:]|\ -) [ ]
    ([^,:?\n]+?) ,?\ or\ ([^,:?\n]+) \?+$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Signs that the headings are a problem's parts or data, or that the answer may be none of them.
_OPEN_CONTENT = re.compile(
    r"\?|\.\s\S|\n\S|\b(?:find|compute|calculate|determine|solve|none of|all of|other|else)\b", re.I
)
_OPEN_STEM = re.compile(r"\b(?:many|sum|product|mean|average|all) (?:of )?(?:the f|these|that a)")
_LONGEST_ENDING = 300


class Offered(NamedTuple):
    """An option of a question. `key` is its letter or number in lower case, if it has one."""

    key: str | None
    value: Value
    content: Answer


class Options(NamedTuple):
    """`binding` means that the answer must, beyond doubt, be one of those `offered`."""

    offered: tuple[Offered, ...] = ()
    binding: bool = False


def find_options(text: str, notation: Notation) -> Options:
    """Takes the normalized text of a question."""
    options = _headed(text, notation)
    if not options.offered and " or " in text[-_LONGEST_ENDING:]:
        options = _bare(text[-_LONGEST_ENDING:], notation)
    has_formula = any(isinstance(each.value, Expression) for each in options.offered)
    return options._replace(binding=False) if has_formula else options


def named_key(value: Value) -> str | None:
    """The key that an answer such as "Option 2", "(B)" or a lone "B" names."""
    if isinstance(value, Option):
        return value.key
    return value.text.lower() if len(value.text) == 1 and value.text.upper() in LETTERS else None


def _bare(ending: str, notation: Notation) -> Options:
    if either := _THIS_OR_THAT.search(ending):
        texts = [re.sub(r"(?i)^(?:the|an?) ", "", each) for each in either.groups()]
    elif labels := _BARE_LABELS.search(ending):
        texts = re.split(",? or |, ", labels[1])
    else:
        return Options()
    return Options(tuple(_offered(None, text, notation) for text in texts), binding=True)


def _headed(text: str, notation: Notation) -> Options:
    """The last run of headings that counts up from A or from 1."""
    headings: list[re.Match[str]] = []
    keys = ""
    for heading in _HEADING.finditer(text):
        key = heading[heading.lastindex or 0]
        if key in "Aa1":
            headings, keys = [heading], key
        elif keys and ord(key) == ord(keys[-1]) + 1:
            headings, keys = [*headings, heading], keys + key
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    contents = [text[h.end() : end].strip(" \n,;") for h, end in zip(headings, ends, strict=False)]
    if sum(bool(trim(content)) for content in contents) < 2:
        return Options()
    offered = tuple(
        _offered(key.lower(), content.partition("\n")[0], notation)
        for key, content in zip(keys, contents, strict=True)
        if trim(content)
    )
    # Two letters, or small ones, are as often the parts of a problem.
    is_list = len(keys) >= (2 if headings[0]["named"] else 3) and not keys.islower()
    is_open = _OPEN_STEM.search(text.lower()) or any(map(_OPEN_CONTENT.search, contents))
    return Options(offered, binding=is_list and not is_open and len(offered) == len(keys))


def _offered(key: str | None, text: str, notation: Notation) -> Offered:
    value = parse_or_text(text, notation)
    return Offered(key, value, to_answer(value, notation))
