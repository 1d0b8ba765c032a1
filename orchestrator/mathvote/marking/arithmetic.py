"""Works the sums in a model's reasoning again. A slip is evidence, and changes no answer."""

from itertools import islice

from mathvote.answers.question import Question
from mathvote.marking.working.slips import slips_by_line

_TAIL = 4_000
_MOST_SLIPS = 10


def find_slips(reasoning: str, question: Question) -> list[str]:
    """A sentence for each wrong sum in the last part of the reasoning."""
    tail = reasoning[-_TAIL:]
    if len(reasoning) > _TAIL:  # The cut may have fallen inside a sum.
        tail = tail.partition("=")[2]
    found = slips_by_line(tail.splitlines(), question)
    return [str(slip) for _, slip in islice(found, _MOST_SLIPS)]
