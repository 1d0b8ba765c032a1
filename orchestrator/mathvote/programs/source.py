"""Turns a module of this package into a program for the executor."""

import functools
from importlib import resources
from typing import Literal

Name = Literal["algebra", "comparison", "harness"]


def calling(module: Name, *arguments: object) -> str:
    """A program whose `result` is what the module's `main` returns for the arguments.

    The module gets a namespace of its own, so a model's program can neither see nor shadow its
    names. The arguments must be made of strings, numbers, lists and tuples.
    """
    return (
        f"_module = {{'__name__': {module!r}}}\n"
        f"exec({_source(module)!r}, _module)\n"
        f"result = globals().pop('_module')['main'](*{arguments!r})\n"
    )


@functools.cache
def _source(module: Name) -> str:
    return resources.files("mathvote.programs").joinpath(f"{module}.py").read_text("utf-8")
