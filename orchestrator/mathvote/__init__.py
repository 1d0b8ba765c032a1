"""Answers to math word problems that you can check: three tools and a vote.

>>> import mathvote
>>> mathvote.solve("A crate holds 12 rows of 7 pears. How many pears is that?").answer
'84'

The names in `__all__` are public. Every other name and module is private.
"""

import importlib
from typing import TYPE_CHECKING

# Each name loads on first use, so that `mathvote --help` and a reward function start quickly.
_MODULES = {
    "client.asynchronous": ("AsyncSolver",),
    "client.blocking": ("Solver",),
    "client.clients": ("AsyncClient", "Client"),
    "client.grading": ("grade",),
    "client.shortcut": ("check", "solve"),
    "domain.answer": ("Answer",),
    "domain.errors": ("MathvoteError",),
    "domain.program": ("Run",),
    "domain.protocols": ("AttemptFailed", "Context", "Executor", "Message", "Model", "Tool"),
    "domain.results": (
        *("Attempt", "Candidate", "Cause", "Check", "Decision", "Grade", "Solution"),
        *("Step", "StepKind", "Usage"),
    ),
    "domain.settings": ("Settings",),
}
_DEFERRED = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    from mathvote.client.asynchronous import AsyncSolver
    from mathvote.client.blocking import Solver
    from mathvote.client.clients import AsyncClient, Client
    from mathvote.client.grading import grade
    from mathvote.client.shortcut import check, solve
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
        Grade,
        Solution,
        Step,
        StepKind,
        Usage,
    )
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
    "Grade",
    "MathvoteError",
    "Message",
    "Model",
    "Run",
    "Settings",
    "Solution",
    "Solver",
    "Step",
    "StepKind",
    "Tool",
    "Usage",
    "check",
    "grade",
    "solve",
]
