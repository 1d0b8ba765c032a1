"""Runs one version of mathvote, today's or a released one, from its own source tree."""

import functools
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.needs import need
from tests.support.processes import MATHVOTE, ROOT, Service, mathvote

RELEASES = ["0831f68", "b656d11"]
_IMPORTED = ("orchestrator", "executor", "proto/python")
_FOLDERS = (*_IMPORTED, "deploy/helm")


@dataclass(frozen=True)
class Version:
    """A source tree. It is imported ahead of the installed mathvote, with the same packages."""

    root: Path

    @property
    def environment(self):
        if self.root == ROOT:
            return {}
        return {"PYTHONPATH": os.pathsep.join(str(self.root / folder) for folder in _IMPORTED)}

    @property
    def chart(self):
        return self.root / "deploy/helm/mathvote"

    def command(self, *arguments, **how):
        return mathvote(*arguments, env=self.environment, **how)

    def json(self, *arguments):
        return json.loads(self.command(*arguments, "--json").stdout)

    def script(self, name, *arguments):
        """Runs a script of this folder, and returns the JSON that it prints."""
        command = [sys.executable, "-P", Path(__file__).with_name(name), *arguments]
        done = subprocess.run(command, capture_output=True, env=os.environ | self.environment)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    def serve(self, *flags):
        return Service.start([*MATHVOTE, "serve", *flags], self.environment)


TODAY = Version(ROOT)


def _archive(commit: str, *paths: str) -> tarfile.TarFile:
    command = ["git", "-C", ROOT, "archive", commit, *paths]
    done = shutil.which("git") and subprocess.run(command, capture_output=True)
    need("history", done and done.returncode == 0, f"needs git, and the commit {commit}")
    return tarfile.open(fileobj=io.BytesIO(done.stdout))


def released(commit: str, folder: Path) -> Version:
    """Unpacks a release from the repository's history."""
    with _archive(commit, *_FOLDERS) as archive:
        archive.extractall(folder, filter="data")
    return Version(folder)


@functools.cache
def user_docs(commit: str) -> str:
    """The README and the manual of a release, without the pages for its developers."""
    with _archive(commit, "README.md", "docs") as archive:
        pages = [each for each in archive if each.name.endswith(".md")]
        for_users = [
            each for each in pages if Path(each.name).stem not in ("development", "results")
        ]
        return "\n".join(archive.extractfile(each).read().decode() for each in for_users)
