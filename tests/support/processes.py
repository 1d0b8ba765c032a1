"""Runs the real commands and services as child processes."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from tests.support.forked import Forked

ROOT = Path(__file__).parents[2]
MATHVOTE = (sys.executable, "-m", "mathvote")
EXECUTOR = (sys.executable, "-m", "mathvote_executor")

_T = TypeVar("_T")


def mathvote(*arguments: object, env: dict[str, str] | None = None, **how: Any) -> Any:
    """Runs the command to its end. It must never show a traceback."""
    words, variables = list(map(str, arguments)), os.environ | (env or {})
    if _may_fork(env) and how.keys() <= {"input", "cwd"}:
        done = _run_forked(words, variables, **how)
    else:
        command = [*MATHVOTE, *words]
        done = subprocess.run(command, capture_output=True, text=True, env=variables, **how)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def _may_fork(env: dict[str, str] | None) -> bool:
    """A benchmark gets a fresh interpreter, and so does a test that sets one up in its own way."""
    is_special = any(name.startswith(("PYTHON", "LC_", "LANG", "GRPC_")) for name in env or {})
    return "PYTEST_VERSION" in os.environ and sys.platform == "linux" and not is_special


def _run_forked(words: list[str], env: dict[str, str], input: str = "", cwd: Any = None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        stdin, stderr = Path(folder, "in"), Path(folder, "errors")
        stdin.write_text(input or "", "utf-8")
        process = Forked(words, env=env, stdin=stdin, stderr=stderr, cwd=cwd)
        try:
            printed, _ = process.communicate()
        finally:
            process.kill()
        said = stderr.read_text("utf-8")
    return subprocess.CompletedProcess(words, process.returncode, printed, said)


def eventually(condition: Callable[[], _T], seconds: float = 60) -> _T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def free_port() -> int:
    """It is below the range from which the system picks ports, so no one else is given it."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextmanager
def refusing_address() -> Iterator[str]:
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


class Service:
    """A server that prints "listening on ADDRESS"."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self._data = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        words = list(map(str, command))
        variables = os.environ | {"XDG_DATA_HOME": self._data.name} | (env or {})
        self.process: Any
        if tuple(words[: len(MATHVOTE)]) == MATHVOTE and _may_fork(env):
            self.process = Forked(words[len(MATHVOTE) :], env=variables, stderr=self._log.name)
        else:
            self.process = subprocess.Popen(
                words, stdout=subprocess.PIPE, stderr=self._log, text=True, env=variables
            )
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), self.log()
        self.address = line.split()[-1]
        self.web = self.process.stdout.readline().split()[-1] if "--web-listen" in command else ""
        self.http = ""

    @classmethod
    def start(cls, command: Sequence[object], env: dict[str, str] | None) -> Self:
        http = f"127.0.0.1:{free_port()}"
        listen = () if "--listen" in command else ("--listen", "127.0.0.1:0")
        service = cls([*command, *listen, "--http-listen", http], env)
        service.http = http
        return service

    def log(self) -> str:
        return Path(self._log.name).read_text("utf-8")

    def entries(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.log().split("\n")[:-1]]

    def get(self, path: str) -> tuple[int, str]:
        try:
            with urllib.request.urlopen(f"http://{self.http}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name: str, *labels: str) -> float:
        """The sum of the series of `name` whose labels contain all of `labels`."""
        samples = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines())
        return sum(
            float(value)
            for series, _, value in samples
            if series.partition("{")[0] == name and all(label in series for label in labels)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
        self._log.close()
        self._data.cleanup()


def start_executor(*flags: object, env: dict[str, str] | None = None) -> Service:
    return Service.start([*EXECUTOR, *flags], env)


def start_orchestrator(url: str, *flags: object, env: dict[str, str] | None = None) -> Service:
    return Service.start(
        [*MATHVOTE, "serve", "--base-url", url, "--model", "scripted", *flags], env
    )
