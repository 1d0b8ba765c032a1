"""Builds the images that tests run, with no container registry.

`python -m tests.support.images` builds them ahead. TEST_BASE_IMAGE names a base of your own.
"""

import os
import re
import shutil
import ssl
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from tests.support.processes import ROOT

TAG = "test"
BASE = os.environ.get("TEST_BASE_IMAGE") or "mathvote-test-base:2"
EXECUTOR, ORCHESTRATOR = f"mathvote-executor:{TAG}", f"mathvote-orchestrator:{TAG}"
VALKEY, POSTGRES = "mathvote-test-valkey:1", "mathvote-test-postgres:1"
PAUSE = "mathvote-test-pause:1"

_SEEDED_BASE = "mathvote-test-seeded-base:1"
_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def docker(*arguments: object) -> str:
    done = subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def obstacle() -> str | None:
    """Why the images cannot be built here, if they cannot."""
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        return "needs a Docker daemon"
    if not ("TEST_BASE_IMAGE" in os.environ or _exists(BASE) or shutil.which("mmdebstrap")):
        return "needs mmdebstrap, or TEST_BASE_IMAGE=python:3.12-slim"
    return None


def build_services() -> None:
    if not ("TEST_BASE_IMAGE" in os.environ or _exists(BASE)):
        _bootstrap()
    environment = os.environ | {"BASE": BASE, "TAG": TAG, "SBOM": "none"}
    done = subprocess.run(
        [ROOT / "deploy/images/build"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def build_seeded_base() -> str:
    """A base that has pip, and all of the executor's libraries but one small one."""
    pip = (
        "/usr/bin/env PATH=/usr/local/bin:/usr/bin python3 -m pip --python /opt/mathvote/bin/python"
    )
    script = f"{pip} uninstall --yes mathvote click && {pip} install --no-compile pip"
    box = docker("create", "--user=0", "--entrypoint=sh", EXECUTOR, "-c", script)
    try:
        docker("start", "--attach", box)
        docker("commit", "--change=CMD []", box, _SEEDED_BASE)
    finally:
        docker("rm", box)
    return _SEEDED_BASE


def build_stores() -> None:
    """Stands in for Valkey's and Postgres's own images, with this machine's programs."""
    _assemble(VALKEY, ["sh", "valkey-server", "valkey-cli"])
    programs, libraries, data = subprocess.check_output(
        ["pg_config", "--bindir", "--pkglibdir", "--sharedir"], text=True
    ).split()
    files = [f"{programs}/{name}" for name in ("initdb", "postgres", "pg_isready", "pg_dump")]
    files += [f"{libraries}/{name}.so" for name in ("plpgsql", "dict_snowball")]
    files += [data, "/usr/share/zoneinfo/UTC"]
    _assemble(POSTGRES, ["sh", "cat", "chmod", "mv", "rm"], files, "STOPSIGNAL SIGINT")


def build_pause() -> None:
    _assemble(PAUSE, ["catatonit"], [], "USER 65535", 'ENTRYPOINT ["catatonit", "-P"]')


def _exists(image: str) -> bool:
    return bool(docker("images", "--quiet", image))


def _bootstrap() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Some storage drivers read through every file at each step of a build, so it has few.
        packages = "python3,python3-pip,libstdc++6,media-types"  # The last keeps Perl out.
        options = ["--quiet", "--variant=essential", f"--include={packages}"]
        unused = "usr/lib/*/perl-base usr/lib/*/gconv usr/share/perl5 usr/share/bash-completion"
        options += [f'--customize-hook=cd "$1" && rm -r {unused}']
        options += [
            f"--dpkgopt=path-exclude=/usr/share/{each}/*" for each in ("doc", "man", "locale")
        ]
        # pip in a build must trust what this machine trusts.
        options += [
            f"--customize-hook=upload {ssl.get_default_verify_paths().cafile or _BUNDLE} {_BUNDLE}"
        ]
        subprocess.run(["mmdebstrap", *options, "bookworm", f"{folder}/base.tar"], check=True)
        change = f"ENV PATH=/usr/local/bin:/usr/bin:/bin PIP_CERT={_BUNDLE}"
        docker("import", "--change", change, f"{folder}/base.tar", BASE)


def _assemble(tag: str, programs: list[str], files: Sequence[str] = (), *steps: str) -> None:
    """Makes an image of `programs`, in /bin, and of `files` and the libraries that both load."""
    sources = {f"/bin/{name}": str(shutil.which(name)) for name in programs}
    sources |= {file: file for file in files}
    loaded = subprocess.run(["ldd", *sources.values()], capture_output=True, text=True).stdout
    libraries = sorted({os.path.normpath(path) for path in re.findall(r"(/\S+) \(0x", loaded)})
    search = f"ENV PATH={_folders(sources)} LD_LIBRARY_PATH={_folders(libraries)}"
    sources |= {library: library for library in libraries}
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(f"{folder}/files.tar", "w", dereference=True) as archive:
            for place, source in sources.items():
                archive.add(source, place)
            archive.add("/tmp", recursive=False)
        recipe = ("FROM scratch", search, *steps, "ADD files.tar /")
        Path(folder, "Dockerfile").write_text("\n".join(recipe))
        docker("build", "--tag", tag, folder)


def _folders(paths: Iterable[str]) -> str:
    return ":".join(sorted({os.path.dirname(path) for path in paths}))


if __name__ == "__main__":
    build_services()
