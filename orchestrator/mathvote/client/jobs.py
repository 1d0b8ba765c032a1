"""Files and jobs on a server, through its web port."""

import contextlib
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlsplit

import httpx2

from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.settings import Settings
from mathvote.system import addresses
from mathvote.system.atomic import replacing

ENDED = ("completed", "failed", "expired", "cancelled")
_CONNECT_SECONDS = 10

Batch = dict[str, Any]


class JobsClient:
    """Each method raises BadInput if the server refuses the request as wrong, or else Unavailable.

    Jobs are the Batch objects of docs/jobs.md. Open it with `with`.
    """

    def __init__(self, settings: Settings) -> None:
        if not settings.server or "://" not in settings.server:
            raise BadInput(
                "give --server the URL of the server's web port, such as https://HOST:8080"
            )
        url, key = urlsplit(settings.server), settings.api_key
        is_local = addresses.is_loopback_host(url.hostname or "")
        if url.scheme != "https" and not (is_local or settings.server_insecure):
            raise BadInput(
                "the file and the key would travel unencrypted. "
                "Use https://, or accept the risk with --server-insecure"
            )
        try:
            trust = settings.server_ca and ssl.create_default_context(cafile=settings.server_ca)
        except OSError:
            raise BadInput(f"{settings.server_ca} is no certificate in PEM") from None
        self._server = addresses.without_credentials(settings.server)
        self._http = httpx2.Client(
            base_url=f"{settings.server.rstrip('/').removesuffix('/v1')}/v1",
            headers={"authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            verify=trust or True,
            trust_env=not is_local,
            timeout=httpx2.Timeout(settings.request_timeout, connect=_CONNECT_SECONDS),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def submit(self, path: Path, endpoint: str, worksheet: dict[str, Any]) -> Batch:
        """Uploads a table of problems, and starts a job on it that may take a week."""
        try:
            content = path.open("rb")
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        with content:
            form = {"data": {"purpose": "batch"}, "files": {"file": (path.name, content)}}
            file_id = self._call("POST", "/files", **form)["id"]
        request = {"input_file_id": file_id, "endpoint": endpoint, "completion_window": "7d"}
        try:
            return self._call("POST", "/batches", json=request | {"worksheet": worksheet})
        except (BadInput, Unavailable):
            with contextlib.suppress(BadInput, Unavailable):
                self.delete_file(file_id)
            raise

    def jobs(self) -> Iterator[Batch]:
        """The tenant's jobs, newest first."""
        page = {"has_more": True, "last_id": ""}
        while page["has_more"]:
            page = self._call("GET", "/batches", params={"limit": 100, "after": page["last_id"]})
            yield from page["data"]  # type: ignore[misc]

    def job(self, job_id: str) -> Batch:
        """The job as it stands."""
        return self._call("GET", f"/batches/{quote(job_id, safe='')}")

    def cancel(self, job_id: str) -> Batch:
        """Lets no more of the job's rows begin."""
        return self._call("POST", f"/batches/{quote(job_id, safe='')}/cancel")

    def file_name(self, file_id: str) -> str:
        """The server's name for the file, without any folder."""
        return Path(self._call("GET", f"/files/{file_id}")["filename"]).name

    def download(self, file_id: str, target: Path) -> None:
        """`target` changes only if the whole file arrives."""
        with self._reaching(), self._http.stream("GET", f"/files/{file_id}/content") as response:
            self._check(response)
            with replacing(target) as draft, draft.open("wb") as file:
                file.writelines(response.iter_bytes())

    def delete_file(self, file_id: str) -> None:
        """Does nothing if it is gone already."""
        with self._reaching():
            if (response := self._http.delete(f"/files/{file_id}")).status_code != 404:
                self._check(response)

    def _call(self, method: str, path: str, **how: Any) -> dict[str, Any]:
        with self._reaching():
            response = self._http.request(method, path, **how)
            self._check(response)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise self._not_ours(response) from None

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPError as error:
            message = f"cannot reach the web port at {self._server}: {error or 'it timed out'}"
            raise Unavailable(message, reason="SERVER_UNAVAILABLE", retry_after=1) from None

    def _check(self, response: httpx2.Response) -> None:
        if response.is_success:
            return
        response.read()
        try:
            error = response.json()["error"]
            message, reason = error["message"], error["reason"]
        except (ValueError, LookupError, TypeError):
            raise self._not_ours(response) from None
        if response.status_code in (400, 404, 413):
            raise BadInput(message)
        if response.status_code == 401:
            message = "the server needs a valid key in MATHVOTE_API_KEY"
        may_pass = "retry-after" in response.headers
        raise Unavailable(message, reason=reason, retry_after=1 if may_pass else None)

    def _not_ours(self, response: httpx2.Response) -> Unavailable:
        return Unavailable(
            f"{self._server} answered with the status {response.status_code}, and not as a "
            "mathvote server with jobs does",
            reason="SERVER_UNAVAILABLE",
            retry_after=1 if response.is_server_error else None,
        )
