"""`mathvote.solve` and `mathvote.check`: one call, with nothing to open or close."""

from typing import Unpack

from mathvote.client.asynchronous import Asynchronous, AsyncSolver
from mathvote.client.blocking import Blocking
from mathvote.client.clients import AsyncClient
from mathvote.domain.keywords import Keywords
from mathvote.domain.results import Check, Solution
from mathvote.domain.settings import Settings, amend

_latest: tuple[Settings, Blocking] | None = None


def solve(question: str, settings: Settings | None = None, **changes: Unpack[Keywords]) -> Solution:
    """Solves one problem, on the `server` if one is set. Keywords override `settings`.

    The model and the executor stay loaded for the next call with the same settings. To decide
    when they are released, use a `Solver`.
    """
    return _solver_for(amend(settings, changes)).solve(question)


def check(
    question: str,
    answer: str | float,
    working: str | None = None,
    settings: Settings | None = None,
    *,
    hint: bool = False,
    **changes: Unpack[Keywords],
) -> Check:
    """Judges someone's answer and, given their working, a step a line, finds the first fault.

    The problem is solved as by `solve`, without sight of either. With `hint`, the result helps a
    pupil on, and holds nothing that gives the answer away.
    """
    return _solver_for(amend(settings, changes)).check(question, answer, working, hint=hint)


def open_solver(settings: Settings) -> Asynchronous:
    """A client if the settings name a server, and otherwise a local solver."""
    return AsyncClient(settings=settings) if settings.server else AsyncSolver(settings)


def _solver_for(wanted: Settings) -> Blocking:
    global _latest
    latest = _latest
    if latest is None or latest[0] != wanted or latest[1].closed:
        latest = _latest = (wanted, Blocking(open_solver(wanted)))
    return latest[1]
