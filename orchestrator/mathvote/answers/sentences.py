"""Where the sentences of normalized text end."""

import re

SENTENCE_END = re.compile(
    r"""
    (?: [。\n] | [!?](?=\s|$) | \.\.\.(?=\ [A-Z]|\n|$)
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
