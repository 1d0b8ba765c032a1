"""`mathvote.solve`: one call, with nothing to open or close."""

from typing import Unpack

from mathvote.client.clients import Client
from mathvote.domain.keywords import Keywords
from mathvote.domain.results import Solution
from mathvote.domain.settings import Settings, amend
from mathvote.solver.blocking import Blocking, Solver

_latest: tuple[Settings, Blocking] | None = None


def solve(question: str, settings: Settings | None = None, **changes: Unpack[Keywords]) -> Solution:
    """Solves one problem, on the `server` if one is set. Keywords override `settings`.

    The model and the executor stay loaded for the next call with the same settings. To decide
    when they are released, use a `Solver`.
    """
    global _latest
    wanted, latest = amend(settings, changes), _latest
    if latest is None or latest[0] != wanted or latest[1].closed:
        latest = _latest = (wanted, Client(settings=wanted) if wanted.server else Solver(wanted))
    return latest[1].solve(question)
