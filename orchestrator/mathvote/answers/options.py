"""The options of a multiple-choice question, and which of them an answer names."""

import itertools
import re
from collections.abc import Collection
from typing import NamedTuple

from mathvote.answers.agreement import Pairs, agree
from mathvote.answers.numerals import Notation
from mathvote.answers.reading import conclusions, is_expression, notation_of, read_value
from mathvote.domain.answer import MAX_TEXT, Answer

_HEADING = re.compile(r"(?:^|(?<=\s))(?:[Oo]ption ?([1-5A-E]) ?[:.)]|\(([A-Ea-e])\)|([A-E])[.):] )")
_NAMING = re.compile(r"(?:option|choice) ?\(?(\w)\)?|\(?([a-e])\)?", re.IGNORECASE)
_LABELS = re.compile(r"(?:^|\n|[.?:] )\s*([^\W\d]+(?:(?:,| or) [^\W\d]+){0,3},? or [^\W\d]+)\??$")
_EITHER = re.compile(
    r"(?:^|\n|[.?!] )\s*(?:which|who)\b(?![^?]*\bhow\b)[^,:?.\n]*(?:[,:]| -) "
    r"([^,:?\n]+?),? or ([^,:?\n]+)\?+$",
    re.IGNORECASE,
)
# Signs that the headings are a problem's parts or data, or that the answer may be none of them.
_OPEN_CONTENT = re.compile(
    r"\?|[.\n]\s+\S|\n\S|\b(?:find|compute|calculate|determine|solve|none of|all of|other|else)\b",
    re.I,
)
_OPEN_STEM = re.compile(r"\b(?:many|sum|product|mean|average|all) (?:of )?(?:the f|these|that a)")
_NEGATION = re.compile(r"\b(?:not|never|neither|nor)\b|n't\b", re.IGNORECASE)
_NEITHER = re.compile(r"\b(?:neither|both|same|equal(?:ly)?|tied?)\b", re.IGNORECASE)
_LONGEST_ENDING = 300


class Option(NamedTuple):
    """`key` is its letter or number, in lower case. A bare label has none."""

    key: str | None
    content: Answer


def same_option(question: str, answers: Collection[Answer]) -> Pairs:
    """The pairs in which one answer names an option and the other gives its content."""
    options = _options(question) if any(answer.kind == "text" for answer in answers) else []
    return frozenset(
        frozenset((label, content))
        for label, content in itertools.permutations(answers, 2)
        for option in options
        if _names(label, option) and agree(option.content, content)
    )


def choices(question: str) -> list[Option]:
    """The options, if it is beyond doubt that the answer must be one of them."""
    ending = question[-_LONGEST_ENDING:]
    if either := _EITHER.search(ending):
        texts = [re.sub(r"^(?:the|an?) ", "", text, flags=re.I) for text in either.groups()]
        options = [Option(None, _content(text, notation_of(question))) for text in texts]
    elif labels := _LABELS.search(ending):
        options = [Option(None, Answer.text(word)) for word in re.split(",? or |, ", labels[1])]
    else:
        options = _options(question) if _is_closed_list(question) else []
    needs_algebra = any(each.kind == "text" and is_expression(each) for _, each in options)
    return [] if needs_algebra else options


def _is_closed_list(question: str) -> bool:
    headings = _headings(question)
    keys = "".join(heading[1] or heading[2] or heading[3] for heading in headings)
    # Two letters are as often the parts of a problem.
    if len(keys) < (2 if headings and headings[0][1] else 3):
        return False
    contents = _HEADING.split(question[headings[0].start() :])[4::4]
    return (
        ("12345".startswith(keys) or "ABCDE".startswith(keys))
        and len(_options(question)) == len(keys)
        and not _OPEN_STEM.search(question.lower())
        and not any(map(_OPEN_CONTENT.search, contents))
    )


def as_choice(answer: Answer, options: list[Option]) -> Answer | None:
    """The answer if it is one of the options, or else the one option that its words point to."""
    if any(_names(answer, option) or agree(answer, option.content) for option in options):
        return answer
    if answer.kind != "text":
        return None
    if options[0].key is None and _NEITHER.search(answer.written):
        return answer  # "Which is heavier, this or that?" may be a trick.
    abridged = [each for _, each in options if _holds(each.written, answer.written)]
    return abridged[0] if len(abridged) == 1 else _mentioned(answer.written, options)


def read_choice(text: str, question: str) -> Answer | None:
    """The option on which `text` concludes, if the question has `choices`."""
    options = choices(question)
    found = (_mentioned(sentence, options) for sentence in conclusions(text)) if options else ()
    return next(filter(None, found), None)


def _mentioned(sentence: str, options: list[Option]) -> Answer | None:
    named = [f"Option {key.upper()}" for key, _ in options if key]
    named = [name for name in named if _holds(sentence, name)]
    texts = [each.written for _, each in options if each.kind == "text" and len(each.written) > 1]
    texts = [text for text in texts if _holds(sentence, text)]
    found = named or [a for a in texts if not any(a != b and _holds(b, a) for b in texts)]
    if len(found) != 1 or _NEGATION.search(sentence.lower().replace(found[0].lower(), "")):
        return None
    return Answer.text(found[0])


def _holds(text: str, words: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE) is not None


def _names(answer: Answer, option: Option) -> bool:
    named = _NAMING.fullmatch(answer.written)
    return named is not None and (named[1] or named[2]).lower() == option.key


def _headings(question: str) -> list[re.Match[str]]:
    return list(_HEADING.finditer(question))[-5:]


def _options(question: str) -> list[Option]:
    headings = _headings(question)
    ends = [heading.start() for heading in headings[1:]] + [len(question)]
    options = {
        (heading[1] or heading[2] or heading[3]).lower(): _content(text, notation_of(question))
        for heading, end in zip(headings, ends, strict=False)
        if (text := question[heading.end() : end].strip(" \n,;.").partition("\n")[0][:MAX_TEXT])
    }
    return list(itertools.starmap(Option, options.items())) if len(options) > 1 else []


def _content(text: str, notation: Notation) -> Answer:
    return read_value(text, notation) or Answer.text(text.strip() or "?")
