"""Finds the encoding that a user's text was saved in."""

import locale

import chardet

# Those that are recognised for certain, and so need no mention.
CERTAIN = ("ascii", "utf-8", "utf-8-sig")

# The Cyrillic and Greek code pages have letters where Windows-1252 has × and ÷, and a sheet of
# sums passes for either. So they are candidates only on a system whose own code page they are.
_CANDIDATES = (
    *CERTAIN,
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1252", "cp1254", "cp1256", "cp932", "cp949", "big5", "gb18030"),
)


def encoding_of(content: bytes) -> str:
    """The name of the likeliest encoding of `content`."""
    guess = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=(*_CANDIDATES, locale.getencoding()),
        compat_names=False,
    )
    return guess["encoding"] or "utf-8"
