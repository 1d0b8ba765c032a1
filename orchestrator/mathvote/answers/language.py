"""The language in which a question is written."""

from typing import NamedTuple


class Language(NamedTuple):
    """A language's ISO 639-1 code and its name in English."""

    code: str
    name: str
