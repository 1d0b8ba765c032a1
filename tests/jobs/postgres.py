"""A Postgres cluster of the test's own, on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.processes import eventually, free_port


def programs():
    """The folder with Postgres's server, or None. Debian keeps it off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(each).resolve().parent for each in found if each), None)


class Postgres:
    """With `is_durable`, it waits for the disk as a real one does."""

    def __init__(self, *, is_durable: bool = False) -> None:
        self._folder, self._port = tempfile.mkdtemp(prefix="mathvote-postgres-"), free_port()
        self._as_user = {"user": "nobody"} if os.getuid() == 0 else {}  # It refuses root.
        self._fsync, self._names = "on" if is_durable else "off", itertools.count()
        if self._as_user:
            shutil.chown(self._folder, "nobody")
        create = [
            programs() / "initdb",
            "--no-sync",
            "--auth=trust",
            "-Umathvote",
            "-EUTF8",
            "data",
        ]
        subprocess.run(create, cwd=self._folder, check=True, capture_output=True, **self._as_user)
        self.start()

    def start(self) -> None:
        command = [programs() / "postgres", "-Ddata", "-h127.0.0.1", f"-p{self._port}", "-k", ""]
        self._process = subprocess.Popen(
            [*command, f"--fsync={self._fsync}"],
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
            **self._as_user,
        )
        eventually(self._answers)

    def crash(self) -> None:
        """Stops at once, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self) -> str:
        """Returns its URL."""
        name = f"jobs{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *exception: object) -> None:
        self.crash()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _url(self, name):
        return f"postgresql://mathvote@127.0.0.1:{self._port}/{name}"

    def _answers(self):
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True
