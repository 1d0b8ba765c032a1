"""A cached property that takes no lock."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class cached(Generic[_T]):
    """As `functools.cached_property` is from Python 3.12 on.

    In 3.11 that holds one lock for all instances, and a worker that is forked while another thread
    holds it would wait for ever.
    """

    def __init__(self, method: Callable[[Any], _T]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __get__(self, instance: object, owner: object = None) -> _T:
        if instance is None:
            raise AttributeError(self._method.__name__)
        value = vars(instance)[self._method.__name__] = self._method(instance)
        return value
