"""Finds the program in a reply."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from mathvote.answers.reading import CORRECTION

# The executor takes no more than this.
_LONGEST_REPLY = 2 * 64 * 1024
_MOST_READINGS = 3
_PYTHON = ("", "python", "python3", "py")
_CODE_LINE = re.compile(
    r"""
    (?:def|class|import)\ \w | from\ \S++\ import | (?:for|while|if)\ .*: | print\( | @\w
    | [^\W\d][\w.]*+ (?: (?:,\ ?\w++)*+ \ ?[-+*/]?=                      # total, rest = ...
                       | :\ ?(?:int|float|str|bool|list|tuple|Fraction|Decimal)\b[^=]*+=
                       | \(.*\)$ )
    """,
    re.VERBOSE,
)
_PROSE_LINE = re.compile(r"[A-Z][a-z']*+,?(?: [\w']++,?){2}[^=]*+$|Output:|```")
_GIVES_RESULT = re.compile(r"result ?[=:]|print\(")


class _Block(NamedTuple):
    """`corrects` means that the prose before it takes back what came earlier."""

    code: str
    corrects: bool


def read_programs(reply: str) -> list[str]:
    """The likeliest program, and then those to try if that one turns out to be only a snippet."""
    lines = reply[:_LONGEST_REPLY].splitlines()
    blocks = list(_fenced(lines))
    if not blocks:
        return [program] if (program := _unfenced(lines)) else []
    last_correction = max((n for n, block in enumerate(blocks) if block.corrects), default=0)
    starts = range(last_correction, min(last_correction + _MOST_READINGS, len(blocks)))
    programs = [_up_to_result(blocks[start:]) for start in starts]
    if last_correction:  # The correction may be only the part that changed.
        programs.insert(1, "\n".join(block.code for block in blocks))
    return programs[:_MOST_READINGS]


def _is_code(line: str) -> bool:
    return _CODE_LINE.match(line.strip()) is not None


def _fenced(lines: list[str]) -> Iterator[_Block]:
    remaining, corrects = iter(lines), False
    for line in remaining:
        if not line.lstrip().startswith("```") or line.count("```") > 1:
            corrects = corrects or CORRECTION.search(line) is not None
            continue
        body = []
        for inner in remaining:
            body.append(inner.rstrip().removesuffix("```"))
            if inner.rstrip().endswith("```"):
                break
        if line.strip("` \t").lower() in _PYTHON and any(map(_is_code, body)):
            yield _Block(textwrap.dedent("\n".join(body)).strip("\n"), corrects)
            corrects = False


def _up_to_result(blocks: list[_Block]) -> str:
    """A program may come in pieces. What follows the piece that gives its result is an aside."""
    pieces = []
    for code, _ in blocks:
        pieces.append(code)
        if any(_GIVES_RESULT.match(line.lstrip()) for line in code.split("\n")):
            break
    return "\n".join(pieces)


def _unfenced(lines: list[str]) -> str:
    lines = [line.removeprefix("A:") for line in lines[:1]] + lines[1:]
    kept: list[str] = []
    in_string = False
    for line in itertools.dropwhile(lambda line: not _is_code(line), lines):
        if not in_string and _PROSE_LINE.match(line):
            break
        kept.append(line.rstrip())
        in_string ^= line.count('"""') % 2 == 1
    return textwrap.dedent("\n".join(kept)).strip()
