"""Which encoding a user's text was saved in."""

import chardet

# What editors, Windows and Excel save. Among more than these, a short text is misjudged more.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp932", "cp949", "big5", "gb18030"),
)
# Statistics of language say nothing about signs such as ½ and ×, so a tie goes to the code page
# that has them.
_HEAD_START = {"cp1252": 0.01}


def encoding_of(content: bytes) -> str:
    """The likeliest encoding. Tell the user if it is not UTF-8, since it is then a guess."""
    guesses = chardet.detect_all(
        content, True, include_encodings=_CANDIDATES, prefer_superset=True, compat_names=False
    )
    best = max(guesses, key=lambda g: g["confidence"] + _HEAD_START.get(g["encoding"] or "", 0))
    return "utf-8" if content.isascii() and b"\0" not in content else best["encoding"] or "utf-8"
