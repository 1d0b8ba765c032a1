"""Answers to math word problems that you can check: three tools and a vote.

>>> import mathvote
>>> mathvote.solve("A crate holds 12 rows of 7 pears. How many pears is that?").answer
'84'

The names in `__all__` are public. Every other name and module is private.
"""

import importlib
from typing import TYPE_CHECKING

from mathvote.domain.answer import Answer
from mathvote.domain.errors import MathvoteError
from mathvote.domain.program import Run
from mathvote.domain.protocols import AttemptFailed, Context, Executor, Message, Model, Tool
from mathvote.domain.results import (
    Attempt,
    Candidate,
    Cause,
    Check,
    Decision,
    Solution,
    Step,
    Usage,
)

# These pull in gRPC and pydantic, so they load on first use and `mathvote --help` stays quick.
_DEFERRED = {
    "AsyncClient": "client.clients",
    "AsyncSolver": "client.asynchronous",
    "Client": "client.clients",
    "Settings": "domain.settings",
    "Solver": "client.blocking",
    "check": "client.shortcut",
    "solve": "client.shortcut",
}

if TYPE_CHECKING:
    from mathvote.client.asynchronous import AsyncSolver
    from mathvote.client.blocking import Solver
    from mathvote.client.clients import AsyncClient, Client
    from mathvote.client.shortcut import check, solve
    from mathvote.domain.settings import Settings
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module 'mathvote' has no attribute {name!r}")
        return getattr(importlib.import_module(f"mathvote.{_DEFERRED[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Answer",
    "AsyncClient",
    "AsyncSolver",
    "Attempt",
    "AttemptFailed",
    "Candidate",
    "Cause",
    "Check",
    "Client",
    "Context",
    "Decision",
    "Executor",
    "MathvoteError",
    "Message",
    "Model",
    "Run",
    "Settings",
    "Solution",
    "Solver",
    "Step",
    "Tool",
    "Usage",
    "check",
    "solve",
]
