"""The embedded model as a backend."""

import asyncio
import importlib.util
import threading
from typing import TYPE_CHECKING

from mathvote.domain.errors import MathvoteError, model_unavailable
from mathvote.domain.results import Usage
from mathvote.models.backend import Reply, Request

if TYPE_CHECKING:
    from mathvote.models.embedded.chat import ChatFormat
    from mathvote.models.embedded.engine import Engine

DEFAULT_MAX_TOKENS = 512

# Beside the examples that it shares with others, a history takes about 100 MB.
_HISTORIES_PER_PROBLEM, _MOST_HISTORIES = 6, 64


class EmbeddedModel:
    def __init__(self, name: str, problems_at_once: int) -> None:
        self._name = name
        self._histories = min(problems_at_once * _HISTORIES_PER_PROBLEM, _MOST_HISTORIES)
        self._stop = threading.Event()
        self._loading: asyncio.Future[tuple[ChatFormat, Engine]] | None = None

    async def check(self) -> None:
        await self._loaded()

    async def _loaded(self) -> "tuple[ChatFormat, Engine]":
        """Downloads, converts and loads the model, once. After a failure, it tries again."""
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = asyncio.ensure_future(asyncio.to_thread(self._load))
        return await asyncio.shield(self._loading)

    async def close(self) -> None:
        self._stop.set()
        if self._loading:
            (loaded,) = await asyncio.gather(self._loading, return_exceptions=True)
            if not isinstance(loaded, BaseException):
                await asyncio.to_thread(loaded[1].close)

    async def complete(self, request: Request) -> Reply:
        chat, engine = await self._loaded()
        prompt = chat.encode(request.messages)
        if len(prompt) >= engine.context:
            return Reply("", Usage(), "overflow")
        seed = None if request.seed is None else request.seed + request.sample
        most = request.max_tokens or DEFAULT_MAX_TOKENS
        generation = engine.submit(prompt, most, request.temperature, seed)
        try:
            cut_off = await asyncio.wrap_future(generation.done)
        except Exception as error:
            raise model_unavailable(f"the embedded model failed: {error!r}") from error
        written = generation.tokens[len(prompt) :]
        usage = Usage(1, len(prompt), len(written))
        return Reply(chat.decode(written), usage, "cut_off" if cut_off else "complete")

    def _load(self) -> "tuple[ChatFormat, Engine]":
        _check_installed()
        from mathvote.models.embedded import cache, chat, download, engine, network

        try:
            folder = cache.prepare(self._name, self._stop)
            return chat.ChatFormat(folder), engine.Engine(network.Network(folder), self._histories)
        except MathvoteError:
            raise
        except download.DownloadFailed as error:
            message = (
                f"cannot download {self._name}: {error}. Run the command again to carry on, "
                "or give a folder that holds the model with --model"
            )
        except Exception as error:  # A folder can be wrong in any way.
            message = f"cannot load the model {self._name}: {error}. Check --model"
        raise model_unavailable(message, permanent=True)


def describe_state(name: str) -> str:
    """Neither downloads nor loads the model."""
    _check_installed()
    from mathvote.models.embedded import cache

    folder = cache.locate(name)
    state = (
        f"is ready in {folder}" if folder.exists() else "will be fetched and prepared on first use"
    )
    return f"the embedded {name} {state}"


def _check_installed() -> None:
    for module in ("onnxruntime", "onnx", "tokenizers", "huggingface_hub"):
        if importlib.util.find_spec(module) is None:
            raise model_unavailable(
                f"the embedded model needs {module}: pip install 'mathvote[local]', "
                "or give --base-url and --model",
                permanent=True,
            )
