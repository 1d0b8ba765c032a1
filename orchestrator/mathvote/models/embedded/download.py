"""Downloads a checkpoint from the Hugging Face hub, carrying on where a download stopped.

The hub's own client starts an interrupted file again from its first byte.
"""

import contextlib
import hashlib
import json
import re
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

import httpx2
import huggingface_hub
import tenacity
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from mathvote.models.embedded.checkpoint import read_shape
from mathvote.models.faults import retry_after
from mathvote.telemetry import progress

_SILENCE_SECONDS = 120
# The converted model takes this much of the download's size, beside it.
_CONVERTED_SHARE = 1.1
_TRIES = 6
_LONGEST_WAIT = 120
_REACH_SECONDS = 5
_WORTH_A_BAR = 10**7


class DownloadFailed(Exception):
    pass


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


def is_obtainable(name: str, revision: str) -> bool:
    """Whether the checkpoint is in the hub's cache, or the hub offers it now."""
    if in_hub_cache(name, revision):
        return True
    if huggingface_hub.is_offline_mode():
        return False
    url = huggingface_hub.hf_hub_url(name, "config.json", revision=revision)
    try:
        return not httpx2.head(url, headers=build_hf_headers(), timeout=_REACH_SECONDS).is_error
    except httpx2.HTTPError:
        return False


def download(name: str, revision: str, folder: Path, stop: threading.Event) -> None:
    if huggingface_hub.is_offline_mode():
        raise DownloadFailed("HF_HUB_OFFLINE is set")
    folder.mkdir(parents=True, exist_ok=True)
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_attempt(_TRIES) | tenacity.stop_when_event_set(stop),
        wait=_wait,
        sleep=lambda seconds: _sleep(stop, seconds),
        reraise=True,
    )

    def get(file: str) -> Path:
        try:
            if not (folder / file).exists():
                url = huggingface_hub.hf_hub_url(name, file, revision=revision)
                retrying(_fetch, http, url, folder / file, f"Downloading {name}", stop)
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            failure = _NoSuchFile if status == httpx2.codes.NOT_FOUND else DownloadFailed
            raise failure(f"the hub answered HTTP {status} for {file}") from None
        except httpx2.HTTPError as error:
            raise DownloadFailed(f"the connection to the hub failed ({error})") from None
        return folder / file

    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    with httpx2.Client(headers=headers, timeout=_SILENCE_SECONDS, follow_redirects=True) as http:
        _collect(get)


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in (429, 500, 502, 503, 504)
    return isinstance(error, httpx2.TransportError)


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = (
        retry_after(error.response.headers) if isinstance(error, httpx2.HTTPStatusError) else None
    )
    return min(asked or tenacity.wait_exponential(multiplier=0.25)(state), _LONGEST_WAIT)


def _sleep(stop: threading.Event, seconds: float) -> None:
    stop.wait(seconds)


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


def _fetch(http: httpx2.Client, url: str, target: Path, title: str, stop: threading.Event) -> None:
    head = http.head(url).raise_for_status()
    size = int(head.headers["content-length"])
    first = (head.history or [head])[0].headers
    tag = re.sub(
        r"\W", "", (first.get("x-linked-etag") or first.get("etag", "")).removeprefix("W/")
    )
    # The tag is in the name, so that parts of two versions of a file are never joined.
    part = target.with_name(f"{target.name}.{tag}.part")
    part.touch()
    have = part.stat().st_size
    earlier = sum(path.stat().st_size for path in target.parent.iterdir() if path != part)
    needed = size - have + (earlier + size) * _CONVERTED_SHARE
    if shutil.disk_usage(target.parent).free < needed:
        raise DownloadFailed(f"{target.parent} needs {needed / 1e9:.1f} GB of free space")
    if have < size:
        with http.stream("GET", url, headers={"Range": f"bytes={have}-"}) as response:
            resumed = response.raise_for_status().status_code == httpx2.codes.PARTIAL_CONTENT
            with (
                part.open("ab" if resumed else "wb") as file,
                progress.track(f"{title}: {target.name}", size, in_bytes=True)
                if size >= _WORTH_A_BAR
                else contextlib.nullcontext(lambda done: None) as report,
            ):
                for chunk in response.iter_bytes():
                    if stop.is_set():
                        raise DownloadFailed("it was interrupted")
                    file.write(chunk)
                    report(file.tell())
    if part.stat().st_size != size or (len(tag) == 64 and _sha256(part) != tag):
        part.unlink()
        raise DownloadFailed(f"{target.name} arrived damaged")
    part.replace(target)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
