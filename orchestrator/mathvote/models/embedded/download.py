"""Downloads a checkpoint from the Hugging Face hub.

The hub's library makes each request, with its tokens, retries and waits for rate limits. Its
`hf_hub_download` would throw an interrupted file away, so we give the function beneath it a file
that outlives the command.
"""

import contextlib
import hashlib
import io
import json
import re
import shutil
import threading
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import huggingface_hub
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    disable_progress_bars,
)

from mathvote.models.embedded.checkpoint import read_shape
from mathvote.telemetry import progress

# The converted model takes this much of the download's size, beside it.
_CONVERTED_SHARE = 1.1
_WORTH_A_BAR = 10**7

_Result = TypeVar("_Result")


class DownloadFailed(Exception):
    """A checkpoint could not be fetched. The message gives the cause."""


class _NoSuchFile(DownloadFailed):
    pass


def in_hub_cache(name: str, revision: str) -> Path | None:
    """The folder where another program has already put the whole checkpoint, if there is one."""

    def get(file: str) -> Path:
        path = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
        if not isinstance(path, str):
            raise _NoSuchFile
        return Path(path)

    try:
        return _collect(get)
    except _NoSuchFile:
        return None


def download(name: str, revision: str, folder: Path, stop: threading.Event) -> None:
    """Puts the checkpoint in `folder`, carrying on from what is there. Raises DownloadFailed."""
    if huggingface_hub.is_offline_mode():
        raise DownloadFailed("HF_HUB_OFFLINE is set")
    folder.mkdir(parents=True, exist_ok=True)

    def get(file: str) -> Path:
        try:
            if not (folder / file).exists():
                url = huggingface_hub.hf_hub_url(name, file, revision=revision)
                _fetch(url, folder / file, f"Downloading {name}", stop)
        except huggingface_hub.errors.HfHubHTTPError as error:
            status = error.response.status_code
            failure = _NoSuchFile if status == httpx2.codes.NOT_FOUND else DownloadFailed
            raise failure(f"the hub answered HTTP {status} for {file}") from None
        except httpx2.HTTPError as error:
            raise DownloadFailed(f"the connection to the hub failed ({error})") from None
        return folder / file

    disable_progress_bars("huggingface_hub.http_get")  # Ours shares the terminal with a batch's.
    _collect(get)


def _collect(get: Callable[[str], Path]) -> Path:
    """Gets each file of a checkpoint, and returns their folder."""
    folder = get("config.json").parent
    read_shape(folder)  # Refuses another architecture before its gigabytes arrive.
    get("tokenizer.json")
    if "chat_template" not in json.loads(get("tokenizer_config.json").read_bytes()):
        get("chat_template.jinja")
    try:
        get("model.safetensors")
    except _NoSuchFile:
        index = json.loads(get("model.safetensors.index.json").read_bytes())
        for shard in sorted(set(index["weight_map"].values())):
            get(Path(shard).name)
    return folder


def _fetch(url: str, target: Path, title: str, stop: threading.Event) -> None:
    about = _until(stop, lambda: huggingface_hub.get_hf_file_metadata(url, retry_on_errors=True))
    size, tag = about.size or 0, re.sub(r"\W", "", about.etag or "")
    # The tag is in the name, so that parts of two versions of a file are never joined.
    part = target.with_name(f"{target.name}.{tag}.part")
    part.touch()
    have = part.stat().st_size
    earlier = sum(path.stat().st_size for path in target.parent.iterdir() if path != part)
    needed = size - have + (earlier + size) * _CONVERTED_SHARE
    if shutil.disk_usage(target.parent).free < needed:
        raise DownloadFailed(f"{target.parent} needs {needed / 1e9:.1f} GB of free space")
    with (
        progress.track(f"{title}: {target.name}", size, in_bytes=True)
        if size >= _WORTH_A_BAR
        else contextlib.nullcontext(lambda done: None) as report,
        _WatchedFile(part, report) as file,
    ):
        options: dict[str, Any] = {"headers": build_hf_headers(), "expected_size": about.size}
        _until(stop, lambda: http_get(url, file, resume_size=have, **options))
    if len(tag) == 64 and _sha256(part) != tag:
        part.unlink()
        raise DownloadFailed(f"{target.name} arrived damaged")
    part.replace(target)


def _until(stop: threading.Event, call: Callable[[], _Result]) -> _Result:
    """The call's result, unless `stop` comes first. The library can sleep for minutes."""
    outcome: futures.Future[_Result] = futures.Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="mathvote-download", daemon=True).start()
    while not futures.wait([outcome], timeout=0.1).done:
        if stop.is_set():
            raise DownloadFailed("it was interrupted")
    return outcome.result()


class _WatchedFile(io.BufferedWriter):
    """A file to append to, which reports its size as it grows."""

    def __init__(self, path: Path, report: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path, "a"))
        self._report = report

    def write(self, chunk: Any) -> int:
        written = super().write(chunk)
        self._report(self.tell())
        return written


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
