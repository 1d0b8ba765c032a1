"""Splits normalized text into its sentences, or into its lettered parts."""

import re

SENTENCE_END = re.compile(
    r"""
    (?=[。\n!?.]) (?: [。\n] | [!?](?=\s|$) | \.\.\.(?=\ [A-Z]|\n|$)
      | (?<!\.\.) \. (?=\s|$)
        (?! (?: (?<=\bRs\.) | (?<=\bFr\.) | (?<=\bca\.) | (?<=\bapprox\.) | (?<=\bMr\.)
          | (?<=\bMrs\.)
              | (?<=\bMs\.) | (?<=\bDr\.) | (?<=\b[ie]\.[eg]\.) ) \  )                 # Rs. 650
        (?! (?: (?<=\bft\.) | (?<=\bsq\.) | (?<=\bcu\.) | (?<=\bfl\.) | (?<=\bhr\.) | (?<=\bhrs\.)
              # 5 ft. 4 in
              | (?<=\blb\.) | (?<=\blbs\.) | (?<=\bmin\.) | (?<=[ap]\.m\.) ) \ [a-z\d] )
    )
    """,
    re.VERBOSE,
)
_HEADING = re.compile(
    r"""  # (a) 21; b) 20; Part c: 19; and not the end of (x + a)
    (?: ^ | (?<=[\s,;:]) ) (?<![+*/=^]\ ) (?<![^\n]-\ ) (?P<word>[Pp]art\ )? \(?
    (?P<label> [a-h] | i{1,3} | iv | vi? )
    (?: \) | (?(word)[:.]|(?:(?<![^\n].)|(?<=\d\ .))[.:](?=\ )) )
    (?![*/^]) :?
    """,
    re.VERBOSE,
)
_SEQUENCES = ("abcdefgh", ("i", "ii", "iii", "iv", "v", "vi"))


def sentence_end(text: str, start: int, limit: int) -> int | None:
    """Where the sentence that holds `start` ends, or None if that is more than `limit` away."""
    end = SENTENCE_END.search(text, start, start + limit)
    if end and (end.end() < start + limit or start + limit >= len(text)):
        return end.end()
    return len(text) if len(text) <= start + limit else None


def split_sentences(text: str) -> list[str]:
    """Each sentence, with the mark that ends it."""
    ends = [end.end() for end in SENTENCE_END.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True))
    return [piece for piece in pieces if piece]


def split_headed(text: str) -> list[tuple[str, str]]:
    """Each label and the text under it, for a run of headings such as (a) and (b)."""
    headings = _headings(text)
    ends = [each.start() for each in headings[1:]] + [len(text)]
    pairs = zip(headings, ends, strict=False)
    return [(each["label"], text[each.end() : end]) for each, end in pairs]


def before_headings(text: str) -> str:
    headings = _headings(text)
    return text[: headings[0].start()] if headings else text


def _headings(text: str) -> list[re.Match[str]]:
    """The last of the longest runs that count up from (a) or (i)."""
    run: list[re.Match[str]] = []
    best: list[re.Match[str]] = []
    for heading in _HEADING.finditer(text):
        labels = [each["label"] for each in (*run, heading)]
        if any(labels == list(sequence[: len(labels)]) for sequence in _SEQUENCES):
            run = [*run, heading]
        elif heading["label"] in ("a", "i"):
            run = [heading]
        best = run if len(run) >= len(best) else best
    return best
