"""The embedded model as a backend."""

import asyncio
import errno
import logging
import os
import threading
from typing import TYPE_CHECKING, Any

from mathvote.domain.errors import BadInput, MathvoteError, model_unavailable
from mathvote.models.backend import Reply, Request
from mathvote.models.embedded import cache, catalog
from mathvote.system.extras import lack_of

if TYPE_CHECKING:
    from mathvote.models.embedded.replies import Writer

# Beside the examples that it shares with others, a history takes up to 100 MB.
_HISTORIES_PER_PROBLEM, _MOST_HISTORIES = 4, 48
THINKING_BUDGET = "thinking_token_budget"

log = logging.getLogger(__name__)


class Weights:
    """One model, loaded on first use. Backends that think and that do not can share it."""

    def __init__(self, name: str, problems_at_once: int) -> None:
        self._name = name
        self._histories = min((problems_at_once + 1) * _HISTORIES_PER_PROBLEM, _MOST_HISTORIES)
        self._stop = threading.Event()
        self._loading: asyncio.Future[Writer] | None = None

    async def loaded(self) -> "Writer":
        """Downloads, converts and loads the model, once. After a failure, it tries again."""
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = asyncio.ensure_future(asyncio.to_thread(self._load))
        return await asyncio.shield(self._loading)

    async def close(self) -> None:
        self._stop.set()
        if self._loading:
            (loaded,) = await asyncio.gather(self._loading, return_exceptions=True)
            if not isinstance(loaded, BaseException):
                await asyncio.to_thread(loaded.close)

    def _load(self) -> "Writer":
        _check_installed()
        from mathvote.models.embedded.replies import Writer

        if shortage := catalog.memory_shortage(self._name):
            log.warning(shortage)
        try:
            return Writer.open(cache.prepare(self._name, self._stop), self._histories)
        except MathvoteError:
            raise
        except Exception as error:  # A folder can be wrong in any way.
            raise model_unavailable(self._explain(error), permanent=True) from None

    def _explain(self, error: Exception) -> str:
        from mathvote.models.embedded.download import DownloadFailed

        if isinstance(error, DownloadFailed):
            return (
                f"cannot download {self._name}: {error}. Run the command again to carry on, "
                "or give a folder that holds the model with --model"
            )
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause = os.strerror(getattr(error, "errno", 0))
            return f"cannot write to {cache.root()}: {cause}. Free some space, and run it again"
        return (
            f"cannot load the model {self._name}: {error}. Check --model, and the free disk space"
        )


class EmbeddedModel:
    """A backend on shared weights. Of `extra_body`, it reads only the budget for thinking."""

    def __init__(self, weights: Weights, extra_body: dict[str, Any]) -> None:
        self._weights, self.thinking_tokens = weights, extra_body.get(THINKING_BUDGET, 0)
        if type(self.thinking_tokens) is not int or self.thinking_tokens < 0:
            raise BadInput(f"{THINKING_BUDGET} must be a number of tokens, such as 500")

    async def check(self, example: Request) -> None:
        await self._weights.loaded()

    async def close(self) -> None:
        await self._weights.close()

    async def complete(self, request: Request) -> Reply:
        return await (await self._weights.loaded()).reply(request, self.thinking_tokens)


def describe_state(name: str) -> str:
    """Whether the model is ready, in words. It neither downloads nor loads the model."""
    _check_installed()
    if cache.is_present(name):
        state = f"the embedded {name} is ready in {cache.root()}"
    elif name in catalog.KNOWN:
        state = f"the embedded {catalog.describe_needs(name)}. It will be fetched on first use"
    else:
        state = f"the embedded {name} will be fetched and prepared on first use"
    return ". ".join(filter(None, [state, catalog.memory_shortage(name)]))


def _check_installed() -> None:
    if lack := lack_of("local"):
        message = f"the embedded model needs {lack}, or give --base-url and --model"
        raise model_unavailable(message, permanent=True)
